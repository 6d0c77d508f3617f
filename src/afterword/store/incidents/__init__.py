"""Incidents, which are moments of friction in a session, and the recurrences that they add up to."""

from afterword.store.incidents.table import (
    Incident,
    Recurrence,
    changed,
    drop,
    occurrences,
    of_note,
    of_session,
    path_that_worked,
    record,
    recurrences,
    scanned,
    subjects,
    to_word,
    update,
)

__all__ = [
    "Incident",
    "Recurrence",
    "changed",
    "drop",
    "occurrences",
    "of_note",
    "of_session",
    "path_that_worked",
    "record",
    "recurrences",
    "scanned",
    "subjects",
    "to_word",
    "update",
]
