"""Whatever a release of a host does to one field of a transcript, reading it raises nothing."""

import json
import random
import sqlite3
from contextlib import closing
from dataclasses import asdict

import pytest

from afterword.hosts.transcripts import TranscriptReader, transcripts_in
from afterword.hosts.transcripts.parser import Cursor
from tests.hosts.transcripts.test_hosts import RECORDED
from tests.hosts.transcripts.test_more_hosts import entries

ROUNDS = 40
ODD = [None, True, -1, 1e300, 10**30, float("nan"), "", "x", "\ud800\0", [], [[]], {}, [{}], {"type": []}]
_STAMP = "<timestamp>Monday, Mar 2, 2026, 5:10 PM (UTC-3:30)</timestamp>"
_CALLS = {
    "Shell": {"command": "ls"},
    "StrReplace": {"path": "a.py", "new_string": "b"},
    "CallMcpTool": {"server": "tickets", "toolName": "read", "arguments": {"id": 1}},
}
CURSOR = [
    {"role": "user", "message": {"content": [{"type": "text", "text": f"{_STAMP}<user_query>go"}]}},
    *(
        {"role": "assistant", "message": {"content": [{"type": "tool_use", "name": name, "input": given}]}}
        for name, given in _CALLS.items()
    ),
]


def spoilt(value, chance):
    """The value with one part of it, at any depth, replaced by something else."""
    if not (isinstance(value, dict | list) and value and chance.random() < 0.9):
        return chance.choice(ODD)
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value = value.copy()
    value[key] = spoilt(value[key], chance)
    return value


def read(path, host):
    """The turns, which must be fit to archive. Reading on from the stored cursor must repeat none."""
    reader = TranscriptReader(path, host)
    turns = list(reader.turns(final=True))
    for turn in turns:
        json.dumps(turn.to_json(), ensure_ascii=False, allow_nan=False).encode()
        assert all(isinstance(text, str) for text in (turn.text, turn.command, turn.cwd, *turn.files))
    stored = Cursor(**json.loads(json.dumps(asdict(reader.cursor))))
    assert list(TranscriptReader(path, host, stored).turns(final=True)) == []
    return turns


@pytest.mark.parametrize("host", ["copilot", "pi", "cursor"])
def test_lines(host, tmp_path):
    whole, found = CURSOR if host == "cursor" else entries(f"{host}-main.jsonl"), 0
    for seed in range(ROUNDS):
        chance = random.Random(seed)
        lines = (json.dumps(spoilt(entry, chance) if chance.random() < 0.6 else entry) for entry in whole)
        (path := tmp_path / f"{seed}.jsonl").write_text("\n".join(lines) + "\n")
        found += len(read(path, host))
    assert found > ROUNDS


def test_opencode_s_database(tmp_path):
    found = 0
    for seed in range(ROUNDS):
        chance = random.Random(seed)
        with closing(sqlite3.connect(file := tmp_path / f"{seed}.db")) as db:
            db.execute("PRAGMA synchronous = OFF")
            db.executescript((RECORDED / "opencode.sql").read_text())
            for table, column in (("message", "data"), ("part", "data"), ("session", "permission")):
                for name, text in db.execute(f"SELECT id, {column} FROM {table}").fetchall():
                    if chance.random() < 0.6:
                        text = json.dumps(spoilt(json.loads(text or "null"), chance)).replace("NaN", "0")
                        db.execute(f"UPDATE {table} SET {column} = ? WHERE id = ?", (text, name))
            db.commit()
        found += len(read(*transcripts_in(file), "opencode"))
    assert found > ROUNDS
