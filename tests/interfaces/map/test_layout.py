from itertools import pairwise

import numpy as np
import pytest

from afterword.interfaces.map import layout
from afterword.interfaces.map.layout import lay_out, turned_like
from afterword.interfaces.map.neighbours import nearest, nearest_dots
from afterword.interfaces.map.placing import place
from afterword.interfaces.map.regions import find_regions
from tests.interfaces.map.samples import beside_their_own, clustered


def ignore(done):
    pass


def closest_gap(positions):
    gaps = np.linalg.norm(positions[:, None] - positions, axis=2)
    return gaps[np.triu_indices(len(positions), 1)].min()


@pytest.mark.parametrize("limit", [300, 100], ids=["all by t-SNE", "a sample by t-SNE"])
def test_topics_sit_together(limit):
    vectors, labels = clustered(300, 6)
    reported = []
    positions = lay_out(vectors, reported.append, limit)
    assert beside_their_own(positions, labels) > 0.97
    assert np.array_equal(positions, lay_out(vectors, ignore, limit))
    assert reported == sorted(reported) and reported[-1] == pytest.approx(1)


def test_the_map_extra_lays_out_larger_vaults(monkeypatch):
    monkeypatch.setattr(layout, "EXACT_LIMIT", 100)
    vectors, labels = clustered(300, 6)
    vectors[:60:6] = vectors[0]
    reported = []
    positions = lay_out(vectors, reported.append, layout.layout_limit())
    assert beside_their_own(positions, labels) > 0.97 and closest_gap(positions[:60:6]) > 0.001
    assert reported[-1] == pytest.approx(1)


@pytest.mark.parametrize("count", [1, 2, 3, 4, 9, 40])
@pytest.mark.parametrize("identical", [False, True])
def test_no_dot_of_a_small_vault_hides_another(count, identical):
    vectors = clustered(count, 3)[0]
    positions = lay_out(vectors[[0] * count] if identical else vectors, ignore, 100)
    assert positions.shape == (count, 2) and np.abs(positions).max() <= 1.0001
    assert count == 1 or closest_gap(positions) > 0.04


def test_new_notes_land_among_their_topic_on_free_ground():
    vectors, labels = clustered(140, 4)
    old = lay_out(vectors[:120], ignore, 200)
    new = place(vectors[120:], vectors[:120], old)
    assert np.array_equal(labels[nearest_dots(new, old)], labels[120:])
    assert closest_gap(np.vstack([old, new])) > 0.02


def test_a_redrawn_map_keeps_its_bearings():
    before = lay_out(clustered(60, 4)[0], ignore, 100)
    mirrored = before[:, ::-1]
    assert np.allclose(turned_like(mirrored, mirrored, before), before, atol=1e-4)


def test_a_note_is_not_its_own_neighbour():
    vectors = clustered(50, 5)[0]
    cosines = vectors @ vectors.T - 3 * np.eye(50)
    assert np.array_equal(nearest(vectors, vectors, 4)[0], np.argsort(-cosines, axis=1)[:, :4])


def test_finer_regions_lie_within_coarser_ones():
    random = np.random.default_rng(0)
    centres = random.uniform(-1, 1, (200, 2))
    levels = find_regions((centres.repeat(20, axis=0) + random.normal(0, 0.01, (4000, 2))).astype(np.float32))
    counts = [len(set(level)) for level in levels]
    assert len(levels) >= 2 and counts == sorted(set(counts))
    for coarse, fine in pairwise(levels):
        assert len(set(zip(coarse, fine, strict=True))) == len(set(fine))


@pytest.mark.parametrize("count, topics", [(40, 5), (16, 2), (400, 8)])
def test_a_region_does_not_mix_clear_topics(count, topics):
    vectors, labels = clustered(count, topics)
    regions = find_regions(lay_out(vectors, ignore, 500))[0]
    assert len(set(zip(regions, labels, strict=True))) == len(set(regions))
