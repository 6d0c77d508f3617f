"""Dropping notes into a finished layout, without moving anything that is there."""

import numpy as np

from afterword.interfaces.map.neighbours import Floats, Ints, Report, nearest

_NEIGHBOURS = 8
_CAREFUL_LIMIT = 300


def place(vectors: Floats, among: Floats, positions: Floats, report: Report | None = None) -> Floats:
    """Positions for `vectors`, beside the most similar of `among`, which lie at `positions`."""
    rows, cosines = nearest(vectors, among, min(_NEIGHBOURS, len(among)), report)
    spacing = 0.7 / np.sqrt(len(among))
    spots = _densest_spots(positions[rows], np.exp(15 * (cosines - cosines[:, :1])), 3 * spacing)
    if len(vectors) <= _CAREFUL_LIMIT:
        return _free_spots(spots, positions, spacing)
    return np.asarray(spots + np.random.default_rng(0).normal(0, spacing / 2, spots.shape), np.float32)


def spiral(turns: Ints) -> Floats:
    """Evenly spread points around the origin, as seeds lie in a sunflower."""
    directions = np.stack([np.cos(2.4 * turns), np.sin(2.4 * turns)], axis=1)
    return np.asarray(np.sqrt(turns)[:, None] * directions, np.float32)


def _densest_spots(neighbours: Floats, weights: Floats, reach: float) -> Floats:
    """Where most of each note's neighbours are. Their plain mean could lie in the void between regions."""
    gaps = np.linalg.norm(neighbours[:, :, None] - neighbours[:, None], axis=3)
    support = (gaps < reach) * weights[:, None, :]
    best = support[np.arange(len(support)), support.sum(axis=2).argmax(axis=1)]
    return np.asarray((best[:, :, None] * neighbours).sum(axis=1) / best.sum(axis=1)[:, None], np.float32)


def _free_spots(spots: Floats, taken: Floats, spacing: float) -> Floats:
    """Move each spot along a spiral to the first place where it hides no other dot."""
    offsets = 0.4 * spacing * spiral(np.arange(60))
    for spot in spots:
        close = taken[np.abs(taken - spot).max(axis=1) < 5 * spacing]
        room = np.linalg.norm((spot + offsets)[:, None] - close, axis=2).min(axis=1, initial=np.inf)
        chosen = spot + offsets[np.minimum(room, 0.8 * spacing).argmax()]
        taken = np.vstack([taken, chosen.astype(np.float32)])
    return taken[len(taken) - len(spots) :]
