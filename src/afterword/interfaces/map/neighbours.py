"""Exact nearest neighbours, in blocks so that memory stays flat."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]
Report = Callable[[float], None]
"""Called with the share of a step that is done, from 0 to 1."""

_BLOCK_CELLS = 8_000_000


def nearest(queries: Floats, among: Floats, count: int, report: Report | None = None) -> tuple[Ints, Floats]:
    """For each query, the rows of `among` with the highest cosine, best first, and those cosines.

    When both are the same array, a row is not its own neighbour.
    """
    rows = np.empty((len(queries), count), np.int64)
    cosines = np.empty((len(queries), count), np.float32)
    step = max(1, _BLOCK_CELLS // len(among))
    for start in range(0, len(queries), step):
        block = queries[start : start + step] @ among.T
        if queries is among:
            np.fill_diagonal(block[:, start:], -np.inf)
        best = np.argpartition(block, -count, axis=1)[:, -count:]
        best = np.take_along_axis(best, np.argsort(-np.take_along_axis(block, best, 1), axis=1), 1)
        rows[start : start + step] = best
        cosines[start : start + step] = np.take_along_axis(block, best, 1)
        if report:
            report(min(1, (start + step) / len(queries)))
    return rows, cosines


def nearest_dots(spots: Floats, dots: Floats) -> Ints:
    """For each spot on the map, the row of the closest of `dots`."""
    # The closest dot has the highest `spot·dot - |dot|²/2`, which is one more column in a dot product.
    lifted_spots = np.column_stack([spots, np.ones(len(spots), np.float32)])
    lifted_dots = np.column_stack([dots, -0.5 * (dots * dots).sum(axis=1)])
    return nearest(lifted_spots, lifted_dots, 1)[0][:, 0]
