"""Restoring an export into a home, which need not be empty. Nothing that is there is lost."""

import os
import shutil
import tempfile
import time
from collections.abc import Callable, Mapping
from filecmp import cmp
from pathlib import Path, PurePosixPath
from zipfile import ZipFile, ZipInfo

from afterword.home.config import load_config
from afterword.home.errors import InputError, NewerFormatError, StorageError
from afterword.manage.forget.elsewhere import forget_again
from afterword.manage.transfer.backup import layout, records
from afterword.manage.transfer.backup.notes import NoteRestorer
from afterword.manage.transfer.backup.sessions import restore_session
from afterword.manage.transfer.backup.settings import restore_settings
from afterword.manage.transfer.items import Report
from afterword.store.archive import refusals, search
from afterword.store.store import Store
from afterword.store.vault.files import Root, is_note_path
from afterword.store.vault.mount import require_present
from afterword.store.vault.note import MAX_NOTE_BYTES, Note

FORMAT = "afterword"


def restore(
    store: Store,
    path: Path,
    *,
    shipped: Mapping[str, str] | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Report:
    """Restore everything, approvals and settings included, so the export must be the user's own.

    `shipped` gives the text that `setup` writes to files of the vault; such a file yields to the export's.
    A restore that was stopped can be run again.
    """
    home = store.home
    report = Report(formats=[FORMAT], batch=f"restore-{time.time_ns() // 1_000_000:x}")
    with layout.open_export(path) as export, home.lock("import", timeout=1):
        manifest = layout.read_manifest(export)
        for leftover in home.run.glob("restore-*"):
            shutil.rmtree(leftover)
        with tempfile.TemporaryDirectory(dir=home.run, prefix="restore-") as scratch:
            restorer = _Restorer(store, export, Path(scratch), report, progress or (lambda done, total: None))
            with store.batch(index_at_end=True):
                restorer.run(manifest, shipped or {})
    store.refresh()  # the settings may have brought folders
    forget_again(store, restorer.refused)
    search.update(home)
    return report


class _Restorer:
    def __init__(
        self,
        store: Store,
        export: ZipFile,
        scratch: Path,
        report: Report,
        progress: Callable[[int, int], None],
    ) -> None:
        self._store, self._home = store, store.home
        self._export = export
        self._scratch = scratch
        self._report = report
        self._progress = progress
        self._entries = {entry.filename: entry for entry in export.infolist() if not entry.is_dir()}
        self._done = 0
        self.refused: list[Note] = []

    def run(self, manifest: layout.Manifest, shipped: Mapping[str, str]) -> None:
        home = self._home
        config = self._checked_config()
        with records.attached(home, self._checked_state()):
            with home.lock("vault", timeout=120):
                self._store.vault.reconcile()
                self._vault(manifest, shipped)
            for _, entry in self._below(layout.ARCHIVE):
                restore_session(home, self._unpack(entry), self._report)
        refusals.mirror(home)
        for name in self._entries.keys() & layout.HOME_FILES:
            self._file(self._entries[name], home.root / name)
        if config:
            restore_settings(home, config, self._report)

    def _vault(self, manifest: layout.Manifest, shipped: Mapping[str, str]) -> None:
        root = Root(self._home.vault, "vault")
        require_present(self._home)
        if not root.path.parent.is_dir():
            raise StorageError(f"The vault {root.path} is missing; mount its disk or correct vault.path.")
        notes = NoteRestorer(self._store, manifest.vault, self._report)
        for relative, entry in self._below(layout.VAULT):
            path = root.path / relative
            if is_note_path(root, path) and entry.file_size <= MAX_NOTE_BYTES:
                notes.restore(relative, self._unpack(entry).read_bytes())
                continue
            if relative in shipped and path.is_file() and path.read_bytes() == shipped[relative].encode():
                path.unlink()
            self._file(entry, path)
        self.refused = notes.refused
        records.rename_notes(self._home, notes.new_ids)
        records.merge(self._home, notes.apart)

    def _file(self, entry: ZipInfo, path: Path) -> None:
        """A file that is not a note has no history to merge by, so the one that is here stays."""
        copy = self._unpack(entry)
        if os.path.lexists(path):
            if path.is_file() and cmp(copy, path, shallow=False):
                return
            path = self._home.root / "backups" / "restored" / entry.filename
            self._report.remark(f"{entry.filename} differs here and was kept; the export's is at {path}.")
        path.parent.mkdir(parents=True, exist_ok=True)
        copy.chmod(0o700 if entry.external_attr >> 16 & 0o100 else 0o600)
        partial = path.with_name(".afterword-restored.tmp")  # the vault may be on another disk
        shutil.move(copy, partial)
        partial.replace(path)

    def _checked_config(self) -> Path | None:
        if layout.CONFIG not in self._entries:
            return None
        copy = self._unpack(self._entries[layout.CONFIG]).rename(self._scratch / layout.CONFIG)
        try:
            load_config(copy)
        except NewerFormatError:
            raise NewerFormatError(self._export.filename) from None
        return copy

    def _checked_state(self) -> Path:
        copy = self._unpack(self._entries[layout.STATE]).rename(self._scratch / layout.STATE)
        try:
            records.migrate(copy)
        except NewerFormatError:
            raise NewerFormatError(self._export.filename) from None
        except StorageError as error:
            raise InputError(f"The state.db in {self._export.filename} is damaged; export again.") from error
        return copy

    def _below(self, folder: str) -> list[tuple[str, ZipInfo]]:
        inside = ((name, entry) for name, entry in self._entries.items() if name.startswith(f"{folder}/"))
        return [(str(PurePosixPath(name).relative_to(folder)), entry) for name, entry in inside]

    def _unpack(self, entry: ZipInfo) -> Path:
        copy = self._scratch / "file"
        copy.unlink(missing_ok=True)
        with self._export.open(entry) as packed, copy.open("wb") as file:
            shutil.copyfileobj(packed, file)
        copy.chmod(0o600)
        self._done += 1
        self._progress(self._done, len(self._entries))
        return copy
