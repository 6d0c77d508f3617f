"""Search and recall over one home."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from math import log
from typing import Literal

from afterword.home import Home
from afterword.home.projects import Scope
from afterword.index.index import Index
from afterword.index.keywords import KeywordReader
from afterword.index.records import note_with_key
from afterword.index.selection import Selection
from afterword.index.terms import terms
from afterword.recall.excerpts import excerpt
from afterword.recall.hits import Hit, Recall
from afterword.recall.trivial import is_trivial
from afterword.recall.weights import Weights

Method = Literal["whole", "keywords", "vectors"]


class Recaller:
    """Finds notes. With `vectors=False` it uses keywords alone, and loads neither numpy nor a model."""

    def __init__(self, home: Home, *, vectors: bool = True, weights: Weights | None = None) -> None:
        self.home = home
        self.index = Index(home)
        self._vectors = vectors
        self._keywords = KeywordReader(home)

    def warm(self) -> None:
        """Load now what the first prompt would otherwise wait for."""
        self.search("warm", Scope(), 1)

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
        """The best notes in order, however far off."""
        selection = Selection.of(scope, places, types, searching=True)
        wanted = dict.fromkeys(terms(query[:4000]), 1.0)
        with self.index.store.reading() as db:
            left_out, keywords = selection.left_out(db), self._keywords.current(db)
            bm25 = (
                {}
                if method == "vectors"
                else keywords.best(wanted, selection, left_out, limit + 30, history=history)
            )
            near: dict[int, float] = {}
            if self._vectors and method != "keywords" and wanted and (encoder := self.index.encoder()):
                matrix = self.index.matrix()
                assert matrix is not None
                vectors = matrix.current(db)
                cosines = vectors.cosines(matrix.space.project(encoder.embed(query, query=True).vector))
                allowed = vectors.selected(left_out)
                for row in (-cosines).argsort()[:300]:
                    if allowed[row]:
                        near.setdefault(int(vectors.keys[row]), float(cosines[row]))
            idf = {term: log(1 + 200 / (keywords.frequency(term) + 1)) for term in wanted}
            best = max(bm25.values(), default=1.0)
            fused = {key: near.get(key, 0) + 0.3 * bm25.get(key, 0) / best for key in {*bm25, *near}}
            hits = []
            for key in sorted(fused, key=lambda key: -fused[key])[: max(limit, 0)]:
                note = note_with_key(db, key)
                held = set(
                    terms(f"{note.title} {note.description} {' '.join(note.asked_as)} {note.body[:9000]}")
                )
                share = sum(idf[term] for term in held & idf.keys()) / sum(idf.values())
                score = min(1.0, share + max(near.get(key, 0), 0))
                hits.append(Hit(note, score, excerpt(note, 0, len(note.body)), similarity=near.get(key)))
            return hits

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
    ) -> Recall:
        """The notes to put in front of an agent, but for those whose ids are in `exclude`."""
        if is_trivial(prompt):
            return Recall([], "trivial", "The prompt names no subject to look up.")
        found = Recaller.search(self, prompt, scope, 8)
        floor = 0.2 if all(hit.similarity is None for hit in found) else 0.45
        close = [hit for hit in found if hit.score >= floor and not hit.note.muted]
        hits = [hit for hit in close if hit.note.id not in exclude][
            : limit or self.home.config.recall.max_notes
        ]
        rest = [replace(hit, reason="Not close enough.") for hit in found if hit not in hits]
        if hits:
            return Recall(hits, "injected", "", rest)
        if close:
            return Recall([], "already_told", "The close notes were given earlier in this session.", rest)
        if not self.index.count(scope):
            return Recall([], "no_notes", "There are no notes here yet.")
        return Recall([], "nothing_close", "No note is close to this prompt.", rest)
