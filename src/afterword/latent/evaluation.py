"""Controls on held-out synthetic facts. The figure that counts is the right store minus the wrong one."""

import math
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn.functional import normalize

from afterword.home.errors import InputError
from afterword.latent.batches import Embedded
from afterword.latent.checkpoint import Interval, Verdict
from afterword.latent.facts import ABSENT, EXCERPTS, Fact
from afterword.latent.module import Stores
from afterword.latent.reader import Prompt
from afterword.latent.synthetic import Inventor
from afterword.latent.system import LatentMemory
from afterword.latent.vectors import Progress, no_progress

ARMS = {
    "right": "the right store, as vectors",
    "wrong": "another store of the same size",
    "none": "no memory",
    "gold_removed": "the right store without the fact",
    "swapped": "the fact with a new value, scored against that",
    "mean_vector": "the mean of all chunks (not trained for)",
    "best_vector": "the nearest chunk alone",
    "text_top1": "the nearest chunk, as text",
    "text_top3": "the three nearest chunks, as text",
    "gold_text": "the fact itself, as text",
    "hybrid": "vectors, and the three most attended chunks as text",
    "hybrid_wrong": "the same text, with the wrong store's vectors",
}
GROUPS = ("seen", "unseen", "identifier")
_MAX_ANSWER_TOKENS = 20
_BATCH = 40
_QUESTIONS_PER_STORE = 80


@dataclass(frozen=True)
class _Case:
    """A question. Numbers are places in the list of all facts."""

    gold: int
    twin: int
    store: range
    wrong_store: range
    rivals: list[str]


@dataclass(frozen=True)
class _Outcome:
    accuracy: bool
    """The answer contains the value. A text arm may wrap it in a sentence."""
    exact: bool
    choice: bool
    """The value is likelier than three rivals."""
    abstained: bool
    log_loss: float
    prompt_tokens: int
    seconds: float


def chosen_arms(names: Sequence[str]) -> list[str]:
    """The named arms with `right` and `wrong`; all of them if none is named."""
    if unknown := set(names) - set(ARMS):
        raise InputError(f"There is no arm named {min(unknown)!r}; choose from {', '.join(ARMS)}.")
    return [arm for arm in ARMS if arm in ("right", "wrong", *(names or ARMS))]


def evaluate(
    memory: LatentMemory,
    *,
    questions: int = 300,
    chunks: int = 256,
    seed: int = 0,
    arms: Sequence[str] = (),
    progress: Progress = no_progress,
) -> dict[str, Any]:
    """Run the arms, and put the verdict in the record."""
    chosen = chosen_arms(arms)
    trial = _Trial(memory, questions, chunks, seed)
    outcomes: dict[str, list[_Outcome]] = {arm: [] for arm in chosen}
    found = []
    for start in range(0, questions, _BATCH):
        cases = trial.cases[start : start + _BATCH]
        found += trial.gold_first(cases)
        for number, arm in enumerate(chosen):
            progress("Evaluating", start * len(chosen) + number * len(cases), questions * len(chosen))
            outcomes[arm] += trial.run(arm, cases)
    groups = np.array([trial.facts[case.gold].group for case in trial.cases])
    right, wrong = (np.array([o.accuracy for o in outcomes[arm]], float) for arm in ("right", "wrong"))
    gain = interval(right - wrong)
    verdict = Verdict(
        carries_information=gain.low > 0, right_minus_wrong=gain, questions=questions, chunks=chunks
    )
    memory.record.verdict = verdict
    by_attention, by_similarity = zip(*found, strict=True)
    return verdict.model_dump() | {
        "seed": seed,
        "model_frozen": not memory.reader.adapted,
        "groups": {
            group: {"questions": len(part), "right_minus_wrong": interval(part).model_dump()}
            for group in GROUPS
            if len(part := (right - wrong)[groups == group])
        },
        "gold_first": interval(by_attention).model_dump(),
        "gold_first_by_similarity": interval(by_similarity).model_dump(),
        "arms": {arm: _summary(outcomes[arm], groups) for arm in chosen},
    }


def interval(values: ArrayLike) -> Interval:
    """The mean, with a 95% bootstrap interval. For a paired comparison, pass the differences."""
    sample = np.asarray(values, float)
    random = np.random.default_rng(0)
    low, high = np.quantile([random.choice(sample, len(sample)).mean() for _ in range(2000)], [0.025, 0.975])
    return Interval(mean=round(sample.mean(), 4), low=round(low, 4), high=round(high, 4))


def states(answer: str, value: str) -> bool:
    """Whether the answer contains the value as whole words, whatever the case and punctuation."""
    return f" {_words(value)} " in f" {_words(answer)} "


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


def _summary(outcomes: Sequence[_Outcome], groups: np.ndarray) -> dict[str, Any]:
    def means(rows: Sequence[_Outcome]) -> dict[str, Any]:
        columns = {name: [getattr(row, name) for row in rows] for name in vars(rows[0])}
        summary = {name: round(float(np.mean(column)), 4) for name, column in columns.items()}
        return summary | {"accuracy": interval(columns["accuracy"]).model_dump()}

    parts = {group: [outcomes[int(row)] for row in np.flatnonzero(groups == group)] for group in GROUPS}
    return means(outcomes) | {"groups": {group: means(rows) for group, rows in parts.items() if rows}}


