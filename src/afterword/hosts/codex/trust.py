"""Whether Codex will run our hooks. It skips untrusted ones in silence when headless."""

import json
import os
import shutil
import signal
import subprocess
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from afterword.hosts.entries import is_our_command

_DEADLINE_SECONDS = 15


def untrusted_events() -> list[str] | None:
    """The events on which Codex would skip our hook, in its own spelling. None if it cannot be asked."""
    try:
        hooks = list_hooks()
        ours = [hook for hook in hooks if is_our_command(hook.get("command"))]
        if not ours:  # Codex rejects a whole file for one entry that it does not understand
            return ["all"]
        return [
            hook["eventName"]
            for hook in ours
            if hook["trustStatus"] not in ("trusted", "managed") or not hook.get("enabled", True)
        ]
    except (OSError, ValueError, LookupError, TypeError):
        return None


def list_hooks() -> list[dict[str, Any]]:
    """Every user hook as `codex app-server` describes it. Raises `OSError` if it gives no answer."""
    program = shutil.which("codex")
    if program is None:
        raise FileNotFoundError("codex is not on PATH")
    requests = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "afterword", "version": "1"}}},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(Path.home())]}},
    ]
    with subprocess.Popen(
        # With plugins on, starting the server would also fetch their catalogue.
        [program, "-c", "features.plugins=false", "app-server"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as server:
        assert server.stdin and server.stdout
        deadline = threading.Timer(_DEADLINE_SECONDS, _end, [server.pid])
        deadline.start()
        try:
            server.stdin.write("".join(json.dumps(request) + "\n" for request in requests).encode())
            server.stdin.flush()
            for message in map(json.loads, server.stdout):
                if isinstance(message, dict) and message.get("id") == 2:
                    return [hook for folder in message["result"]["data"] for hook in folder["hooks"]]
        finally:
            deadline.cancel()
            _end(server.pid)
    raise TimeoutError("codex app-server did not answer")


def _end(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
