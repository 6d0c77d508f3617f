"""What training minimises.

Aligning needs no language model, so an example costs about a fiftieth: the first slots learn to spell the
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

SPELLING_SLOTS = 6
HYBRID_SHARE = 0.4
_ALIGN_BATCHES = 4  # an aligning batch is this many times an answering one
_RANDOM_RIVALS = 512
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
        self._spelling = min(SPELLING_SLOTS, self._plan.design.slots)
        self._mean_token = memory.reader.table.mean(0, dtype=torch.float32)
        self._token_norm = float(memory.reader.table.norm(dim=-1).float().mean())

    def calibrate(self) -> None:
        """Give a new module its starting values."""
        random, device = Random(self._plan.seed), self._memory.device
        batch = self._sampler.batch(random, self._sampler.from_groups(random, 256, {}), 32, absent=0)
        sample = self._sampler.embedded.values.to(device)
        self._memory.module.calibrate(sample, batch.stores.to(device), batch.gold.to(device), self._token_norm)

    @torch.no_grad()
    def spread_slots(self) -> None:
        """Start the slots that aligning left out as copies of those that it trained."""
        slots = self._memory.module.slots
        slots.copy_(slots[torch.arange(len(slots)) % self._spelling])

    def forward(self, random: Random, answering: bool) -> Tensor:
        """The loss of one step. Aligning goes on during answering, to steady its small batches."""
        if not answering:
            return self._align(random, size=8)
        return self._answer(random) + (self._align(random, size=32) if self._plan.align else 0)

    def _align(self, random: Random, size: int) -> Tensor:
        asked = self._sampler.from_groups(random, _ALIGN_BATCHES * self._plan.batch, _PURE_MIX)
        batch = self._sampler.batch(random, asked, size)
        vectors, attention = self._memory.read(batch.stores, self._spelling)
        gold = batch.gold.to(attention.device)
        found = attention.gather(1, gold[:, None])[:, 0]
        findable = (gold == 0) | self._plan.design.null
        return self._spelling_loss(vectors.flatten(0, 1), batch) - (findable * (found + 1e-6).log()).mean()

    def _spelling_loss(self, vectors: Tensor, batch: Batch) -> Tensor:
        table, encode = self._memory.reader.table, self._memory.reader.template.encode
        filler = encode("a.")[-1:] * self._spelling
        spelled = [(encode(f" {answer}") + filler)[: self._spelling] for answer in batch.answers]
        tokens = torch.tensor(spelled, device=table.device).flatten()
        rivals = torch.randint(len(table), (_RANDOM_RIVALS,), device=table.device)
        candidates, right = torch.cat([tokens, rivals]).unique(return_inverse=True)
        directions = normalize(table[candidates].float() - self._mean_token, dim=-1)
        cosines = normalize(vectors - self._mean_token, dim=-1) @ directions.T
        # Telling tokens apart is not enough: the model reads a vector only if it lies where that token does.
        distance = (vectors - table[tokens]).square().sum(-1).mean() / self._token_norm**2
        return 2 * (cross_entropy(20 * cosines, right[: len(tokens)]) + distance)

    def _answer(self, random: Random) -> Tensor:
        hybrid = random.random() < HYBRID_SHARE
        # A prompt with excerpts is twice as long, so half as many take the same time.
        count = max(1, self._plan.batch // 2) if hybrid else self._plan.batch
        asked = self._sampler.from_groups(random, count, _HYBRID_MIX if hybrid else _PURE_MIX)
        batch = self._sampler.batch(random, asked, random.choice((4, 16, 64)), absent=0.4 if hybrid else 0.15)
        vectors = self._memory.read(batch.stores).vectors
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
