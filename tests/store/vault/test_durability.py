"""Many writers at once, and a writer that is killed at each step of a move."""

import subprocess
import sys

import pytest

from afterword.store.vault import journal, ledger
from afterword.store.vault.changes import Add
from afterword.store.vault.note import Draft

PRELUDE = """
import os, sys
from afterword.home import Home
from afterword.store.vault.changes import *
from afterword.store.vault.note import Draft
from afterword.store.vault.store import Vault
vault, target = Vault(Home()), sys.argv[1]
"""
WRITER = """
for number in range(int(sys.argv[2]), 57, 8):
    draft = Draft(title="Contract", body=f"Fact <{number}>.")
    vault.apply(Extend(target, draft) if number % 3 else Add(draft), actor="test")
"""
DIES_AT_STEP = """
steps = iter(range(int(sys.argv[2]), -1, -1))
def step(*_):
    if not next(steps):
        os._exit(9)
def on_statement(sql):
    if sql.startswith(("BEGIN", "COMMIT")):
        step()
vault.home.db.set_trace_callback(on_statement)
sys.addaudithook(lambda event, _: event in ("os.rename", "os.remove", "os.chmod") and step())
draft = Draft(title="Feed", body="New.")
vault.apply(eval(sys.argv[3]), actor="test")
"""


def python(code, *arguments):
    return subprocess.Popen([sys.executable, "-c", PRELUDE + code, *map(str, arguments)])


def test_eight_processes_lose_none_of_57_facts(vault, apply):
    shared = apply(Add(Draft(title="Contract", body="Start."))).id
    assert [process.wait() for process in [python(WRITER, shared, n) for n in range(8)]] == [0] * 8
    text = "".join(note.body for note in vault.notes())
    assert [text.count(f"<{number}>") for number in range(57)] == [1] * 57


@pytest.mark.parametrize("change", ["Revise(target, draft, vault.get(target).revision)", "Erase(target)"])
def test_a_kill_at_any_step_leaves_the_old_state_or_the_new(home, vault, apply, change):
    seen = set()
    for step in range(40):
        note = apply(Add(Draft(title=f"Feed {step}", body="Old.")))
        survived = python(DIES_AT_STEP, note.id, step, change).wait() == 0
        vault.reconcile()
        body = vault.get(note.id).body if note.path.exists() else None
        moves = [entry.move for entry in journal.entries(home, note=note.id)]
        state = (body, moves, ledger.tombstones(home).get(note.id))
        assert state in [
            ("Old.", ["add"], None),
            ("New.", ["revise", "add"], None),
            (None, ["forget"], "forgotten"),
        ]
        assert not journal.pending(home) and not list(home.vault.glob("*.tmp"))
        seen.add((survived, body == "Old."))
        if survived:
            break
    assert seen == {(False, True), (False, False), (True, False)}
