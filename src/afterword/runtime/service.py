"""The service: holds the encoder and the index, answers hooks, and watches the files.

A request is a line (`hook HOST` or `call`), a payload, and the end of the stream. The reply ends with a
zero byte. The socket lies in a folder that only the user can enter; there is no TCP port.
"""

import gc
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module

from afterword.home import Home
from afterword.models.encoder.encoder import Encoder
from afterword.recall.moments.prompt import expect
from afterword.recall.moments.session import Later
from afterword.recall.opening import open_recaller
from afterword.runtime import control, remote
from afterword.runtime.answers import Answers
from afterword.runtime.events import read_event, reply_to
from afterword.runtime.hook import MAX_PAYLOAD, SERVICE_DEADLINE, SOCKET
from afterword.runtime.logs import record_failure, record_success, recording_failures
from afterword.runtime.schedule import Schedule
from afterword.runtime.spooler import Spooler
from afterword.runtime.upgrades import fingerprint
from afterword.runtime.watcher import Watcher

_THREADS = 4
_TICK_SECONDS = 1.0
_TICKS_PER_BUILD_CHECK = 5
_LONGEST_START_SECONDS = 300


class Service:
    """One home's resident process."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._build = fingerprint()
        self._recaller = open_recaller(home)
        self._answers = Answers(self._recaller, patience=SERVICE_DEADLINE - 0.05)
        self._schedule = Schedule(home)
        self._spooler = Spooler(home)
        self._last_request = time.time()
        self._busy_since: dict[int, float] = {}
        self._may_have_fault = True

    def run(self) -> None:
        """Serve until idle, upgraded, or without a home."""
        self._warm_up()
        import_module("afterword.runtime.commands")  # or the first command would wait for it
        gc.freeze()  # a full collection in the middle of a prompt would be its slowest part
        with socket.socket(socket.AF_UNIX) as listener:
            os.chdir(self._home.run)
            with suppress(FileNotFoundError):
                os.unlink(SOCKET)
            listener.bind(SOCKET)
            os.chmod(SOCKET, 0o600)
            listener.listen(256)
            record_success(self._home, "service")
            # Long-lived threads keep their database connections open between requests.
            for _ in range(_THREADS):
                threading.Thread(target=self._accept, args=[listener], daemon=True).start()
            watcher = Watcher(self._recaller.store, self._schedule.want_worker)
            threading.Thread(target=watcher.run, daemon=True).start()
            try:
                self._tick_until_done()
            finally:
                with suppress(FileNotFoundError):
                    os.unlink(SOCKET)

    def _warm_up(self) -> None:
        """Load the encoder and the index. Millions of vectors take long enough to pass for a hang."""
        done, deadline = threading.Event(), time.monotonic() + _LONGEST_START_SECONDS

        def show_life() -> None:
            while not done.wait(_TICK_SECONDS) and time.monotonic() < deadline:
                with suppress(OSError):
                    os.utime(control.heartbeat(self._home))

        threading.Thread(target=show_life, daemon=True).start()
        with recording_failures(self._home, "index"):
            self._recaller.warm()
        done.set()

    def _tick_until_done(self) -> None:
        ticks = 0
        while os.path.exists(SOCKET) and not self._is_idle() and not self._is_stuck():
            ticks += 1
            if ticks % _TICKS_PER_BUILD_CHECK == 0 and fingerprint() != self._build:
                return
            os.utime(control.heartbeat(self._home))
            if self._spooler.retry():
                self._schedule.want_worker()
            with recording_failures(self._home, "worker start"):
                self._schedule.tick()
            time.sleep(_TICK_SECONDS)

    def _is_idle(self) -> bool:
        return time.time() - self._last_request > self._home.config.service.idle_minutes * 60

    def _is_stuck(self) -> bool:
        return any(
            time.monotonic() - since > control.HUNG_SECONDS for since in list(self._busy_since.values())
        )

    def _accept(self, listener: socket.socket) -> None:
        thread = threading.get_ident()
        while True:
            connection, _ = listener.accept()
            self._last_request, self._busy_since[thread] = time.time(), time.monotonic()
            try:
                self._serve(connection)
            except Exception as error:  # noqa: BLE001 - the outer edge of a request
                self._may_have_fault = True
                record_failure(self._home, "hook", error)
            del self._busy_since[thread]

    def _serve(self, connection: socket.socket) -> None:
        tasks: list[Callable[[], object]] = []
        with connection, suppress(ConnectionError, TimeoutError):  # the hook was killed
            connection.settimeout(2)
            with connection.makefile("rb") as request:
                kind, payload = request.readline(100), request.read(MAX_PAYLOAD)
            reply = self._answer(kind.decode(errors="replace").split(), payload, tasks.append)
            connection.sendall(reply + b"\0")
        for task in tasks:
            task()

    def _answer(self, kind: list[str], payload: bytes, later: Later) -> bytes:
        if kind == ["call"]:
            return remote.serve_call(self._recaller, payload)
        event = read_event(kind[1], payload) if len(kind) == 2 else None
        if event is None:
            return b""
        expect(self._recaller, event)
        if self._spooler.add(event):
            self._schedule.want_worker()
        reply, went_well = reply_to(self._home, event, partial(self._answers.answer, later=later))
        if not went_well:
            self._may_have_fault = True
        elif self._may_have_fault and event.moment == "prompt":
            self._may_have_fault = False
            record_success(self._home, "hook")
        return reply


def main() -> None:
    """The process's entry point."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    Encoder.threads = min(os.cpu_count() or 1, 2)  # a person waits for each prompt's vector
    home = Home()
    try:
        Service(home).run()
    except Exception as error:  # noqa: BLE001 - the outer edge of the process
        record_failure(home, "service", error)
    finally:
        os._exit(0)  # every write is safe against a kill, and native threads do not unwind


if __name__ == "__main__":
    main()
