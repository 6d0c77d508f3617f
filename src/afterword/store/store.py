"""The centre of the program: one home's notes, sessions and index, and the one way to change them."""

from __future__ import annotations

import os
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from afterword.home import Home
from afterword.home.errors import AfterwordError, BusyError, ChangedError, NotFoundError
from afterword.store import archive
from afterword.store.index.index import Index, Progress, Refreshed
from afterword.store.repository import following
from afterword.store.repository.files import is_plain
from afterword.store.vault.journal import OUTSIDE
from afterword.store.vault.note import Note

if TYPE_CHECKING:
    from afterword.store.archive import Archive
    from afterword.store.vault.changes import Change, Outcome
    from afterword.store.vault.store import Vault

_FEW = 200  # files that are quicker to look up than the whole vault is to scan


@dataclass
class _Batch:
    """What a thread's open batch has put off."""

    index_at_end: bool
    unindexed: list[Path] = field(default_factory=list)


class Store:
    """Cheap to make, and safe across threads and processes. `open_store` makes one.

    `write_overviews` regenerates MEMORY.md and ABOUT.md. It is handed in because it needs the brief.
    """

    def __init__(self, home: Home, write_overviews: Callable[[Store], None]) -> None:
        self.home = home
        self.index = Index(home)
        self._write_overviews = write_overviews
        self._thread = threading.local()

    @cached_property
    def archive(self) -> Archive:
        """The past sessions."""
        return archive.Archive(self.home)

    @cached_property
    def vault(self) -> Vault:
        """The notes' files, for reading. Changes go through `write`."""
        from afterword.store.vault.store import Vault  # loads YAML, which a hook has no time for

        return Vault(self.home)

    def write(self, change: Change, *, actor: str, batch: str | None = None, reason: str = "") -> Outcome:
        """Make a change, flag what it calls into question, and update the index and the overviews.

        `actor` names the channel (`capture`, `cli`, `mcp/cursor`), and `batch` groups entries for undo.
        `reason` is journalled unless the change has one of its own.
        """
        from afterword.store import flags  # loads every kind of change, and a hook makes none

        with self.batch():
            outcome = self._apply(change, actor, batch, reason)
            for flag in flags.after_conflict(self.vault, change, outcome):
                with suppress(ChangedError):
                    self._apply(flag, actor, batch)
        return outcome

    def restore(self, path: Path, data: bytes) -> None:
        """Put a note of an export back at a path of the vault, byte for byte."""
        with self.batch():
            self.vault.restore(path, data)
            self._index(path)

    @contextmanager
    def batch(self, *, index_at_end: bool = False) -> Iterator[None]:
        """Make many writes, and flag pages and write the overviews once. A nested batch joins the outer.

        With `index_at_end`, searches inside the block do not see its writes, which is quicker for thousands.
        """
        if getattr(self._thread, "batch", None):
            yield
            return
        batch = self._thread.batch = _Batch(index_at_end)
        try:
            yield
        finally:  # what was written before a failure stays written
            try:
                self._finish(batch)
            finally:
                self._thread.batch = None

    @contextmanager
    def indexing_afterwards(self) -> Iterator[None]:
        """As `batch` with `index_at_end`, for a part of a batch."""
        with self.batch():
            batch = self._thread.batch
            outer, batch.index_at_end = batch.index_at_end, True
            try:
                yield
            finally:
                batch.index_at_end = outer
            self._catch_up(batch)

    def refresh(self, paths: Iterable[Path] | None = None, progress: Progress | None = None) -> Refreshed:
        """Take in what other programs did to the files, at `paths` or everywhere.

        A home that cannot be written is left as it is.
        """
        from afterword.store import flags

        if not self.home.is_writable():
            return Refreshed(0, 0)
        paths = None if paths is None else list(paths)
        if paths is not None and not any(path.is_relative_to(self.home.vault) for path in paths):
            return self.index.refresh(paths, progress)
        following.prune(self.home, self.index.refresh)
        with self.batch():
            changed = self.vault.reconcile()
            refreshed = self.index.refresh(None if paths is None else [*paths, *changed], progress)
            self._mend_conflicts()
            for change in flags.corrected_outside(self.home, self.index) if changed else ():
                with suppress(AfterwordError, OSError):  # it keeps its warning
                    self._apply(change, OUTSIDE, None, "its text was corrected")
            return refreshed

    def follow(self, folder: str | Path) -> None:
        """Take in the notes of the repository that holds a folder. It is quick while nothing has changed."""
        if folder:
            # With a busy lock or a full disk, the notes stay as they were last checked.
            with suppress(BusyError, OSError, sqlite3.OperationalError):
                following.follow(self.home, folder, self.index.refresh)

    def rebuild(self, progress: Progress | None = None) -> Refreshed:
        """As `refresh`, reading every note again whether or not it seems changed."""
        with self.batch():
            self.vault.reconcile()
            return self.index.rebuild(progress)

    def note(self, reference: str) -> Note:
        """A note by its id, path or name: one of any status in the vault, or an active one elsewhere."""
        try:
            return self.vault.get(reference)
        except NotFoundError:
            self.follow(os.curdir)
            index, path = self.index, os.path.abspath(reference.replace("\0", ""))
            note = index.get(reference) or index.at(path) or index.named(reference)
            if note is None or (note.place == "repository" and not is_plain(note.path)):
                raise
            return self.vault.get(str(note.path)) if note.place == "vault" else note

    def _mend_conflicts(self) -> None:
        from afterword.store.vault.mending import mending

        for path in map(Path, self.index.unreadable()):
            with suppress(AfterwordError, OSError):  # it stays out of recall, and `doctor` names it
                for change in mending(path) if path.is_relative_to(self.home.vault) else ():
                    self._apply(change, "sync", None, "two machines did the same to it")

    def _apply(self, change: Change, actor: str, batch: str | None, reason: str = "") -> Outcome:
        outcome = self.vault.apply(change, actor=actor, batch=batch, reason=reason)
        if outcome.path:
            self._index(outcome.path)
        return outcome

    def _index(self, path: Path) -> None:
        if self._thread.batch.index_at_end:
            self._thread.batch.unindexed.append(path)
        else:
            self.index.refresh([path])

    def _catch_up(self, batch: _Batch) -> None:
        if batch.unindexed:
            self.index.refresh(batch.unindexed if len(batch.unindexed) < _FEW else [self.home.vault])
            batch.unindexed.clear()

    def _finish(self, batch: _Batch) -> None:
        from afterword.store import flags

        if not self.home.is_writable():
            return
        batch.index_at_end = False
        self._catch_up(batch)
        for flag, cause in flags.outdated_pages(self.vault, self.index):
            with suppress(ChangedError, NotFoundError):
                self._apply(flag, flags.ACTOR, cause.batch)
        self._write_overviews(self)
