"""Training examples: a question, a store drawn around its fact, and the answer that the store supports."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import torch
from torch import Tensor

from afterword.latent.design import Design
from afterword.latent.facts import ABSENT, Fact
from afterword.latent.library import Library
from afterword.latent.module import Stores
from afterword.latent.vectors import Embedder

ABSENT_SHARE = 0.15


class Embedded:
    """Facts with their vectors."""

    def __init__(self, facts: Sequence[Fact], embedder: Embedder, design: Design) -> None:
        self.facts = facts
        self.questions = embedder.embed([fact.question for fact in facts], query=True)
        self.library = Library(facts, embedder, design)

    def stores(self, asked: Sequence[int], members: Sequence[Sequence[int]]) -> Stores:
        """For each asked fact's question, a store of these facts."""
        return self.library.stores(self.questions[list(asked)], members)


@dataclass(frozen=True)
class Batch:
    """Examples for one step."""

    stores: Stores
    gold: Tensor
    """The place of the right chunk in each store; the null chunk's place where it was left out."""
    facts: list[Fact]
    answers: list[str]
    others: list[list[Fact]]
    """The distractors in each store."""


class Sampler:
    """Draws batches. A step's batch depends only on the random generator that it is given."""

    def __init__(self, embedded: Embedded) -> None:
        self.embedded = embedded
        self._facts = embedded.facts
        self._by_subject: dict[str, list[int]] = defaultdict(list)
        self._by_attribute: dict[str, list[int]] = defaultdict(list)
        self._by_group: dict[str, list[int]] = defaultdict(list)
        for number, fact in enumerate(self._facts):
            self._by_subject[fact.subject].append(number)
            self._by_attribute[fact.attribute].append(number)
            self._by_group[fact.group].append(number)

    def from_groups(self, random: Random, count: int, weights: dict[str, float]) -> list[int]:
        """Facts drawn from groups in these proportions. A group that is not named has weight one."""
        groups = list(self._by_group)
        chosen = random.choices(groups, [weights.get(group, 1) for group in groups], k=count)
        return [random.choice(self._by_group[group]) for group in chosen]

    def batch(self, random: Random, asked: Sequence[int], size: int, absent: float = ABSENT_SHARE) -> Batch:
        """Stores of up to `size` chunks, a share of them without the right one."""
        missing = [random.random() < absent for _ in asked]
        members = [
            [-1 if gone else fact, *self._distractors(random, fact, size - 1)]
            for fact, gone in zip(asked, missing, strict=True)
        ]
        facts = [self._facts[fact] for fact in asked]
        return Batch(
            stores=self.embedded.stores(asked, members),
            gold=torch.tensor([size if gone else 0 for gone in missing]),
            facts=facts,
            answers=[ABSENT if gone else fact.answer for fact, gone in zip(facts, missing, strict=True)],
            others=[[self._facts[member] for member in store[1:] if member >= 0] for store in members],
        )

    def _distractors(self, random: Random, asked: int, count: int) -> list[int]:
        """The subject's other facts, other subjects' facts on the attribute, and any facts. Never a twin."""
        fact = self._facts[asked]
        pools = (self._by_subject[fact.subject], self._by_attribute[fact.attribute], range(len(self._facts)))
        taken = {(fact.subject, fact.attribute)}
        found = []
        for pool in random.choices(pools, (3, 1, 1), k=count):
            other = random.choice(pool)
            topic = (self._facts[other].subject, self._facts[other].attribute)
            found.append(-1 if topic in taken else other)
            taken.add(topic)
        return found
