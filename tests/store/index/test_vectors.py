"""Vectors, from the real encoder."""

import numpy as np
import pytest

from afterword.home import Home
from afterword.home.config import set_config
from afterword.home.projects import Scope
from afterword.store.index import filling
from afterword.store.index.exchange import PassageVectors, embed_note
from tests.store.index.shelf import Shelf

NOTES = {
    "dog": "# Barking\nPuppies howl in the dark when they have had too little exercise.",
    "sql": "# Slow queries\nAn index makes lookups much faster.",
    "soup": "# Minestrone\nSimmer beans, pasta and vegetables.",
}


def nearest(shelf, text):
    return [hit.note.path.stem for hit in shelf.recaller.similar(text, Scope())]


def test_only_new_text_is_embedded(shelf):
    assert shelf.fill(NOTES).embed() == 3
    (shelf.folder / "dog.md").rename(shelf.folder / "hound.md")
    shelf.fill({"sql": "# Bicycles\nOil the chain."})
    assert shelf.index.pending() == shelf.index.embed_pending() == 1
    shelf.index.rebuild()
    assert shelf.index.pending() == 0
    assert nearest(shelf, "my canine is noisy")[0] == "hound"
    assert nearest(shelf, "bike maintenance")[0] == "sql"


def test_a_deleted_note_leaves_the_loaded_vectors(shelf):
    shelf.fill(NOTES).embed()
    assert nearest(shelf, "my canine is noisy")[0] == "dog"
    (shelf.folder / "dog.md").unlink()
    shelf.index.refresh()
    assert sorted(nearest(shelf, "my canine is noisy")) == ["soup", "sql"]
    ids, vectors = shelf.index.note_vectors()
    assert len(ids) == 2
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=0.01)


def test_vectors_of_another_model_are_never_used(shelf):
    shelf.fill(NOTES).embed()
    model = shelf.index.status().model
    with shelf.index.database.writing() as db:
        db.execute("UPDATE meta SET value = 'other@1' WHERE name = 'model'")
    assert nearest(shelf, "my canine is noisy") == []
    assert shelf.index.embed_pending() == 3
    assert shelf.index.status().model == model == shelf.index.model().id


def test_first_passages_are_embedded_first(shelf):
    shelf.embed()
    shelf.fill(
        {
            name: text + "\n\n## More\n\n".join(["", *[f"{name} {n} " * 90 for n in range(3)]])
            for name, text in NOTES.items()
        }
    )
    assert shelf.index.embed_pending(3) == 3
    assert len(shelf.index.note_vectors()[0]) == 3
    assert shelf.index.pending() > 0


@pytest.mark.parametrize(("skim_above", "skimmed"), [(3, True), (4, False), (0, False)])
def test_only_later_passages_in_the_folders_of_a_large_index_are_skimmed(
    shelf, monkeypatch, skim_above, skimmed
):
    monkeypatch.setattr(filling, "_FEW", 2)
    set_config(shelf.home.config_file, "recall.skim_above", str(skim_above))
    text = "\n\n".join(f"{NOTES[name]} " + "And so on, day after day. " * 16 for name in ("sql", "dog"))
    paths = [
        shelf.write("own.md", f"# Own\n{text}", shelf.home.vault),
        shelf.write("far.md", f"# Far\n{text}"),
    ]
    shelf.fill({}).embed()
    exact = []
    for note in map(shelf.index.at, paths):
        stored, whole = shelf.index.export_vectors(note.id), embed_note(shelf.index.encoder(), note)
        exact += [stored.vectors[digest] == vector for digest, vector in whole.vectors.items()]
    assert exact == [True, True, True, not skimmed]


def test_vectors_travel_and_unsound_ones_are_refused(shelf, tmp_path):
    shelf.fill(NOTES).embed()
    offer = shelf.index.export_vectors(shelf.index.at(shelf.folder / "dog.md").id)
    other = Shelf(Home(tmp_path / "other"), tmp_path / "other notes").fill(NOTES)
    zeroed = {digest: data[:4] + bytes(len(data) - 4) for digest, data in offer.vectors.items()}
    assert other.index.accept_vectors(PassageVectors("other@1", offer.vectors)) == 0
    assert other.index.accept_vectors(PassageVectors(offer.model, zeroed)) == 0
    assert other.index.accept_vectors(PassageVectors.from_json(offer.to_json())) == 1
    assert other.index.pending() == 2


def test_without_the_model_keywords_work_and_nothing_is_downloaded(shelf, tmp_path, monkeypatch):
    shelf.fill(NOTES).embed()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    assert shelf.injected("why do puppies howl in the dark?") == ["dog"]
    assert "has not been downloaded" in shelf.index.status().model_problem
    assert not (tmp_path / "cache").exists()
    set_config(shelf.home.config_file, "encoder.model", "none")
    assert shelf.index.status().model_problem is None
