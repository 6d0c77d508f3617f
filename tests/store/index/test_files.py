"""Whatever the files are like, they are searchable and stay as they were."""

import os
import shutil

import pytest

from afterword.home.projects import Scope
from afterword.store.vault.folders import add_folder
from afterword.store.vault.note import MAX_NOTE_BYTES

ODD_FILES = {
    "bom": b"\xef\xbb\xbf---\ntitle: Marked\n---\nThe aardvark",
    "crlf": b"---\r\ntitle: Windows\r\n---\r\nThe badger\r\n",
    "utf16": "# Wide\nThe capybara".encode("utf-16"),
    "utf16-bare": "# Wide\nThe dingo".encode("utf-16-le"),
    "cp1252": "# Old\nThe élan – really".encode("cp1252"),
    "broken": b"---\ntitle: [unclosed\n  - : :\n---\nThe ferret",
    "colon": b"---\ntitle: Fix: the gecko\n---\n",
    "tags": b"---\ntags: no\ntitle: 2026-05-26\n---\nThe heron",
    "ibis": b"",
    "binary": bytes(range(256)) + b" jackal",
}
ANIMALS = ["aardvark", "badger", "capybara", "dingo", "elan", "ferret", "gecko", "heron", "ibis", "jackal"]


def state(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*")}


def test_odd_files_are_searchable_and_untouched(shelf):
    for name, content in ODD_FILES.items():
        shelf.write(f"{name}.md", content)
    before = state(shelf.folder)
    shelf.index.refresh()
    assert [shelf.found(animal) for animal in ANIMALS] == [[name] for name in ODD_FILES]
    assert state(shelf.folder) == before


def test_a_file_name_that_is_not_utf8_is_indexed(shelf):
    path = shelf.add(os.fsdecode(b"caf\xe9.md"), "The kestrel")
    assert [hit.note.path for hit in shelf.recaller.search("kestrel", Scope())] == [path]


def test_an_unreadable_file_is_named_and_the_rest_go_on(shelf):
    huge = shelf.write("huge.md", b"x" * (MAX_NOTE_BYTES + 1))
    shelf.fill({"fine": "The lemur"})
    assert list(shelf.index.unreadable()) == [str(huge)]
    assert shelf.found("lemur") == ["fine"]
    shelf.add("huge.md", "The mole")
    assert not shelf.index.unreadable()


def test_edits_moves_and_deletions_are_followed(shelf):
    path = shelf.add("a.md", "The newt")
    first = shelf.index.generation
    shelf.add("a.md", "The otter")
    assert (shelf.found("newt"), shelf.found("otter")) == ([], ["a"])
    assert [note.path for note in shelf.index.changed_since(first)] == [path]
    moved = path.rename(shelf.folder / "b.md")
    shelf.index.refresh([path, moved])
    assert shelf.found("otter") == ["b"]
    moved.unlink()
    assert shelf.index.refresh().removed == 1
    assert shelf.found("otter") == []


def test_touching_a_file_changes_nothing(shelf):
    path = shelf.add("a.md", "The newt")
    before = shelf.index.generation
    os.utime(path, (1, 1))
    assert shelf.index.refresh().changed == 0
    assert shelf.index.generation == before


def test_a_vanished_folder_keeps_its_notes(shelf, tmp_path):
    shelf.fill({"a": "The puffin"})
    shelf.folder.rename(tmp_path / "away")
    assert shelf.index.refresh().removed == 0
    assert shelf.index.status().missing_roots == [str(shelf.folder)]
    assert shelf.found("puffin") == ["a"]


def test_an_unmounted_folder_keeps_its_notes_and_an_emptied_one_does_not(shelf):
    shelf.fill({"a": "The puffin"})
    (shelf.folder / "a.md").unlink()
    remember_device = "UPDATE meta SET value = json_object(?, ?) WHERE name = 'devices'"
    for device, removed in (("another disk", 0), (str(shelf.folder.stat().st_dev), 1)):
        with shelf.index.database.writing() as db:
            db.execute(remember_device, (str(shelf.folder), device))
        assert shelf.index.refresh().removed == removed


def test_symlink_loops_index_each_note_once(shelf):
    shelf.write("deep/a.md", "The quail")
    (shelf.folder / "deep/up").symlink_to(shelf.folder)
    (shelf.folder / "self.md").symlink_to(shelf.folder / "self.md")
    shelf.index.refresh()
    assert shelf.index.refresh().removed == 0
    assert shelf.found("quail") == ["a"]


@pytest.mark.parametrize("status", ["proposed", "superseded"])
def test_only_active_notes_are_read(shelf, status):
    shelf.add("a.md", f"---\nid: abc\nstatus: {status}\nguard: [rm]\n---\nThe raven", shelf.home.vault)
    assert shelf.found("raven") == shelf.index.notes() == shelf.index.guards(Scope()) == []
    assert shelf.index.get("abc") is None


def test_a_projects_notes_stay_in_it(shelf, tmp_path):
    for number in range(60):  # enough that the keyword index has to filter
        shelf.write(f"{number}.md", f"The stoat, stoat {number}", tmp_path / "shop")
    add_folder(shelf.home, tmp_path / "shop", "acme/shop")
    shelf.fill({"shared": "A stoat among other animals"})
    assert shelf.found("stoat", Scope.of("acme/other")) == ["shared"]
    assert len(shelf.found("stoat", Scope.of("acme/shop"), limit=100)) == 61


@pytest.mark.parametrize("place", ["folder", "team", "vault"])
def test_a_vault_note_supersedes_a_note_in_any_place(shelf, place):
    old = shelf.add("old.md", "The tapir port is 80", getattr(shelf.home, place, None))
    new = shelf.add("new.md", f'---\nsupersedes: "{old}"\n---\nThe tapir port is 443', shelf.home.vault)
    assert shelf.found("tapir port") == ["new"]
    new.unlink()
    shelf.index.refresh()
    assert shelf.found("tapir port") == ["old"]


def test_a_projects_correction_hides_a_note_only_in_that_project(shelf):
    old = shelf.add("old.md", "The tapir port is 80")
    shelf.add("new.md", f'---\nproject: a\nsupersedes: "{old}"\n---\nThe tapir port is 443', shelf.home.vault)
    assert [shelf.found("tapir", Scope.of(project)) for project in "ab"] == [["new"], ["old"]]
    assert shelf.index.at(old).body == "The tapir port is 80"


def test_a_folders_note_cannot_supersede(shelf):
    old = shelf.add("old.md", "The tapir port is 80", shelf.home.vault)
    shelf.add("new.md", f'---\nsupersedes: "{old}"\n---\nThe tapir port is 443')
    assert sorted(shelf.found("tapir port")) == ["new", "old"]


def test_a_note_and_its_team_copy_take_one_place(shelf):
    text = "---\nid: abc\n---\nThe urchin"
    own = shelf.add("own.md", text, shelf.home.vault)
    shelf.add("copy.md", text, shelf.home.team)
    assert shelf.found("urchin") == ["own"]
    own.unlink()
    shelf.index.refresh()
    assert shelf.found("urchin") == ["copy"]


def test_erasing_leaves_no_byte(shelf):
    path = shelf.add("a.md", "# Zyzzyvaquoll\nzyzzyvaquoll lives here")
    shelf.fill({"b": "Another note"})
    note = shelf.index.at(path)
    path.unlink()
    shelf.index.erase(note.id)
    kept = b"".join(file.read_bytes() for file in shelf.home.index.rglob("*") if file.is_file())
    assert b"yzzyvaquol" not in kept
    assert shelf.found("another") == ["b"]


def test_the_index_can_be_thrown_away(shelf):
    shelf.fill({"a": "The vole"})
    assert shelf.found("vole") == ["a"]
    shutil.rmtree(shelf.home.index)
    assert shelf.found("vole") == []
    shelf.add("b.md", "The wren")
    assert (shelf.found("vole"), shelf.found("wren")) == (["a"], ["b"])
