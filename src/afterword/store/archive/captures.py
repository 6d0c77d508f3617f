"""How far capture has come in each archived session."""

from dataclasses import dataclass

from afterword.home import Home


@dataclass(frozen=True)
class Progress:
    """A row of `captures`, whose schema explains the fields."""

    ruled: int = 0
    distilled: int = 0
    due: float | None = None
    failures: int = 0
    lessons: str | None = None
    promise: float | None = None


def progress(home: Home, key: str) -> Progress:
    """How far a session has come."""
    row = home.db.execute("SELECT * FROM captures WHERE session = ?", (key,)).fetchone()
    return Progress(*tuple(row)[1:]) if row else Progress()


def update(home: Home, key: str, **values: object) -> None:
    """Set fields of a session's progress. Does nothing for a session that was erased meanwhile."""
    with home.transaction() as db:
        db.execute("INSERT OR IGNORE INTO captures (session) SELECT key FROM sessions WHERE key = ?", (key,))
        assignments = ", ".join(f"{name} = ?" for name in values)
        db.execute(f"UPDATE captures SET {assignments} WHERE session = ?", (*values.values(), key))


def keys(home: Home) -> set[str]:
    """The sessions that capture took up as they happened. An imported chat is archived, and no more."""
    return {key for (key,) in home.db.execute("SELECT session FROM captures WHERE promise IS NULL")}


def waiting(home: Home) -> dict[str, Progress]:
    """The sessions that have a due time: the newest first, and then old ones by their promise."""
    rows = home.db.execute(
        "SELECT captures.* FROM captures JOIN sessions ON key = session WHERE due IS NOT NULL "
        "ORDER BY promise DESC NULLS FIRST, ended DESC, archived_at DESC"
    )
    return {key: Progress(*values) for key, *values in rows}
