"""Does recall make answers better? A judge compares them blind, with an unrelated note as the control."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from afterword.home.errors import InputError
from afterword.home.projects import Scope
from afterword.manage.evals.measure import answerable
from afterword.manage.evals.prompting import NOTE_CHARACTERS, ask_about
from afterword.manage.evals.questions import Question
from afterword.manage.evals.stats import Estimate, mean
from afterword.recall.ranking.recaller import Recaller
from afterword.recall.ranking.render import hit_of, render
from afterword.store.store import Store
from afterword.store.vault.note import Note

_QUESTIONS_PER_ROUND = 5
_CALLS_PER_ROUND = 4
_ARMS = ("recall", "unrelated")
Case = tuple[Question, Note]


@dataclass(frozen=True)
class Comparison:
    """One arm against answering with no notes. A `preference` of 0.5 means no difference."""

    wins: int
    ties: int
    losses: int
    preference: Estimate


class _Answer(BaseModel):
    number: int
    answer: str


class _Answers(BaseModel):
    answers: list[_Answer]


class _Verdict(BaseModel):
    number: int
    better: Literal["A", "B", "tie"]


class _Verdicts(BaseModel):
    verdicts: list[_Verdict]


def sample_cases(store: Store, count: int, seed: int = 0) -> list[Case]:
    """Up to `count` held-back questions."""
    cases = answerable(store, "held-back")
    if not cases:
        raise InputError("There are no held-back questions; run `afterword eval make` first.")
    return random.Random(seed).sample(cases, min(count, len(cases)))


def calls_needed(cases: list[Case]) -> int:
    """The number of model calls that `compare_answers` makes."""
    return math.ceil(len(cases) / _QUESTIONS_PER_ROUND) * _CALLS_PER_ROUND


def compare_answers(
    recaller: Recaller, cases: list[Case], seed: int = 0, progress: Callable[[int, int], None] | None = None
) -> dict[str, Comparison]:
    """Answer each question with no notes, with recall, and with an unrelated note, and judge the pairs."""
    chance, notes = random.Random(seed), recaller.index.notes()
    scores: dict[str, list[float]] = {arm: [] for arm in _ARMS}
    for start in range(0, len(cases), _QUESTIONS_PER_ROUND):
        batch = cases[start : start + _QUESTIONS_PER_ROUND]
        recalled = [recaller.recall(q.prompt, Scope.of(note.project)).hits for q, note in batch]
        related = {note.id for _, note in batch} | {hit.note.id for hits in recalled for hit in hits}
        others = [note for note in notes if note.id not in related]
        if not others:
            raise InputError("The vault is too small to hold an unrelated note; try again when it has grown.")
        answers = {
            "none": _answer(recaller.store, batch, [""] * len(batch)),
            "recall": _answer(recaller.store, batch, [render(hits) if hits else "" for hits in recalled]),
            "unrelated": _answer(
                recaller.store, batch, [render([hit_of(chance.choice(others))]) for _ in batch]
            ),
        }
        for arm, score in _judge(recaller.store, batch, answers, chance):
            scores[arm].append(score)
        if progress:
            progress(start + len(batch), len(cases))
    return {arm: Comparison(s.count(1), s.count(0.5), s.count(0), mean(s)) for arm, s in scores.items()}


def _answer(store: Store, batch: list[Case], contexts: list[str]) -> dict[int, str]:
    cases = [{"request": q.prompt, "notes": text} for (q, _), text in zip(batch, contexts, strict=True)]
    return {item.number: item.answer for item in ask_about(store.home, "answer", cases, _Answers).answers}


def _judge(
    store: Store, batch: list[Case], answers: dict[str, dict[int, str]], chance: random.Random
) -> list[tuple[str, float]]:
    """Each judged pair's arm, and 1, 0.5 or 0 as that arm won, tied or lost."""
    pairs = [
        (arm, number, chance.choice(["A", "B"]))
        for arm in _ARMS
        for number in range(1, len(batch) + 1)
        if number in answers[arm] and number in answers["none"]
    ]
    chance.shuffle(pairs)
    cases = []
    for arm, number, side in pairs:
        question, note = batch[number - 1]
        sides = {"A": answers["none"][number], "B": answers["none"][number], side: answers[arm][number]}
        cases.append({"request": question.prompt, "reference": note.body[:NOTE_CHARACTERS], **sides})
    better = {v.number: v.better for v in ask_about(store.home, "judge", cases, _Verdicts).verdicts}
    return [
        (arm, 0.5 if better[number] == "tie" else float(better[number] == side))
        for number, (arm, _, side) in enumerate(pairs, 1)
        if number in better
    ]
