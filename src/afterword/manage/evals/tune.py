"""Fitting the ranker to this vault, and keeping the fit only if it is better on questions it never saw."""

from dataclasses import dataclass

from afterword.home.errors import InputError
from afterword.home.projects import Scope
from afterword.manage.evals.measure import Result, answerable, measure
from afterword.manage.evals.questions import load_unrelated
from afterword.manage.evals.stats import is_clear_loss
from afterword.recall.ranking.fitting import tune as fit
from afterword.recall.ranking.recaller import Recaller
from afterword.recall.ranking.weights import save_weights

MIN_QUESTIONS = 15
"""In each half. With fewer, better and worse cannot be told apart."""
_TOLERATED_WRONG = 0.05


@dataclass(frozen=True)
class Tuned:
    """Both results are on the held-back half."""

    before: Result
    after: Result
    kept: bool


def tune(recaller: Recaller) -> Tuned:
    """Fit on the tuning half, and save the weights if the held-back half improves."""
    tuning, held_back = answerable(recaller.store, "tuning"), answerable(recaller.store, "held-back")
    if min(len(tuning), len(held_back)) < MIN_QUESTIONS:
        raise InputError(
            f"Tuning needs {MIN_QUESTIONS} questions in each half, and there are {len(tuning)} and "
            f"{len(held_back)}; add some with `afterword eval make`."
        )
    home = recaller.home
    unrelated = [question.prompt for question in load_unrelated(home) if question.half == "tuning"]
    weights = fit(recaller, [(q.prompt, Scope.of(note.project), note.id) for q, note in tuning], unrelated)
    before, after = (
        measure(recaller, "held-back"),
        measure(Recaller(recaller.store, weights=weights), "held-back"),
    )
    kept = is_better(after, before)
    if kept:
        save_weights(home, weights)
    return Tuned(before, after, kept)


def is_better(after: Result, before: Result) -> bool:
    """More right notes, with neither a worse ranking nor more noise. One question's luck is not enough."""
    old, new = before.methods["whole"], after.methods["whole"]
    gain = (after.injected.mean - before.injected.mean + new.top4.mean - old.top4.mean) * after.questions
    quieter = is_clear_loss(len(before.wrongly_injected), len(after.wrongly_injected))
    return (
        (round(gain) > 2 or quieter)
        and after.injected.mean >= before.injected.mean
        and new.top4.mean >= old.top4.mean
        and after.wrong.mean <= max(before.wrong.mean, _TOLERATED_WRONG)
    )
