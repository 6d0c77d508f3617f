"""Keeps the map current in the background, so that every page answers while a layout is made."""

import threading
from concurrent.futures import Future, wait
from dataclasses import dataclass

from afterword.interfaces.map.update import update_map
from afterword.store.index.index import Index
from afterword.store.map_cache import Atlas

_PATIENCE_SECONDS = 0.6


@dataclass(frozen=True)
class Unfinished:
    """How far the drawing has come."""

    step: str = "Starting"
    done: float = 0


class Drawing:
    """At most one update of the map at a time."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._lock = threading.Lock()
        self._job: Future[Atlas] | None = None
        self._state = Unfinished()

    def start(self, *, redraw: bool = False) -> Future[Atlas]:
        """Begin an update, unless one is under way."""
        with self._lock:
            if self._job is None or self._job.done():
                self._job, self._state = Future(), Unfinished()
                # A daemon, so that Ctrl-C does not wait for a layout. The cache is replaced atomically.
                threading.Thread(target=self._draw, args=(self._job, redraw), daemon=True).start()
            return self._job

    def collect(self) -> Atlas | Unfinished:
        """The map if it is ready in a moment, or else the progress. Raises what the drawing raised."""
        job = self._job or self.start()
        if not wait([job], _PATIENCE_SECONDS).done:
            return self._state
        with self._lock:
            if self._job is job:
                self._job = None
        return job.result()

    def _draw(self, job: Future[Atlas], redraw: bool) -> None:
        def report(step: str, done: float) -> None:
            self._state = Unfinished(step, done)

        try:
            job.set_result(update_map(self._index, report, redraw=redraw))
        except Exception as error:  # noqa: BLE001  (the thread's edge: `collect` raises it again)
            job.set_exception(error)
