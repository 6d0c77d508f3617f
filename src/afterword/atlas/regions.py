"""Finding regions: the hills of the map's density, at up to three degrees of smoothing.

They are found on the map, not among the vectors, so that each is one patch that the eye can see.
"""

import numpy as np

from afterword.atlas.neighbours import Floats, Ints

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
    hills = (_summits(_blurred(counts, width)) for width in _SMOOTHING)
    levels = []
    for wanted in _region_counts(len(positions)):
        for summits in hills:
            if len(np.unique(summits[cells])) >= wanted:
                levels.append(summits)
                break
    # Going from fine to coarse, a whole region follows its summit uphill.
    members = []
    for summits in reversed(levels):
        cells = summits[cells]
        members.append(np.unique(cells, return_inverse=True)[1].astype(np.int64))
    return members[::-1]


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
