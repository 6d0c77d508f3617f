from dataclasses import replace

import numpy as np
import pytest

from afterword.interfaces.map import update
from afterword.interfaces.map.neighbours import nearest_dots
from afterword.interfaces.map.numbering import numbered
from afterword.interfaces.map.update import update_map
from afterword.models.encoder.prepare import prepare_encoder
from afterword.store.index.index import Index
from afterword.store.map_cache import atlas_file, erase, load_atlas
from afterword.store.part import Target
from afterword.store.vault.changes import Remove, SetFields
from afterword.store.vault.store import Vault
from tests.interfaces.map.samples import DRAFTS, TOPIC_OF, TOPICS, add_notes, beside_their_own, use_no_encoder


def draw(home, steps=None, **options):
    index = Index(home)
    index.refresh()
    return update_map(index, lambda step, done: steps is None or steps.append(step), **options)


def topics(home, atlas):
    return [TOPIC_OF[Vault(home).get(note_id).title] for note_id in atlas.ids]


@pytest.fixture(params=["encoder", "words"])
def either(request, home):
    if request.param == "words":
        use_no_encoder(home)
    else:
        prepare_encoder()
    return request.param


@pytest.fixture
def drawn(home):
    use_no_encoder(home)
    add_notes(home, DRAFTS)
    return draw(home)


def test_notes_sit_with_their_topic_and_a_new_one_moves_no_other(home, either):
    late = TOPICS["kubernetes"][0]
    add_notes(home, [draft for draft in DRAFTS if draft is not late])
    before = draw(home)
    assert before.by_words == (either == "words")
    assert beside_their_own(before.positions, topics(home, before)) > 0.9
    assert {"Postgres", "Kubernetes", "React"} <= {word for name in before.names[0] for word in name.split()}

    new_ids = add_notes(home, [late])
    after = draw(home)
    assert after.ids == before.ids + new_ids
    assert np.array_equal(after.positions[:-1], before.positions)
    assert topics(home, before)[nearest_dots(after.positions[-1:], before.positions)[0]] == "kubernetes"


@pytest.mark.parametrize("count", [0, 1, 3])
def test_a_tiny_vault_has_dots_and_no_regions(home, either, count):
    add_notes(home, DRAFTS[:count])
    atlas = draw(home)
    assert atlas.positions.shape == (count, 2) and np.isfinite(atlas.positions).all()
    assert atlas.regions == []


def test_an_unchanged_vault_is_read_from_the_cache(home, drawn):
    steps = []
    again = draw(home, steps)
    assert steps == []
    assert (again.ids, again.names) == (drawn.ids, drawn.names)
    assert np.array_equal(again.positions, drawn.positions)


def test_words_stand_in_until_the_encoder_has_read_the_notes(home, monkeypatch):
    prepare_encoder()
    monkeypatch.setattr(update, "EMBED_LIMIT", 5)
    add_notes(home, DRAFTS[::3])
    assert draw(home).by_words
    Index(home).embed_pending()
    assert not draw(home).by_words


def test_removed_and_retired_notes_leave_the_map(home, drawn):
    Vault(home).apply(Remove(drawn.ids[0]), actor="cli")
    Vault(home).apply(SetFields(drawn.ids[1], {"status": "superseded"}), actor="cli")
    after = draw(home)
    assert after.ids == drawn.ids[2:]
    assert np.array_equal(after.positions, drawn.positions[2:])


def test_an_outgrown_map_is_laid_out_again(home):
    use_no_encoder(home)
    add_notes(home, DRAFTS[:3])
    draw(home)
    add_notes(home, DRAFTS[3:])
    atlas = draw(home)
    assert atlas.added == 0 and beside_their_own(atlas.positions, topics(home, atlas)) > 0.9


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:200], lambda data: b"junk" * 99])
def test_a_damaged_cache_is_drawn_again(home, drawn, damage):
    atlas_file(home).write_bytes(damage(atlas_file(home).read_bytes()))
    assert np.array_equal(draw(home).positions, drawn.positions)


def test_erasing_leaves_neither_the_id_nor_any_word(home, drawn):
    assert b"Postgres" in atlas_file(home).read_bytes()
    for erasure in erase(home, Target(notes=[drawn.ids[0]])):
        erasure.run()
    stored = atlas_file(home).read_bytes()
    assert b"Postgres" not in stored and drawn.ids[0].encode() not in stored
    assert np.array_equal(load_atlas(home).positions, drawn.positions[1:])


def test_a_note_that_goes_during_the_layout_is_not_stored(home):
    use_no_encoder(home)
    gone, *_ = add_notes(home, [replace(DRAFTS[0], title="Soon gone"), *DRAFTS[1:12]])
    index = Index(home)
    index.refresh()

    def remove_midway(step, done):
        if step.startswith("Naming") and index.get(gone):
            Vault(home).apply(Remove(gone), actor="cli")
            index.refresh()

    update_map(index, remove_midway)
    assert len(load_atlas(home).ids) == 11 and load_atlas(home).names == []


def test_new_notes_change_no_other_dots_region_number(home, drawn):
    add_notes(home, [replace(draft, title=f"Again: {draft.title}") for draft in DRAFTS[::12]])
    assert draw(home).regions[0][: len(drawn.ids)].tolist() == drawn.regions[0].tolist()


def test_a_region_that_splits_leaves_the_others_their_numbers():
    positions = np.array([[x, 0] for x in range(7)], np.float32)
    found = numbered(np.array([0, 0, 1, 1, 1, 2, 3]), positions, np.array([9, 9, 4, 4, 4, 4, 6])).tolist()
    assert found[:5] == [9, 9, 4, 4, 4] and found[6] == 6 and found[5] not in (4, 6, 9)
