"""Every store that keeps something derived from a note or a session. A new store must be added here."""

import shutil

from afterword import evals
from afterword.atlas import cache as atlas
from afterword.dream import backlog
from afterword.home import Home
from afterword.moments import erase as moments
from afterword.team import erase as team


def erase_note_records(home: Home, note_id: str) -> None:
    """Erase a note from all but the vault and the index."""
    for store in (moments, evals, atlas, team, backlog):
        store.erase_note(home, note_id)
    shutil.rmtree(home.index / "latent", ignore_errors=True)  # a cache of the notes' sentence vectors


def erase_session_records(home: Home, session: str) -> None:
    """Erase a session from all but the archive."""
    for store in (moments, backlog):
        store.erase_session(home, session)


def scrub(home: Home) -> list[str]:
    """Remove what deleting leaves behind: error logs, and state.db's write-ahead log. Says what stays."""
    for log in home.logs.glob("*"):
        if log.is_file():
            log.unlink(missing_ok=True)
    is_busy = home.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    busy = "Another process kept state.db's log from being emptied; run `afterword stop`, then forget again."
    return [busy] if is_busy else []
