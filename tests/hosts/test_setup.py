"""`setup` and `uninstall` as a user runs them. No host is on the PATH unless a test puts a stub there."""

import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

from afterword.home.config import set_config
from afterword.hosts.claude.memory import slug
from afterword.hosts.client import applications_folder
from afterword.hosts.wiring import registered_hooks, wired_hosts
from afterword.learn import capture
from afterword.runtime import control
from afterword.store.archive import Archive


@pytest.fixture(autouse=True)
def stub(home, tmp_path, monkeypatch):
    """Makes a stand-in for a host's CLI that does nothing."""
    (tmp_path / "path").mkdir()
    monkeypatch.setenv("PATH", f"{tmp_path / 'path'}:/usr/bin:/bin")

    def make(name):
        (tmp_path / "path" / name).write_text("#!/bin/sh\nexit 1\n")
        (tmp_path / "path" / name).chmod(0o755)

    yield make
    control.stop(home)


@pytest.fixture
def keywords_only(home):
    set_config(home.config_file, "encoder.model", "none")


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def past_session(user, folder):
    records = [
        {
            "type": "user",
            "promptSource": "typed",
            "message": {"content": "Remember that invoices are numbered per tenant."},
        },
        {"type": "assistant", "message": {"content": [{"type": "text", "text": "Noted."}]}},
    ]
    common = {
        "sessionId": "past",
        "cwd": str(folder),
        "entrypoint": "cli",
        "timestamp": "2026-01-05T10:00:00Z",
    }
    path = user / ".claude" / "projects" / slug(str(folder)) / "past.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(common | each | {"uuid": each["type"]}) + "\n" for each in records))
    return path


def answer(*lines):
    """Run `setup` at a terminal."""
    ours, theirs = pty.openpty()
    os.write(ours, "".join(f"{line}\n" for line in lines).encode())
    command = [sys.executable, "-m", "afterword", "setup"]
    subprocess.run(command, stdin=theirs, capture_output=True, check=True, timeout=60)
    for descriptor in (ours, theirs):
        os.close(descriptor)


def obsidian_vaults(user, *names):
    for name in names:
        (user / name).mkdir()
        (user / name / "kiln.md").write_text("The kiln takes nine hours.")
    listed = {name: {"path": str(user / name), "ts": 1} for name in (*names, "deleted")}
    (applications_folder() / "obsidian").mkdir(parents=True)
    (applications_folder() / "obsidian/obsidian.json").write_text(json.dumps({"vaults": listed | {"x": 1}}))


def test_obsidian_vaults_are_named_and_yes_alone_indexes_none(cli, home, isolated, keywords_only):
    obsidian_vaults(isolated, "Pottery")
    output = cli("setup", "--host", "claude", "--yes").stdout
    assert "Pottery" in output and "deleted" not in output and home.config.vault.folders == {}
    allowed = json.loads((isolated / ".claude/settings.json").read_text())["permissions"]["allow"]
    assert {"mcp__afterword__search", f"Read(/{home.vault}/**)"} < set(allowed)
    cli("setup", "--obsidian", "--yes")
    assert "nine hours" in cli("search", "kiln").stdout


def test_what_a_person_turns_down_is_not_offered_again(cli, home, isolated, keywords_only):
    obsidian_vaults(isolated, "Diary", "Pottery")
    (isolated / ".claude").mkdir()
    answer("n", "n", "y", "y")
    assert list(home.config.vault.folders) == [str(isolated / "Pottery")]
    assert "Diary" not in cli("setup", "--yes").stdout
    assert "permissions" not in (isolated / ".claude/settings.json").read_text()


def test_a_dry_run_writes_nothing_and_shows_the_diff_and_the_cost(cli, isolated, stub):
    stub("claude")
    output = cli("setup", "--dry-run").stdout
    assert snapshot(isolated) == {}
    assert "+" in output and "claude UserPromptSubmit 2>/dev/null || true" in output
    assert "`claude`" in output and "30 calls" in output


