"""Our own export, restored into an empty home and into one that is in use."""

import json
import shutil
import sqlite3
import zipfile
from contextlib import closing

import pytest

from afterword import Memory
from afterword.home import Home
from afterword.home.config import set_config
from afterword.home.errors import InputError, NewerFormatError, StorageError
from afterword.home.kept_environment import Kept, keep
from afterword.home.notices import take_untold
from afterword.hosts.transcripts import Turn
from afterword.learn.moves.undo import undo
from afterword.manage.transfer.backup.export import export_home
from afterword.manage.transfer.backup.restore import restore
from afterword.manage.transfer.items import Counts
from afterword.recall.opening import open_store
from afterword.store.archive import Archive, captures, erase_session
from afterword.store.vault import journal, ledger
from afterword.store.vault.changes import Add, Extend, SetFields
from afterword.store.vault.note import Draft
from afterword.store.vault.store import Vault
from tests.manage.transfer.exports import zipped

GENERATED = ("MEMORY.md", "ABOUT.md", ".gitignore")
CHAT = [
    Turn(role="user", text="Why is the kiln cracking?"),
    Turn(role="assistant", text="It cools too fast."),
]


def add(home, title, body, **fields):
    return Vault(home).apply(Add(Draft(title=title, body=body, **fields)), actor="test").id


def extend(home, note, body):
    Vault(home).apply(Extend(note, Draft(title="", body=body)), actor="test")


def tree(folder):
    """The bytes of each file, apart from the overviews, which a restore generates."""
    files = (p for p in folder.rglob("*") if p.is_file() and p.name not in GENERATED)
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def rows(home):
    tables = home.db.execute(
        "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
    )
    found = {
        name: [dict(row) for row in home.db.execute(f"SELECT * FROM {name}")] for (name,) in tables.fetchall()
    }
    of_one_machine = ("store.pages_checked", "store.vault", "store.clock", "moments.overviews")
    found["marks"] = [mark for mark in found["marks"] if mark["name"] not in of_one_machine]
    del found["former_notes"]  # what this machine's person has yet to hear of
    return found | {"known_notes": sorted(str({**row, "stamp": ""}) for row in found["known_notes"])}


@pytest.fixture
def other(tmp_path):
    return Home(tmp_path / "other")


@pytest.fixture
def carry(home, other, tmp_path):
    def carry(**options):
        export_home(home, tmp_path / "export.zip")
        return restore(open_store(other), tmp_path / "export.zip", **options)

    return carry


def test_an_empty_home_gets_everything_and_a_second_restore_adds_nothing(home, other, carry):
    note = add(home, "Kiln", "Cool slowly.", origin="user", guard=("kiln open",), audience=("studio",))
    Vault(home).apply(SetFields(note, {"pinned": True, "approved": True}), actor="test")
    Vault(home).get(add(home, "Gone", "Deleted by hand.")).path.unlink()
    add(home, "Waiting", "From the web.", origin="external")
    shutil.copy(home.vault / "kiln.md", home.vault / "kiln copy.md")
    (home.vault / "skills" / "fire").mkdir(parents=True)
    (home.vault / "skills" / "fire" / "run.sh").write_bytes(b"#!/bin/sh\r\n\xff")
    (home.vault / "skills" / "fire" / "run.sh").chmod(0o755)
    (home.root / "sentinel.toml").write_text("# mine\n")
    (home.root / "ranker.json").write_text("{}")
    home.config_file.write_text(home.config_file.read_text() + "# my comment\n")
    Archive(home).add_conversation("chatgpt/c1", CHAT)
    captures.update(home, "chatgpt/c1", distilled=2)
    home.db.executescript(
        "INSERT INTO scratch VALUES (1, 'shop', 5, 'next: glaze'); INSERT INTO eval_runs VALUES (5, '{}');"
        "INSERT INTO recalls VALUES (1, 5, 's', NULL, 'prompt', 'kiln', '', '', 0);"
        f"INSERT INTO recall_notes VALUES (1, 0, '{note}', 'Kiln', 'kiln.md', NULL, 1, '', 'helpful');"
    )
    first, second = carry(), carry()
    assert (first.notes, first.sessions) == (Counts(added=3), Counts(added=1))
    assert (second.notes, second.sessions, second.remarks) == (Counts(unchanged=3), Counts(unchanged=1), [])
    assert (tree(other.vault), tree(other.archive)) == (tree(home.vault), tree(home.archive))
    assert rows(other) == rows(home) | {"notices": []}  # the copy's guard was announced where it was made
    assert "(kiln.md)" in (other.vault / "MEMORY.md").read_text()
    for name in ("config.toml", "sentinel.toml", "ranker.json"):
        assert (other.root / name).read_text() == (home.root / name).read_text()
    assert (other.vault / "skills" / "fire" / "run.sh").stat().st_mode & 0o100
    assert ledger.confirmed_audience(other, note) == ("studio",)
    Vault(other).reconcile()
    assert not take_untold(other)
    assert Archive(other).search("cracking")


