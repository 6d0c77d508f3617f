"""Finding the candidates for a prompt, and measuring each."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from math import log, log1p
from typing import TYPE_CHECKING, Literal

from afterword.recall.ranking import wording
from afterword.recall.ranking.candidate import Candidate
from afterword.recall.ranking.query import Query
from afterword.recall.ranking.rarity import Rarity
from afterword.store.index.database import get_meta
from afterword.store.index.index import Index
from afterword.store.index.keywords import KeywordReader
from afterword.store.index.selection import LeftOut, Selection

if TYPE_CHECKING:
    from afterword.recall.ranking.meaning import Meaning

Method = Literal["whole", "keywords", "vectors"]

CANDIDATES = 30
_COSINE_PER_BM25 = 0.25  # only for drawing up the shortlist
_MOST_REMEMBERED = 32
_FEW = 3
_LONG = 300  # terms in a note


@dataclass(frozen=True)
class Gathered:
    """The candidates, with the signals that they share and the weight of each of the prompt's terms."""

    candidates: list[Candidate]
    context: dict[str, float]
    weights: dict[str, float]
    meaning: Meaning | None = None
    added: list[Candidate] = field(default_factory=list)
    """Notes that `widening` found. They are no documents' rivals, and so leave those signals as they are."""
    mended: dict[str, str] = field(default_factory=dict)
    """As in `Query`."""


class Gatherer:
    """Finds candidates, and keeps open what is slow to open. Safe across threads."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self.keywords = KeywordReader(index.home)
        self._selected: dict[tuple[int, Selection], tuple[LeftOut, int]] = {}
        self.embed_ahead: Callable[[str], None] = lambda text: None
        """Starts on the vector of a query's text, once an encoder has been loaded."""

    def gather(
        self,
        db: sqlite3.Connection,
        query: Query,
        selection: Selection,
        method: Method = "whole",
        limit: int = CANDIDATES,
        *,
        history: bool = False,
    ) -> Gathered:
        """At least the best `limit` notes by keywords and vectors together, where there are so many."""
        limit = max(limit, CANDIDATES)
        keywords, (left_out, own) = self.keywords.current(db), self.select(db, selection)
        if not keywords.size:
            return Gathered([], {}, {})
        meaning = self._meaning(db, query, left_out) if method != "keywords" and query.text else None
        rarity = Rarity(keywords)
        weights = {term: emphasis * rarity[term] for term, emphasis in query.terms.items()}
        mass = sum(weights.values())
        context = {"prompt": log1p(mass), "rarity": mass / (len(weights) or 1)}
        scores: dict[int, float] = {}
        if method != "vectors":
            scores = self._scores(db, query, selection, rarity, limit, history)
        if meaning is None:
            candidates = wording.load(db, list(scores)[:limit], history=history)
        else:
            nearest = meaning.nearest(limit + 20)
            context["chat"] = meaning.chat
            candidates = _shortlist(db, meaning, scores, nearest, limit, history)
        if candidates:
            usual_length = wording.add_signals(candidates, query, weights)
            # In more text, more matches by chance.
            selected = max(keywords.size - len(left_out), 1)
            context["vault"] = log(selected * min(usual_length, _LONG) + _LONG)
            if 0 < own < selected:
                context["own"] = own_share(own, selected)
        if meaning and method == "whole":
            meaning.add_synonyms([candidate for candidate in candidates if candidate.cosines], weights)
        return Gathered(candidates, context, weights, meaning, mended=query.mended)

    def keyword_candidates(self, db: sqlite3.Connection, query: Query, selection: Selection) -> list[int]:
        """The keys that `gather` takes by keywords alone, without the cost of measuring them."""
        rarity = Rarity(self.keywords.current(db))
        return list(self._scores(db, query, selection, rarity, CANDIDATES, False))[:CANDIDATES]

    def _scores(
        self,
        db: sqlite3.Connection,
        query: Query,
        selection: Selection,
        rarity: Rarity,
        limit: int,
        history: bool,
    ) -> dict[int, float]:
        boosts = rarity.boosts(query.terms, history=history)
        boosts = {term: query.terms[term] * boost for term, boost in boosts.items()}
        left_out, _ = self.select(db, selection)
        return self.keywords.current(db).best(boosts, selection, left_out, limit + 20, history=history)

    def _meaning(self, db: sqlite3.Connection, query: Query, left_out: LeftOut) -> Meaning | None:
        if not (model := self._index.model()) or not (encoder := self._index.encoder_of(model)):
            return None
        from afterword.recall.ranking.meaning import Meaning, embed_ahead

        self.embed_ahead = partial(embed_ahead, encoder)
        return Meaning(db, encoder, self._index.matrix_of(model), query.text, left_out)

    def select(self, db: sqlite3.Connection, selection: Selection) -> tuple[LeftOut, int]:
        """The keys that are left out, and how many of the rest are in the vault."""
        state = (get_meta(db, "generation", 0), selection)
        if (found := self._selected.get(state)) is None:
            if len(self._selected) >= _MOST_REMEMBERED or any(old < state[0] for old, _ in [*self._selected]):
                self._selected.clear()
            found = self._selected[state] = (selection.left_out(db), selection.count(db, in_vault=True))
        return found


def own_share(own: int, selected: int) -> float:
    """The log of the vault's share of the notes, smoothed so that a vault of one note is not an extreme."""
    return log((own + _FEW) / (selected + _FEW))


def _shortlist(
    db: sqlite3.Connection,
    meaning: Meaning,
    scores: dict[int, float],
    nearest: dict[int, float],
    limit: int,
    history: bool,
) -> list[Candidate]:
    rows = meaning.rows_of({*scores, *nearest})
    best, unlisted = max(scores.values(), default=1.0), min(scores.values(), default=0.0) / 2
    unembedded = sum(nearest.values()) / len(nearest) if nearest else 0.0

    def rough_score(key: int) -> float:
        cosine = nearest.get(key) or (meaning.closest(rows[key]) if key in rows else unembedded)
        return cosine + _COSINE_PER_BM25 * scores.get(key, unlisted) / best

    candidates = wording.load(
        db, sorted(scores | nearest, key=rough_score, reverse=True)[:limit], history=history
    )
    for candidate in candidates:
        if candidate.key in rows:
            meaning.add_cosines(candidate, rows[candidate.key])
    return candidates
