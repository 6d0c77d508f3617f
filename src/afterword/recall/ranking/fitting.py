"""Fitting the ranker and the gate to labelled prompts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from afterword.home.projects import Scope
from afterword.recall.ranking.candidate import Candidate
from afterword.recall.ranking.gathering import Gathered
from afterword.recall.ranking.query import Query
from afterword.recall.ranking.recaller import Recaller
from afterword.recall.ranking.trivial import command_words, is_trivial
from afterword.recall.ranking.weights import (
    Weights,
    captured_model,
    captured_signals,
    gate_signals,
    load_weights,
    weigh,
)
from afterword.store.index.selection import Selection

Array = NDArray[np.float64]
Model = dict[str, float]

_TUNING_PULL = 6.0
"""How firmly a vault's few questions are held to the shipped weights."""
_WRONG_RATE = 0.04
_FINE = 0.3
"""How much of a needed note one counts as that is merely not out of place."""


@dataclass(frozen=True)
class Case:
    """A prompt's candidates, and which of them answer it. An unrelated prompt has no answer."""

    gathered: Gathered
    answers: frozenset[int]
    weight: float = 1.0
    fine: frozenset[int] = frozenset()
    """Notes that are not needed, and not out of place either."""

    @property
    def captured(self) -> list[Candidate]:
        """The candidates that are captured notes."""
        return [each for each in (*self.gathered.candidates, *self.gathered.added) if each.captured]


def case_of(recaller: Recaller, prompt: str, scope: Scope, answers: Sequence[str]) -> Case:
    """Gather a prompt's candidates, as recall does. `answers` are note ids."""
    with recaller.index.database.reading() as db:
        gathered = recaller.gather(
            db, Query.of(command_words(prompt) or prompt), Selection(scope, searching=True)
        )
        keys = [
            key for note in answers for (key,) in db.execute("SELECT key FROM notes WHERE id = ?", (note,))
        ]
    return Case(gathered, frozenset(keys))


def tune(
    recaller: Recaller, questions: Sequence[tuple[str, Scope, str]], unrelated: Sequence[str]
) -> Weights:
    """The weights in use, moved towards these questions: each a prompt, its scope and its note's id."""
    weights = dict(load_weights(recaller.home))
    has_vectors = recaller.index.encoder() is not None and bool(recaller.index.note_vectors()[0])
    rank, gate = ("rank", "gate") if has_vectors else ("keyword rank", "keyword gate")
    recaller = recaller if has_vectors else Recaller(recaller.store, vectors=False)
    asked = [case_of(recaller, prompt, scope, [note]) for prompt, scope, note in questions]
    noise = [
        case_of(recaller, prompt, questions[number % len(questions)][1], [])
        for number, prompt in enumerate(unrelated)
        if not is_trivial(prompt)
    ]
    model = "captured" if has_vectors else "keyword captured"
    weights[model] = fit_captured([*asked, *noise], model, weights[model], _TUNING_PULL)
    asked = [case for case in asked if not any(each.key in case.answers for each in case.captured)]
    weights[rank] = fit_rank(asked, weights[rank], _TUNING_PULL)
    if noise and asked:  # without both, the best gate would be an open or a shut one
        weights[gate] = fit_gate([*asked, *noise], weights[rank], weights[gate], _TUNING_PULL)
        weights[gate]["bias"] -= max(threshold(noise, weights[rank], weights[gate], _WRONG_RATE), 0.0)
    return weights


def fit_captured(cases: Sequence[Case], name: str, start: Model, pull: float) -> Model:
    """Logistic regression on each pair of a prompt and a captured note. "leeway" stays as it is."""
    pairs = [(case, each) for case in cases for each in case.captured if captured_model(each) == name]
    wanted = np.array(
        [1.0 if each.key in case.answers else _FINE * (each.key in case.fine) for case, each in pairs]
    )
    if not wanted.any():
        return dict(start)
    free = {signal: weight for signal, weight in start.items() if signal != "leeway"}
    table = _table([captured_signals(each) for _, each in pairs], free)
    return start | _logistic(table, wanted, np.array([case.weight for case, _ in pairs]), free, pull)


