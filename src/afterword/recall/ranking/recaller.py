"""Search and recall over one home."""

from __future__ import annotations

import sqlite3
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from afterword.home.projects import EVERYWHERE, Scope
from afterword.recall.ranking.candidate import Candidate
from afterword.recall.ranking.choosing import PLACES, arranged, choose
from afterword.recall.ranking.excerpts import excerpt, history_excerpt
from afterword.recall.ranking.gathering import CANDIDATES, Gathered, Gatherer, Method
from afterword.recall.ranking.hits import Hit, Recall
from afterword.recall.ranking.holding import why_held_back
from afterword.recall.ranking.marks import marks_for
from afterword.recall.ranking.query import Query
from afterword.recall.ranking.reasons import Matches
from afterword.recall.ranking.spelling import respelt
from afterword.recall.ranking.trivial import command_words, is_trivial
from afterword.recall.ranking.weights import Weights, load_weights, probability, set_odds, set_own_odds
from afterword.recall.ranking.widening import Widener
from afterword.store.index.records import note_with_key
from afterword.store.index.selection import Selection
from afterword.store.store import Store

if TYPE_CHECKING:
    from afterword.recall.ranking.reranking import RerankStage

_EXPLAINED = 4  # beyond those that could be injected
_TOLD = "It was in the brief, or given earlier in this session."


