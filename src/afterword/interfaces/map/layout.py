"""Positions for vectors, so that notes about the same thing sit together.

t-SNE lays out as many notes as it can in about a minute, and the rest are placed beside their nearest
neighbours, as new notes are. A fresh layout fits the square from -1 to 1.
"""

from importlib.util import find_spec

import numpy as np

from afterword.interfaces.map.neighbours import Floats, Report, nearest
from afterword.interfaces.map.placing import place, spiral

EXACT_LIMIT = 1_000
"""The most notes that the built-in t-SNE lays out; its cost is quadratic."""
FAST_LIMIT = 20_000
"""The most notes that openTSNE, from the `map` extra, lays out."""

_PERPLEXITY = 15
_EARLY_STEPS, _LATE_STEPS = 125, 325


def layout_limit() -> int:
    """How many notes t-SNE can lay out in this install."""
    return FAST_LIMIT if find_spec("openTSNE") else EXACT_LIMIT


def lay_out(vectors: Floats, report: Report, limit: int) -> Floats:
    """A position for each unit vector, `limit` of them by t-SNE. The same input gives the same map."""
    if len(vectors) <= limit:
        return _fit_square(_tsne(vectors, report))
    chosen = np.zeros(len(vectors), bool)
    chosen[np.random.default_rng(0).choice(len(vectors), limit, replace=False)] = True
    positions = np.empty((len(vectors), 2), np.float32)
    positions[chosen] = _fit_square(_tsne(vectors[chosen], lambda done: report(0.7 * done)))
    positions[~chosen] = place(
        vectors[~chosen], vectors[chosen], positions[chosen], lambda done: report(0.7 + 0.3 * done)
    )
    return positions


def turned_like(positions: Floats, now: Floats, before: Floats) -> Floats:
    """Turn or mirror a new layout so that the notes at `now` lie roughly where they were `before`."""
    left, _, right = np.linalg.svd((now - now.mean(axis=0)).T @ (before - before.mean(axis=0)))
    return _fit_square(positions @ left @ right)


def _tsne(vectors: Floats, report: Report) -> Floats:
    if len(vectors) < 3:
        return np.array([[-1, 0], [1, 0]], np.float32)[: len(vectors)]
    return _exact_tsne(vectors, report) if len(vectors) <= EXACT_LIMIT else _fast_tsne(vectors, report)


def _fit_square(positions: Floats) -> Floats:
    if not len(positions):
        return positions
    shifted = positions - (positions.max(axis=0) + positions.min(axis=0)) / 2
    return np.asarray(shifted / max(float(np.abs(shifted).max()), 1e-9), np.float32)


def _starting_positions(vectors: Floats) -> Floats:
    """The two principal components, tiny, with a little noise to part identical notes."""
    shifted = vectors - vectors.mean(axis=0)
    _, axes = np.linalg.eigh(shifted.T @ shifted)
    flat = shifted @ axes[:, :-3:-1]
    noise = np.random.default_rng(0).normal(0, 0.01, flat.shape)
    return np.asarray((flat / max(float(flat[:, 0].std()), 1e-9) + noise) * 1e-4, np.float32)


def _fast_tsne(vectors: Floats, report: Report) -> Floats:
    from openTSNE import TSNEEmbedding, affinity, nearest_neighbors

    rows, cosines = nearest(vectors, vectors, 3 * _PERPLEXITY, lambda done: report(0.15 * done))
    neighbours = nearest_neighbors.PrecomputedNeighbors(rows, np.sqrt(np.maximum(2 - 2.0 * cosines, 0)))
    embedding = TSNEEmbedding(
        _starting_positions(vectors).astype(float),
        affinity.PerplexityBasedNN(knn_index=neighbours, perplexity=_PERPLEXITY),
        negative_gradient_method="fft" if len(vectors) > 5_000 else "bh",
        random_state=0,
    )
    steps = iter(range(25, _EARLY_STEPS + _LATE_STEPS + 1, 25))

    def tick(*_: object) -> None:
        report(0.15 + 0.85 * next(steps) / (_EARLY_STEPS + _LATE_STEPS))

    for count, exaggeration in ((_EARLY_STEPS, 12), (_LATE_STEPS, 1.2)):
        embedding.optimize(
            count, exaggeration=exaggeration, inplace=True, callbacks=tick, callbacks_every_iters=25
        )
    return _fanned_out(_fit_square(np.asarray(embedding, np.float32)))


def _fanned_out(positions: Floats) -> Floats:
    """Fan out dots that share a spot, as near-duplicates do, so that each can be clicked when zoomed in."""
    gap = 0.12 / np.sqrt(len(positions))
    cells = np.unique((positions / gap).round(), axis=0, return_inverse=True)[1].ravel()
    order = np.argsort(cells, kind="stable")
    turns = np.empty(len(cells), np.int64)
    turns[order] = np.arange(len(cells)) - np.searchsorted(cells[order], cells[order])
    return np.asarray(positions + gap * spiral(turns), np.float32)


def _exact_tsne(vectors: Floats, report: Report) -> Floats:
    """t-SNE in plain numpy, so that a small vault gets its map without the extra."""
    attraction = _affinities(vectors)
    positions = _starting_positions(vectors)
    velocity = np.zeros_like(positions)
    for step in range(_EARLY_STEPS + _LATE_STEPS):
        exaggeration = 4 if step < _EARLY_STEPS else 1
        across, down = (axis[:, None] - axis for axis in positions.T)
        closeness = 1 / (1 + across * across + down * down)
        np.fill_diagonal(closeness, 0)
        pull = (exaggeration * attraction - closeness / closeness.sum()) * closeness
        gradient = pull.sum(axis=1, keepdims=True) * positions - pull @ positions
        velocity = 0.8 * velocity - len(vectors) / exaggeration * gradient
        positions = positions + velocity
        report((step + 1) / (_EARLY_STEPS + _LATE_STEPS))
    return _spaced(_fit_square(positions))


def _affinities(vectors: Floats) -> Floats:
    """How strongly each pair attracts: a Gaussian per note, as wide as gives the wanted perplexity."""
    distances = 2 - 2 * (vectors @ vectors.T)
    np.fill_diagonal(distances, 1e4)
    distances -= distances.min(axis=1, keepdims=True)
    wanted = np.log(np.clip(len(vectors) / 6, 1.5, _PERPLEXITY))
    log_precision = np.full((len(vectors), 1), 2, np.float32)
    for halving in range(14):
        weights = np.exp(-distances * np.exp(log_precision))
        weights /= weights.sum(axis=1, keepdims=True)
        entropy = -(weights * np.log(weights + 1e-12)).sum(axis=1, keepdims=True)
        log_precision += np.sign(entropy - wanted) * 3 / 2**halving
    return np.asarray((weights + weights.T) / (2 * len(vectors)), np.float32)


def _spaced(positions: Floats) -> Floats:
    """Push apart dots that would hide each other. t-SNE draws a small vault as a few tight knots."""
    gap = (1.0 if len(positions) <= 150 else 0.7) / np.sqrt(len(positions))
    positions = positions + np.random.default_rng(0).normal(0, gap / 50, positions.shape).astype(np.float32)
    for _ in range(30):
        across, down = (axis[:, None] - axis for axis in positions.T)
        distances = np.maximum(np.hypot(across, down), 1e-6)
        push = np.maximum(gap - distances, 0) / distances / 4
        positions = positions + np.stack([(push * across).sum(axis=1), (push * down).sum(axis=1)], axis=1)
    return positions
