"""Signals from the words that a prompt and a note share. Pure Python, since a cold hook runs it."""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from math import log, log1p, sqrt

from afterword.recall.ranking.candidate import Candidate
from afterword.recall.ranking.query import Query

_SATURATION, _LENGTH_EFFECT = 1.6, 0.85  # BM25's k1 and b
_HEADING_REPEATS = 2
_TELLING = 2.0  # the weight below which a term is as common as "with"
_ONE_WORD = 2.0  # the evidence of one fairly rare word
_SLACK = 8.0  # added to a sentence's weight, so that a short one is no perfect match
_COSINE_PER_COVERAGE = 0.3
_MOST_PASSAGES, _RAREST, _MOST_FINDS = 14, 10, 12


def load(db: sqlite3.Connection, keys: Sequence[int], *, history: bool) -> list[Candidate]:
    """The notes with these keys that this view has. With `history`, that is their last passage."""
    rows = db.execute(
        "SELECT key, type, place, words.title, about, passages, history FROM notes JOIN words USING (key) "
        "WHERE key IN (SELECT value FROM json_each(?))",
        (json.dumps(keys),),
    )
    return [
        Candidate(
            key,
            kind == "page",
            place in ("vault", "repository"),
            f"{title} {about}".split(),
            lines.split("\n") + [past] * history,
        )
        for key, kind, place, title, about, lines, past in rows
    ]


def add_signals(candidates: Sequence[Candidate], query: Query, weights: Mapping[str, float]) -> int:
    """Choose each candidate's best passage, and measure how its words match. Gives their usual length."""
    mass = sum(weights.values()) or 1.0
    counted = [_Counts(candidate, weights) for candidate in candidates]
    usual = sorted(counts.length for counts in counted)[len(counted) // 2]
    # A term that all the candidates hold found them, but only one that few hold tells them apart.
    holders = Counter(term for counts in counted for term in counts.in_note)
    contrast = {
        term: log((len(candidates) + 1) / (count + 0.5)) * min(weights[term] / _TELLING, 1) ** 2
        for term, count in holders.items()
    }
    parts = [(part, sqrt(sum(weights.get(term, 0) for term in part) + _SLACK)) for part in query.sentences]
    for candidate, counts in zip(candidates, counted, strict=True):
        matched = [sum(map(weights.__getitem__, held)) for held in candidate.held]
        candidate.passage = _best_passage(candidate, [each / mass for each in matched])
        held = candidate.held[candidate.passage]
        saturated = counts.saturated(usual)
        bm25 = sum(weights[term] * value for term, value in saturated.items())
        candidate.signals |= {
            "keywords": bm25,
            "contrast": sum(contrast[term] * value for term, value in saturated.items()),
            "passage": max(matched),
            "strength": bm25 / sqrt(mass),
            "coverage": max(matched) / mass,
            "evidence": log1p(max(matched)),
            # One stray word says no more than none, as when prompt and note differ in language.
            "surplus": max(log1p(max(matched)) - _ONE_WORD, 0.0),
            "title": sum(map(weights.__getitem__, counts.in_heading)) / mass,
            "phrases": log1p(_phrases(candidate, query.pairs, weights)),
            # A task's other sentences often ask for something else.
            "sentence": max(
                (sum(map(weights.__getitem__, part & held)) / scale for part, scale in parts), default=0.0
            ),
        }
    for name, floor in (("keywords", 4.0), ("contrast", 2.0), ("passage", 4.0)):
        best = max([floor, *(each.signals[name] for each in candidates if not each.is_page)])
        for candidate in candidates:
            candidate.signals[name] /= best
    return usual


class _Counts:
    """How often a note holds each of the prompt's terms. It fills in `candidate.held`."""

    def __init__(self, candidate: Candidate, weights: Mapping[str, float]) -> None:
        is_wanted = weights.__contains__
        self.in_heading = set(filter(is_wanted, candidate.heading))
        found = [*self.in_heading] * _HEADING_REPEATS
        candidate.held = [self.in_heading] * len(candidate.lines)
        read = 0
        for number in (chosen := _passages_to_score(candidate, weights)):
            words = candidate.lines[number].split()
            here = list(filter(is_wanted, words))
            candidate.held[number] = self.in_heading.union(here)
            found += here
            read += len(words)
        # Only its best passages were read, so a long note counts as longer than they, but not by all.
        self.length = (
            len(candidate.heading) * _HEADING_REPEATS
            + 1
            + round(read * sqrt(len(candidate.lines) / len(chosen)))
        )
        self.in_note = Counter(found)

    def saturated(self, usual_length: int) -> dict[str, float]:
        half = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * self.length / usual_length)
        return {term: count * (_SATURATION + 1) / (count + half) for term, count in self.in_note.items()}


def _passages_to_score(candidate: Candidate, weights: Mapping[str, float]) -> Collection[int]:
    """All passages; or of a long note, those closest in meaning and those with most of the rarest terms."""
    lines = candidate.lines
    if len(lines) <= _MOST_PASSAGES:
        return range(len(lines))
    text, found = " " + " \n ".join(lines) + " ", defaultdict[int, float](float)
    for term in sorted(weights, key=weights.__getitem__)[-_RAREST:]:
        number = start = 0
        for _ in range(_MOST_FINDS):
            if (at := text.find(f" {term} ", start)) < 0:
                break
            number += text.count("\n", start, at)
            found[number] += weights[term]
            if (start := text.find("\n", at)) < 0:
                break
    closest = sorted(candidate.cosines, key=candidate.cosines.__getitem__)[-3:]
    return {0, *closest, *sorted(found, key=found.__getitem__)[-4:]}


def _best_passage(candidate: Candidate, coverages: Sequence[float]) -> int:
    unknown = max(candidate.cosines.values(), default=0.0) - 0.02
    fits = [
        candidate.cosines.get(n, unknown) + _COSINE_PER_COVERAGE * share for n, share in enumerate(coverages)
    ]
    return fits.index(max(fits))


def _phrases(candidate: Candidate, pairs: Iterable[tuple[str, str]], weights: Mapping[str, float]) -> float:
    held = candidate.held[candidate.passage]
    text = f" {' '.join(candidate.heading)} \n {candidate.lines[candidate.passage]} "
    return sum(
        min(weights[first], weights[second])
        for first, second in pairs
        if first in held and second in held and f" {first} {second} " in text
    )
