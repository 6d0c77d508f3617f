"""Restoring the vault's files beside whatever the home already has."""

import os
from dataclasses import replace
from itertools import count
from pathlib import Path

from afterword.manage.transfer.items import Report
from afterword.manage.transfer.pages import ACTOR, imported_versions, record_import
from afterword.store.store import Store
from afterword.store.vault import exported, forgotten, journal, ledger
from afterword.store.vault.changes import Conflict
from afterword.store.vault.header import set_fields
from afterword.store.vault.note import Note
from afterword.store.vault.parse import parse_note
from afterword.store.vault.plan import text_at
from afterword.text.plain import decode


class NoteRestorer:
    """Writes notes as they were exported. The caller holds the vault lock and attaches the export."""

    def __init__(self, store: Store, old_vault: str, report: Report) -> None:
        self._store, self._home = store, store.home
        self._old_vault = Path(old_vault)
        self._report = report
        self._forgotten = {
            name for name, kind in ledger.tombstones(store.home).items() if kind == "forgotten"
        }
        self._forgotten |= {name for record in forgotten.records(store.home) for name in record.notes}
        self.refused: list[Note] = []
        """The notes that were forgotten here, as the export has them."""
        self.new_ids: dict[str, str] = {}
        self.apart: set[str] = set()
        """Notes whose text here is not the export's, so that its journal would not lead to them."""

    def restore(self, relative: str, data: bytes) -> None:
        """Add a note, or bring it up to date. If both sides changed it, the inbox asks."""
        path = self._home.vault / relative
        original = parse_note(decode(data), self._old_vault / relative)
        data = self._with_paths_moved(original, data)
        text = decode(data)
        note = parse_note(text, path)
        if copy_id := exported.copy_at(self._home, relative):  # its header has another file's id
            original, note = (replace(each, id=copy_id, copy_of=each.id) for each in (original, note))
        if self._forgotten & {note.id, original.id}:
            self._report.skip(f"note {note.id}", "it was forgotten here")
            self.refused.append(note)
            return
        known = ledger.known(self._home, note.id)
        # An export of an older release has no record of which files are copies.
        is_copy = exported.path_of(self._home, original.id) not in (relative, None)
        here = self._home.vault / known["path"] if known and not is_copy else path
        current = text_at(here)
        if current == text:
            self._report.notes.unchanged += 1
        elif current is not None and (not known or is_copy):
            here = self._add_beside(path, data)
        elif current is None or exported.is_ahead(self._home, original.id, note.id, current):
            self._store.restore(here, data)
            self._report.notes.added += current is None
            self._report.notes.updated += current is not None
        else:
            self._keep_both(note, text)
            return
        self._track(
            replace(note, path=here) if copy_id else parse_note(text, here), original.id, is_copy=is_copy
        )

    def _add_beside(self, path: Path, data: bytes) -> Path:
        """Another note has this one's file name."""
        names = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
        free = next(name for name in names if not os.path.lexists(name) or text_at(name) == decode(data))
        self._report.notes.unchanged += free.exists()
        self._report.notes.added += not free.exists()
        self._store.restore(free, data)
        return free

    def _keep_both(self, note: Note, text: str) -> None:
        self.apart.add(note.id)
        source, ours = f"export/{note.id}", self._store.vault.get(note.id)
        is_news = (note.title, note.body) != (ours.title, ours.body) and note.status != "superseded"
        is_old = journal.has_been(self._home, note.id, text) or note.revision in imported_versions(
            self._home, source
        )
        if is_old or not is_news:
            self._report.notes.unchanged += 1
            return
        conflict = Conflict(note.id, replace(note, audience=()), "it was changed both here and in the export")
        self._store.write(conflict, actor=ACTOR, batch=self._report.batch)
        record_import(self._home, source, note.revision, note.id)
        self._report.notes.updated += 1
        self._report.to_review += 1

    def _track(self, note: Note, old_id: str, *, is_copy: bool) -> None:
        if is_copy:
            return
        if note.id != old_id:
            self.new_ids[old_id] = note.id
        is_confirmed = exported.confirmed_audience(self._home, old_id) == set(note.audience)
        ledger.track(self._home, note, confirm_audience=is_confirmed)

    def _with_paths_moved(self, note: Note, data: bytes) -> bytes:
        moved = tuple(
            str(self._home.vault / Path(name).relative_to(self._old_vault))
            if Path(name).is_relative_to(self._old_vault)
            else name
            for name in note.supersedes
        )
        return data if moved == note.supersedes else set_fields(decode(data), {"supersedes": moved}).encode()
