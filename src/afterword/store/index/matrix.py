"""All passage vectors in memory, as int8 and as one bit for each sign."""

import json
import sqlite3
import threading
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import simsimd
from numpy.typing import NDArray

from afterword.models.encoder.embedding import Floats
from afterword.store.index.database import get_meta
from afterword.store.index.exchange import vectors_of
from afterword.store.index.selection import AllBut, LeftOut
from afterword.store.index.space import Space, unit

_CHUNK = 512
_DEAD = 0  # no note has this key
_INT16: Any = "int16"  # simsimd takes it, and its stubs leave it out
_ROW_BITS = 32
_MOST_SELECTIONS = 8


@dataclass(frozen=True)
class Vectors:
    """One state of the matrix. A row's `key` is that of its note, or 0 once the passage has gone."""

    levels: NDArray[np.int8]
    signs: NDArray[np.uint8]
    scales: Floats
    keys: NDArray[np.int64]
    numbers: NDArray[np.int32]
    places: NDArray[np.int64]
    """Sorted: for each row, the key that it was loaded under, and in the low bits its own number."""
    _unselected: dict[LeftOut, NDArray[np.bool_]] = field(default_factory=dict, init=False)

    def cosines(self, query: Floats, rows: NDArray[np.intp] | slice = slice(None)) -> Floats:
        """The cosine of every row, or of some, with a projected vector."""
        if not len(scales := self.scales[rows]):
            return np.zeros(0, np.float32)
        levels, scale = _quantize(query[None])
        products = simsimd.cdist(levels, self.levels[rows], "dot", out_dtype="float32", threads=1)
        cosines: Floats = np.asarray(products)[0] * scales * scale
        return cosines

    def unlike_signs(self, query: Floats) -> NDArray[np.int16]:
        """For every row, in how many dimensions its sign is not that of a projected vector."""
        signs = _signs(query[None])
        counts = simsimd.cdist(signs, self.signs, "hamming", dtype="bin8", out_dtype=_INT16, threads=1)
        return np.asarray(counts).reshape(-1)

    def rows(self, which: NDArray[np.intp] | list[int]) -> Floats:
        """Some rows as unit vectors."""
        return self.levels[which] * self.scales[which, None]

    def rows_of(self, keys: Collection[int]) -> NDArray[np.intp]:
        """The rows of some notes, in order."""
        wanted = np.sort(np.fromiter(frozenset(keys), np.int64))
        starts, ends = (self.places.searchsorted(bound << _ROW_BITS) for bound in (wanted, wanted + 1))
        sizes = ends - starts
        found = self.places[np.repeat(ends - sizes.cumsum(), sizes) + np.arange(sizes.sum())]
        rows: NDArray[np.intp] = np.sort(found & (2**_ROW_BITS - 1))
        return rows.compress(self.keys[rows] != _DEAD)

    def unselected(self, left_out: LeftOut) -> NDArray[np.bool_]:
        """For each row, whether its note has gone or is left out."""
        if (hidden := self._unselected.get(left_out)) is None:
            if isinstance(left_out, AllBut):
                hidden = np.ones(len(self.keys), np.bool_)
                hidden[self.rows_of(left_out.kept)] = False
            else:
                hidden = self.keys == _DEAD
                hidden[self.rows_of(left_out)] = True
            if len(self._unselected) >= _MOST_SELECTIONS:
                self._unselected.clear()
            self._unselected[left_out] = hidden
        return hidden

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
        self._levels = np.zeros((0, self.space.dimensions), np.int8)
        self._signs = _signs(self._levels)
        scales, keys, numbers = np.zeros(0, np.float32), np.zeros(0, np.int64), np.zeros(0, np.int32)
        self._state = Vectors(self._levels, self._signs, scales, keys, numbers, keys)

    def _retire(self, db: sqlite3.Connection, origin: object) -> None:
        state = self._state
        if not len(state.keys) or get_meta(db, "residue", 0) <= self._tick:
            return
        query = "SELECT json_group_array(key) FROM notes WHERE generation <= ?"
        unchanged = json.loads(db.execute(query, (self._tick,)).fetchone()[0])
        keys = np.where(np.isin(state.keys, unchanged), state.keys, _DEAD)
        if np.count_nonzero(keys) < 0.75 * len(keys):
            self._clear(origin)
        else:
            self._state = replace(state, keys=keys)

    def _append(self, db: sqlite3.Connection) -> None:
        state = self._state
        size = first = len(state.keys)
        (new,) = db.execute(f"SELECT count(*) FROM passages WHERE {self._new}", (self._tick,)).fetchone()
        if not new:
            return
        if size + new > len(self._levels):
            self._levels, self._signs = (_with_room(rows, new) for rows in (state.levels, state.signs))
        scales, keys, numbers = (_with_room(rows, new) for rows in (state.scales, state.keys, state.numbers))
        query = f"SELECT key, number, data FROM passages JOIN vectors USING (digest) WHERE {self._new}"
        cursor = db.execute(query, (self._tick,))
        while rows := cursor.fetchmany(_CHUNK):
            part = slice(size, size := size + len(rows))
            keys[part], numbers[part], packed = zip(*rows, strict=True)
            vectors = self.space.project(vectors_of(packed))
            self._levels[part], scales[part] = _quantize(vectors)
            self._signs[part] = _signs(vectors)
        places = np.concatenate([state.places, keys[first:size] << _ROW_BITS | np.arange(first, size)])
        places.sort(kind="stable")  # which is quick where most are in order
        self._state = Vectors(
            self._levels[:size], self._signs[:size], scales[:size], keys[:size], numbers[:size], places
        )


def _with_room(rows: NDArray[Any], new: int) -> NDArray[Any]:
    """A copy with room for `new` rows and more. Untouched rows cost no memory."""
    room = np.empty((int((len(rows) + new) * 1.5) + _CHUNK, *rows.shape[1:]), rows.dtype)
    room[: len(rows)] = rows
    return room


def _signs(vectors: NDArray[Any]) -> NDArray[np.uint8]:
    return np.packbits(vectors > 0, axis=1)


def _quantize(vectors: Floats) -> tuple[NDArray[np.int8], Floats]:
    scales = np.maximum(np.abs(vectors).max(axis=1), np.float32(1e-9)) / np.float32(127)
    return np.rint(vectors / scales[:, None]).astype(np.int8), scales
