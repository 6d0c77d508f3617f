"""The vault: finding notes, and the one function that writes them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from afterword.home import Home
from afterword.home.errors import (
    ChangedError,
    InputError,
    LimitError,
    NewerFormatError,
    NotFoundError,
)
from afterword.home.files import read_text, write_atomic
from afterword.home.notices import withdraw
from afterword.store.vault import journal, ledger, mount, outside
from afterword.store.vault.changes import Change, Outcome
from afterword.store.vault.clean import check_size, clean_text
from afterword.store.vault.conflicts import for_showing, has_markers
from afterword.store.vault.copies import parse_at
from afterword.store.vault.encoding import bytes_to_write
from afterword.store.vault.files import Root, is_note_path, note_files
from afterword.store.vault.journal import Entry
from afterword.store.vault.mount import FORMAT_FILE
from afterword.store.vault.note import MAX_NOTE_BYTES, Note
from afterword.store.vault.parse import parse_note
from afterword.store.vault.plan import FORGET, Planner, text_at
from afterword.text.plain import one_line, well_formed

FORMAT = 1


class Vault:
    """The notes that Afterword writes. Cheap to make, and safe across threads and processes."""

    def __init__(self, home: Home) -> None:
        self.home = home

    def apply(self, change: Change, *, actor: str, batch: str | None = None, reason: str = "") -> Outcome:
        """Make one change: under the lock, redacted, atomic and journalled. Only `Store.write` calls this."""
        with self._writing():
            planned = Planner(self.home, self._load_for_writing).plan(change)
            reason = planned.reason or one_line(clean_text(reason), 300)
            entry = self._commit(replace(planned, actor=actor, batch=batch, reason=reason))
        path = self.home.vault / entry.path if entry.path else None
        return Outcome(entry.move, entry.note, path, entry.title, entry.id or None, entry.reason)

    def restore(self, path: Path, data: bytes) -> None:
        """Put back an exported note byte for byte. It gets no entry, since its history comes with it."""
        with self._writing():
            write_atomic(path, data)

    def preview(self, change: Change) -> Entry:
        """The journal entry that `apply` would make, with the text before and after. Writes nothing."""
        return Planner(self.home, self._load).plan(change)

    def get(self, reference: str) -> Note:
        """A note by its id, path or file name, whatever its status."""
        return self._load(reference)[0]

    def text(self, reference: str) -> str:
        """A note's whole file."""
        return self._load(reference)[1]

    def notes(self, *, with_unmerged: bool = False) -> Iterator[Note]:
        """Every readable note, whatever its status. This reads each file; the index is quicker.

        `with_unmerged` adds each file with conflict markers, as `conflicts.for_showing` has it.
        """
        for path in note_files(self._root()):
            with suppress(OSError, LimitError):
                if not has_markers(text := read_text(path, MAX_NOTE_BYTES)):
                    yield parse_at(self.home, text, path)
                elif with_unmerged:
                    yield for_showing(text, path, parse_at(self.home, text, path).id)

    def last_version(self, note_id: str) -> Note | None:
        """A note as the journal last had it, whether or not it still has a file."""
        for entry in journal.entries(self.home, note=note_id):
            if entry.path and (text := entry.after or entry.before):
                return replace(parse_note(text, self.home.vault / entry.path), id=note_id)
        return None

    def reconcile(self) -> list[Path]:
        """Take in edits, renames and deletions made with other tools, and return those files."""
        if not self.home.vault.is_dir() or mount.is_away(self.home):
            return []
        with self.home.lock("vault"):
            self._check_format()
            self._recover()
            changed = []
            for note, text in outside.changed_files(self.home):
                outside.observe(self.home, note, text)
                changed.append(note.path)
            if not mount.is_blank(self.home):
                mount.record_seen(self.home)
                changed += outside.bury_deleted(self.home)
        return changed

    def _root(self) -> Root:
        return Root(self.home.vault, "vault")

    def _load(self, reference: str) -> tuple[Note, str]:
        reference = well_formed(reference).replace("\0", "")
        known = ledger.known(self.home, reference)
        if known and (found := self._read(self.home.vault / known["path"])) and found[0].id == reference:
            return found
        if found := self._by_path(reference):
            return found
        for note, text in outside.changed_files(self.home):
            if note.id == reference:
                return note, text
        name = reference.removeprefix("[[").removesuffix("]]").lower()
        named = [path for path in note_files(self._root()) if name in (path.stem.lower(), path.name.lower())]
        if len(named) > 1:
            raise InputError(f"{len(named)} notes are named {reference!r}; give the id or the path.")
        if named and (found := self._read(named[0])):
            return found
        raise NotFoundError(
            f"The vault has no note {one_line(reference, 100)!r}; `afterword list` shows ids."
        )

    def _by_path(self, reference: str) -> tuple[Note, str] | None:
        root = self.home.vault
        for path in (Path(os.path.normpath(root / reference)), Path(os.path.abspath(reference))):
            if path.is_relative_to(root) and path.name != FORMAT_FILE and os.path.isfile(path):
                return self._read(path)
        return None

    def _read(self, path: Path) -> tuple[Note, str] | None:
        text = text_at(path)
        return None if text is None else (parse_at(self.home, text, path), text)

    def _load_for_writing(self, reference: str) -> tuple[Note, str]:
        note, text = self._load(reference)
        if is_note_path(self._root(), note.path) and not has_markers(text):
            outside.observe(self.home, note, text)  # or our write would pass an outside edit off as ours
        return note, text

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self.home.lock("vault", timeout=60):
            mount.require_present(self.home)
            if not self._check_format():
                write_atomic(self.home.vault / FORMAT_FILE, f"{FORMAT}\n")
                mount.record_seen(self.home)
            self._recover()
            yield

    def _check_format(self) -> bool:
        """Whether the vault states its format. Raises if that is a newer one."""
        version = (text_at(self.home.vault / FORMAT_FILE) or "").strip()
        if version.isdecimal() and int(version) > FORMAT:
            raise NewerFormatError(f"The vault {self.home.vault}")
        return version.isdecimal()

    def _commit(self, entry: Entry) -> Entry:
        if entry.path is None:
            entry = journal.record(self.home, entry)
            self._finish(entry)
            return entry
        if entry.before == entry.after and entry.move != FORGET:
            self._track(entry)
            return entry
        check_size(entry.after or "")
        path = self.home.vault / entry.path
        entry = journal.record(self.home, entry, is_pending=True)
        try:
            if entry.move != FORGET and text_at(path) != entry.before:  # editors do not take our lock
                raise ChangedError(f"{path} was changed meanwhile; read it again and repeat the change.")
            data = bytes_to_write(path, entry.before, entry.after)
        except ChangedError:
            journal.erase(self.home, [entry.id])
            raise
        if entry.after is None:
            path.unlink()
        else:
            write_atomic(path, data)
        self._finish(entry)
        return entry

    def _recover(self) -> None:
        """Finish the entry of a writer that was killed if its file was written, and drop it if not."""
        for entry in journal.pending(self.home):
            path = self.home.vault / str(entry.path)
            for leftover in path.parent.glob(".afterword-*.tmp"):
                leftover.unlink(missing_ok=True)
            if text_at(path) == entry.after:
                self._finish(entry)
            else:
                self.home.db.execute("DELETE FROM journal WHERE id = ?", (entry.id,))

    def _finish(self, entry: Entry) -> None:
        with self.home.transaction() as db:
            db.execute("UPDATE journal SET pending = 0 WHERE id = ?", (entry.id,))
            db.execute("UPDATE journal SET undone_by = ? WHERE id = ?", (entry.id, entry.undoes))
            self._track(entry)
            if entry.move == FORGET:
                db.execute("DELETE FROM journal WHERE note = ? AND id != ?", (entry.note, entry.id))
                db.execute("UPDATE journal SET path = NULL WHERE id = ?", (entry.id,))
                withdraw(self.home, outside.notice_key(str(entry.note)))
        if entry.move == FORGET:
            self.home.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # the log still holds the old pages

    def _track(self, entry: Entry) -> None:
        path = self.home.vault / str(entry.path)
        if entry.move in (FORGET, "share") or entry.after is None:
            ledger.drop_former(self.home, str(entry.note))  # or an old audience could come back with a file
        if entry.move == FORGET:
            ledger.untrack(self.home, str(entry.note), "forgotten")
            for past in journal.entries(self.home, note=entry.note):
                sources = parse_note(past.after or past.before or "", path).sources
                ledger.bury_turns(self.home, str(entry.note), sources)
        elif entry.path is None:
            return
        elif entry.after is None:
            ledger.untrack(self.home, str(entry.note), "deleted" if entry.undoes else None)
        elif is_note_path(self._root(), path):
            note = parse_at(self.home, entry.after, path)
            was_set = entry.move == "share" or note.audience != parse_note(entry.before or "", path).audience
            ledger.track(self.home, note, confirm_audience=was_set)
