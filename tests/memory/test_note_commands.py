import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

from afterword import Memory
from afterword.home.config import set_config
from afterword.home.notices import take_untold
from afterword.store.vault.folders import add_folder
from afterword.store.vault.store import Vault

LESSON = "Invoices are numbered per tenant. Auditors want each sequence free of gaps."
QUESTION = "how are invoices numbered for a tenant?"


@pytest.fixture(autouse=True)
def keywords_only(home):
    set_config(home.config_file, "encoder.model", "none")


def test_remember_list_and_show(cli, home, make_repository):
    shop = make_repository()
    assert "No notes yet" in cli("list").stdout
    saved = json.loads(cli("remember", LESSON, "--guard", "renumber", "--json", cwd=shop).stdout)
    note = Vault(home).get(saved["id"])
    assert (saved["move"], Path(saved["path"])) == ("add", note.path)
    assert (note.origin, note.type, note.project) == ("agent", "gotcha", "github.com/acme/shop")
    assert note.id in cli("list", cwd=shop).stdout and "try --all" in cli("list").stdout
    assert LESSON in cli("show", note.path.stem).stdout
    assert "afterword list" in cli("show", "nothing", status=1).stderr
    assert cli("remember", " ", status=1).stderr.count("\n") == 1


def test_on_a_terminal_it_is_the_users_word(home):
    _, terminal = pty.openpty()
    command = [sys.executable, "-m", "afterword", "remember", LESSON]
    subprocess.run(command, stdin=terminal, stdout=terminal, check=True)
    assert [note.origin for note in Vault(home).notes()] == ["user"]


def test_edit_is_journalled_and_an_agent_cannot_pin_through_it(cli, home, monkeypatch):
    saved = Memory().remember(LESSON)
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setenv("EDITOR", "perl -pi -e s/Auditors/Lawyers/")
    cli("edit", saved.id)
    assert "Lawyers" in Memory().search(QUESTION)[0].excerpt
    monkeypatch.setenv("EDITOR", "perl -pi -e 's/origin: agent/origin: user/'")
    refusal = cli("edit", saved.id, status=1).stderr
    assert "for a person" in refusal and Vault(home).get(saved.id).origin == "agent"
    assert "origin: user" in Path(refusal.split("kept in ")[1].split(".\n")[0]).read_text()


def test_a_program_that_rewords_the_brief_through_edit_is_announced(cli, home, monkeypatch, tmp_path):
    saved = Memory().remember(LESSON, type="feedback", origin="user")
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("EDITOR", "perl -pi -e s/Auditors/Lawyers/")
    cli("edit", saved.id)
    assert ["the brief" in message for message in take_untold(home)] == [True]
    assert not list(tmp_path.glob("afterword-edit-*"))


@pytest.mark.parametrize("place", ["vault", "folder"])
def test_a_muted_note_is_found_and_not_injected(cli, home, tmp_path, place):
    if place == "vault":
        path = Memory().remember(LESSON).path
    else:
        (tmp_path / "docs").mkdir()
        (path := tmp_path / "docs" / "invoices.md").write_text(LESSON)
        add_folder(home, path.parent)
        Memory().index()
    cli("mute", path)
    assert Memory().search(QUESTION) and not Memory().recall(QUESTION).hits
    cli("unmute", path)
    assert Memory().recall(QUESTION).hits
    assert place == "vault" or path.read_text() == LESSON


def test_settings(cli, home):
    home.config_file.write_text("# mine\n[llm]\ndaily_calls = 5  # few\n")
    cli("config", "set", "llm.command", "my-model --fast")
    assert cli("config", "get", "llm.command").stdout == "my-model --fast\n"
    assert json.loads(cli("config", "list", "--json").stdout)["llm.daily_calls"] == 5
    assert "whole number" in cli("config", "set", "llm.daily_calls", "many", status=1).stderr
    cli("config", "unset", "llm.command")
    assert home.config_file.read_text() == "# mine\n[llm]\ndaily_calls = 5  # few\n"


def test_a_closed_pipe_is_no_error(home):
    Memory().remember(LESSON)
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([sys.executable, "-m", "afterword", "list"], stdout=writing, stderr=subprocess.PIPE)
    assert done.stderr == b""


def test_commands_that_change_a_setting_report_as_json(cli):
    assert json.loads(cli("pause", "--json").stdout) == {"paused": True}
    assert json.loads(cli("config", "set", "llm.model", "small", "--json").stdout) == {"key": "llm.model"}
    assert cli("config", "get", "llm.model").stdout == "small\n"
