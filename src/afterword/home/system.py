"""Everything that depends on the operating system. Linux and macOS are supported."""

import fcntl
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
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


def _try_lock(descriptor: int, kind: int = fcntl.LOCK_EX) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def cache_folder() -> Path:
    """Where prepared models and other things that all homes can share are kept."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "afterword"


def spawn_holding(lock: Path, command: list[str], environment: dict[str, str]) -> bool:
    """Start a detached process that holds `lock` for its whole life, unless another holds it."""
    descriptor = os.open(lock, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        if not _try_lock(descriptor):
            return False
        import subprocess  # most callers find the lock taken

        os.ftruncate(descriptor, 0)
        child = subprocess.Popen(
            # The child records its id too, since a hook can be killed before it has done so below.
            ["/bin/sh", "-c", 'printf %s $$ 1<>"$0"; exec "$@"', str(lock), *command],
            cwd=lock.parent,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[descriptor],
            start_new_session=True,
        )
        threading.Thread(target=child.wait, daemon=True).start()  # or it would linger as a zombie
        try:
            os.write(descriptor, b"%d" % child.pid)
        except OSError:
            child.kill()  # on a full disk, nobody could find it to stop it
            raise
        return True
    finally:
        os.close(descriptor)


def lock_holder(lock: Path) -> int | None:
    """The id of the process that `spawn_holding` started, while it lives."""
    for _ in range(200):
        try:
            with lock.open("rb") as file:
                if _try_lock(file.fileno(), fcntl.LOCK_SH):
                    return None
                if (pid := file.read(20)).isdigit():
                    return int(pid)
        except (FileNotFoundError, NotADirectoryError):
            return None
        time.sleep(0.005)  # it is being started this instant
    return None


def end_process(lock: Path, patience: float = 5) -> bool:
    """End the holder of `lock` and its process group, politely at first. Returns whether there was one."""
    pid = lock_holder(lock)
    if pid is None:
        return False
    for number, seconds in ((signal.SIGTERM, patience), (signal.SIGKILL, 5)):
        with suppress(ProcessLookupError, PermissionError):  # macOS refuses to signal zombies
            os.killpg(pid, number)
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            if lock_holder(lock) != pid:
                return True
            time.sleep(0.01)
    return True


def lower_priority() -> None:
    """Let everything else on the machine go first."""
    with suppress(OSError):
        os.nice(15)
        if os.getsid(0) == os.getpid():
            # Linux shares time between sessions first, so there a process's own niceness counts for nothing.
            Path("/proc/self/autogroup").write_text("10")


def release_free_memory() -> None:
    """Give the system what the C library has freed but keeps. Only glibc needs telling."""
    import ctypes

    with suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)


@contextmanager
def short_socket_path(path: Path) -> Iterator[str]:
    """A way to reach a socket whose own path may exceed the system's limit of about 100 bytes."""
    if len(os.fsencode(path)) < 100:
        yield str(path)
        return
    import tempfile

    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.symlink(path, f"{folder}/socket")
        yield f"{folder}/socket"
