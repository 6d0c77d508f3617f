"""The ranker's weights, shipped or fitted to one vault, and the odds that they give."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from math import exp, isfinite, log1p
from pathlib import Path

from afterword.home import Home
from afterword.home.files import stamp, write_atomic
from afterword.recall.ranking.candidate import Candidate

Weights = dict[str, dict[str, float]]
"""By model, then by signal. "rank" orders a prompt's notes, and "gate" gives the odds that the first helps.
"keyword rank" and "keyword gate" do the same for notes without vectors. "captured" gives each captured note
its odds in one step, and "keyword captured" each that has no vector."""

_FORMAT = 1
_OWN_RELIEF = 0.5
"""1 would judge the vault as if it stood alone, and add all its wrong injections to the folders'."""
_AS_DOCUMENT = 0.5
"""How much better than even the documents' gate must find a captured note that has no `asked_as`."""
_MARKED = 4.0
"""The log-odds of a note that a person found helpful at a like prompt."""
_LATER_SIGNALS = frozenset({"sentence"})
"""Weights that release 0.1.0 tuned lack these, and go on without them."""
SHIPPED = Path(__file__).with_name("weights.json")


def load_weights(home: Home) -> Weights:
    """This vault's own weights for the models that it has whole, and otherwise those that ship."""
    shipped, file = _read(SHIPPED, ""), _file(home)
    if version := stamp(file):
        with suppress(OSError, ValueError, AttributeError, TypeError):
            own = _read(file, version)
            if all(_is_whole(model, signals, shipped) for model, signals in own.items()):
                return shipped | {model: dict.fromkeys(shipped[model], 0.0) | own[model] for model in own}
    return shipped


def save_weights(home: Home, weights: Weights) -> None:
    """Use these weights in this home from now on."""
    write_atomic(_file(home), json.dumps({"format": _FORMAT, **weights}, indent=2))


def reset_weights(home: Home) -> None:
    """Go back to the weights that ship."""
    _file(home).unlink(missing_ok=True)


def weigh(weights: Mapping[str, float], signals: Mapping[str, float]) -> float:
    """The weighted sum. A missing signal counts as 0."""
    return sum(weight * signals.get(name, 0.0) for name, weight in weights.items())


def set_odds(candidates: Sequence[Candidate], context: Mapping[str, float], weights: Weights) -> None:
    """Give the best candidate the gate's odds, and each other one less by as much as it trails.

    A large folder makes the gate strict, which would silence the few notes that sessions have taught.
    So those are also judged among themselves, as if in a smaller vault.
    """
    _score_group(candidates, context, weights)
    if "own" in context:
        own = [candidate for candidate in candidates if candidate.is_own]
        among_all = [candidate.odds for candidate in own]
        _score_group(own, {**context, "vault": context["vault"] + _OWN_RELIEF * context["own"]}, weights)
        for candidate, odds in zip(own, among_all, strict=True):
            candidate.odds = max(candidate.odds, odds)


def set_own_odds(candidates: Sequence[Candidate], weights: Weights) -> None:
    """Give each captured note its own odds, and a note that is called for at least even ones."""
    for candidate in candidates:
        if note := candidate.captured:
            own = weigh(weights[captured_model(candidate)], captured_signals(candidate))
            # That model was fitted on notes with `asked_as`, and alone it misses half of the others.
            is_plain = not note.asked_as and "recurrence" not in note.extra and not candidate.is_page
            candidate.odds = max(own, candidate.odds - _AS_DOCUMENT) if is_plain else own
        if candidate.called_for:
            least = _MARKED if candidate.mark == "helpful" else 0.0
            candidate.odds = max(candidate.odds, least) + log1p(exp(-abs(candidate.odds - least)))


def captured_model(candidate: Candidate) -> str:
    """The name of the model that judges a captured note."""
    return "captured" if candidate.cosines else "keyword captured"


def captured_signals(candidate: Candidate) -> dict[str, float]:
    """What that model sees. "bias" is fitted, and "leeway" then moves even odds to the wanted precision."""
    return {**candidate.signals, "bias": 1.0, "leeway": 1.0}


def _score_group(candidates: Sequence[Candidate], context: Mapping[str, float], weights: Weights) -> None:
    """Score the candidates as log-odds, so that a note without a vector ranks fairly among the rest."""
    embedded = [candidate for candidate in candidates if candidate.cosines]
    if len(embedded) < len(candidates):
        _set_odds(candidates, context, weights["keyword rank"], weights["keyword gate"])
    if embedded:
        _set_odds(embedded, context, weights["rank"], weights["gate"])


def gate_signals(best: Candidate, score: float, context: Mapping[str, float]) -> dict[str, float]:
    """What the gate sees: the best candidate's signals and score, and the prompt's signals."""
    return {**best.signals, **context, "score": score, "bias": 1.0}


def probability(odds: float) -> float:
    """Log-odds as a number from 0 to 1."""
    return 1 / (1 + exp(min(-odds, 50)))


def _set_odds(
    candidates: Sequence[Candidate],
    context: Mapping[str, float],
    rank: Mapping[str, float],
    gate: Mapping[str, float],
) -> None:
    scores = [weigh(rank, candidate.signals) for candidate in candidates]
    # A page repeats its notes, and must not change their odds.
    notes = [n for n, candidate in enumerate(candidates) if not candidate.is_page] or [*range(len(scores))]
    best = max(notes, key=scores.__getitem__)
    odds = weigh(gate, gate_signals(candidates[best], scores[best], context))
    for candidate, score in zip(candidates, scores, strict=True):
        candidate.odds = odds + score - scores[best]


def _is_whole(model: str, signals: Mapping[str, float], shipped: Weights) -> bool:
    known = shipped.get(model, {}).keys()
    return bool(known) and known - _LATER_SIGNALS <= signals.keys() <= known


def _file(home: Home) -> Path:
    return home.root / "ranker.json"


@lru_cache(maxsize=8)
def _read(file: Path, version: str) -> Weights:
    stored = json.loads(file.read_bytes())
    if stored.pop("format", _FORMAT) != _FORMAT:
        raise ValueError("the weights are from another release")
    weights: Weights = stored
    if not all(isfinite(weight) for signals in weights.values() for weight in signals.values()):
        raise ValueError("a weight is not a number")
    return weights
