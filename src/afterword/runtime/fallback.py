"""The hook's own answer, from keywords alone, while the service is starting or broken."""

import threading
from contextlib import suppress

from afterword.home import Home
from afterword.hosts.events import HookEvent, Reply
from afterword.recall.opening import open_recaller
from afterword.runtime import control
from afterword.runtime.events import read_event, reply_to
from afterword.runtime.spooler import Spooler

_HEAD_START_SECONDS = 0.25
"""A service that is starting slows the answer to a prompt, so it waits for that, and no longer than this."""


def answer(root: str, host: str, payload: bytes) -> bytes:
    """Spool the event, start what should be running, and return what to print."""
    event = read_event(host, payload)
    if event is None:
        return b""
    home = Home(root)
    wants_worker = Spooler(home).add(event)
    is_answered = threading.Event()

    def start() -> None:
        is_answered.wait(_HEAD_START_SECONDS if event.moment == "prompt" else 0)
        with suppress(OSError):  # a home that cannot be written can still be read
            control.end_hung_service(home)
            control.start_service(home)
            if wants_worker:
                control.start_worker(home)

    def from_keywords(event: HookEvent) -> Reply:
        from afterword.runtime.answers import Answers

        return Answers(open_recaller(home, vectors=False)).answer(event)

    starter = threading.Thread(target=start)
    starter.start()
    reply = b"" if event.moment == "end" else reply_to(home, event, from_keywords)[0]
    is_answered.set()
    starter.join()
    return reply