@pytest.mark.parametrize("stop_at", [3, 5, 6])
def test_a_restore_that_was_stopped_can_be_run_again(home, other, carry, stop_at):
    def stop(done, total):
        if done == stop_at:
            raise KeyboardInterrupt

    extend(home, add(home, "Glaze", "Celadon."), "More.")
    add(home, "Kiln", "Cool slowly.")
    Archive(home).add_conversation("chatgpt/c1", CHAT)
    with pytest.raises(KeyboardInterrupt):
        carry(progress=stop)
    carry()
    assert (tree(other.vault), rows(other)) == (tree(home.vault), rows(home))


def test_a_home_in_use_keeps_its_own_and_gains_a_history_that_can_be_undone(home, other, carry):
    mine, theirs = add(other, "Kiln", "Mine."), add(home, "Kiln", "Theirs.")
    extend(home, theirs, "More.")
    assert (carry().notes, carry().notes) == (Counts(added=1), Counts(unchanged=1))
    assert len(journal.entries(other)) == 3
    undo(open_store(other), theirs, actor="test")
    assert {note.id: note.body for note in Vault(other).notes()} == {mine: "Mine.", theirs: "Theirs."}


def test_a_later_export_updates_what_is_behind_and_asks_about_what_both_changed(home, other, carry):
    behind, ahead, both = (add(home, title, "First.") for title in ("Behind", "Ahead", "Both"))
    Archive(home).add_conversation("chatgpt/c1", CHAT[:1])
    carry()
    for where, note, body in (
        (home, behind, "A."),
        (other, ahead, "B."),
        (home, both, "C."),
        (other, both, "D."),
    ):
        extend(where, note, body)
    Archive(home).add_conversation("chatgpt/c1", CHAT)
    report = carry()
    assert (report.to_review, report.sessions, carry().to_review) == (1, Counts(updated=1), 0)
    endings = {(note.title, note.status): note.body[-2:] for note in Vault(other).notes()}
    assert endings == {
        ("Behind", "active"): "A.",
        ("Ahead", "active"): "B.",
        ("Both", "active"): "D.",
        ("Both", "proposed"): "C.",
    }
    assert [turn.text for turn in Archive(other).turns("chatgpt/c1")] == [turn.text for turn in CHAT]


def test_what_was_forgotten_here_does_not_come_back_but_what_was_lost_does(home, other, carry):
    secret, lost = add(home, "Zanzibar", "The zanzibar plan."), add(home, "Lost", "By accident.")
    Archive(home).add_conversation("chatgpt/c1", CHAT)
    carry()
    Memory(other.root).forget(secret)
    erase_session(other, "chatgpt/c1")
    Vault(other).get(lost).path.unlink()
    assert carry().skipped == 2
    assert ([note.id for note in Vault(other).notes()], Archive(other).count()) == ([lost], 0)
    assert not any(b"zanzibar" in data.lower() for data in tree(other.root).values())


def test_paths_and_ids_follow_the_vault_to_its_new_place(home, other, carry, tmp_path):
    set_config(home.config_file, "vault.path", str(tmp_path / "Obsidian"))
    add(home, "Correction", "Newer.", supersedes=(str(home.vault / "plain.md"),))
    (home.vault / "plain.md").write_text("No header, so no id.")
    home.db.execute("INSERT INTO eval_questions VALUES ('q', ?, 'me')", (Vault(home).get("plain").id,))
    carry()
    assert other.vault == other.root / "vault"
    assert Vault(other).get("correction").supersedes == (str(other.vault / "plain.md"),)
    assert rows(other)["eval_questions"][0]["note"] == Vault(other).get("plain").id


