"""The end-to-end test: does a planted note come back through the hooks, exactly as they are registered?"""

import json
import secrets
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from afterword.home import Home
from afterword.home.errors import NotFoundError
from afterword.home.projects import scope_at
from afterword.hosts import wiring
from afterword.hosts.registry import HOSTS
from afterword.recall.opening import open_store
from afterword.runtime import control, remote
from afterword.runtime.health.check import Check, failed, passed
from afterword.runtime.spooler import SYNTHETIC_SESSION
from afterword.store.store import Store
from afterword.store.vault import journal, ledger
from afterword.store.vault.changes import Add, Erase
from afterword.store.vault.compose import slug
from afterword.store.vault.note import Draft

_TITLE = "Afterword doctor canary"
_QUESTION = "Which marmalade lighthouse does the afterword doctor canary nest in, and what does it sing?"
_START_SECONDS = 60
_REPAIR = "Run `afterword setup` again."


def check_hooks(home: Home) -> Iterator[Check]:
    """Run each registered hook with the service up, and leave the processes as they were found."""
    hosts = wiring.wired_hosts(home)
    if not hosts:
        return
    was_running = control.running(home)["service"]
    try:
        with home.lock("doctor"), _canary(home) as path:
            yield _check_service(home)
            for host in hosts:
                yield _check_host(home, host, path)
    finally:
        if not was_running:
            control.stop(home)


def _check_service(home: Home) -> Check:
    control.start_service(home)
    deadline = time.monotonic() + _START_SECONDS
    while not remote.is_answering(home):
        if not control.running(home)["service"]:
            return failed("service", "The service exits as it starts.", f"See {home.logs / 'errors.log'}.")
        if time.monotonic() > deadline or time.time() - control.heartbeat(home).stat().st_mtime > 30:
            return failed("service", "The service does not answer.", "Run `afterword stop`.")
        time.sleep(0.1)
    return passed("service", "It starts and answers.")


def _check_host(home: Home, host: str, canary: Path) -> Check:
    seconds = 0.0
    for event, command in wiring.registered_hooks(host).items():
        payload = {
            "session_id": f"{SYNTHETIC_SESSION}doctor-{secrets.token_hex(6)}",
            "transcript_path": str(home.run / "no-transcript"),
            "cwd": str(_canary_project(home)),
            "hook_event_name": event,
            "prompt": _QUESTION,
            "tool_name": HOSTS[host].shell_tool,
            "tool_input": {"command": "true"},
        }
        started = time.monotonic()
        try:
            done = subprocess.run(
                command, shell=True, input=json.dumps(payload).encode(), capture_output=True, timeout=10
            )
            reply = [json.loads(line) for line in done.stdout.splitlines()]
        except (subprocess.TimeoutExpired, ValueError):
            return failed(
                "hook", f"{host}'s {event} hook hung or printed something that is not JSON.", _REPAIR
            )
        if done.returncode:
            return failed("hook", f"{host}'s {event} hook exited with status {done.returncode}.", _REPAIR)
        if HOSTS[host].events.get(event) == "prompt" and canary.name in json.dumps(reply):
            seconds = time.monotonic() - started
    if not seconds:
        return failed("hook", f"A test note did not come back through {host}'s prompt hook.", _REPAIR)
    return passed("hook", f"{host} recalled a test note in {seconds * 1000:.0f} ms.")


def _canary_project(home: Home) -> Path:
    """A temporary project for the test note, so that no agent is ever shown it."""
    (home.run / "doctor" / ".git").mkdir(parents=True, exist_ok=True)
    return home.run / "doctor"


@contextmanager
def _canary(home: Home) -> Iterator[Path]:
    store = open_store(home)
    _remove_canary(store)  # an interrupted run may have left one
    body = f"{_QUESTION} This note tests recall, and `afterword doctor` removes it again."
    try:
        project = scope_at(home, _canary_project(home)).project
        draft = Draft(title=_TITLE, body=body, asked_as=(_QUESTION,), project=project)
        outcome = store.write(Add(draft), actor="doctor")
        path = Path(str(outcome.path))
        store.index.embed_pending(2)
        yield path
    finally:
        _remove_canary(store)


def _remove_canary(store: Store) -> None:
    home = store.home
    path = home.vault / f"{slug(_TITLE)}.md"
    with suppress(NotFoundError):
        note_id = store.write(Erase(str(path)), actor="doctor").id
        # It was never the user's, so it leaves no trace in their history.
        journal.erase(home, [entry.id for entry in journal.entries(home, note=str(note_id))])
        ledger.drop_tombstone(home, str(note_id))
