"""Naming each region with the words that its notes share and other notes lack."""

import math
import random
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from afterword.interfaces.map.neighbours import Ints
from afterword.interfaces.map.words import fold, terms
from afterword.store.vault.note import Draft

_MOST_NOTES = 20_000
_BODY_CHARACTERS = 700
_TITLE_WEIGHT = 0.5
_ENOUGH_LIFT = 20  # beyond this, a rare word of a few notes would beat a word of the whole region


def sample_dots(ids: Sequence[str]) -> Sequence[int]:
    """The dots whose notes are worth reading. More would take longer and change few names."""
    dots = range(len(ids))
    return random.Random(0).sample(dots, _MOST_NOTES) if len(dots) > _MOST_NOTES else dots


def name_regions(levels: Sequence[Ints], notes: Mapping[int, Draft]) -> list[list[str]]:
    """A name for each region of each level, made only from `notes`, which are keyed by dot.

    A word must occur in two of a region's notes, so a name never quotes one note. A region with no such
    word gets the name "".
    """
    vocabulary = _Vocabulary(notes)
    names: list[list[str]] = []
    for depth, regions in enumerate(levels):
        dots_of = defaultdict(list)
        for dot in notes:
            dots_of[int(regions[dot])].append(dot)
        level = [""] * (int(regions.max(initial=0)) + 1)
        for region, dots in sorted(dots_of.items(), key=lambda item: -len(item[1])):
            above = [names[higher][levels[higher][dots[0]]] for higher in range(depth)]
            level[region] = _name(vocabulary.best_terms(dots), taken={*level, *above})
        names.append(level)
    return names


class _Vocabulary:
    def __init__(self, notes: Mapping[int, Draft]) -> None:
        self._numbers: dict[str, int] = {}
        self._spellings: Counter[tuple[int, str]] = Counter()
        self._in_title = {dot: self._read(note.title, 1) for dot, note in notes.items()}
        # Titles are often in Title Case, so the text has more say in how a word is spelt.
        self._anywhere = {
            dot: [*{*self._in_title[dot], *self._read(_opening(note), 3)}] for dot, note in notes.items()
        }
        self._notes_with = Counter(term for found in self._anywhere.values() for term in found)
        self._spelling = {term: written for (term, written), _ in reversed(self._spellings.most_common())}

    def _read(self, text: str, weight: int) -> list[int]:
        found = []
        for folded, written in terms(text).items():
            found.append(self._numbers.setdefault(folded, len(self._numbers)))
            self._spellings[found[-1], written] += weight
        return found

    def best_terms(self, dots: list[int]) -> list[tuple[str, float]]:
        """The terms that best tell these notes from the rest, with their scores."""
        inside = Counter(term for dot in dots for term in self._anywhere[dot])
        titled = Counter(term for dot in dots for term in self._in_title[dot])
        scores = {}
        for term, count in inside.items():
            if count < 2:
                continue
            elsewhere = (self._notes_with[term] - count + 0.5) / (len(self._anywhere) - len(dots) + 1)
            lift = count / len(dots) / elsewhere
            if lift > 1.5:
                weight = count + _TITLE_WEIGHT * titled[term]
                written = self._spelling[term]
                scores[written] = weight * math.log(min(lift, _ENOUGH_LIFT)) * _length_bonus(written)
        return sorted(scores.items(), key=lambda item: (-item[1], item[0]))[:15]


def _opening(note: Draft) -> str:
    body = note.body if len(note.body) <= _BODY_CHARACTERS else note.body[:_BODY_CHARACTERS].rstrip()
    cut_word = "" if body == note.body else re.split(r"\W", body[-30:])[-1]
    return "\n".join([note.description, *note.asked_as, body.removesuffix(cut_word)])


def _length_bonus(term: str) -> float:
    """A factor that favours phrases, which say more than their words but are never more frequent."""
    if "\u3400" <= term[0] <= "\u9fff":
        return 1 + 0.15 * (len(term) - 2)
    return 1.35 if " " in term or "-" in term else 1


def _name(ranked: list[tuple[str, float]], taken: set[str]) -> str:
    if not ranked:
        return ""
    (first, best), *rest = ranked
    lead = first[0].upper() + first[1:] if first.islower() else first
    others = [(term, score) for term, score in rest if not _overlap(first, term)]
    stands_alone = not others or others[0][1] < 0.4 * best or len(first) + len(others[0][0]) > 28
    choices = [*([lead] if stands_alone else []), *(f"{lead} · {term}" for term, _ in others)]
    return next((name for name in choices if name not in taken), "")


def _overlap(one: str, other: str) -> bool:
    return bool(_roots(one) & _roots(other))


def _roots(term: str) -> set[str]:
    if "\u3400" <= term[0] <= "\u9fff":
        return set(term)
    return {fold(word)[:5] for word in re.split("[ -]", term)}