def test_settings_and_files_of_this_machine_win_and_the_user_is_told(home, other, carry):
    for where, backend, folder, text in (
        (home, "claude", "/a", "Theirs."),
        (other, "codex", "/b", "Shipped."),
    ):
        set_config(where.config_file, "llm.backend", backend)
        set_config(where.config_file, "capture.exclude", [folder])
        add(where, backend, "Text.")
        for name in ("GUIDE.md", "photo.png"):
            (where.vault / name).write_text(text)
    set_config(home.config_file, "llm.daily_calls", 7)
    set_config(home.config_file, "vault.folders", {"/not/here": ""})
    remarks = " ".join(carry(shipped={"GUIDE.md": "Shipped."}).remarks)
    config = other.config
    assert (config.llm.backend, config.llm.daily_calls, config.capture.exclude) == ("codex", 7, ("/b", "/a"))
    assert [(other.vault / name).read_text() for name in ("GUIDE.md", "photo.png")] == ["Theirs.", "Shipped."]
    assert (other.root / "backups/restored/vault/photo.png").read_text() == "Theirs."
    assert all(word in remarks for word in ("llm.backend", "photo.png", "/not/here"))


def test_an_export_is_private_and_holds_no_token_cache_or_linked_file(home, tmp_path):
    add(home, "Kiln", "Cool slowly.")
    Memory().search("kiln")
    (home.root / "team.json").write_text('{"token": "made-up"}')
    (home.vault / "link.txt").symlink_to(home.root / "team.json")
    path = export_home(home, tmp_path / "export.zip").path
    assert path.stat().st_mode & 0o777 == 0o600
    with zipfile.ZipFile(path) as export:
        assert sorted(export.namelist()) == [
            "afterword-export.json",
            "config.toml",
            "state.db",
            "vault/.afterword-format",
            "vault/.gitignore",
            "vault/kiln.md",
        ]


def test_a_missing_vault_is_not_exported_as_an_empty_one(home, tmp_path):
    add(home, "Kiln", "Cool slowly.")
    shutil.rmtree(home.vault)
    with pytest.raises(StorageError, match="is missing"):
        export_home(home, tmp_path / "export.zip")


@pytest.mark.parametrize("fault", ["format", "schema", "database", "bytes"])
def test_a_newer_or_damaged_export_changes_nothing(home, other, tmp_path, fault):
    add(home, "Kiln", "Cool slowly. " * 50)
    path = export_home(home, tmp_path / "export.zip").path
    with zipfile.ZipFile(path) as export:
        files = {name: export.read(name) for name in export.namelist()}
        with closing(sqlite3.connect(export.extract("state.db", tmp_path))) as db, db:
            db.execute("INSERT INTO migrations VALUES ('999_later')")
    files |= {
        "format": {"afterword-export.json": json.dumps({"format": 2})},
        "schema": {"state.db": (tmp_path / "state.db").read_bytes()},
        "database": {"state.db": "junk" * 100},
    }.get(fault, {})
    data = bytearray(zipped(files))
    data[data.index(b"vault/kiln.md") + 30] ^= 0xFF * (fault == "bytes")
    path.write_bytes(data)
    with pytest.raises(
        NewerFormatError if fault in ("format", "schema") else InputError, match=r"export\.zip"
    ):
        restore(open_store(other), path)
    assert not other.vault.exists()


def test_refusals_are_merged_and_kept_variables_stay_behind(home, other, carry, tmp_path):
    for where, key in ((home, "chatgpt/c1"), (other, "chatgpt/c2")):
        Archive(where).add_conversation(key, CHAT)
        erase_session(where, key)
    keep(home, Kept("/bin", "claude", {"ANTHROPIC_BASE_URL": "https://gateway.invalid"}))
    assert carry().remarks == []
    assert len(json.loads((other.root / "refused.json").read_text())["sessions"]) == 2
    with zipfile.ZipFile(tmp_path / "export.zip") as export:
        assert not any(b"gateway.invalid" in export.read(name) for name in export.namelist())
