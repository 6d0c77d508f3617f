"""All passage vectors in memory as int8, where a full scan is quicker than any approximate index."""

import sqlite3
import threading
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
import simsimd
from numpy.typing import NDArray

from afterword.models.encoder.embedding import Floats
from afterword.store.index.database import get_meta
from afterword.store.index.exchange import vector_of
from afterword.store.index.space import Space, unit

_CHUNK = 4096
_DEAD = 0  # no note has this key


@dataclass(frozen=True)
class Vectors:
    """One state of the matrix. A row's `key` is that of its note, or 0 once the passage has gone."""

    levels: NDArray[np.int8]
    scales: Floats
    keys: NDArray[np.int64]
    numbers: NDArray[np.int32]
    _unselected: dict[frozenset[int], NDArray[np.intp]] = field(default_factory=dict)

    def cosines(self, query: Floats) -> Floats:
        """The cosine of every row with a projected vector."""
        if not len(self.keys):
            return np.zeros(0, np.float32)
        levels, scale = _quantize(query[None])
        products = np.asarray(simsimd.cdist(levels, self.levels, "dot", out_dtype="float32", threads=1))[0]
        cosines: Floats = products * self.scales * scale
        return cosines

    def rows(self, which: NDArray[np.intp] | list[int]) -> Floats:
        """Some rows as unit vectors."""
        return self.levels[which] * self.scales[which, None]

    def rows_of(self, keys: Collection[int]) -> NDArray[np.intp]:
        """The rows of some notes."""
        wanted = np.zeros(max(keys, default=0) + 2, np.bool_)
        wanted[list(keys)] = True
        return np.flatnonzero(wanted.take(self.keys, mode="clip"))

    def unselected(self, left_out: frozenset[int]) -> NDArray[np.intp]:
        """The rows of notes that have gone or are left out."""
        last = self._unselected.get(left_out)
        if last is None:
            self._unselected.clear()
            last = self._unselected[left_out] = self.rows_of([_DEAD, *left_out])
        return last

    def sums(self, keys: Sequence[int]) -> Floats:
        """For each of a few notes, the sum of its rows. Zeros for one that has none."""
        rows = self.rows_of(keys)
        sums: Floats = (np.array(keys)[:, None] == self.keys[rows]).astype(np.float32) @ self.rows(rows)
        return sums

    def by_note(self, keys: Collection[int]) -> tuple[list[int], Floats]:
        """Those of `keys` that have vectors, each with the mean direction of its passages."""
        rows = self.rows_of(keys)
        rows = rows[np.argsort(self.keys[rows], kind="stable")]
        found, starts = np.unique(self.keys[rows], return_index=True)
        sums = np.zeros((len(found), self.levels.shape[1]), np.float32)
        ends = np.append(starts[1:], len(rows))
        for first in range(0, len(found), _CHUNK):
            part = slice(first, first + _CHUNK)
            block = self.rows(rows[starts[first] : ends[part][-1]])
            sums[part] = np.add.reduceat(block, starts[part] - starts[first])
        return found.tolist(), unit(sums)


class Matrix:
    """Follows the index, loading only what is new. States already handed out never change.

    With `questions` it holds the captured notes' questions, in place of the passages.
    """

    _tick: int
    _state: Vectors

    def __init__(self, model: str, space: Space, *, questions: bool = False) -> None:
        self.model, self.space = model, space
        self._new = f"filled > ? AND number {'<' if questions else '>='} 0"
        self._lock = threading.Lock()
        self._clear(None)

    def current(self, db: sqlite3.Connection) -> Vectors:
        """The vectors as of a view of notes.db, or later ones."""
        origin, now = (get_meta(db, "birth"), get_meta(db, "model")), get_meta(db, "tick", 0)
        with self._lock:
            if origin != self._origin:
                self._clear(origin)
            if now > self._tick and origin[1] == self.model:
                self._retire(db, origin)
                self._append(db)
                self._tick = now
            return self._state

    def _clear(self, origin: object) -> None:
        self._origin, self._tick = origin, 0
        self._room = np.zeros((0, self.space.dimensions), np.int8)
        self._state = Vectors(
            self._room, np.zeros(0, np.float32), np.zeros(0, np.int64), np.zeros(0, np.int32)
        )

    def _retire(self, db: sqlite3.Connection, origin: object) -> None:
        state = self._state
        if not len(state.keys) or get_meta(db, "residue", 0) <= self._tick:
            return
        unchanged = [
            key for (key,) in db.execute("SELECT key FROM notes WHERE generation <= ?", (self._tick,))
        ]
        keys = np.where(np.isin(state.keys, unchanged), state.keys, _DEAD)
        if np.count_nonzero(keys) < 0.75 * len(keys):
            self._clear(origin)
        else:
            self._state = Vectors(state.levels, state.scales, keys, state.numbers)

    def _append(self, db: sqlite3.Connection) -> None:
        state = self._state
        size = len(state.keys)
        (new,) = db.execute(f"SELECT count(*) FROM passages WHERE {self._new}", (self._tick,)).fetchone()
        if not new:
            return
        if size + new > len(self._room):  # untouched rows cost no memory
            self._room = np.empty((int((size + new) * 1.5) + _CHUNK, self.space.dimensions), np.int8)
            self._room[:size] = state.levels
        scales, keys, numbers = [state.scales], [state.keys], [state.numbers]
        query = f"SELECT key, number, data FROM passages JOIN vectors USING (digest) WHERE {self._new}"
        cursor = db.execute(query, (self._tick,))
        while rows := cursor.fetchmany(_CHUNK):
            levels, scale = _quantize(self.space.project(np.array([vector_of(row[2]) for row in rows])))
            self._room[size : size + len(rows)] = levels
            size += len(rows)
            scales.append(scale)
            keys.append(np.array([row[0] for row in rows], np.int64))
            numbers.append(np.array([row[1] for row in rows], np.int32))
        self._state = Vectors(
            self._room[:size], np.concatenate(scales), np.concatenate(keys), np.concatenate(numbers)
        )


def _quantize(vectors: Floats) -> tuple[NDArray[np.int8], Floats]:
    scales = np.maximum(np.abs(vectors).max(axis=1), np.float32(1e-9)) / np.float32(127)
    return np.rint(vectors / scales[:, None]).astype(np.int8), scales
