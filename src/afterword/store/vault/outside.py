"""Taking in what people and other programs did to the vault's files."""

import json
from collections.abc import Iterator
from pathlib import Path

from afterword.home import Home
from afterword.home.errors import LimitError
from afterword.home.files import read_text, stamp
from afterword.home.notices import announce
from afterword.store.vault import journal, ledger
from afterword.store.vault.copies import parse_at
from afterword.store.vault.files import Root, note_files
from afterword.store.vault.journal import OUTSIDE, Entry
from afterword.store.vault.note import MAX_NOTE_BYTES, Note
from afterword.store.vault.parse import parse_note


def changed_files(home: Home) -> Iterator[tuple[Note, str]]:
    """Each readable note file that is new or has been touched since it was last seen, with its text."""
    root = home.vault
    stamps = dict(home.db.execute("SELECT path, stamp FROM known_notes"))
    # Of two new files with one id, the first keeps it, and a copy has the longer name.
    for path in sorted(note_files(Root(root, "vault")), key=lambda path: len(path.name)):
        try:
            if stamps.get(path.relative_to(root).as_posix()) != stamp(path):
                text = read_text(path, MAX_NOTE_BYTES)
                str(path).encode()  # a name that is not UTF-8 cannot be stored
                yield parse_at(home, text, path), text
        except (OSError, LimitError, UnicodeError):
            continue  # the index reports it by name


def observe(home: Home, note: Note, text: str) -> None:
    """Journal a note's outside edit, and announce it if it changes what the note grants."""
    known = ledger.known(home, note.id)
    path = note.path.relative_to(home.vault).as_posix()
    with home.transaction():
        if not known or known["revision"] != note.revision:
            announce_grants(home, note, json.loads(known["grants"]) if known else {})
        if known and known["revision"] != note.revision:
            before = _last_text(home, note.id)
            edit = Entry(
                actor=OUTSIDE,
                move="edit",
                note=note.id,
                path=path,
                title=note.title,
                before=text if before is None else before,
                after=text,
            )
            journal.record(home, edit)
        ledger.track(home, note)


def bury_deleted(home: Home) -> list[Path]:
    """Leave a tombstone for each known note whose file is gone."""
    root, gone = home.vault, []
    for note_id, path in home.db.execute("SELECT id, path FROM known_notes").fetchall():
        try:
            (root / path).lstat()
        except (FileNotFoundError, NotADirectoryError):
            before = _last_text(home, note_id)
            title = parse_note(before or "", root / path).title
            with home.transaction():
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
    return next((entry.after for entry in journal.entries(home, note=note_id, limit=1)), None)


def announce_grants(home: Home, note: Note, old: dict[str, str]) -> None:
    """Tell the person if a note that another program edited no longer grants what `old` says."""
    new = ledger.grants(note)
    if changed := [name for name in {**old, **new} if old.get(name) != new.get(name)]:
        message = (
            f"{note.path.name} was edited outside Afterword, which changed {' and '.join(changed)}. "
            f"If that was not you, see `afterword why {note.id}`."
        )
        announce(home, notice_key(note.id), message)
