"""The real hosts still take our replies before a command. Run this first when a pinned version changes."""

import json
import shlex

import pytest

from afterword.hosts.events import HookEvent, Reply
from afterword.hosts.payloads import EVENTS, SHELL_TOOLS, parse_event, render_reply
from tests.e2e.machine import HOSTS

pytestmark = pytest.mark.hosts


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize(("decision", "runs"), [("deny", False), ("ask", True)])
def test_a_denial_stops_the_command_and_a_headless_question_does_not(machine, tmp_path, host, decision, runs):
    name = next(name for name, moment in EVENTS[host].items() if moment == "before_command")
    event = HookEvent(host=host, moment="before_command", name=name, session="s", cwd="")
    (tmp_path / "reply").write_bytes(render_reply(event, Reply(context="It eats disks.", decision=decision)))
    hook = {"type": "command", "command": f"cd {shlex.quote(str(tmp_path))}; cat > payload; cat reply"}
    file = machine.user / f".{host}" / ("hooks.json" if host == "codex" else "settings.json")
    settings = json.loads(file.read_text()) if file.exists() else {}
    file.write_text(
        json.dumps(settings | {"hooks": {name: [{"matcher": SHELL_TOOLS[host], "hooks": [hook]}]}})
    )

    run = machine.run(host, "go", [{"shell": "expr 123456789 + 1"}, {"text": "done"}])

    assert ("123456790" in run.sent) is runs
    assert runs or "It eats disks." in run.sent
    assert parse_event(host, json.loads((tmp_path / "payload").read_text())).command == "expr 123456789 + 1"
