"""When the service starts the worker."""

import os
import time

from afterword.home import Home
from afterword.home.marks import get_mark
from afterword.runtime import control

NEXT_DUE = "worker.next_due"
"""The mark in which the worker leaves the time of its next job."""
_MIN_GAP_SECONDS = 30


def spooled(home: Home) -> set[str]:
    """The names of the events that wait for the worker."""
    try:
        return {name for name in os.listdir(home.spool) if name.endswith(".json")}
    except FileNotFoundError:
        return set()


class Schedule:
    """Starts the worker when it is wanted or a job falls due."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._wanted = bool(spooled(home))
        self._started = 0.0

    def want_worker(self) -> None:
        """Ask for a worker. One that is running may be about to exit, so the wish stands until one starts."""
        self._wanted = True

    def tick(self) -> None:
        """Start the worker if it is time."""
        wanted, self._wanted = self._wanted, False
        if not wanted and not self._is_due():
            return
        if control.start_worker(self._home):
            self._started = time.time()
        elif wanted:
            self._wanted = True

    def _is_due(self) -> bool:
        now = time.time()
        return now - self._started > _MIN_GAP_SECONDS and (get_mark(self._home, NEXT_DUE) or now) < now
