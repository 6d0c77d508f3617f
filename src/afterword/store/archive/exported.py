"""The archive's records in an export whose state.db is attached as the schema `export`."""

from pathlib import Path

from afterword.home import Home
from afterword.home.merging import merge_rows
from afterword.store.archive import files


def add_session(home: Home, key: str, copy: Path) -> None:
    """Move an exported session's file into the archive, and list it."""
    path = files.path_of(home, key)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    copy.replace(path)
    with home.transaction() as db:
        db.execute("INSERT INTO main.sessions SELECT * FROM export.sessions WHERE key = ?", (key,))


def merge_progress(home: Home, key: str) -> None:
    """Take over how far capture came in a session, or the model would be paid to read it again."""
    with home.transaction() as db:
        db.execute(
            "INSERT INTO main.captures SELECT * FROM export.captures WHERE session = ? ON CONFLICT DO UPDATE "
            "SET ruled = max(ruled, excluded.ruled), distilled = max(distilled, excluded.distilled)",
            (key,),
        )


def restore(home: Home) -> None:
    """Merge what was erased. The other rows come with their sessions' files."""
    merge_rows(home.db, "erased_sessions")
