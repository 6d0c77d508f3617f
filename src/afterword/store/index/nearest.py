"""The notes nearest to a vector: exactly in a usual home, and from a shortlist in a very large one."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from afterword.models.encoder.embedding import Floats
from afterword.store.index.matrix import Vectors
from afterword.store.index.selection import LeftOut

EXACT_ROWS = 200_000
"""Above this, cosines are taken only for the rows whose signs agree best with the vector's."""
SHORTLIST = 10_000
_SAMPLED = 64  # one row in so many shows where to cut the shortlist


class Scan:
    """One projected vector, compared with the passages of the notes that are not left out."""

    def __init__(self, vectors: Vectors, query: Floats, left_out: LeftOut) -> None:
        self.vectors, self.query = vectors, query
        self._unselected = vectors.unselected(left_out)
        self._known: dict[int, float] = {}
        self._shortlist = self._likeliest() if len(vectors.keys) > EXACT_ROWS else None
        self._cosines = self._all() if self._shortlist is None else vectors.cosines(query, self._shortlist)

    def nearest(self, limit: int) -> dict[int, float]:
        """The keys of the closest notes, best first, each with the cosine of its closest passage."""
        if self._shortlist is None:
            return _best(self._cosines, self.vectors.keys, limit)
        found = _best(self._cosines, self.vectors.keys[self._shortlist], limit)
        if len(found) == limit or len(self._shortlist) == np.count_nonzero(~self._unselected):
            return found
        return _best(self._all(), self.vectors.keys, limit)

    def rows_of(self, keys: Collection[int]) -> dict[int, list[int]]:
        """The rows of those of these notes that have vectors."""
        rows = self.vectors.rows_of(keys)
        cosines = self._cosines[rows] if self._shortlist is None else self.vectors.cosines(self.query, rows)
        self._known.update(zip(rows.tolist(), cosines.tolist(), strict=True))
        found: dict[int, list[int]] = {}
        for key, row in zip(self.vectors.keys[rows].tolist(), rows.tolist(), strict=True):
            found.setdefault(key, []).append(row)
        return found

    def cosines(self, rows: list[int]) -> list[float]:
        """The exact cosines of rows that `rows_of` has given."""
        return [self._known[row] for row in rows]

    def _all(self) -> Floats:
        cosines = self.vectors.cosines(self.query)
        cosines[self._unselected] = -np.inf
        return cosines

    def _likeliest(self) -> NDArray[np.intp]:
        differences, dimensions = self.vectors.unlike_signs(self.query), len(self.query)
        differences[self._unselected] = dimensions + 1
        counts = np.bincount(differences[::_SAMPLED]).cumsum() * _SAMPLED
        return np.flatnonzero(differences <= min(int(counts.searchsorted(SHORTLIST)), dimensions))


def _best(cosines: Floats, keys: NDArray[np.int64], limit: int) -> dict[int, float]:
    wanted = 4 * limit
    while True:
        rows = np.argpartition(cosines, -wanted)[-wanted:] if wanted < len(cosines) else np.arange(len(keys))
        rows = rows[np.argsort(-cosines[rows], kind="stable")]
        rows = rows[np.isfinite(cosines[rows])]
        found: dict[int, float] = {}
        for key, cosine in zip(keys[rows].tolist(), cosines[rows].tolist(), strict=True):
            found.setdefault(key, cosine)
        if len(found) >= limit or len(rows) < wanted:
            return dict(list(found.items())[:limit])
        wanted *= 8
