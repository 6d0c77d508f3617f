"""Training examples: a question, and a store drawn around its fact."""

from collections import defaultdict
from collections.abc import Sequence
from random import Random

from afterword.latent.design import Design
from afterword.latent.facts import Fact
from afterword.latent.library import Asked, Library
from afterword.latent.vectors import Embedder

_SUBJECT_GONE = 0.7  # of the stores that lack the fact, those that lack all about its subject


class Sampler:
    """Draws batches. A step's batch depends only on the random generator that it is given."""

    def __init__(self, facts: Sequence[Fact], embedder: Embedder, design: Design) -> None:
        self.library = Library(facts, embedder, design)
        self._facts = facts
        self._questions = embedder.embed([fact.question for fact in facts], query=True)
        self._by_subject: dict[str, list[int]] = defaultdict(list)
        self._by_attribute: dict[str, list[int]] = defaultdict(list)
        for number, fact in enumerate(facts):
            self._by_subject[fact.subject].append(number)
            self._by_attribute[fact.attribute].append(number)

    def batch(self, random: Random, count: int, size: int, absent: float) -> tuple[list[Fact], Asked]:
        """`count` facts, and stores of up to `size` chunks. The first is the fact, or for a share a gap."""
        chosen = random.choices(range(len(self._facts)), k=count)
        members = [self._store(random, fact, size, gone=random.random() < absent) for fact in chosen]
        facts = [self._facts[fact] for fact in chosen]
        return facts, self.library.ask([fact.question for fact in facts], self._questions[chosen], members)

    def _store(self, random: Random, asked: int, size: int, *, gone: bool) -> list[int]:
        """With facts on its subject, on its attribute and on anything, but never two on one topic."""
        fact = self._facts[asked]
        pools = (self._by_subject[fact.subject], self._by_attribute[fact.attribute], range(len(self._facts)))
        barred = fact.subject if gone and random.random() < _SUBJECT_GONE else None
        taken = {(fact.subject, fact.attribute)}
        found = [-1 if gone else asked]
        for pool in random.choices(pools, (1, 1, 4), k=size - 1):
            other = random.choice(pool)
            topic = (self._facts[other].subject, self._facts[other].attribute)
            found.append(-1 if topic in taken or topic[0] == barred else other)
            taken.add(topic)
        return found
