"""Signals from vectors."""

import sqlite3
import threading
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from afterword.models.encoder.embedding import Floats
from afterword.models.encoder.encoder import Encoder
from afterword.recall.ranking.candidate import Candidate
from afterword.recall.ranking.trivial import CHAT
from afterword.store.index.exchange import tokens_of
from afterword.store.index.matrix import Matrix, Vectors
from afterword.store.index.nearest import Scan
from afterword.store.index.selection import LeftOut
from afterword.store.index.space import Space, unit
from afterword.text.terms import terms

_SYNONYM = 0.5  # tokens this alike count as the same
_TELLING = 1.5
_USUAL, _FEW = 0.08, 30  # the mean cosine that is assumed, with the weight of so many questions


class _Beside(threading.local):
    """A second thread for each that embeds ahead. Only the service's do: others may be forked."""

    pool: ThreadPoolExecutor | None = None


_beside = _Beside()


def embed_ahead(encoder: Encoder, text: str) -> None:
    """Start on the vector that this thread's next `Meaning` will need."""
    _beside.pool = _beside.pool or ThreadPoolExecutor(1)
    _beside.pool.submit(_prompt_vector, encoder, text)


class Meaning:
    """One prompt, compared with every passage. A second thread may do that, so make it early."""

    def __init__(
        self, db: sqlite3.Connection, encoder: Encoder, matrix: Matrix, text: str, left_out: LeftOut
    ) -> None:
        self._db, self._encoder, self._text = db, encoder, text
        self._vectors = matrix.current(db)
        self._space, self._left_out, self._matrix = matrix.space, left_out, matrix
        scan = partial(_scan, encoder, text, self._space, self._vectors, left_out)
        self._scanned = _beside.pool.submit(scan).result if _beside.pool else cache(scan)

    @property
    def _scan(self) -> Scan:
        return self._scanned()

    @property
    def _vector(self) -> Floats:
        return self._scan.query

    @property
    def chat(self) -> float:
        """How much the prompt sounds like talk about the work in hand."""
        return float(_chat_direction(self._encoder, self._matrix) @ self._vector)

    def nearest(self, limit: int) -> dict[int, float]:
        """The keys of the closest notes, best first, each with the cosine of its closest passage."""
        return self._scan.nearest(limit)

    def rows_of(self, keys: Collection[int]) -> dict[int, list[int]]:
        """The rows of those of these notes that have vectors."""
        return self._scan.rows_of(keys)

    def closest(self, rows: list[int]) -> float:
        """The highest cosine among some rows."""
        return max(self._scan.cosines(rows))

    def add_cosines(self, candidate: Candidate, rows: list[int]) -> None:
        """Measure the note's closest passage, and the note as a whole."""
        cosines = self._scan.cosines(rows)
        candidate.cosines = dict(zip(self._vectors.numbers[rows].tolist(), cosines, strict=True))
        length = float(np.linalg.norm(self._vectors.rows(rows).sum(axis=0))) if len(rows) > 1 else 1.0
        candidate.signals |= {"cosine": max(cosines), "topic": sum(cosines) / max(length, 1e-6)}

    def cosine_with(self, prompt: str) -> float:
        """How close another prompt is to this one."""
        return float(self._vector @ self._space.project(_prompt_vector(self._encoder, prompt)))

    def questions(self, matrix: Matrix) -> "Questions":
        """The prompt, compared with every question in a matrix of them."""
        return Questions(matrix.current(self._db), self._vector, self._left_out)

    def add_subjects(self, candidates: Sequence[Candidate], questions: "Questions") -> None:
        """Measure each captured note's passages and questions together, against what any note would get."""
        keys = [candidate.key for candidate in candidates]
        passages, asked = self._vectors.sums(keys), questions.vectors.sums(keys)
        for candidate, cosine in zip(candidates, unit(passages + asked) @ self._vector, strict=True):
            candidate.signals["subject"] = float(cosine) - questions.usual

    def add_synonyms(self, candidates: Sequence[Candidate], weights: Mapping[str, float]) -> None:
        """Measure how much of the prompt has a like word in each best passage."""
        asked = self._weighted_tokens(weights)
        held = [self._tokens(candidate) for candidate in candidates]
        if not asked or not held:
            return
        distinct, places = np.unique(np.concatenate(held), return_inverse=True)
        likeness = self._encoder.token_likeness(distinct, np.array(list(asked)))[places]
        best = np.maximum.reduceat(likeness, np.cumsum([0, *map(len, held[:-1])]))
        shares = np.array(list(asked.values())) / sum(asked.values())
        for candidate, value in zip(candidates, np.minimum(best / _SYNONYM, 1) @ shares, strict=True):
            candidate.signals["synonyms"] = float(value)

    def _weighted_tokens(self, weights: Mapping[str, float]) -> dict[int, float]:
        found: dict[int, float] = {}
        for word, tokens in self._encoder.words(self._text):
            weight = max((weights.get(term, 0) for term in terms(word)), default=0)
            if weight > _TELLING:
                found |= dict.fromkeys(tokens, weight / min(len(tokens), 4) ** 0.5)
        return found

    def _tokens(self, candidate: Candidate) -> NDArray[np.uint32]:
        cosines = candidate.cosines
        number = candidate.passage if candidate.passage in cosines else max(cosines, key=cosines.__getitem__)
        query = "SELECT data FROM passages JOIN vectors USING (digest) WHERE key = ? AND number = ?"
        row = self._db.execute(query, (candidate.key, number)).fetchone()
        return tokens_of(row[0]) if row else np.zeros(1, np.uint32)  # the matrix may be ahead of this view


class Questions:
    """One prompt, compared with each question that a captured note is asked as."""

    def __init__(self, vectors: Vectors, prompt: Floats, left_out: LeftOut) -> None:
        self.vectors = vectors
        cosines = vectors.cosines(prompt)
        selected = np.ones(len(cosines), np.bool_)
        selected[vectors.unselected(left_out)] = False
        self._keys, self._cosines = vectors.keys[selected], cosines[selected]
        self.usual = (float(self._cosines.sum()) + _USUAL * _FEW) / (len(self._cosines) + _FEW)
        """The mean cosine: high for a prompt in the project's own jargon."""

    def nearest(self, limit: int) -> set[int]:
        """The keys of the notes that the `limit` closest questions belong to."""
        return set(self._keys[np.argsort(self._cosines)[-limit:]].tolist())


def _scan(encoder: Encoder, prompt: str, space: Space, vectors: Vectors, left_out: LeftOut) -> Scan:
    return Scan(vectors, space.project(_prompt_vector(encoder, prompt)), left_out)


@lru_cache(maxsize=1000)
def _prompt_vector(encoder: Encoder, prompt: str) -> Floats:
    return encoder.embed(prompt, query=True).vector


@lru_cache(maxsize=4)
def _chat_vectors(encoder: Encoder) -> Floats:
    return encoder.encode(CHAT, query=True)


@lru_cache(maxsize=4)
def _chat_direction(encoder: Encoder, matrix: Matrix) -> Floats:
    return unit(matrix.space.project(_chat_vectors(encoder)).sum(axis=0))
