"""Keeping the index in step with the files while the service runs."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path

import watchfiles

from afterword.runtime.logs import recording_failures
from afterword.store.store import Store
from afterword.store.vault import forgotten
from afterword.store.vault.files import Root, is_note_path
from afterword.store.vault.folders import roots

_FULL_SCAN_SECONDS = 600
"""Network disks and some editors change files without an event."""
_SCAN_SHARE = 1 / 200
"""Of all time, for folders so large that a scan takes over three seconds."""
_LONGEST_SCAN_SECONDS = 36  # one that takes longer has also indexed new files
_FEW_PASSAGES = 40
"""More than this are left to the worker, whose low priority keeps prompts quick."""


class Watcher:
    """Refreshes the index when a note, or the list of folders, changes."""

    def __init__(self, store: Store, want_worker: Callable[[], None]) -> None:
        self._store = store
        self._home = store.home
        self._want_worker = want_worker
        self._polling = False

    def run(self) -> None:
        """Watch for as long as the process lives."""
        while True:
            with recording_failures(self._home, "watcher"):
                for paths in self._changes():
                    with recording_failures(self._home, "index"):
                        self._refresh_index(paths)
                continue
            time.sleep(5)  # the round failed

    def _present_roots(self) -> list[Root]:
        return [root for root in roots(self._home) if root.path.is_dir()]

    def _changes(self) -> Iterator[list[Path] | None]:
        """None for a full scan, then each batch of changed paths. Ends when it is time for another scan."""
        self._home.team.mkdir(exist_ok=True)  # so that there is always something to watch
        trees, next_scan = self._present_roots(), 0.0
        batches = watchfiles.watch(
            *(root.path for root in trees),
            watch_filter=None,
            debounce=400,
            rust_timeout=500,
            yield_on_timeout=True,
            force_polling=self._polling,
            poll_delay_ms=1500,
            ignore_permission_denied=True,
        )
        try:
            for batch in batches:
                if not next_scan:  # only now is nothing missed between the scan and the watch
                    before = time.thread_time()
                    yield None
                    spent = min(time.thread_time() - before, _LONGEST_SCAN_SECONDS)
                    next_scan = time.monotonic() + max(_FULL_SCAN_SECONDS, spent / _SCAN_SHARE)
                if any(forgotten.FOLDER in path for _, path in batch):
                    self._want_worker()
                if paths := _may_affect_notes(trees, {Path(path) for _, path in batch}):
                    yield paths
                if trees != self._present_roots() or time.monotonic() > next_scan:
                    return
        except (OSError, RuntimeError):
            if self._polling:
                raise
            self._polling = True  # most often, the system's limit on watches

    def _refresh_index(self, paths: list[Path] | None) -> None:
        self._store.refresh(paths)
        index = self._store.index
        pending = index.pending()
        if pending > _FEW_PASSAGES:
            self._want_worker()
        elif pending:
            index.embed_pending(_FEW_PASSAGES)
        index.load_vectors()


def _may_affect_notes(trees: list[Root], paths: set[Path]) -> list[Path]:
    """Whether a changed path is a note, or a folder that may hold some. macOS resolves its links."""
    found = []
    for root in trees if paths else []:
        real = root.path.resolve()
        for reported in paths:
            path = root.path / reported.relative_to(real) if reported.is_relative_to(real) else reported
            if is_note_path(root, path) or (is_note_path(root, path / "a.md") and not path.is_file()):
                found.append(path)
    return found
