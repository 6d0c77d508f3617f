"""Noting on disk that a session has moved, with none of its text."""

import json
import os
import sqlite3
import time
from collections import deque
from contextlib import suppress

from afterword.home import Home
from afterword.home.errors import AfterwordError
from afterword.hosts.events import HookEvent
from afterword.runtime.logs import record_failure
from afterword.store.archive.consent import accepts

SYNTHETIC_SESSION = "afterword-"
"""The start of a session id that is ours, such as the doctor's. It is answered and never captured."""
WAKES_WORKER = ("start", "turn_end", "before_compaction", "end")
_MOST_HELD = 10_000


class Spooler:
    """Writes events for the worker. Those that a full disk refuses are held in memory for `retry`."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._held: deque[str] = deque(maxlen=_MOST_HELD)

    def add(self, event: HookEvent) -> bool:
        """Spool an event if capture has a use for it. Returns whether the worker is wanted."""
        session_id = event.session.partition("/")[2]
        if event.moment not in ("prompt", *WAKES_WORKER) or not event.transcript:
            return False
        if session_id.startswith(SYNTHETIC_SESSION) or not self._is_wanted(event):
            return False
        entry = {
            "host": event.host,
            "event": event.name,
            "session_id": session_id,
            "transcript_path": event.transcript,
            "cwd": event.cwd,
            "time": time.time(),
        }
        try:
            self._write_or_hold(json.dumps(entry))
        except OSError as error:
            record_failure(self._home, "capture", error)
            return False
        return event.moment in WAKES_WORKER

    def retry(self) -> bool:
        """Write what is held, as far as the disk allows. Returns whether the worker is wanted."""
        wrote = False
        with suppress(OSError):
            while self._held:
                self._write_or_hold(self._held.pop())
                wrote = True
        return wrote

    def _write_or_hold(self, entry: str) -> None:
        path = self._home.spool / f"{time.time_ns()}-{os.urandom(4).hex()}.part"
        try:
            self._home.root.mkdir(mode=0o700, exist_ok=True)
            self._home.spool.mkdir(exist_ok=True)
            path.write_text(entry, encoding="ascii")
            path.rename(path.with_suffix(".json"))
        except OSError:
            self._held.append(entry)
            with suppress(OSError):
                path.unlink()
            raise

    def _is_wanted(self, event: HookEvent) -> bool:
        try:
            return accepts(self._home, event.cwd)
        except (AfterwordError, OSError, sqlite3.Error):
            return True  # the worker asks again before it reads anything
