"""One person's Afterword folder, and the handles on what is in it."""

from __future__ import annotations

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from afterword.home import state
from afterword.home.config import Config, load_config
from afterword.home.errors import BusyError, ReadOnlyError
from afterword.home.files import stamp
from afterword.home.system import exclusive_lock


class Home:
    """Where everything is stored. Cheap to make, safe across threads, and creates nothing until used."""

    def __init__(self, root: str | os.PathLike[str] | None = None) -> None:
        chosen = root or os.environ.get("AFTERWORD_HOME") or "~/.afterword"
        self.root = Path(os.path.abspath(os.path.expanduser(chosen)))
        self.archive = self.root / "archive"
        self.index = self.root / "index"
        self.team = self.root / "team"
        self.spool = self.root / "spool"
        self.logs = self.root / "logs"
        self.run = self.root / "run"
        self.config_file = self.root / "config.toml"
        self.state_file = self.root / "state.db"
        self._config: tuple[object, Config] | None = None
        self._thread = threading.local()

    def __repr__(self) -> str:
        return f"Home({str(self.root)!r})"

    @property
    def config(self) -> Config:
        """The settings, read again whenever the file has changed."""
        current = stamp(self.config_file)
        if self._config is None or self._config[0] != current:
            self._config = (current, load_config(self.config_file))
        return self._config[1]

    @property
    def vault(self) -> Path:
        """The folder of notes, which the config may move."""
        return self.root / os.path.expanduser(self.config.vault.path)

    def is_writable(self) -> bool:
        """Create the home if need be, and say whether this process can write to it."""
        try:
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.run.mkdir(exist_ok=True)
            # Sandboxes refuse the write itself, whatever the permission bits say.
            os.close(os.open(self.run / "probe", os.O_WRONLY | os.O_CREAT, 0o600))
        except OSError:
            return False
        return True

    def require_writable(self) -> None:
        """Raise `ReadOnlyError` unless this process can write to the home."""
        if not self.is_writable():
            raise ReadOnlyError(
                f"Cannot write to {self.root} (a sandboxed shell, or a full or read-only disk); "
                "from an agent, use the `remember` tool of the afterword MCP server instead."
            )

    @property
    def db(self) -> sqlite3.Connection:
        """This thread's connection to state.db, in autocommit mode, with rows addressable by name."""
        connection: sqlite3.Connection | None = getattr(self._thread, "db", None)
        if connection is None:
            connection = self._thread.db = state.connect(self.state_file, writable=self.is_writable())
        return connection

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Make several writes to state.db as one. Nested blocks join the outer one."""
        with state.transaction(self.db, self.state_file) as connection:
            yield connection

    @contextmanager
    def lock(self, name: str, timeout: float = 30) -> Iterator[None]:
        """Hold a lock against other processes and threads; the holder may take it again.

        Raises `BusyError` after `timeout` seconds.
        """
        held: set[str] = self._thread.__dict__.setdefault("locks", set())
        if name in held:
            yield
            return
        self.require_writable()
        with exclusive_lock(self.run / f"{name}.lock", timeout) as acquired:
            if not acquired:
                raise BusyError(f"Another Afterword process holds the {name} lock; try again shortly.")
            held.add(name)
            try:
                yield
            finally:
                held.discard(name)
