"""How each check has fared: its trial on past sessions, and how often it has been overridden."""

import json
import sqlite3
import time
from collections.abc import Iterator
from dataclasses import dataclass

from afterword.home import Home
from afterword.store.part import Erasure, Target, rows
from afterword.store.vault.triggers import Check
from afterword.text.plain import digest


@dataclass(frozen=True)
class Trial:
    """What a check would have done in past sessions."""

    archived: int
    """The size of the archive then, which says when to try again."""
    sessions: int
    rightly: int
    """Sessions that it would have stopped, among those that the note came from."""
    wrongly: int
    """Other sessions that it would have stopped."""
    passed: bool


@dataclass(frozen=True)
class Record:
    """A check that has been tried."""

    trial: Trial
    since: float
    overrides: int


def find(home: Home, note_id: str, check: Check) -> Record | None:
    """The record of a check, or None if it has not been tried."""
    query = "SELECT * FROM check_records WHERE note = ? AND line = ?"
    if row := home.db.execute(query, _key(note_id, check)).fetchone():
        trial = Trial(row["archived"], row["sessions"], row["rightly"], row["wrongly"], bool(row["passed"]))
        return Record(trial, row["since"], row["overrides"])
    return None


def save_trial(home: Home, note_id: str, check: Check, trial: Trial) -> None:
    """Keep a trial's result in place of the last one. Overrides still count."""
    results = (trial.archived, trial.sessions, trial.rightly, trial.wrongly, trial.passed)
    with home.transaction() as db:
        db.execute(
            "INSERT INTO check_records VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, 0) ON CONFLICT "
            "DO UPDATE SET (archived, sessions, rightly, wrongly, passed) = (?4, ?5, ?6, ?7, ?8)",
            (*_key(note_id, check), time.time(), *results),
        )


def set_overrides(db: sqlite3.Connection, note_id: str, check: Check, count: int) -> None:
    """Record how many sessions running have overridden the check."""
    statement = "UPDATE check_records SET overrides = ? WHERE note = ? AND line = ?"
    db.execute(statement, (count, *_key(note_id, check)))


def clear(home: Home, note_id: str) -> None:
    """Let a note's checks start afresh."""
    with home.transaction() as db:
        db.execute("DELETE FROM check_records WHERE note = ?", (note_id,))


def erase(home: Home, target: Target) -> Iterator[Erasure]:
    """The records of the notes' checks."""
    condition, notes = "note IN (SELECT value FROM json_each(?))", json.dumps(list(target.notes))
    return rows(home, "check_records", condition, notes, noun="record", of="of how a check has fared")


def _key(note_id: str, check: Check) -> tuple[str, str]:
    return note_id, digest(str(check))
