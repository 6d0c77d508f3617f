"""Every store that keeps something derived from a note or a session. A new store must be added here."""

import shutil
from collections.abc import Iterable
from contextlib import suppress

from afterword.home import Home
from afterword.home.errors import BusyError
from afterword.learn.dream import backlog
from afterword.manage import evals
from afterword.manage.forget.echoes import Echoes
from afterword.recall.moments import erase as moments
from afterword.store import map_cache as atlas
from afterword.team import erase as team

_FREE_TEXT = {"scratch": "text", "eval_questions": "prompt", "notices": "message"}
"""The tables whose rows can tell of a note without naming it, each with its column."""


def erase_note_records(home: Home, note_id: str) -> None:
    """Erase a note from all but the vault and the index."""
    for store in (moments, evals, atlas, team, backlog):
        store.erase_note(home, note_id)


def erase_session_records(home: Home, session: str) -> None:
    """Erase a session from all but the archive and the vault."""
    with home.transaction() as db:
        db.execute(
            "DELETE FROM eval_questions WHERE prompt IN (SELECT query FROM recalls WHERE session = ?)",
            (session,),
        )
        db.execute("DELETE FROM journal WHERE batch = ? AND note IS NULL", (session,))
    for store in (moments, backlog):
        store.erase_session(home, session)


def erase_words(home: Home, echoes: Echoes, sessions: Iterable[str]) -> None:
    """Erase rows that tell of the notes. The log keeps what it injected, and loses the prompts.

    It loses all those of `sessions`, which have had turns erased.
    """
    told = [
        (table, row)
        for table, column in _FREE_TEXT.items()
        for row, text in home.db.execute(f"SELECT rowid, {column} FROM {table}").fetchall()
        if echoes.are_told_in(text)
    ]
    prompts = home.db.execute("SELECT id, query FROM recalls WHERE query != ''").fetchall()
    hinting = [(row,) for row, query in prompts if echoes.are_hinted_in(query)]
    with home.transaction() as db:
        for table, row in told:
            db.execute(f"DELETE FROM {table} WHERE rowid = ?", (row,))
        db.executemany("UPDATE recalls SET query = '' WHERE id = ?", hinting)
        db.executemany("UPDATE recalls SET query = '' WHERE session = ?", [(key,) for key in sessions])


def scrub(home: Home) -> list[str]:
    """Remove what deleting leaves behind: caches, working copies and logs. Says what stays."""
    shutil.rmtree(home.index / "latent", ignore_errors=True)  # the vectors of the notes' sentences
    with suppress(BusyError), home.lock("import", timeout=0):  # one that is running cleans up by itself
        for leftover in (home.run / "import", *home.run.glob("restore-*")):
            shutil.rmtree(leftover, ignore_errors=True)
    for log in home.logs.glob("*"):
        if log.is_file():
            log.unlink(missing_ok=True)
    is_busy = home.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    busy = "Another process kept state.db's log from being emptied; run `afterword stop`, then forget again."
    return [busy] if is_busy else []
