"""One person's memory, with short ways to fill it and look at it."""

import json
import os
import pty
import subprocess
import sys
import termios

import pytest

from afterword import memory
from afterword.home.config import set_config
from afterword.home.projects import Scope
from afterword.hosts.events import HookEvent
from afterword.hosts.transcripts import Turn
from afterword.learn.dream.run import dream
from afterword.models.llm.testing import FakeModel
from afterword.recall.moments.answer import Moments
from afterword.recall.opening import open_recaller
from afterword.store.archive import Archive, captures
from afterword.store.vault.changes import Add
from afterword.store.vault.note import Draft
from tests.rig import wait_for


def person(text):
    return Turn(role="user", origin="user", text=text)


def agent(text):
    return Turn(role="assistant", text=text)


def shell(command, output, **more):
    return Turn(role="tool", tool="Bash", action="shell", command=command, text=output, **more)


def web_page(text):
    return Turn(role="tool", tool="WebFetch", action="web", origin="external", text=text)


def data_of(prompt):
    """The JSON that a prompt ends with."""
    return json.loads(prompt[prompt.rindex("\n{\n") :])


def on_terminal(keys, *arguments):
    """Run `afterword` on a pseudo-terminal, type a key at each question, and return the screen."""
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "afterword", *arguments]
    process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True)
    os.close(theirs)
    screen, typed = b"", 0
    while chunk := _read(ours):
        screen += chunk
        if screen.count(b"Quit") > typed:
            _type_when_raw(ours, keys[typed])
            typed += 1
    os.close(ours)
    assert process.wait() == 0, screen.decode()
    return screen.decode()


def _read(terminal):
    try:
        return os.read(terminal, 65536)
    except OSError:  # Linux says so when the other end has closed
        return b""


def _type_when_raw(terminal, key):
    """Switching to raw mode throws away what was typed before."""

    wait_for(lambda: not termios.tcgetattr(terminal)[3] & termios.ICANON)
    os.write(terminal, key.encode())


class Desk:
    """Keywords alone unless `vectors`, which loads the real encoder."""

    def __init__(self, home, *, vectors=False):
        if not vectors:
            home.require_writable()
            set_config(home.config_file, "encoder.model", "none")
        self.home, self.recaller = home, open_recaller(home)
        self.store, self.vault = self.recaller.store, self.recaller.store.vault

    def add(self, title, body, **fields):
        """Store a note without asking the decider, and return its id."""
        return self.apply(Add(Draft(title=title, body=body, **fields))).id

    def apply(self, change):
        return self.recaller.store.write(change, actor="test")

    def remember(self, text, **options):
        return memory.remember(self.recaller, text, Scope(), channel="cli", **options)

    def session(self, key, *turns):
        """Archive a session as one that capture has been through."""
        if session := Archive(self.home).add_conversation(key, turns):
            captures.update(self.home, key, due=None)
        return session

    def prompt(self, text, session="claude/later"):
        """What the hook would inject."""
        event = HookEvent(
            host="claude", moment="prompt", name="UserPromptSubmit", session=session, cwd="/", prompt=text
        )
        return Moments(self.recaller).answer(event).context

    def dream(self, **options):
        return dream(self.recaller, **options)

    def edit_by_hand(self, note_id, old, new):
        path = self.vault.get(note_id).path
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def active(self, kind=None):
        return [n for n in self.vault.notes() if n.status == "active" and kind in (None, n.type)]

    def files(self):
        """The text of each note, by its path."""
        return {note.path: note.path.read_text() for note in self.vault.notes()}


@pytest.fixture
def desk(home):
    return Desk(home)


@pytest.fixture
def model(desk):
    with FakeModel(desk.home) as fake:
        yield fake