class _Trial:
    """Held-out stores and questions, and the prompt that each arm makes of them."""

    def __init__(self, memory: LatentMemory, questions: int, chunks: int, seed: int) -> None:
        self._memory = memory
        inventor, random = Inventor(seed, held_out=True), Random(seed)
        each = min(chunks, _QUESTIONS_PER_STORE)
        stores = [range(n * chunks, (n + 1) * chunks) for n in range(max(2, math.ceil(questions / each)))]
        self.facts: list[Fact] = [fact for _ in stores for fact in inventor.collection(chunks)]
        self.cases: list[_Case] = []
        for number, store in enumerate(stores):
            for gold in random.sample(store, min(each, questions - len(self.cases))):
                rivals = inventor.rivals(self.facts[gold], 3)
                self.cases.append(_Case(gold, len(self.facts), store, stores[number - 1], rivals))
                self.facts.append(inventor.twin(self.facts[gold], rivals[0]))
        self._embedded = Embedded(self.facts, memory.embedder, memory.record.plan.design)

    @torch.no_grad()
    def gold_first(self, cases: Sequence[_Case]) -> list[tuple[bool, bool]]:
        """Whether attention, and similarity alone, put the fact first. Each fact is a note of its own."""
        stores = self._stores(cases, lambda case: case.store)
        attended = self._memory.read(stores).attention[:, :-1].argmax(1).tolist()
        nearest = stores.similarity.argmax(1).tolist()
        return [
            (case.store[first] == case.gold, case.store[near] == case.gold)
            for case, first, near in zip(cases, attended, nearest, strict=True)
        ]

    @torch.no_grad()
    def run(self, arm: str, cases: Sequence[_Case]) -> list[_Outcome]:
        """Answer these questions as one arm does."""
        began, reader = time.perf_counter(), self._memory.reader
        facts = [self.facts[case.gold] for case in cases]
        prompts = [Prompt(fact.question) for fact in facts]
        if (vectors := self._vectors(arm, cases)) is not None:
            prompts = [replace(prompt, vectors=rows) for prompt, rows in zip(prompts, vectors, strict=True)]
        prompts = [
            replace(prompt, excerpts=[self.facts[place].excerpt for place in places])
            for prompt, places in zip(prompts, self._excerpts(arm, cases), strict=True)
        ]
        options = [[fact.answer, *case.rivals] for fact, case in zip(facts, cases, strict=True)]
        if arm == "swapped":
            options = [[new, old, *others] for old, new, *others in options]
        answers, losses = reader.respond(prompts, _MAX_ANSWER_TOKENS, options)
        seconds = (time.perf_counter() - began) / len(cases)
        return [
            _Outcome(
                accuracy=states(answer, value),
                exact=_words(answer) == _words(value),
                choice=bool(loss[0] < loss[1:].min()),
                abstained=states(answer, ABSENT),
                log_loss=float(loss[0]),
                prompt_tokens=reader.count_tokens(prompt),
                seconds=seconds,
            )
            for answer, (value, *_), loss, prompt in zip(answers, options, losses, prompts, strict=True)
        ]

    def _stores(self, cases: Sequence[_Case], members: Callable[[_Case], Sequence[int]]) -> Stores:
        return self._embedded.stores([case.gold for case in cases], [members(case) for case in cases])

    def _vectors(self, arm: str, cases: Sequence[_Case]) -> Tensor | None:
        def members(case: _Case) -> Sequence[int]:
            if arm in ("wrong", "hybrid_wrong"):
                return case.wrong_store
            stand_in = {"gold_removed": -1, "swapped": case.twin}.get(arm, case.gold)
            return [stand_in if place == case.gold else place for place in case.store]

        if arm == "none" or "text" in arm:
            return None
        stores = self._stores(cases, members)
        if arm in ("mean_vector", "best_vector"):
            # Both keep the nearest chunk's similarity, or the null chunk would simply outbid the mean.
            best = (torch.arange(len(cases)), stores.similarity.argmax(1))
            value = stores.values[best] if arm == "best_vector" else normalize(stores.values.mean(1), dim=-1)
            stores = Stores(
                stores.questions, stores.similarity[best][:, None], value[:, None], stores.present[:, :1]
            )
        return self._memory.read(stores, "hybrid" if arm.startswith("hybrid") else "pure").vectors

    def _excerpts(self, arm: str, cases: Sequence[_Case]) -> list[list[int]]:
        if not arm.startswith(("text", "hybrid")):
            return [[case.gold] if arm == "gold_text" else [] for case in cases]
        stores = self._stores(cases, lambda case: case.store)
        if arm.startswith("hybrid"):
            scores = self._memory.read(stores).attention[:, :-1]
        else:
            scores = stores.similarity
        ranked = scores.argsort(1, descending=True)[:, : 1 if arm == "text_top1" else EXCERPTS].tolist()
        return [[case.store[place] for place in row] for case, row in zip(cases, ranked, strict=True)]
