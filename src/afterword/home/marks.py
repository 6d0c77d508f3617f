"""Small named values in state.db, such as when a job last ran."""

import json
from typing import Any

from afterword.home.merging import merge_rows
from afterword.home.paths import Home

_OF_ONE_MACHINE = ("team.", "setup.", "worker.", "moments.", "store.", "web.", "llm.wait", "dream.generation")
_PAUSES = "capture.pauses"


def get_mark(home: Home, name: str, default: Any = None) -> Any:
    """The stored value, or `default`."""
    row = home.db.execute("SELECT value FROM marks WHERE name = ?", (name,)).fetchone()
    return json.loads(row["value"]) if row else default


def set_mark(home: Home, name: str, value: object) -> None:
    """Store a JSON value."""
    with home.transaction() as db:
        db.execute("INSERT OR REPLACE INTO marks VALUES (?, ?)", (name, json.dumps(value)))


def clear_marks(home: Home, prefix: str) -> None:
    """Remove the values whose names start so."""
    with home.transaction() as db:
        db.execute("DELETE FROM marks WHERE instr(name, ?) = 1", (prefix,))


def restore(home: Home) -> None:
    """Merge the marks of an attached export. What was said during its pauses stays unread here too."""
    with home.transaction() as db:
        db.executemany("DELETE FROM export.marks WHERE instr(name, ?) = 1", [[p] for p in _OF_ONE_MACHINE])
        merge_rows(db, "marks")
        row = db.execute("SELECT value FROM export.marks WHERE name = ?", (_PAUSES,)).fetchone()
        here = get_mark(home, _PAUSES, [])
        if theirs := [pause for pause in json.loads(row[0] if row else "[]") if pause not in here]:
            set_mark(home, _PAUSES, [pause for pause in theirs if "T" in pause[1]] + here)
