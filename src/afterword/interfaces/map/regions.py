"""Finding regions: the hills of the map's density, at up to three degrees of smoothing.

They are found on the map, not among the vectors, so that each is one patch that the eye can see.
"""

from collections import Counter

import numpy as np

from afterword.interfaces.map.neighbours import Floats, Ints

MIN_NOTES = 8
"""A smaller map has no regions: every title fits on it."""

_CELLS = 320
_SMOOTHING = np.geomspace(40, 0.8, 36)  # in cells, from coarse to fine


def find_regions(positions: Floats) -> list[Ints]:
    """For each level, coarse first, the number of the region that each dot is in. Levels nest."""
    if len(positions) < MIN_NOTES:
        return []
    shifted = positions - positions.min(axis=0)
    columns, rows = (shifted / max(float(shifted.max()), 1e-9) * (_CELLS - 1)).astype(np.int64).T
    cells = rows * _CELLS + columns
    counts = np.bincount(cells, minlength=_CELLS**2).reshape(_CELLS, _CELLS).astype(np.float32)
    levels = _levels(counts, cells)
    # Going from fine to coarse, a whole region follows its summit uphill.
    members = []
    for summits in reversed(levels):
        cells = summits[cells]
        members.append(np.unique(cells, return_inverse=True)[1].astype(np.int64))
    return members[::-1]


def _levels(counts: Floats, cells: Ints) -> list[Ints]:
    """For each level, the summit that each cell belongs to."""
    wanted = _region_counts(len(cells))
    hills: dict[int, Ints] = {}
    lasting: Counter[int] = Counter()
    for width in _SMOOTHING:
        summits = _summits(_blurred(counts, width))
        found = len(np.unique(summits[cells]))
        hills.setdefault(found, summits)
        lasting[found] += 1
        if found > 1.5 * wanted[-1]:
            break
    # A number of hills that outlasts the others as the smoothing shrinks is the number that the eye sees.
    chosen = {
        max(near, key=lambda found: max(lasting[found], 2) - abs(found - target) / target)
        for target in wanted
        if (near := [found for found in hills if max(target / 2, 2) <= found <= 1.5 * target])
    }
    return [hills[found] for found in sorted(chosen or {max(hills)})]


def _region_counts(notes: int) -> list[int]:
    top = int(np.clip(0.95 * np.sqrt(notes), 2, 26))
    return [top, *(count for count in (top * 4, top * 16) if notes / count >= 6)]


def _blurred(counts: Floats, width: float) -> Floats:
    steps = np.arange(_CELLS)
    kernel = np.exp(-0.5 * np.minimum(((steps[:, None] - steps) / width) ** 2, 60)).astype(np.float32)
    return np.asarray(kernel @ counts @ kernel, np.float32)


def _summits(density: Floats) -> Ints:
    """For each cell, the cell that is reached by always walking uphill."""
    padded = np.pad(density, 1, constant_values=-1)
    steps = [(down, across) for down in (-1, 0, 1) for across in (-1, 0, 1)]
    around = np.stack([padded[1 + down :, 1 + across :][:_CELLS, :_CELLS] for down, across in steps])
    offsets = np.array([down * _CELLS + across for down, across in steps])
    uphill: Ints = np.arange(_CELLS**2) + offsets[around.argmax(axis=0).ravel()]
    for _ in range(10):  # each round doubles the distance walked
        uphill = uphill[uphill]
    return uphill