def test_the_dry_run_and_the_real_one_make_the_same_changes(cli, keywords_only):
    runs = [cli("setup", "--host", "codex", "--json", flag) for flag in ("--dry-run", "--yes")]
    planned, made = (json.loads(run.stdout)["changes"] for run in runs)
    assert planned == made and {"hooks.json", "config.toml", "SKILL.md"} < {
        Path(each["path"]).name for each in made
    }
    assert "trust" in runs[1].stderr
    assert "Nothing to change" in cli("setup", "--host", "codex").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["--host", "claude"], "--yes"), (["--host", "emacs", "-y"], "--host"), (["--llm", "x", "-y"], "--llm")],
)
def test_it_stops_and_says_why(cli, isolated, arguments, cause):
    assert cause in cli("setup", *arguments, status=1).stderr
    assert snapshot(isolated) == {}


def test_one_unparseable_file_stops_everything(cli, isolated):
    (isolated / ".gemini").mkdir()
    (isolated / ".gemini/settings.json").write_text('{"ui": ')
    before = snapshot(isolated)
    assert (
        ".gemini/settings.json" in cli("setup", "--host", "claude", "--host", "gemini", "-y", status=1).stderr
    )
    assert snapshot(isolated) == before


def test_a_chosen_backend_is_kept(cli, home, keywords_only, stub):
    stub("gemini")
    cli("setup", "--llm", "none", "--yes")
    cli("setup", "--yes")
    assert (home.config.llm.backend, wired_hosts(home)) == ("none", ["gemini"])


def test_a_person_is_asked_for_the_backend(home, isolated, keywords_only, stub, tmp_path):
    stub("claude")
    stub("codex")
    past_session(isolated, tmp_path)
    answer("nonsense", "codex", "n", "y", "y")
    assert (home.config.llm.backend, Archive(home).count()) == ("codex", 0)


def test_a_model_that_cannot_be_had_leaves_a_working_setup(cli, home, tmp_path):
    set_config(home.config_file, "encoder.model", str(tmp_path / "no-model"))
    assert "keywords" in cli("setup", "--host", "claude", "--yes").stderr
    assert wired_hosts(home) == ["claude"]


def test_claudes_memory_is_found_in_its_project_only(cli, isolated, keywords_only, make_repository):
    shop, blog = make_repository(), make_repository("blog", "git@github.com:acme/blog.git")
    memory = isolated / ".claude" / "projects" / slug(str(shop)) / "memory"
    memory.mkdir(parents=True)
    (memory / "ledger.md").write_text("The ledger is append-only.")
    cli("setup", "--yes")
    found = [json.loads(cli("search", "ledger", "--json", cwd=cwd).stdout)["notes"] for cwd in (shop, blog)]
    assert [[Path(note["path"]) for note in notes] for notes in found] == [[memory / "ledger.md"], []]


def test_past_sessions_are_archived_and_yes_alone_spends_nothing(
    cli, home, isolated, keywords_only, stub, tmp_path
):
    stub("claude")
    past_session(isolated, tmp_path).with_name("junk.jsonl").write_bytes(b"\xff\0 not a session")
    output = cli("setup", "--yes").stdout
    assert "Archived 1 session" in output and "1 model call" in output
    assert Archive(home).search("invoices") and capture.status(home).waiting == 0
    cli("setup", "--past-sessions", "learn", "--yes")
    assert (Archive(home).count(), capture.status(home).waiting) == (1, 1)


def test_the_registered_command_answers_until_uninstall_which_keeps_the_notes(cli, home, keywords_only):
    cli("setup", "--host", "claude", "--yes")
    note = Path(
        json.loads(cli("remember", "The zebrafish importer needs --batch-size 50.", "--json").stdout)["path"]
    )
    command = registered_hooks("claude")["UserPromptSubmit"]

    def prompt(session):
        payload = {
            "hook_event_name": "UserPromptSubmit",
            "session_id": session,
            "prompt": "zebrafish importer batch size",
        }
        return subprocess.run(
            command, shell=True, input=json.dumps(payload), text=True, capture_output=True, check=True
        ).stdout

    assert any(note.name in prompt(session) for session in "abc")  # a loaded machine may miss a deadline
    cli("uninstall", status=1)
    cli("uninstall", "--yes")
    assert (prompt("d"), wired_hosts(home), note.exists()) == ("", [], True)
    assert control.running(home) == {"service": None, "worker": None}
    assert "nothing to remove" in cli("uninstall").stdout
