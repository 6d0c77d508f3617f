"""Writing a home's user data as one zip, and its notes as JSON Lines."""

import json
import os
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from fnmatch import fnmatch
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from afterword.home import Home
from afterword.home.errors import InputError, StorageError
from afterword.manage.transfer.backup import layout
from afterword.manage.transfer.formats.note_lines import line_of
from afterword.recall.moments.overview import GENERATED
from afterword.store.archive import refusals
from afterword.store.vault import ledger, mount
from afterword.store.vault.files import RESERVED, Root, is_note_path, note_files
from afterword.store.vault.store import Vault
from afterword.text.plain import well_formed


@dataclass(frozen=True)
class Exported:
    """What was written."""

    path: Path | None
    notes: int
    sessions: int = 0


def export_home(home: Home, path: Path, progress: Callable[[int, int], None] | None = None) -> Exported:
    """Write the vault, the archive, the history and the settings. Other processes may go on working."""
    _require_vault(home)
    manifest = layout.Manifest(datetime.now(UTC).isoformat(timespec="seconds"), str(home.vault))
    sessions, root = sorted(home.archive.glob("*/*.jsonl.gz")), Root(home.vault, "vault")
    with new_file(home, path) as file, ZipFile(file, "w", ZIP_DEFLATED, strict_timestamps=False) as export:
        export.writestr(layout.MANIFEST, manifest.to_json())
        with _lock(home, "vault"):  # the journal must end where the files are
            if home.is_writable():
                Vault(home).reconcile()
                refusals.mirror(home)
            _add_state(home, export, path.parent)
            files = _vault_files(root)
            for found in files:
                export.write(found, well_formed(f"{layout.VAULT}/{found.relative_to(root.path).as_posix()}"))
        for done, session in enumerate(sessions):
            with _lock(home, "archive"), suppress(FileNotFoundError):  # it may have been forgotten meanwhile
                export.write(session, session.relative_to(home.root).as_posix(), ZIP_STORED)
            if progress:
                progress(done + 1, len(sessions))
        for name in (layout.CONFIG, *layout.HOME_FILES):
            if (home.root / name).is_file():
                export.write(home.root / name, name)
    return Exported(path, sum(is_note_path(root, found) for found in files), len(sessions))


def write_note_lines(home: Home, file: IO[bytes]) -> int:
    """Write each of the vault's notes, whatever its status, as a line of JSON, and count them."""
    _require_vault(home)
    count = 0
    for note in Vault(home).notes(with_unmerged=True):
        line = json.dumps(line_of(note, home.vault), ensure_ascii=False, default=str)
        file.write(well_formed(line).encode() + b"\n")
        count += 1
    return count


@contextmanager
def new_file(home: Home, path: Path) -> Iterator[IO[bytes]]:
    """A private file that appears at `path` only once it is whole."""
    if path.resolve().is_relative_to(home.vault.resolve()):
        raise InputError(f"{path} is inside the vault that is being exported; name a file outside it.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}; make it, or name another file.")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".afterword-") as folder:
        partial = Path(folder, "export")
        with open(os.open(partial, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, path)


def _require_vault(home: Home) -> None:
    mount.require_present(home)
    if not home.vault.is_dir() and ledger.has_notes(home):
        raise StorageError(f"The vault {home.vault} is missing; mount its disk or correct vault.path.")


def _lock(home: Home, name: str) -> AbstractContextManager[None]:
    """A home on a full or failing disk is when an export is needed most."""
    return home.lock(name, timeout=120) if home.is_writable() else nullcontext()


def _add_state(home: Home, export: ZipFile, scratch: Path) -> None:
    with tempfile.TemporaryDirectory(dir=scratch, prefix=".afterword-") as folder:
        path = Path(folder, layout.STATE)
        with closing(sqlite3.connect(path)) as copy:
            home.db.backup(copy)
            copy.executescript("PRAGMA journal_mode = DELETE; VACUUM;")  # one file, with no free pages
        export.write(path, layout.STATE)


def _vault_files(root: Root) -> list[Path]:
    """Skills, pictures and an editor's settings too. Links are followed only to notes, as the vault does."""
    if not root.path.is_dir():
        return []
    found = set(note_files(root))
    for folder, folders, names in os.walk(root.path, onerror=_fail):
        folders[:] = [name for name in folders if name != ".git"]
        paths = (
            Path(folder, name) for name in names if name != ".git" and not fnmatch(name, ".afterword-*.tmp")
        )
        found.update(path for path in paths if path.is_file() and not path.is_symlink())
    generated = {root.path / name for name in RESERVED}
    return sorted(found - {path for path in found & generated if GENERATED.encode() in path.read_bytes()})


def _fail(error: OSError) -> None:
    raise error
