"""What happens to a hook's payload, in the service or in a hook that found none."""

from __future__ import annotations

import json
from collections.abc import Callable

from afterword.home import Home
from afterword.hosts.events import HookEvent, Reply
from afterword.hosts.payloads import parse_event, render_reply
from afterword.runtime.logs import record_failure
from afterword.text.plain import decode


def read_event(host: str, payload: bytes) -> HookEvent | None:
    """The event in a payload, or None if it holds none that we answer."""
    try:
        fields = json.loads(decode(payload), strict=False)
    except (ValueError, RecursionError):
        return None
    return parse_event(host, fields) if isinstance(fields, dict) else None


def reply_to(home: Home, event: HookEvent, answer: Callable[[HookEvent], Reply]) -> tuple[bytes, bool]:
    """What the hook prints, and whether all went well. Only a session start mentions a failure."""
    try:
        return render_reply(event, answer(event)), True
    except Exception as error:  # noqa: BLE001 - the outer edge of a hook
        message = record_failure(home, "hook", error)
        told = Reply(message=f"Afterword: {message}") if event.moment == "start" else Reply()
        return render_reply(event, told), False
