"""The line that tells the person what memory has learned, and how to undo it."""

import json
import time
from collections.abc import Sequence

from afterword.home import Home
from afterword.home.marks import get_mark, set_mark
from afterword.recall.moments.fitting import clipped
from afterword.recall.moments.session import Session, take_shared
from afterword.store.archive import catalogue
from afterword.store.store import Store
from afterword.store.vault import journal

LEARNERS = ("rules", "capture", "recurrences")
"""The actors that write unasked what sessions have shown."""
_MOVES = ("add", "extend", "revise")
_TOLD_UP_TO = "moments.learned"
_MISSED = "moments.learned.missed"
"""The journal entries that were told to headless runs alone."""
_SAID = "learned"
_OLDEST_NEWS = 7 * 86_400
_MOST_NAMED = 3
_MOST_READ = 500


def learned_line(store: Store, session: Session) -> str:
    """What was learned since the person last heard, which then counts as heard."""
    home = store.home
    if session.is_self_check or not home.config.moments.show_learned:
        return ""
    told, last = get_mark(home, _TOLD_UP_TO, 0), journal.last_id(home)
    missed = get_mark(home, _MISSED, [])
    missed = missed if missed and _has_a_person(session) else []
    if last == told and not missed:
        return ""
    after = min([told, *(entry - 1 for entry in missed)])
    entries = journal.entries(home, after_id=after, since=time.time() - _OLDEST_NEWS, limit=_MOST_READ)
    lessons = lessons_in(store, [e for e in entries if e.id > told or e.id in missed], LEARNERS)

    def record(_: object) -> None:
        set_mark(home, _TOLD_UP_TO, last)
        if missed:
            set_mark(home, _MISSED, [])
        if lessons:
            said = [*json.loads(session.shared().get(_SAID, "[]")), *(entry for _, entry in lessons)]
            session.share({_SAID: json.dumps(said[-_MOST_READ:])})

    return _line(lessons) if session.write(record) else ""


def keep_for_a_person(home: Home, headless_session: str) -> None:
    """Take what a headless run was told as unheard. Most hosts show only afterwards that nobody was there."""
    if said := take_shared(home, headless_session, _SAID):
        set_mark(home, _MISSED, [*get_mark(home, _MISSED, []), *json.loads(said)][-_MOST_READ:])


def _has_a_person(session: Session) -> bool:
    """Only where that is known, or every run of a script would repeat the line."""
    archived = catalogue.find(session.home, session.event.session)
    return session.event.attended or bool(archived and not archived.headless)


def lessons_in(
    store: Store, entries: Sequence[journal.Entry], actors: Sequence[str]
) -> list[tuple[str, int]]:
    """For each note that these entries taught and that is in use, its title and the entry to undo."""
    taught = (entry for entry in entries if entry.actor in actors and entry.move in _MOVES)
    earliest = {entry.note: entry.id for entry in taught if entry.note and entry.undone_by is None}
    notes = ((store.index.get(note_id), entry) for note_id, entry in earliest.items())
    return [(note.title, entry) for note, entry in notes if note]


def one_lesson(title: str, entry: int | None) -> str:
    """The line for a single note."""
    return f"Afterword learned: “{clipped(title, 100)}”. To undo: `afterword undo {entry}`."


def _line(lessons: list[tuple[str, int]]) -> str:
    if len(lessons) <= 1:
        return one_lesson(*lessons[0]) if lessons else ""
    named = "; ".join(f"“{clipped(title, 70)}” ({entry})" for title, entry in lessons[:_MOST_NAMED])
    more = len(lessons) - _MOST_NAMED
    rest = f"; and {more:,} more in `afterword log`" if more > 0 else ""
    return f"Afterword learned: {named}{rest}. To undo one: `afterword undo NUMBER`."
