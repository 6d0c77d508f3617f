"""Faults and announcements. The user hears each once, at the next session start."""

import time

from afterword.home.paths import Home
from afterword.text.plain import digest, one_line, visible
from afterword.text.secrets import redact

_MOST_LISTED = 8
UNATTENDED = "unattended/"
"""How the key starts of a warning about what a program did. Other news must not crowd these out."""
_KEEP_TOLD_SECONDS = 7 * 86_400


def report_fault(home: Home, stage: str, message: str) -> None:
    """Record that a stage is broken. `doctor` fails on it until `clear_fault`."""
    with home.transaction() as db:
        db.execute(
            "INSERT INTO notices (key, message, is_fault, since) VALUES (?, ?, 1, ?) "
            "ON CONFLICT (key) DO UPDATE SET message = excluded.message",
            (stage, _clean(message), time.time()),
        )


def clear_fault(home: Home, stage: str) -> None:
    """Record that a stage works."""
    if stage in faults(home):
        withdraw(home, stage)


def withdraw(home: Home, key: str) -> None:
    """Remove a fault or an announcement."""
    with home.transaction() as db:
        db.execute("DELETE FROM notices WHERE key = ?", (key,))


def messages(home: Home) -> dict[str, str]:
    """Every fault and announcement, by its key."""
    return dict(home.db.execute("SELECT key, message FROM notices"))


def is_queued(home: Home, key: str) -> bool:
    """Whether there is a fault or an unheard announcement with this key."""
    query = "SELECT 1 FROM notices WHERE key = ? AND (is_fault OR NOT told)"
    return home.db.execute(query, (key,)).fetchone() is not None


def faults(home: Home) -> dict[str, str]:
    """The message of each broken stage."""
    return dict(home.db.execute("SELECT key, message FROM notices WHERE is_fault ORDER BY since"))


def announce(home: Home, key: str, message: str, *, lead: str = "") -> None:
    """Queue something that is not a fault. A later message with the same key replaces it.

    Messages with one `lead` are told as a list after it.
    """
    with home.transaction() as db:
        db.execute(
            "INSERT OR REPLACE INTO notices (key, message, is_fault, since, lead) VALUES (?, ?, 0, ?, ?)",
            (key, _clean(message), time.time(), lead),
        )


def take_untold(home: Home, session: str = "") -> list[str]:
    """The messages that the user has not heard, the gravest first. They then count as heard.

    If they go to a `session`, `settle` can take that back.
    """
    query = "SELECT message, lead FROM notices WHERE NOT told ORDER BY is_fault DESC, key GLOB ? DESC, since"
    if not home.db.execute("SELECT 1 FROM notices WHERE NOT told").fetchone():
        return []
    with home.transaction() as db:
        rows = db.execute(query, (f"{UNATTENDED}*",)).fetchall()
        stale = "DELETE FROM notices WHERE told AND NOT is_fault AND since < ?"
        db.execute(stale, (time.time() - _KEEP_TOLD_SECONDS,))
        db.execute("UPDATE notices SET told = 1, told_to = ? WHERE NOT told", (digest(session),))
    if not session:
        settle(home, session, was_heard=True)
    lists: dict[str, list[str]] = {}
    for message, lead in rows:
        lists.setdefault(lead, []).append(message)
    return [*lists.pop("", []), *(_listed(lead, items) for lead, items in lists.items())]


def _listed(lead: str, items: list[str]) -> str:
    more = [f"and {len(items) - _MOST_LISTED:,} more"] if len(items) > _MOST_LISTED else []
    return f"{lead} {'; '.join([*items[:_MOST_LISTED], *more])}."


def settle(home: Home, session: str, *, was_heard: bool) -> None:
    """Drop what a session was told, or queue it again. Most hosts show only afterwards who was there."""
    listener = digest(session)
    if not home.db.execute("SELECT 1 FROM notices WHERE told_to = ?", (listener,)).fetchone():
        return
    with home.transaction() as db:
        if was_heard:
            db.execute("DELETE FROM notices WHERE told_to = ? AND NOT is_fault", (listener,))
        db.execute("UPDATE notices SET told = ?, told_to = NULL WHERE told_to = ?", (was_heard, listener))


def _clean(message: str) -> str:
    return one_line(redact(visible(message)), 500)
