"""What must never be archived: erased sessions and pauses. state.db may be lost, so a file has them too."""

import json
from functools import lru_cache
from pathlib import Path
from typing import Any

from afterword.home import Home
from afterword.home.files import stamp, write_atomic
from afterword.home.marks import get_mark, set_mark

FILE_NAME = "refused.json"
STILL_PAUSED = "9999"
_PAUSES = "capture.pauses"


def erased(home: Home, key_hash: str) -> list[int | None]:
    """Each record of the last turn that was erased from a session. None stands for every turn."""
    rows = home.db.execute("SELECT turns FROM erased_sessions WHERE hash = ?", (key_hash,))
    in_file = _mirrored(home)["sessions"]
    return [turns for (turns,) in rows] + ([in_file[key_hash]] if key_hash in in_file else [])


def pauses(home: Home) -> list[list[str]]:
    """The start and end of each pause. Only the last can be `STILL_PAUSED`."""
    in_file: list[list[str]] = _mirrored(home)["pauses"]
    stored: list[list[str]] = get_mark(home, _PAUSES, in_file)
    return [pause for pause in in_file if pause not in stored and pause[1] != STILL_PAUSED] + stored


def set_pauses(home: Home, periods: list[list[str]]) -> None:
    """Store the pauses."""
    set_mark(home, _PAUSES, periods)
    mirror(home)


def mirror(home: Home) -> None:
    """Give state.db and the file whatever only the other has."""
    with home.transaction() as db:  # its write lock covers the file too
        old = _mirrored(home)
        db.executemany(
            "INSERT INTO erased_sessions VALUES (?, ?) "
            "ON CONFLICT (hash) DO UPDATE SET turns = max(turns, excluded.turns)",  # NULL wins
            old["sessions"].items(),
        )
        new = {
            "sessions": dict(db.execute("SELECT hash, turns FROM erased_sessions")),
            "pauses": pauses(home),
        }
        if new["pauses"]:
            set_mark(home, _PAUSES, new["pauses"])
        if new != old:
            write_atomic(home.root / FILE_NAME, json.dumps(new))


def _mirrored(home: Home) -> dict[str, Any]:
    path = home.root / FILE_NAME
    return _read(path, stamp(path))


@lru_cache(maxsize=1)
def _read(path: Path, _stamp: str | None) -> dict[str, Any]:
    """A file that is missing or damaged is empty, and `mirror` writes it again."""
    try:
        stored = json.loads(path.read_bytes())
        sessions = {key: None if turns is None else int(turns) for key, turns in stored["sessions"].items()}
        return {"sessions": sessions, "pauses": [[str(start), str(end)] for start, end in stored["pauses"]]}
    except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
        return {"sessions": {}, "pauses": []}
