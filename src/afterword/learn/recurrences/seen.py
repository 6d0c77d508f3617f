"""Telling the model that reads one session what in it has happened before."""

from afterword.home import Home
from afterword.store import incidents

_MOST = 12


def seen_before(home: Home, session: str, after: int = 0) -> list[dict[str, object]]:
    """The turns above `after` that repeat another session, as data for a prompt, the most frequent first.

    Each has `turn`, `what` and `other_sessions`, and `note` if one is written already.
    """
    repeats = [(one, kind) for one, kind in incidents.of_session(home, session, after) if kind.sessions > 1]
    repeats.sort(key=lambda pair: (bool(pair[1].note), -pair[1].sessions))
    return [
        {"turn": incident.turn, "what": recurrence.title, "other_sessions": recurrence.sessions - 1}
        | ({"note": recurrence.note} if recurrence.note else {})
        for incident, recurrence in repeats[:_MOST]
    ]