def fit_rank(cases: Sequence[Case], start: Model, pull: float) -> Model:
    """Softmax regression over each prompt's candidates. No signal may count against a note."""
    lists = [
        (_table([candidate.signals for candidate in case.gathered.candidates], start), right / right.sum())
        for case in cases
        if (
            right := np.array([candidate.key in case.answers for candidate in case.gathered.candidates])
        ).any()
    ]
    if not lists:
        return dict(start)

    def slopes(weights: Array) -> tuple[Array, Array]:
        gradient, curvature = np.zeros(len(start)), np.zeros((len(start), len(start)))
        for table, wanted in lists:
            scores = table @ weights
            chances = np.exp(scores - np.logaddexp.reduce(scores))
            centred = table - chances @ table
            gradient -= wanted @ centred
            curvature += (centred.T * chances) @ centred
        return gradient, curvature

    spread = np.concatenate([table - table.mean(axis=0) for table, _ in lists]).std(axis=0)
    return _descend(slopes, start, pull * spread**2, at_least=0.0)


def fit_gate(cases: Sequence[Case], rank: Model, start: Model, pull: float) -> Model:
    """Logistic regression on each prompt's best candidate.

    A question whose note is not among the first four is left out, since another note may serve it.
    """
    usable = [
        case for case in cases if case.gathered.candidates and (not case.answers or place(case, rank) < 4)
    ]
    if not usable:
        return dict(start)
    table = _table([_gate_signals(case, rank) for case in usable], start)
    wanted = np.array([bool(case.answers) for case in usable], np.float64)
    return _logistic(table, wanted, np.array([case.weight for case in usable]), start, pull)


def place(case: Case, rank: Model) -> float:
    """How many candidates outrank the first answer; infinite if it is not among them."""
    order = sorted(case.gathered.candidates, key=lambda candidate: -weigh(rank, candidate.signals))
    return next((number for number, candidate in enumerate(order) if candidate.key in case.answers), np.inf)


def best_odds(case: Case, rank: Model, gate: Model) -> float:
    """The log-odds of a prompt's best candidate."""
    return weigh(gate, _gate_signals(case, rank)) if case.gathered.candidates else -50.0


def threshold(unrelated: Sequence[Case], rank: Model, gate: Model, rate: float) -> float:
    """The log-odds that only `rate` of these prompts exceed."""
    return float(np.quantile([best_odds(case, rank, gate) for case in unrelated], 1 - rate))


def _gate_signals(case: Case, rank: Model) -> dict[str, float]:
    candidates = case.gathered.candidates
    scores = [weigh(rank, candidate.signals) for candidate in candidates]
    return gate_signals(candidates[scores.index(max(scores))], max(scores), case.gathered.context)


def _table(rows: Sequence[Mapping[str, float]], model: Model) -> Array:
    return np.array([[row.get(name, 0.0) for name in model] for row in rows])


def _logistic(table: Array, wanted: Array, counts: Array, start: Model, pull: float) -> Model:
    def slopes(weights: Array) -> tuple[Array, Array]:
        chances = np.exp(-np.logaddexp(0, -table @ weights))
        return (counts * (chances - wanted)) @ table, (table.T * counts * chances * (1 - chances)) @ table

    return _descend(slopes, start, pull * table.std(axis=0) ** 2, at_least=-np.inf)


def _descend(
    slopes: Callable[[Array], tuple[Array, Array]], start: Model, pull: Array, at_least: float
) -> Model:
    """Damped Newton steps, with each weight pulled towards its start."""
    origin = np.array(list(start.values()), np.float64)
    weights, pull = origin.copy(), pull + 1e-2
    for _ in range(20):
        gradient, curvature = slopes(weights)
        gradient, curvature = gradient + pull * (weights - origin), curvature + np.diag(pull)
        free = (weights > at_least) | (gradient < 0)
        step = np.linalg.solve(curvature[np.ix_(free, free)], gradient[free])
        weights[free] = np.maximum(
            weights[free] - step * min(0.6, 5 / np.abs(step).max(initial=1e-9)), at_least
        )
    return {name: round(float(weight), 4) for name, weight in zip(start, weights, strict=True)}
