"""Small named values in state.db, such as when a job last ran."""

import json
from typing import Any

from afterword.home.paths import Home


def get_mark(home: Home, name: str, default: Any = None) -> Any:
    """The stored value, or `default`."""
    row = home.db.execute("SELECT value FROM marks WHERE name = ?", (name,)).fetchone()
    return json.loads(row["value"]) if row else default


def set_mark(home: Home, name: str, value: object) -> None:
    """Store a JSON value."""
    with home.transaction() as db:
        db.execute("INSERT OR REPLACE INTO marks VALUES (?, ?)", (name, json.dumps(value)))
