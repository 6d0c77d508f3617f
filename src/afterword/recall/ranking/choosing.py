"""From ranked candidates to the few that are shown, each with the reason."""

from collections.abc import Callable, Collection, Sequence
from math import log

from afterword.recall.ranking.candidate import Candidate
from afterword.recall.ranking.weights import probability

PLACES = 4
_TRAIL = 3.5
"""How far in log-odds a note may trail one that passed the gate, and still be worth a place."""
_MIDWAY = log(3)
"""What more a captured note needs once the work is under way: most prompts then only talk about that work."""
_MOST_ALONE = 2
_SECOND = 2.0
"""How far a second captured note may trail the first, besides passing the gate itself."""
_ALIKE = 0.8
_COMPARED = 12
_SHORT = 30


def arranged(ranked: Sequence[Candidate], places: int) -> list[Candidate]:
    """Move near-copies behind the distinct notes, and leave pages only the last of the first `places`."""
    copies = _copies(ranked[:_COMPARED])
    order = [*sorted(ranked[:_COMPARED], key=lambda each: each.key in copies), *ranked[_COMPARED:]]
    leading = [candidate for candidate in order if not candidate.is_page][: max(places - 1, 1)]
    return leading + [candidate for candidate in order if not any(candidate is first for first in leading)]


def choose(
    ranked: Sequence[Candidate],
    places: int,
    strictness: float,
    held_back: Callable[[Candidate], str],
    *,
    midway: bool = False,
) -> tuple[list[Candidate], dict[int, str]]:
    """The candidates to inject, and by key why each candidate is or is not one of them.

    `held_back` says why a note may not be given however close it is, or gives "". `midway` is for a session's
    later prompts.
    """
    usual = log(max(strictness, 1e-9))
    reasons, close = {}, list[Candidate]()
    for candidate in ranked:
        needed = usual + _MIDWAY * bool(midway and candidate.captured and not candidate.called_for)
        if why := held_back(candidate):
            reasons[candidate.key] = why
        elif candidate.odds < needed and not _follows(candidate, close):
            chance = probability(candidate.odds)
            reasons[candidate.key] = (
                f"Not close enough: {chance:.0%}, and {probability(needed):.0%} is needed."
            )
        elif _is_merely_near(candidate, close):
            reasons[candidate.key] = "A better note was given."
        else:
            close.append(candidate)
    copies = _copies(close[:_COMPARED])
    chosen = arranged([candidate for candidate in close if candidate.key not in copies], places)
    chosen = _with_one_page(chosen[:places])
    for candidate in close:
        reasons[candidate.key] = _reason_for(candidate, chosen, copies, usual)
    return chosen, reasons


def _follows(candidate: Candidate, close: Sequence[Candidate]) -> bool:
    """Whether a document is nearly as good as the best one that passed the gate."""
    first = next((other for other in close if not other.is_page and not other.stands_alone), None)
    return not candidate.stands_alone and first is not None and candidate.odds >= first.odds - _TRAIL


def _is_merely_near(candidate: Candidate, close: Sequence[Candidate]) -> bool:
    better = [other for other in close if other.stands_alone]
    if not candidate.stands_alone or not better:
        return False
    return len(better) >= _MOST_ALONE or (
        not candidate.called_for and not better[0].called_for and candidate.odds < better[0].odds - _SECOND
    )


def _with_one_page(chosen: Sequence[Candidate]) -> list[Candidate]:
    return [each for each in chosen if not each.is_page] + [each for each in chosen if each.is_page][:1]


def _reason_for(
    candidate: Candidate, chosen: Sequence[Candidate], copies: Collection[int], needed: float
) -> str:
    if candidate.key in copies:
        return "It nearly repeats a better note."
    if not any(candidate is each for each in chosen):
        return (
            "A page may take only the last place." if candidate.is_page else "Better notes fill the places."
        )
    return "Close to the prompt." if candidate.odds >= needed else "Nearly as close as the best note."


def _copies(ranked: Sequence[Candidate]) -> set[int]:
    """Notes whose best passage has nearly the words of a better note's, and nothing more of the prompt."""
    seen: list[tuple[set[str], set[str]]] = []
    copies = set()
    for candidate in ranked:
        if candidate.is_page:
            continue
        words, held = {*candidate.lines[candidate.passage].split()}, candidate.held[candidate.passage]
        words = words if len(words) >= 8 else words | {*candidate.heading}
        if any(held <= asked and _repeats(words, other) for other, asked in seen):
            copies.add(candidate.key)
        else:
            seen.append((words, held))
    return copies


def _repeats(words: set[str], other: set[str]) -> bool:
    """Whether one note repeats another. A short one with another figure is likely a correction."""
    if len(words) < _SHORT and any(word[0].isdigit() for word in words - other):
        return False
    return len(words & other) >= _ALIKE * len(words | other)