class Recaller:
    """Finds notes in the index as it stands. Safe across threads.

    With `vectors=False` it uses keywords alone, and loads neither numpy nor a model.
    """

    def __init__(self, store: Store, *, vectors: bool = True, weights: Weights | None = None) -> None:
        self.store, self.home, self.index = store, store.home, store.index
        self.gatherer = Gatherer(self.index)
        self.uses_vectors, self._weights = vectors, weights
        self._widener = Widener(self.index, self.gatherer, counts_prompts=vectors)
        self._rerank_stage: RerankStage | None = None

    def warm(self) -> None:
        """Load now what the first prompt would otherwise wait for."""
        if self.uses_vectors:
            self.index.encoder()
        Recaller.search(self, "how to warm up", EVERYWHERE, 1)

    def search(
        self,
        query: str,
        scope: Scope,
        limit: int = 10,
        *,
        method: Method = "whole",
        places: Iterable[str] | None = None,
        types: Iterable[str] | None = None,
        history: bool = False,
    ) -> list[Hit]:
        """The best notes in order, however far off. With `history`, what notes used to say matches too."""
        if limit <= 0 or (method == "vectors" and not self.uses_vectors):
            return []
        self.store.follow(scope.worktree)
        selection, asked = Selection.of(scope, places, types, searching=True), Query.of(query)
        with self.index.database.reading() as db:
            if method == "whole":
                found = self.gather(db, asked, selection, limit, history=history)
            else:
                found = self.gatherer.gather(db, asked, selection, method, limit, history=history)
            if method == "vectors":
                ranked = sorted(found.candidates, key=lambda candidate: -candidate.signals["cosine"])
                hits = [_hit(db, candidate, found) for candidate in ranked[:limit]]
                return [replace(hit, score=min(max(hit.similarity or 0, 0), 1)) for hit in hits]
            ranked = self._ranked(db, asked, found, method)
            if method == "whole":
                ranked = arranged(ranked, min(limit, PLACES))
            return [_hit(db, candidate, found) for candidate in ranked[:limit]]

    def similar(self, text: str, scope: Scope, limit: int = 8) -> list[Hit]:
        """The notes closest in meaning to a text. None without vectors."""
        return Recaller.search(self, text, scope, limit, method="vectors")

    def recall(
        self,
        prompt: str,
        scope: Scope,
        *,
        exclude: Collection[str] = (),
        previous: str = "",
        limit: int | None = None,
        documents: bool = True,
        marks: bool = True,
    ) -> Recall:
        """The notes to put in front of an agent, if any are close.

        Notes whose ids are in `exclude` are left out, and no weaker ones take their places. `previous` is the
        session's last prompt. Without `documents`, only the vault's and captured notes are given. Without
        `marks`, a person's are ignored.
        """
        if is_trivial(prompt):
            if not (words := command_words(prompt)):
                return Recall([], "trivial", "The prompt names no subject to look up.")
            asked, documents = Query.of(words), False  # a word or two would match any large folder
        else:
            asked = Query.of(prompt, previous)
        settings = self.home.config.recall
        self.store.follow(scope.worktree)
        with self.index.database.reading() as db:
            found = self.gather(db, asked, Selection(scope, searching=True), marks=marks)
            ranked = [
                candidate
                for candidate in self._ranked(db, asked, found, "whole")
                if documents or candidate.is_own or candidate.stands_alone
            ][: _EXPLAINED + settings.max_notes]
            hits = {candidate.key: _hit(db, candidate, found) for candidate in ranked}
        chosen, fates = choose(
            ranked,
            settings.max_notes,
            settings.strictness,
            lambda each: why_held_back(self.home, each, hits[each.key].note),
            midway=bool(previous) and not prompt.startswith("/"),  # a command starts a new task
        )
        fates |= {each.key: _TOLD for each in chosen if hits[each.key].note.id in exclude}
        matches = Matches(asked.text, found.weights, found.mended)
        for each in ranked:
            hits[each.key] = replace(hits[each.key], reason=f"{fates[each.key]} {matches.of(each)}")
        new = [each.key for each in chosen if fates[each.key] != _TOLD][:limit]
        injected, rest = [hits.pop(key) for key in new], list(hits.values())
        if injected:
            return Recall(injected, "injected", "", rest)
        if chosen:
            return Recall([], "already_told", "The close notes were given earlier in this session.", rest)
        if not ranked and not self.index.count(scope):
            return Recall([], "no_notes", "There are no notes here yet.")
        return Recall([], "nothing_close", "No note is close to this prompt.", rest)

    def gather(
        self,
        db: sqlite3.Connection,
        query: Query,
        selection: Selection,
        limit: int = CANDIDATES,
        *,
        history: bool = False,
        marks: bool = False,
    ) -> Gathered:
        """A prompt's candidates, with all the signals that the whole ranker weighs."""
        if not history:  # there a word that no note has any longer is what is looked for
            query = respelt(query, self.gatherer.keywords.current(db))
        found = self.gatherer.gather(db, query, selection, self._method("whole"), limit, history=history)
        marked = marks_for(self.index, query, found.meaning) if marks else {}
        self._widener.widen(db, query, selection, found, marked)
        return found

    def _method(self, wanted: Method) -> Method:
        return wanted if self.uses_vectors else "keywords"

    def _ranked(
        self, db: sqlite3.Connection, query: Query, found: Gathered, method: Method
    ) -> list[Candidate]:
        ranked = rank(found, self._weights or load_weights(self.home))
        settings = self.home.config.recall
        if settings.reranker and self._method(method) == "whole":
            from afterword.recall.ranking.reranking import RERANKED, RerankStage

            self._rerank_stage = self._rerank_stage or RerankStage()
            hits = [_hit(db, candidate, found) for candidate in ranked[:RERANKED]]
            texts = [f"{hit.note.title}\n{hit.excerpt}" for hit in hits]
            seconds = settings.reranker_seconds
            self._rerank_stage.reorder(settings.reranker, seconds, query.text, ranked[:RERANKED], texts)
            ranked[:RERANKED] = sorted(ranked[:RERANKED], key=_by_falling_odds)
        return ranked


def rank(found: Gathered, weights: Weights) -> list[Candidate]:
    """All the candidates with their odds, best first."""
    set_odds(found.candidates, found.context, weights)
    for candidate in found.added:
        candidate.odds = 0.0
    set_own_odds([*found.candidates, *found.added], weights)
    return sorted([*found.candidates, *found.added], key=_by_falling_odds)


def _by_falling_odds(candidate: Candidate) -> float:
    return -candidate.odds


def _hit(db: sqlite3.Connection, candidate: Candidate, found: Gathered) -> Hit:
    note = candidate.captured or note_with_key(db, candidate.key)
    query = "SELECT start, end FROM passages WHERE key = ? AND number = ?"
    if span := db.execute(query, (candidate.key, candidate.passage)).fetchone():
        text = excerpt(note, *span)
    else:
        text = history_excerpt(note, found.weights)
    signals = {name: round(value, 3) for name, value in (candidate.signals | found.context).items()}
    similarity = candidate.signals.get("cosine")
    return Hit(note, probability(candidate.odds), text, "", similarity, signals, candidate.mark)
