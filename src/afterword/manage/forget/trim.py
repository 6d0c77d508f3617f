"""Taking one session out of a note that has other sources too."""

from dataclasses import replace
from pathlib import Path

from afterword.home import Home
from afterword.home.errors import ChangedError, UnwritableError
from afterword.store.store import Store
from afterword.store.vault import compose, journal, ledger
from afterword.store.vault.changes import Rewrite, Undo
from afterword.store.vault.journal import Entry
from afterword.store.vault.parse import parse_note, revision_of

ACTOR = "forget"


def trim(store: Store, note_id: str, session: str) -> bool:
    """Remove the session's quotes and additions, and say whether all of its text could be removed."""
    home, vault = store.home, store.vault
    own = [entry for entry in journal.entries(home, note=note_id) if _brought_in(entry, session)]
    additions = [entry for entry in own if _changes_text(entry)]
    is_clean = all(entry.before is not None for entry in own)
    if own and all(entry.actor == journal.OUTSIDE for entry in own) and not _cites(store, note_id, session):
        _scrub_journal(home, note_id, session, own)  # it was trimmed in another home that shares the vault
        _end_journal(store, note_id)
        return True
    if not ledger.known(home, note_id):  # it lives on only in the journal
        _scrub_journal(home, note_id, session, additions if is_clean else [])
        return is_clean
    for entry in additions if is_clean else ():
        try:
            if entry.undone_by is None:
                store.write(Undo(entry.id), actor=ACTOR)
        except ChangedError:
            is_clean = False
    before = vault.text(note_id)
    text = compose.without_session(before, session)
    try:
        store.write(Rewrite(note_id, text, revision_of(before), "trim"), actor=ACTOR)
    except UnwritableError:
        return False
    _scrub_journal(home, note_id, session, additions if is_clean else [])
    if is_clean and additions:
        _end_journal(store, note_id)
    return is_clean


def _end_journal(store: Store, note_id: str) -> None:
    """The journal must end on the text that the file has."""
    if known := ledger.known(store.home, note_id):
        text, title = store.vault.text(note_id), store.vault.get(note_id).title
        last = Entry(move="trim", actor=ACTOR, note=note_id, path=known["path"], title=title)
        journal.record(store.home, replace(last, before=text, after=text))


def _scrub_journal(home: Home, note_id: str, session: str, additions: list[Entry]) -> None:
    """Drop the versions that hold the session's additions, and its quotes from the others."""
    for entry in journal.entries(home, note=note_id):
        before, after = (t and compose.without_session(t, session) for t in (entry.before, entry.after))
        if not additions or entry.id < additions[-1].id:
            is_orphaned = entry.before is None and after != entry.after and not _has_sources(after)
            reason = journal.OF_FORGOTTEN_SESSION if is_orphaned else entry.reason
            journal.amend(home, replace(entry, before=before, after=after, reason=reason))
        elif entry.move in ("edit", journal.ARRIVAL):  # who wrote the note must not be forgotten with it
            journal.amend(home, replace(entry, before=entry.before and "", after=""))
        else:
            journal.erase(home, [entry.id])


def _has_sources(text: str | None) -> bool:
    return bool(parse_note(text or "", Path()).sources)


def _cites(store: Store, note_id: str, session: str) -> bool:
    sources = store.vault.get(note_id).sources if ledger.known(store.home, note_id) else ()
    return any(source.session == session for source in sources)


def _brought_in(entry: Entry, session: str) -> bool:
    before, after = (
        sum(source.session == session for source in parse_note(text or "", Path()).sources)
        for text in (entry.before, entry.after)
    )
    return entry.undoes is None and (after > before or entry.batch == session)


def _changes_text(entry: Entry) -> bool:
    return entry.move in ("extend", "revise", "refine")
