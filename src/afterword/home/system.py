"""Everything that depends on the operating system. Linux and macOS are supported."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

INTERNAL_MARKER = "AFTERWORD_INTERNAL"
"""Set in the environment of our own model calls, so that hooks inside them exit at once."""


@contextmanager
def exclusive_lock(path: Path, timeout: float) -> Iterator[bool]:
    """Try for `timeout` seconds to lock a file, and yield whether that worked.

    The kernel drops the lock when its holder dies, so none is ever stale.
    """
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        deadline = time.monotonic() + timeout
        while not (acquired := _try_lock(descriptor)) and time.monotonic() < deadline:
            time.sleep(0.004)
        yield acquired
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def cache_folder() -> Path:
    """Where prepared models and other things that all homes can share are kept."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "afterword"
