"""A program may silence what a person set, and the person then hears of it."""

import pytest
from typer.testing import CliRunner

from afterword import Memory
from afterword.home.config import set_config
from afterword.home.notices import take_untold
from afterword.interfaces.cli.main import app
from afterword.recall.moments.pins import set_pinned
from afterword.recall.opening import open_store


@pytest.fixture
def note(home):
    set_config(home.config_file, "encoder.model", "none")
    saved = Memory().remember("Destroying drops the state bucket.", guard=["terraform destroy"])
    set_pinned(open_store(home), saved.id, True)
    return saved


def run(*words):
    assert CliRunner().invoke(app, list(words)).exit_code == 0


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("mute ID", "afterword unmute"),
        ("unpin ID", "afterword pin"),
        ("undo ID", "afterword undo"),
        ("config set moments.guard false", "moments.guard"),
    ],
)
def test_losing_a_guard_or_pin_is_announced_with_the_way_back(home, note, command, words):
    run(*command.replace("ID", note.id).split())
    (message,) = take_untold(home)
    assert "no terminal" in message and words in message


def test_forgetting_is_announced_without_the_notes_words(home, note):
    run("forget", note.id, "--yes")
    (message,) = take_untold(home)
    assert "guard" in message and "bucket" not in message and "terraform" not in message


def test_a_person_and_an_ordinary_note_raise_no_notice(home, note, monkeypatch):
    run("mute", Memory().remember("Staging is wiped on Sundays.").id)
    monkeypatch.setattr("afterword.interfaces.cli.unattended.on_terminal", lambda: True)
    run("mute", note.id)
    assert take_untold(home) == []
