"""Starting, finding and stopping the service and the worker.

Each holds a lock file for its whole life. Whoever starts it takes that lock first and hands it down,
so fifty hooks at once start one process.
"""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from afterword.home import Home
from afterword.home.errors import AfterwordError
from afterword.home.system import end_process, lock_holder, spawn_holding
from afterword.hosts.registry import HOSTS

HUNG_SECONDS = 60
_INHERITED = (
    *("HOME", "USER", "LOGNAME", "PATH", "SHELL", "TMPDIR", "TZ", "LANG", "LC_ALL", "LC_CTYPE"),
    *("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"),
    *("HF_HOME", "HF_HUB_CACHE", "AFTERWORD_API_KEY"),
    *(name for host in HOSTS.values() for name in host.variables),
    *("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"),
)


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


def background_environment(home: Home) -> dict[str, str]:
    """The few variables that background processes inherit, so that a project's API key is never used."""
    names: tuple[str, ...] = _INHERITED
    with suppress(AfterwordError):
        names += home.config.service.pass_env
    inherited = {name: os.environ[name] for name in names if name in os.environ}
    # Our matrices are small, and idle BLAS threads would spin on the user's cores.
    return {**inherited, "AFTERWORD_HOME": str(home.root), "OPENBLAS_NUM_THREADS": "1"}


def _lock(home: Home, name: str) -> Path:
    return home.run / f"{name}.pid"


def _start(home: Home, name: str) -> bool:
    if not home.is_writable():
        return False
    command = [sys.executable, "-P", "-m", f"afterword.runtime.{name}"]
    return spawn_holding(_lock(home, name), command, background_environment(home))
