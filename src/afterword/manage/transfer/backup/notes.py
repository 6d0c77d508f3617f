"""Restoring the vault's files beside whatever the home already has."""

import json
import os
from dataclasses import replace
from itertools import count
from pathlib import Path

from afterword.home import Home
from afterword.home.files import write_atomic
from afterword.manage.transfer.items import Report
from afterword.manage.transfer.pages import ACTOR, imported_versions, record_import
from afterword.store.vault import ledger
from afterword.store.vault.changes import Conflict
from afterword.store.vault.header import set_fields
from afterword.store.vault.note import Note
from afterword.store.vault.parse import parse_note
from afterword.store.vault.plan import text_at
from afterword.store.vault.store import Vault
from afterword.text.plain import decode


class NoteRestorer:
    """Writes notes as they were exported. The caller holds the vault lock and attaches the export."""

    def __init__(self, home: Home, old_vault: str, report: Report) -> None:
        self._home = home
        self._old_vault = Path(old_vault)
        self._report = report
        self._forgotten = {name for name, kind in ledger.tombstones(home).items() if kind == "forgotten"}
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
        if self._forgotten & {note.id, original.id}:
            self._report.skip(f"note {note.id}", "it was forgotten here")
            return
        known = ledger.known(self._home, note.id)
        # Two files of one vault can carry the same id, if one was copied from the other.
        is_copy = self._exported_path(original.id) not in (relative, None)
        here = self._home.vault / known["path"] if known and not is_copy else path
        current = text_at(here)
        if current == text:
            self._report.notes.unchanged += 1
        elif current is not None and (not known or is_copy):
            here = self._add_beside(path, data)
        elif current is None or self._is_behind(note.id, original.id, current):
            write_atomic(here, data)
            self._report.notes.added += current is None
            self._report.notes.updated += current is not None
        else:
            self._keep_both(note, text)
            return
        self._track(parse_note(text, here), original.id, is_copy=is_copy)

    def _add_beside(self, path: Path, data: bytes) -> Path:
        """Another note has this one's file name."""
        names = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
        free = next(name for name in names if not os.path.lexists(name) or text_at(name) == decode(data))
        self._report.notes.unchanged += free.exists()
        self._report.notes.added += not free.exists()
        write_atomic(free, data)
        return free

    def _keep_both(self, note: Note, text: str) -> None:
        self.apart.add(note.id)
        source, ours = f"export/{note.id}", Vault(self._home).get(note.id)
        is_news = (note.title, note.body) != (ours.title, ours.body) and note.status != "superseded"
        is_old = self._has_been("main", note.id, text) or note.revision in imported_versions(
            self._home, source
        )
        if is_old or not is_news:
            self._report.notes.unchanged += 1
            return
        conflict = Conflict(note.id, replace(note, audience=()), "it was changed both here and in the export")
        Vault(self._home).apply(conflict, actor=ACTOR, batch=self._report.batch)
        record_import(self._home, source, note.revision, note.id)
        self._report.notes.updated += 1
        self._report.to_review += 1

    def _track(self, note: Note, old_id: str, *, is_copy: bool) -> None:
        if is_copy:
            return
        if note.id != old_id:
            self.new_ids[old_id] = note.id
        query = "SELECT confirmed_audience FROM export.known_notes WHERE id = ?"
        row = self._home.db.execute(query, (old_id,)).fetchone()
        is_confirmed = row is not None and set(json.loads(row[0])) == set(note.audience)
        ledger.track(self._home, note, confirm_audience=is_confirmed)

    def _exported_path(self, note_id: str) -> str | None:
        row = self._home.db.execute("SELECT path FROM export.known_notes WHERE id = ?", (note_id,)).fetchone()
        return str(row[0]) if row else None

    def _is_behind(self, note_id: str, old_id: str, current: str) -> bool:
        """Whether the export went on from the text that is here, and nothing has happened here since."""
        query = (
            "SELECT (SELECT max(time) FROM export.journal WHERE note = ?) "
            ">= (SELECT coalesce(max(time), 0) FROM main.journal WHERE note = ?)"
        )
        (is_later,) = self._home.db.execute(query, (old_id, note_id)).fetchone()
        return bool(is_later) and self._has_been("export", old_id, current)

    def _has_been(self, schema: str, note_id: str, text: str) -> bool:
        query = f"SELECT 1 FROM {schema}.journal WHERE note = ?1 AND ?2 IN (before, after)"
        return self._home.db.execute(query, (note_id, text)).fetchone() is not None

    def _with_paths_moved(self, note: Note, data: bytes) -> bytes:
        moved = tuple(
            str(self._home.vault / Path(name).relative_to(self._old_vault))
            if Path(name).is_relative_to(self._old_vault)
            else name
            for name in note.supersedes
        )
        return data if moved == note.supersedes else set_fields(decode(data), {"supersedes": moved}).encode()
