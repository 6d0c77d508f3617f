"""Undoing what was learned from words that turn out not to stand: a rewound prompt, a program's preamble."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from afterword.home.errors import ChangedError, NotFoundError
from afterword.store import incidents
from afterword.store.archive import Session, own_words
from afterword.store.store import Store
from afterword.store.vault import journal
from afterword.store.vault.changes import Outcome, Undo
from afterword.store.vault.note import Source
from afterword.store.vault.parse import parse_note
from afterword.text.plain import one_line

ACTOR = "rules"


def withdraw(store: Store, session: Session, after: int) -> list[Outcome]:
    """Undo the moves that the session's turns above `after` show to rest on nobody's word."""
    home = store.home
    outcomes: list[Outcome] = []
    rewound = [turns for turns in store.archive.rewound(session.key) if after in turns]
    if rewound:
        outcomes += _undo(store, session.key, lambda source: any(source.turn in t for t in rewound))
    preambles: dict[str, str] = {}
    for turn in store.archive.turns(session.key, after, session.turns):
        if turn.role == "user":
            text, sessions = own_words.unmarked_preamble(home, turn.text, session.key)
            preambles |= dict.fromkeys(sessions, " ".join(text.split()))
    for key, preamble in preambles.items():
        quoting = (
            each for each, _ in incidents.of_session(home, key) if each.detail and each.detail in preamble
        )
        incidents.drop(home, key, {each.turn for each in quoting})
        outcomes += _undo(store, key, _quotes(preamble))
    return outcomes


def _quotes(text: str) -> Callable[[Source], bool]:
    return lambda source: bool(source.quote) and one_line(source.quote, 300).rstrip("…") in text


def _undo(store: Store, key: str, is_void: Callable[[Source], bool]) -> Iterator[Outcome]:
    """A move that a person or another session has built on since stays."""
    entries = journal.entries(store.home, batch=key)
    undone_before = {entry.undoes for entry in entries}
    for entry in entries:
        if entry.move == "undo" or entry.undone_by or entry.id in undone_before:
            continue
        added = _sources(entry.after) - _sources(entry.before)
        if (added or entry.move == "refine") and all(map(is_void, added or _sources(entry.after))):
            with suppress(ChangedError, NotFoundError):
                yield store.write(Undo(entry.id), actor=ACTOR, batch=key)


def _sources(text: str | None) -> set[Source]:
    return set(parse_note(text, Path("note.md")).sources) if text else set()
