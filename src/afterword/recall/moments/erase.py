"""Removing what the recall log and the scratch pads hold about a forgotten note or session."""

from afterword.home import Home

_TURN_SECONDS = 3_600


def erase_note(home: Home, note_id: str) -> None:
    """Remove the note from the log, with the prompts and commands that called it up, which may quote it."""
    with home.transaction() as db:
        db.execute(
            "DELETE FROM recalls WHERE moment != 'start' "
            "AND id IN (SELECT recall FROM recall_notes WHERE note = ? AND injected)",
            (note_id,),
        )
        db.execute("DELETE FROM recall_notes WHERE note = ?", (note_id,))
        db.execute("DELETE FROM session_state WHERE instr(key, ?)", (f":{note_id}",))


def erase_session(home: Home, session: str) -> None:
    """Remove the session's log, and what was put on its project's pad while it ran."""
    with home.transaction() as db:
        # A shell does not say which session it serves, so the pad's lines are matched by time.
        db.execute(
            "DELETE FROM scratch WHERE EXISTS (SELECT 1 FROM recalls WHERE session = ? "
            "AND (project = pad OR project IS NULL AND pad LIKE '/%') "
            "AND scratch.time BETWEEN recalls.time AND recalls.time + ?)",
            (session, _TURN_SECONDS),
        )
        db.execute("DELETE FROM recalls WHERE session = ?", (session,))
        db.execute("DELETE FROM session_state WHERE session = ?", (session,))
