"""Damage and crowds."""

import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from afterword.home.errors import NewerFormatError
from afterword.home.projects import Scope
from afterword.recall.opening import open_recaller
from afterword.store.index.database import IndexDamagedError
from afterword.store.index.index import Index

NOTES = {f"n{number}": f"# Note {number}\nThe yak{number} grazes. " * 20 for number in range(40)}


def found(home, query):
    return [hit.note.path.stem for hit in open_recaller(home, vectors=False).search(query, Scope())]


@pytest.mark.parametrize("pattern", ["notes.db*", "keywords-*/*", "keywords-*/*.idx"])
def test_junk_is_noticed_and_the_index_made_again(shelf, pattern):
    shelf.fill(NOTES)
    for path in shelf.home.index.glob(pattern):
        path.unlink()
        path.write_bytes(b"junk" * 3000)
    with pytest.raises(IndexDamagedError, match="afterword index"):
        found(shelf.home, "yak7")
    Index(shelf.home).refresh()
    assert found(shelf.home, "yak7") == ["n7"]


def test_a_bloated_side_file_gives_its_space_back_though_a_reader_has_it_open(shelf):
    shelf.fill(NOTES)
    assert shelf.found("yak7") == ["n7"]
    with (shelf.home.index / "notes.db-shm").open("ab") as held:
        held.truncate(100_000_000)
        (shelf.home.index / "damaged").touch()
        Index(shelf.home).refresh()
        assert os.fstat(held.fileno()).st_size < 2_000_000
    assert found(shelf.home, "yak7") == ["n7"]


def test_damage_deep_in_the_file_is_found_by_repair(shelf):
    shelf.fill(NOTES)
    shelf.index.database.empty_log()
    file = shelf.index.database.file
    with file.open("r+b") as stream:
        stream.seek(file.stat().st_size - 8192)
        stream.write(b"\xff" * 8192)
    index = Index(shelf.home)
    index.repair()
    assert index.refresh().changed == index.status().notes == len(NOTES)


def test_an_index_from_a_newer_release_is_left_alone(shelf):
    shelf.fill(NOTES)
    with closing(sqlite3.connect(shelf.index.database.file)) as db:
        db.execute("PRAGMA user_version = 9999")
    with pytest.raises(NewerFormatError):
        Index(shelf.home).refresh()
    assert shelf.index.database.file.exists()


def test_twenty_processes_open_a_new_index_at_once(shelf):
    for name, text in NOTES.items():
        shelf.write(f"{name}.md", text)
    script = (
        "import os, afterword.store.index.refresh\n"
        "from afterword.home import Home\nfrom afterword.store.index.index import Index\n"
        "for _ in range(20):\n"
        "    if not os.fork(): index = Index(Home()); index.refresh(); os._exit(index.count() != 40)\n"
        "raise SystemExit(any([os.wait()[1] for _ in range(20)]))"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    assert shelf.found("yak7") == ["n7"]


def test_a_writer_killed_before_its_commit_leaves_a_usable_index(shelf):
    shelf.fill(NOTES)
    shelf.write("late.md", "The zebu")
    script = (
        "import os\nfrom afterword.home import Home\nfrom afterword.store.index import index, refresh\n"
        "refresh.set_meta = lambda *_: os._exit(9)\nindex.Index(Home()).refresh()"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    assert found(shelf.home, "zebu yak7") == ["n7"]
    shelf.index.refresh()
    assert sorted(shelf.found("zebu yak7")) == ["late", "n7"]


def test_searching_and_saving_go_on_during_a_rebuild(shelf):
    shelf.fill(NOTES)
    seen = []

    def meanwhile(*_):
        shelf.add("late.md", "The zebu", shelf.home.vault)
        seen.append(sorted(shelf.found("zebu yak7")))

    Index(shelf.home).rebuild(meanwhile)
    assert seen == [["late", "n7"]]
    assert sorted(shelf.found("zebu yak7")) == ["late", "n7"]


def test_a_thousand_concurrent_edits_do_not_grow_the_index(shelf):
    shelf.fill(NOTES)
    before = shelf.index.database.size()

    def edit(writer):
        for round_ in range(5):
            names = [f"n{number}.md" for number in range(writer * 10, writer * 10 + 10)] * 5
            text = f"# Edited\nThe yak{writer}x{round_} grazes. " * 20
            shelf.index.refresh([shelf.write(name, f"{text}{n}") for n, name in enumerate(names)])
            assert len(shelf.found(f"yak{writer}x{round_}")) == 10

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(edit, range(4)))
    assert shelf.index.count() == len(NOTES)
    assert shelf.index.database.size() < 2 * before + 4_000_000  # the write-ahead log has a limit of its own
