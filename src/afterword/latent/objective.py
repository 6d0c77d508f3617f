"""What training minimises.

Pointing teaches the pointer where an answer is, and when there is none. It needs no language model.
Answering then trains the slots and their frame through the frozen model.
"""

from random import Random

import torch
from torch import Tensor, nn

from afterword.latent.batches import Sampler
from afterword.latent.facts import ABSENT, EXCERPTS
from afterword.latent.pointer import Pointer
from afterword.latent.reader import Prompt
from afterword.latent.system import LatentMemory

HYBRID_SHARE = 0.3
ABSENT_SHARE = 0.2
_RIVALS = 2  # the nearest wrong chunks that the pointer reads beside the right one
_STORE_SIZES = {False: (4, 16, 64), True: (3, 5)}  # by `copy`: each chunk costs the pointer a reading
_SLOTS_SHARE = 0.3  # of the frame at the start, where nothing is copied into it


class Objective(nn.Module):
    """The whole loss in one forward pass, which is what distributed training has to wrap."""

    def __init__(self, memory: LatentMemory, sampler: Sampler) -> None:
        super().__init__()
        self.weights = memory.weights
        self._memory = memory
        self._plan = memory.record.plan
        self._sampler = sampler

    def calibrate(self) -> None:
        """Give a new module its starting values."""
        memory, design = self._memory, self._plan.design
        stores = self._sampler.batch(Random(self._plan.seed), 256, 32, absent=0)[1].stores.to(memory.device)
        gold = torch.zeros(len(stores.present), dtype=torch.long, device=memory.device)
        sample = self._sampler.library.values.to(memory.device)
        memory.module.calibrate(sample, stores, gold, memory.reader.token_norm)
        if design.frame and not design.copy:
            memory.module.start_frames(memory.reader.framed("", design.slots), _SLOTS_SHARE)

    def calibrate_pointer(self) -> None:
        """Once pointing is over, set when the pointer abstains."""
        if pointer := self._memory.pointer:
            asked = self._sampler.batch(Random(self._plan.seed), 8 * self._plan.batch, 256, absent=1)[1]
            stores = [
                [store[place] for place in asked.candidates(row)] for row, store in enumerate(asked.passages)
            ]
            with self._memory.fast():
                pointer.calibrate(asked.questions, stores)

    def forward(self, random: Random, answering: bool) -> Tensor:
        """The loss of one step."""
        pointer = self._memory.pointer
        return self._answer(random) if answering or pointer is None else self._point(random, pointer)

    def _point(self, random: Random, pointer: Pointer) -> Tensor:
        facts, asked = self._sampler.batch(random, self._plan.batch, 256, ABSENT_SHARE)
        stores = []
        for row, passages in enumerate(asked.passages):
            places = [0] * bool(asked.stores.present[row, 0]) + asked.ranked(row, _RIVALS + 1)
            stores.append([passages[place] for place in dict.fromkeys(places)][: _RIVALS + 1])
        with self._memory.fast():
            return pointer.loss(facts, stores)

    def _answer(self, random: Random) -> Tensor:
        reader, hybrid = self._memory.reader, random.random() < HYBRID_SHARE
        facts, asked = self._sampler.batch(
            random, self._plan.batch, random.choice(_STORE_SIZES[self._plan.design.copy]), ABSENT_SHARE
        )
        vectors, attention, copied = self._memory.read(asked, hybrid=hybrid)
        prompts = [
            Prompt(fact.question, vectors[row], asked.excerpts(row, EXCERPTS * hybrid, attention.detach()))
            for row, fact in enumerate(facts)
        ]
        answers = [fact.answer if asked.stores.present[row, 0] else ABSENT for row, fact in enumerate(facts)]
        if copied and not hybrid:
            # With no text to correct the pointer by, asking for the right answer would teach guessing.
            answers = copied
        tokens = sum(len(reader.template.answer(answer)) for answer in answers)
        return reader.loss(prompts, answers).sum() / tokens
