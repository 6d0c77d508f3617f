import sqlite3
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from afterword.home.projects import scope_at
from afterword.hosts.events import HookEvent
from afterword.hosts.transcripts import Turn
from afterword.recall.moments.answer import Moments
from afterword.recall.opening import open_recaller
from afterword.store.archive import Archive
from afterword.store.vault.changes import Add, SetFields
from afterword.store.vault.note import Draft
from afterword.store.vault.store import Vault

SHOP = "github.com/acme/shop"


def as_turn(call):
    if isinstance(call, Turn):
        return call
    if isinstance(call, Path):
        return Turn(role="tool", text="", tool="Edit", action="edit", files=(str(call),))
    return Turn(role="tool", text="", tool="Bash", action="shell", command=call)


class Agent:
    """One session in the repository github.com/acme/shop, and the notes around it."""

    def __init__(self, home, project):
        self.home = home
        self.project = project
        self.sessions = 0
        self.recaller = open_recaller(home, vectors=False)
        self.moments = Moments(self.recaller)

    def note(self, title, body, *, marks=None, **fields):
        """Save a note. `marks` are header fields that only a person sets."""
        vault = Vault(self.home)
        note = vault.get(vault.apply(Add(Draft(title=title, body=body, **fields)), actor="test").id)
        if marks:
            vault.apply(SetFields(note.id, marks, "edit", note.revision), actor="user")
        self.recaller.index.refresh()
        return note

    def write_notes(self, count, header, text):
        """Write many notes at once. `{}` in the text stands for each one's number."""
        self.home.vault.mkdir(parents=True, exist_ok=True)
        first = len(list(self.home.vault.iterdir()))
        for number in range(first, first + count):
            path = self.home.vault / f"note-{number}.md"
            path.write_text(f"---\n{header}\n---\n{text.format(number)}\n", encoding="utf-8")
        self.recaller.index.refresh()

    def past_session(self, name="", calls=(), prompt="Tidy up the checkout page"):
        """Archive a session, later than all before it. A call is a command, a path to edit or a turn."""
        self.sessions += 1
        time = f"2026-01-01T{self.sessions // 60:02}:{self.sessions % 60:02}:00Z"
        turns = [Turn(role="user", origin="user", text=prompt), *map(as_turn, calls)]
        turns = [replace(turn, time=time, cwd=str(self.project)) for turn in turns]
        return Archive(self.home).add_conversation(f"claude/{name or self.sessions}", turns, project=SHOP).key

    def event(self, moment, **fields):
        usual = {"host": "claude", "session": "claude/one", "cwd": str(self.project)}
        return self.moments.answer(HookEvent(moment=moment, name=moment, **usual | fields))

    def start(self, source="startup", **fields):
        return self.event("start", source=source, **fields)

    def ask(self, prompt, **fields):
        return self.event("prompt", prompt=prompt, **fields)

    def try_command(self, command, **fields):
        return self.event("before_command", command=command, **fields)

    def ran(self, command, exit_code, output, **fields):
        return self.event("after_command", command=command, exit_code=exit_code, output=output, **fields)

    def used(self, tool, *files, **fields):
        """A finished call of a tool other than the shell. `read` and `edit` stand for the host's own."""
        action = tool if tool in ("read", "edit") else "other"
        return self.event("after_tool", tool=tool, action=action, files=tuple(map(str, files)), **fields)

    @contextmanager
    def state_locked(self):
        scope_at(self.home, self.project)  # or recording a new project would wait for the lock
        with closing(sqlite3.connect(self.home.state_file, isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            yield


@pytest.fixture
def agent(home, make_repository):
    return Agent(home, make_repository())
