"""What training minimises.

Aligning needs no language model, so an example costs about a fiftieth: six slots learn to spell the
answer in the model's own token vectors, and attention learns to find the right chunk. Answering then trains
all slots through the frozen model, which by then has something to read.
"""

from random import Random

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize

from afterword.latent.batches import Batch, Sampler
from afterword.latent.facts import EXCERPTS
from afterword.latent.reader import Prompt
from afterword.latent.system import LatentMemory

HYBRID_SHARE = 0.6
_ALIGN_BATCHES = 8  # an aligning batch is this many times an answering one
_RANDOM_RIVALS = 512
# The words around the spelling slots at the start. Any model tends to repeat what followed the same words.
_PURE_FRAME = ("The answer is:", "\nThe answer is:")
_HYBRID_FRAME = ("The memory says", "\nThe short answer is:")
# Beside excerpts, the spelled answer starts as a faint hint, since text is the better witness.
_HYBRID_HINT = 0.25
# Vectors can carry a common value and not an identifier, so identifiers are mostly met with excerpts.
_PURE_MIX: dict[str, float] = {"seen": 4, "identifier": 0.3, "restate": 0.3}
_HYBRID_MIX: dict[str, float] = {"restate": 0.3}


class Objective(nn.Module):
    """The whole loss in one forward pass, which is what distributed training has to wrap."""

    def __init__(self, memory: LatentMemory, sampler: Sampler) -> None:
        super().__init__()
        self.weights = memory.weights
        self._memory = memory
        self._plan = memory.record.plan
        self._sampler = sampler
        self._spelling = self._plan.design.spelling
        self._mean_token = memory.reader.table.mean(0, dtype=torch.float32)
        self._token_norm = float(memory.reader.table.norm(dim=-1).float().mean())

    def calibrate(self) -> None:
        """Give a new module its starting values."""
        random, device = Random(self._plan.seed), self._memory.device
        batch = self._sampler.batch(random, self._sampler.from_groups(random, 256, {}), 32, absent=0)
        sample = self._sampler.embedded.library.values.to(device)
        self._memory.module.calibrate(
            sample, batch.stores.to(device), batch.gold.to(device), self._token_norm
        )
        if self._plan.design.frame:
            frames = torch.stack([self._frame(*_PURE_FRAME), self._frame(*_HYBRID_FRAME)])
            self._memory.module.start_frames(frames, (1, _HYBRID_HINT))

    def _frame(self, opening: str, closing: str) -> Tensor:
        """A token vector for each slot. Each phrase keeps its end, and gaps are filled with dots."""
        reader, slots = self._memory.reader, self._plan.design.slots
        dots = reader.template.encode("a.")[-1:] * slots
        before, after = (dots + reader.template.encode(words) for words in (opening, closing))
        start = self._spelling.start
        return reader.table[before[len(before) - start :] + after[start - slots :]].float()

    @torch.no_grad()
    def spread_slots(self) -> None:
        """Start the slots that aligning left out as copies of those that it trained."""
        slots = self._memory.module.slots
        trained = slots[self._spelling]
        slots.copy_(trained[(torch.arange(len(slots)) - self._spelling.start) % len(trained)])

    def forward(self, random: Random, answering: bool) -> Tensor:
        """The loss of one step. Aligning goes on during answering, to steady its small batches."""
        if not answering:
            return self._align(random, size=12)
        return self._answer(random) + (self._align(random, size=32) if self._plan.design.align else 0)

    def _align(self, random: Random, size: int) -> Tensor:
        asked = self._sampler.from_groups(random, _ALIGN_BATCHES * self._plan.batch, _PURE_MIX)
        batch = self._sampler.batch(random, asked, size)
        vectors, attention = self._memory.read(batch.stores, "spelling")
        gold = batch.gold.to(attention.device)
        found = attention.gather(1, gold[:, None])[:, 0]
        findable = (gold == 0) | self._plan.design.null
        return self._spelling_loss(vectors, batch) - (findable * (found + 1e-6).log()).mean()

    def _spelling_loss(self, vectors: Tensor, batch: Batch) -> Tensor:
        table, template = self._memory.reader.table, self._memory.reader.template
        count, vectors = vectors.shape[1], vectors.flatten(0, 1)
        spelled = [
            (template.encode(f" {answer}") + [template.stop] * count)[:count] for answer in batch.answers
        ]
        tokens = torch.tensor(spelled, device=table.device).flatten()
        rivals = torch.randint(len(table), (_RANDOM_RIVALS,), device=table.device)
        candidates, right = torch.unique(torch.cat([tokens, rivals]), return_inverse=True)
        directions = normalize(table[candidates].float() - self._mean_token, dim=-1)
        cosines = normalize(vectors - self._mean_token, dim=-1) @ directions.T
        # Telling tokens apart is not enough: the model reads a vector only if it lies where that token does.
        distance = (vectors - table[tokens]).square().sum(-1).mean() / self._token_norm**2
        return 2 * (cross_entropy(20 * cosines, right[: len(tokens)]) + distance)

    def _answer(self, random: Random) -> Tensor:
        hybrid = random.random() < HYBRID_SHARE
        asked = self._sampler.from_groups(random, self._plan.batch, _HYBRID_MIX if hybrid else _PURE_MIX)
        batch = self._sampler.batch(random, asked, random.choice((4, 16, 64)), absent=0.4 if hybrid else 0.15)
        vectors = self._memory.read(batch.stores, "hybrid" if hybrid else "pure").vectors
        prompts, answers = [], []
        for row, fact in enumerate(batch.facts):
            excerpts, answer = _with_excerpts(random, batch, row) if hybrid else ([], batch.answers[row])
            prompts.append(Prompt(fact.question, vectors[row], excerpts))
            answers.append(answer)
        tokens = sum(len(self._memory.reader.template.answer(answer)) for answer in answers)
        return self._memory.reader.loss(prompts, answers).sum() / tokens


def _with_excerpts(random: Random, batch: Batch, row: int) -> tuple[list[str], str]:
    """Excerpts for an example, and the answer then."""
    fact, others = batch.facts[row], [other.excerpt for other in batch.others[row]]
    # Mostly the text has the fact even where the vectors lack it. That teaches the model to trust the text,
    # which matters for notes that are unlike the training data.
    if batch.gold[row] != 0 and random.random() < 0.2:
        return others[:EXCERPTS], batch.answers[row]
    excerpts = [fact.excerpt, *others][:EXCERPTS]
    if random.random() < 0.2:
        random.shuffle(excerpts)
    return excerpts, fact.answer
