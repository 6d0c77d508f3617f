"""Starting, finding and stopping the service and the worker.

Each holds a lock file for its whole life. Whoever starts it takes that lock first and hands it down,
so fifty hooks at once start one process.
"""

import sys
import time
from contextlib import suppress
from pathlib import Path

from afterword.home import Home
from afterword.home.system import end_process, lock_holder, spawn_holding
from afterword.runtime.environment import background_environment

HUNG_SECONDS = 60


def start_service(home: Home) -> None:
    """Start the service unless it is running."""
    _start(home, "service")


def start_worker(home: Home) -> bool:
    """Start the worker unless it is running. Returns whether it was started."""
    return _start(home, "worker")


def running(home: Home) -> dict[str, int | None]:
    """The process ids of the service and the worker."""
    return {name: lock_holder(_lock(home, name)) for name in ("service", "worker")}


def stop(home: Home) -> list[str]:
    """End both processes, and return the names of those that were running. Queued work stays queued."""
    # The service goes first, or it would start the worker again.
    return [name for name in ("service", "worker") if end_process(_lock(home, name))]


def heartbeat(home: Home) -> Path:
    """The file that a healthy service touches every few seconds."""
    return _lock(home, "service")


def end_hung_service(home: Home) -> None:
    """Kill a service that has stopped answering and has shown no sign of life for a minute."""
    with suppress(FileNotFoundError):
        if time.time() - heartbeat(home).stat().st_mtime > HUNG_SECONDS:
            end_process(_lock(home, "service"), patience=0)


def _lock(home: Home, name: str) -> Path:
    return home.run / f"{name}.pid"


def _start(home: Home, name: str) -> bool:
    if not home.is_writable():
        return False
    command = [sys.executable, "-P", "-m", f"afterword.runtime.{name}"]
    return spawn_holding(_lock(home, name), command, background_environment(home))
