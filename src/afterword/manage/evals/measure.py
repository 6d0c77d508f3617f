"""Asking every question, and scoring what comes back."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from afterword.home.errors import NotFoundError
from afterword.home.projects import Scope
from afterword.manage.evals.questions import Half, Question, load_questions, load_unrelated, marked
from afterword.manage.evals.stats import Estimate, mean, quantile, rate
from afterword.recall.ranking.recaller import Recaller
from afterword.store.store import Store
from afterword.store.vault.note import Note

Method = Literal["whole", "keywords", "vectors"]
METHODS: tuple[Method, ...] = ("whole", "keywords", "vectors")
DEPTH = 20


@dataclass(frozen=True)
class Scores:
    """How one method ranks. Latency is that of the ranking alone, without the hook's process."""

    top4: Estimate
    first: Estimate
    mrr: Estimate
    p50_ms: Estimate
    p95_ms: Estimate


@dataclass(frozen=True)
class Miss:
    """A question whose note was not injected."""

    prompt: str
    note: str
    path: Path
    cause: str
    fix: str
    ranks: dict[Method, int | None]
    ranked_above: list[Path]


@dataclass(frozen=True)
class Result:
    """One run."""

    time: float
    questions: int
    methods: dict[Method, Scores]
    injected: Estimate
    """Questions whose note was injected."""
    misled: Estimate
    """Questions that got notes, but not theirs."""
    wrong: Estimate
    """Unrelated prompts that got a note."""
    marked_wrong: Estimate
    """Injections that a person marked wrong, and that the gate would make again without the mark."""
    misses: list[Miss]
    wrongly_injected: list[tuple[str, list[Path]]]
    in_top4: dict[str, bool]
    """By question key, for comparing two runs question by question."""


def answerable(store: Store, half: Half | None = None) -> list[tuple[Question, Note]]:
    """The questions whose note is still active, each with that note."""
    questions = [q for q in load_questions(store.home) if half in (None, q.half)]
    return [(q, note) for q in questions if (note := store.index.get(q.note))]


def measure(
    recaller: Recaller, half: Half | None = None, progress: Callable[[int, int], None] | None = None
) -> Result:
    """Ask each question in its note's project, as if in a new session. Makes no model call.

    Marks are not applied: they are among the questions, which would then answer themselves.
    """
    cases = answerable(recaller.store, half)
    if not cases:
        raise NotFoundError("There are no questions about active notes; run `afterword eval make` first.")
    recaller.warm()
    trials = []
    for done, (question, note) in enumerate(cases, 1):
        trials.append(_Trial(recaller, question, note))
        if progress:
            progress(done, len(cases))
    unrelated = [q.prompt for q in load_unrelated(recaller.home) if half in (None, q.half)]
    scopes = [Scope.of(note.project) for _, note in cases]
    given = [
        (p, recaller.recall(p, scopes[n % len(scopes)], marks=False).hits) for n, p in enumerate(unrelated)
    ]
    return Result(
        time=time.time(),
        questions=len(trials),
        methods={method: _scores(trials, method) for method in METHODS},
        injected=rate(trial.injected for trial in trials),
        misled=rate(bool(trial.recall.hits) and not trial.injected for trial in trials),
        wrong=rate(bool(hits) for _, hits in given),
        marked_wrong=rate(_would_inject(recaller, question) for question in marked(recaller.home, "wrong")),
        misses=[trial.miss() for trial in trials if not trial.injected],
        wrongly_injected=[(prompt, [hit.note.path for hit in hits]) for prompt, hits in given if hits],
        in_top4={trial.question.key: trial.is_within(4, "whole") for trial in trials},
    )


class _Trial:
    def __init__(self, recaller: Recaller, question: Question, note: Note) -> None:
        self.question, self.note = question, note
        self.ranked: dict[Method, list[Note]] = {}
        self.milliseconds: dict[Method, float] = {}
        scope = Scope.of(note.project)
        for method in METHODS:
            started = time.perf_counter()
            self.ranked[method] = [
                hit.note for hit in recaller.search(question.prompt, scope, DEPTH, method=method)
            ]
            self.milliseconds[method] = (time.perf_counter() - started) * 1000
        self.recall = recaller.recall(question.prompt, scope, marks=False)
        self.injected = any(hit.note.id == note.id for hit in self.recall.hits)

    def rank(self, method: Method) -> int | None:
        return next((n for n, note in enumerate(self.ranked[method], 1) if note.id == self.note.id), None)

    def is_within(self, places: int, method: Method) -> bool:
        return (self.rank(method) or DEPTH + 1) <= places

    def miss(self) -> Miss:
        above = self.ranked["whole"][: (self.rank("whole") or DEPTH) - 1][:4]
        ranks = {method: self.rank(method) for method in METHODS}
        cause, fix = self._cause()
        return Miss(
            self.question.prompt, self.note.id, self.note.path, cause, fix, ranks, [n.path for n in above]
        )

    def _cause(self) -> tuple[str, str]:
        if self.is_within(4, "whole"):
            why = next((hit.reason for hit in self.recall.passed_over if hit.note.id == self.note.id), "")
            return (
                f"held back by the gate: {why or self.recall.reason}",
                "Describe the symptom in `asked_as`.",
            )
        if self.rank("whole"):
            return "outranked", "Merge it with the notes above it, or say in its title what sets it apart."
        if self.rank("keywords") or self.rank("vectors"):
            return "found by one method only, and weakly", "Add a `description` in everyday words."
        return "shares neither words nor meaning with the prompt", "Describe the symptom in `asked_as`."


def _scores(trials: Sequence[_Trial], method: Method) -> Scores:
    milliseconds = [trial.milliseconds[method] for trial in trials]
    return Scores(
        top4=rate(trial.is_within(4, method) for trial in trials),
        first=rate(trial.is_within(1, method) for trial in trials),
        mrr=mean(1 / rank if (rank := trial.rank(method)) else 0.0 for trial in trials),
        p50_ms=quantile(milliseconds, 0.5),
        p95_ms=quantile(milliseconds, 0.95),
    )


def _would_inject(recaller: Recaller, question: Question) -> bool:
    note = recaller.index.get(question.note)
    hits = recaller.recall(question.prompt, Scope.of(note.project), marks=False).hits if note else []
    return any(hit.note.id == question.note for hit in hits)
