"""What happens to a hook's payload, in the service or in a hook that found none."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable
from contextlib import suppress

from afterword.home import Home
from afterword.home.errors import AfterwordError
from afterword.home.text import decode
from afterword.hosts.events import HookEvent, Reply
from afterword.hosts.payloads import parse_event, render_reply
from afterword.runtime.logs import record_failure

SYNTHETIC_SESSION = "afterword-"
"""The start of a session id that is ours, such as the doctor's. It is answered and never captured."""
WAKES_WORKER = ("start", "turn_end", "before_compaction", "end")


def read_event(host: str, payload: bytes) -> HookEvent | None:
    """The event in a payload, or None if it holds none that we answer."""
    try:
        fields = json.loads(decode(payload), strict=False)
    except (ValueError, RecursionError):
        return None
    return parse_event(host, fields) if isinstance(fields, dict) else None


def spool(home: Home, event: HookEvent) -> bool:
    """Note on disk that a session has moved, with none of its text. Returns whether the worker is wanted."""
    session_id = event.session.partition("/")[2]
    if event.moment not in ("prompt", *WAKES_WORKER) or not event.transcript:
        return False
    if session_id.startswith(SYNTHETIC_SESSION) or not _is_wanted(home, event):
        return False
    entry = {
        "host": event.host,
        "event": event.name,
        "session_id": session_id,
        "transcript_path": event.transcript,
        "cwd": event.cwd,
        "time": time.time(),
    }
    path = home.spool / f"{time.time_ns()}-{os.urandom(4).hex()}.part"
    try:
        home.root.mkdir(mode=0o700, exist_ok=True)
        home.spool.mkdir(exist_ok=True)
        path.write_text(json.dumps(entry), encoding="ascii")
        path.rename(path.with_suffix(".json"))
    except OSError as error:
        with suppress(OSError):
            path.unlink()
        record_failure(home, "capture", error)
        return False
    return event.moment in WAKES_WORKER


def reply_to(home: Home, event: HookEvent, answer: Callable[[HookEvent], Reply]) -> tuple[bytes, bool]:
    """What the hook prints, and whether all went well. Only a session start mentions a failure."""
    try:
        return render_reply(event, answer(event)), True
    except Exception as error:  # noqa: BLE001 - the outer edge of a hook
        message = record_failure(home, "hook", error)
        told = Reply(message=f"Afterword: {message}") if event.moment == "start" else Reply()
        return render_reply(event, told), False


def _is_wanted(home: Home, event: HookEvent) -> bool:
    import sqlite3

    from afterword.archive.consent import accepts

    try:
        return accepts(home, event.cwd)
    except (AfterwordError, OSError, sqlite3.Error):
        return True  # the worker asks again before it reads anything
