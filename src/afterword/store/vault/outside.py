"""Taking in what people and other programs did to the vault's files."""

import json
import os
import sqlite3
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from afterword.home import Home
from afterword.home.errors import LimitError
from afterword.home.files import read_text, stamp
from afterword.home.notices import announce, is_queued, withdraw
from afterword.store.vault import journal, ledger
from afterword.store.vault.conflicts import has_markers
from afterword.store.vault.copies import parse_at
from afterword.store.vault.files import Root, note_file_names
from afterword.store.vault.header import read_fields
from afterword.store.vault.journal import ARRIVAL, OUTSIDE, Entry
from afterword.store.vault.mount import is_behind_broken_link
from afterword.store.vault.note import MAX_NOTE_BYTES, Note
from afterword.store.vault.parse import parse_note

_WRITTEN_BY_AFTERWORD = {"id", "origin", "created"}
_ARRIVED = "New in the vault, from another machine or program (`afterword log` has each):"


def changed_files(home: Home) -> Iterator[tuple[Note, str]]:
    """Each readable note file that is new or has been touched since it was last seen, with its text."""
    root = home.vault
    stamps = dict(home.db.execute("SELECT path, stamp FROM known_notes"))
    # Of two new files with one id, the first keeps it, and a copy has the longer name.
    top = os.path.join(root, "")
    for name in sorted(note_file_names(Root(root, "vault")), key=lambda name: len(name.rpartition("/")[2])):
        try:
            if stamps.get(name.removeprefix(top)) != stamp(name):
                path = Path(name)
                text = read_text(path, MAX_NOTE_BYTES)
                name.encode()  # a name that is not UTF-8 cannot be stored
                if not has_markers(text):  # until the merge is finished, it stays as it was last seen
                    yield parse_at(home, text, path), text
        except (OSError, LimitError, UnicodeError):
            continue  # the index reports it by name


def observe(home: Home, note: Note, text: str) -> None:
    """Journal a note's outside edit, and announce it if it changes what the note grants."""
    known = ledger.known(home, note.id)
    if known and known["revision"] == note.revision:
        ledger.track(home, note)
        return
    path = note.path.relative_to(home.vault).as_posix()
    entry = Entry(actor=OUTSIDE, move=ARRIVAL, note=note.id, path=path, title=note.title, after=text)
    with home.transaction():
        former = _as_last_heard(home, note.id)
        is_afterwords = not note.copy_of and read_fields(text).keys() >= _WRITTEN_BY_AFTERWORD
        if is_afterwords and not former["revision"]:
            _announce_arrival(home, note)
        else:
            announce_grants(home, note, json.loads(former["grants"]))
        if known:
            before = _last_text(home, note.id)
            journal.record(home, replace(entry, move="edit", before=text if before is None else before))
        elif is_afterwords:
            journal.record(home, entry)  # forgetting it on another machine will need its words here
        elif not note.copy_of:
            ledger.keep_found(home, note, text)
        ledger.track(home, note, was_confirmed=() if known else json.loads(former["confirmed_audience"]))


def bury_deleted(home: Home) -> list[Path]:
    """Leave a tombstone for each known note whose file is gone."""
    root, gone = home.vault, []
    for note_id, path in home.db.execute("SELECT id, path FROM known_notes").fetchall():
        try:
            os.lstat(f"{root}/{path}")
        except (FileNotFoundError, NotADirectoryError):
            if is_behind_broken_link(home, path):
                continue
            before = _last_text(home, note_id)
            title = parse_note(before or "", root / path).title
            with home.transaction():
                _as_last_heard(home, note_id)
                withdraw(home, notice_key(note_id))
                ledger.untrack(home, note_id, "deleted")
                deletion = Entry(
                    actor=OUTSIDE, move="delete", note=note_id, path=path, title=title, before=before
                )
                journal.record(home, deletion)
            gone.append(root / path)
        except OSError:
            continue  # unreadable is not deleted
    return gone


def notice_key(note_id: str) -> str:
    """The key under which a note's outside change is announced."""
    return f"outside/{note_id}"


def _last_text(home: Home, note_id: str) -> str | None:
    journalled = (entry.after for entry in journal.entries(home, note=note_id, limit=1))
    return ledger.found_text(home, note_id) or next(journalled, None)


def _as_last_heard(home: Home, note_id: str) -> sqlite3.Row:
    """The note as it was before the changes that the person has not heard of."""
    has_unheard = not ledger.known(home, note_id) or is_queued(home, notice_key(note_id))
    if not (has_unheard and ledger.former(home, note_id)):
        ledger.keep_former(home, note_id)
    former = ledger.former(home, note_id)
    assert former is not None
    return former


def _announce_arrival(home: Home, note: Note) -> None:
    """Any program can write such a header, so what the note grants is still told, in one list."""
    granted = ledger.grants(note) if note.status != "proposed" else {}
    if granted:
        names = " and ".join(granted)
        announce(home, notice_key(note.id), f"{note.path.name}, which sets {names}", lead=_ARRIVED)
    else:
        withdraw(home, notice_key(note.id))


def announce_grants(home: Home, note: Note, old: dict[str, str]) -> None:
    """Tell the person if a note that another program edited no longer grants what `old` says."""
    new = ledger.grants(note)
    if changed := [name for name in {**old, **new} if old.get(name) != new.get(name)]:
        message = (
            f"{note.path.name} was edited outside Afterword or on another machine, which changed "
            f"{' and '.join(changed)}. If that was not you, see `afterword why {note.id}`."
        )
        announce(home, notice_key(note.id), message)
    else:
        withdraw(home, notice_key(note.id))
