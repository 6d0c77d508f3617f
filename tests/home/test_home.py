import shutil
import sqlite3
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterword.home import Home
from afterword.home.config import Config, load_config, set_config, unset_config
from afterword.home.errors import ConfigError, NewerFormatError, StorageError
from afterword.home.marks import get_mark, set_mark
from afterword.home.notices import clear_fault, faults, report_fault, take_untold
from afterword.home.projects import normalise_remote, project_at, scope_at
from afterword.text.plain import decode, visible


def git(folder, *arguments):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True)


@pytest.mark.parametrize(
    "url",
    [
        "git@github.com:Acme/api.git",
        "https://user:pw@github.com/acme/api",
        "ssh://git@github.com:22/acme/api.git/",
        "github.com:acme/api",
    ],
)
def test_every_spelling_of_a_remote_is_one_project(url):
    assert normalise_remote(url) == "github.com/acme/api"


@pytest.mark.parametrize("remote", ["git@github.com:acme/shop.git", None])
def test_subfolders_and_worktrees_share_their_repositorys_project(make_repository, tmp_path, remote):
    repository = make_repository(remote=remote)
    (repository / "src").mkdir()
    git(repository, "commit", "--allow-empty", "-m", "first")
    git(repository, "worktree", "add", tmp_path / "feature")
    assert project_at(repository) == project_at(repository / "src") == project_at(tmp_path / "feature")
    assert project_at(tmp_path) is None


def test_two_repositories_named_api_stay_apart(home, make_repository):
    first, second = (scope_at(home, make_repository(f"{n}/api", remote=None)) for n in "ab")
    assert first.admits(first.project) and first.admits(None) and not first.admits(second.project)


def test_a_project_keeps_its_notes_when_a_remote_is_added_or_renamed(home, make_repository):
    repository = make_repository(remote=None)
    names = [scope_at(home, repository).project]
    for command, url in (("add", "git@host:a/old.git"), ("set-url", "git@host:a/new.git")):
        git(repository, "remote", command, "origin", url)
        names.append(scope_at(home, repository).project)
    assert len(set(names)) == 3 and all(map(scope_at(home, repository).admits, names))


def test_another_clone_at_the_same_path_inherits_nothing(home, make_repository):
    old = scope_at(home, make_repository(remote="git@host:a/secret.git")).project
    shutil.rmtree("shop")
    assert not scope_at(home, make_repository(remote="git@host:b/other.git")).admits(old)


def test_settings_are_typed_and_comments_survive(home):
    home.require_writable()
    home.config_file.write_bytes("# café\r\n[service] # mine\r\nidle_minutse = 1\r\n".encode("utf-16"))
    set_config(home.config_file, "service.idle_minutes", "5")
    set_config(home.config_file, "service.pass_env", "A, B")
    assert (home.config.service.idle_minutes, home.config.service.pass_env) == (5.0, ("A", "B"))
    assert home.config.unknown_keys == ("service.idle_minutse",)
    unset_config(home.config_file, "service.pass_env")
    assert "# café" in home.config_file.read_text() and home.config.service.pass_env == ()


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("service.idle_minutes", "soon", "a number"),
        ("llm.backend", "x", "one of"),
        ("a.b", "1", "no setting"),
    ],
)
def test_a_bad_setting_is_refused_with_its_cause(home, key, value, cause):
    with pytest.raises(ConfigError, match=cause):
        set_config(home.config_file, key, value)
    assert not home.config_file.exists()


def test_a_newer_config_is_refused(home):
    home.require_writable()
    home.config_file.write_text("format = 2\n")
    with pytest.raises(NewerFormatError):
        _ = home.config


def test_a_process_stops_writing_once_a_newer_release_has_migrated(home):
    set_mark(home, "a", 1)
    with sqlite3.connect(home.state_file) as newer:
        newer.execute("INSERT INTO migrations VALUES ('999_future')")
    newer.close()
    with pytest.raises(NewerFormatError):
        set_mark(home, "a", 2)
    with pytest.raises(NewerFormatError):
        get_mark(Home(), "a")


def test_a_damaged_state_file_is_named_and_left_alone(home):
    home.require_writable()
    home.state_file.write_bytes(b"junk" * 2000)
    with pytest.raises(StorageError, match=r"state\.db"):
        get_mark(home, "a")
    assert home.state_file.read_bytes() == b"junk" * 2000


def test_twenty_processes_open_a_new_home_at_once(home):
    code = "import os; from afterword.home import Home, marks; marks.set_mark(Home(), str(os.getpid()), 1)"
    processes = [subprocess.Popen([sys.executable, "-c", code]) for _ in range(20)]
    assert [process.wait() for process in processes] == [0] * 20
    assert home.db.execute("SELECT count(*) FROM marks").fetchone()[0] == 20
    assert home.root.stat().st_mode & 0o777 == 0o700


def test_a_fault_is_told_once_and_stays_until_it_is_mended(home):
    for _ in range(2):
        report_fault(home, "llm", "Not logged in.")
        told = take_untold(home)
    assert (told, faults(home)) == ([], {"llm": "Not logged in."})
    clear_fault(home, "llm")
    report_fault(home, "llm", "Again.")
    assert take_untold(home) == ["Again."]


def test_one_bad_byte_does_not_garble_a_utf8_file():
    assert decode("Grüße, Zoë".encode() + b"\xff") == "Grüße, Zoë\ufffd"


@given(st.binary())
def test_any_bytes_become_text_that_can_be_stored(data):
    assert b"\0" not in visible(decode(data) + "\ud800").encode()


@pytest.mark.parametrize(
    "content", ["recall = 5", 'recall = "x"', "recall = [1]", "[[recall]]\nmax_notes = 1"]
)
def test_a_section_that_is_no_table_is_named_and_left_as_it_is(tmp_path, content):
    path = tmp_path / "config.toml"
    path.write_text(content)
    for change in (
        lambda: set_config(path, "recall.max_notes", "3"),
        lambda: unset_config(path, "recall.max_notes"),
    ):
        with pytest.raises(ConfigError, match=r"recall must be a table.*\[recall\]"):
            change()
    assert path.read_text() == content


@pytest.mark.parametrize(
    "content",
    [
        "recall = { max_notes = 1 }",
        "recall.max_notes = 1",
        "[recall.max_notes]\na = 1",
        "[recall]\nmax_notes = 1\n[llm]\n[recall.other]\n",
    ],
)
def test_a_setting_can_be_changed_however_its_section_is_written(tmp_path, content):
    path = tmp_path / "config.toml"
    path.write_text(content)
    set_config(path, "recall.max_notes", "2")
    assert load_config(path).recall.max_notes == 2
    unset_config(path, "recall.max_notes")
    assert load_config(path).recall == Config().recall


@pytest.mark.parametrize("value", ["[" * 5000, "9" * 5000, "1\nother = 2"], ids=["deep", "long", "lines"])
def test_a_value_that_cannot_be_read_is_refused(tmp_path, value):
    with pytest.raises(ConfigError, match="must be a whole number"):
        set_config(tmp_path / "config.toml", "recall.max_notes", value)


def test_an_old_sqlite_is_refused_by_name(home, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 31, 1))
    with pytest.raises(StorageError, match=r"needs 3\.35"):
        home.db.execute("SELECT 1")
