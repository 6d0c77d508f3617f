"""What we assume of the real hosts still holds. Run this first when a pinned version changes."""

import json
import re
import shlex

import pytest

from afterword.hosts.events import HookEvent, Reply
from afterword.hosts.payloads import parse_event, render_reply
from afterword.hosts.registry import HOSTS as REGISTERED
from afterword.hosts.wiring import plan_setup
from afterword.store.skills import library
from afterword.store.skills.folder import SkillFile, make_skill
from tests.e2e.machine import HOSTS

pytestmark = pytest.mark.hosts


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize(("decision", "runs"), [("deny", False), ("ask", True)])
def test_a_denial_stops_the_command_and_a_headless_question_does_not(machine, tmp_path, host, decision, runs):
    name = next(name for name, moment in REGISTERED[host].events.items() if moment == "before_command")
    event = HookEvent(host=host, moment="before_command", name=name, session="s", cwd="")
    (tmp_path / "reply").write_bytes(render_reply(event, Reply(context="It eats disks.", decision=decision)))
    hook = {"type": "command", "command": f"cd {shlex.quote(str(tmp_path))}; cat > payload; cat reply"}
    file = machine.user / f".{host}" / ("hooks.json" if host == "codex" else "settings.json")
    settings = json.loads(file.read_text()) if file.exists() else {}
    file.write_text(
        json.dumps(settings | {"hooks": {name: [{"matcher": REGISTERED[host].shell_tool, "hooks": [hook]}]}})
    )

    run = machine.run(host, "go", [{"shell": "expr 123456789 + 1"}, {"text": "done"}])

    assert ("123456790" in run.sent) is runs
    assert runs or "It eats disks." in run.sent
    assert parse_event(host, json.loads((tmp_path / "payload").read_text())).command == "expr 123456789 + 1"


@pytest.mark.parametrize("host", HOSTS)
def test_we_know_what_a_host_loads_by_itself(machine, host):
    cwd = machine.project / "src" / ("deep" * 50)  # long enough for Claude Code to hash its folder name
    cwd.mkdir(parents=True)
    if host == "claude":
        (cwd / ".git").mkdir()
    if host == "gemini":  # it names a project's folder on first use
        machine.run(host, "hello", cwd=cwd)
    folders = [machine.user / f".{host}", machine.project.parent, machine.project, cwd]
    files = [folder / name for folder in folders for name in ("CLAUDE.md", "AGENTS.md", "GEMINI.md")]
    if memory := REGISTERED[host].memory_folder(str(cwd)):
        memory.mkdir(parents=True, exist_ok=True)
        files.append(memory / "MEMORY.md")
    for number, file in enumerate(files):
        file.write_text(f"MARK_{number}_\n")

    sent = machine.run(host, "hello", cwd=cwd).sent

    expected = set(re.findall(r"MARK_\d+_", REGISTERED[host].loaded_text(str(cwd))))
    assert len(expected) >= 3 and expected == set(re.findall(r"MARK_\d+_", sent))


@pytest.mark.parametrize("host", HOSTS)
def test_an_approved_skill_is_offered_to_the_model(machine, home, host):
    skill = make_skill(
        [SkillFile("SKILL.md", b"---\nname: release\ndescription: Cut a quokka release\n---\n")]
    )
    library.add_skill(home, skill)
    library.approve(home, skill.name, skill.digest)
    assert "Cut a quokka release" in machine.run(host, "hello").sent


def test_codex_trust_is_read_from_codex_and_outlives_another_setup(machine, home):
    for edit in plan_setup(home, ["codex"]):
        edit.apply(home)
    assert len(machine.python("hosts.codex.trust", "untrusted_events()")) == len(REGISTERED["codex"].hooks())
    machine.trust_codex_hooks()
    assert plan_setup(home, ["codex"]) == []
    assert machine.python("hosts.codex.trust", "untrusted_events()") == []


def test_setup_reaches_the_model_with_variables_that_only_the_shell_has(machine):
    file = machine.user / ".gemini/.env"
    machine.env |= dict(line.split("=", 1) for line in file.read_text().splitlines())
    file.unlink()
    machine.afterword("config", "set", "encoder.model", "none")
    machine.script([{"text": '{"ready": true}'}])
    machine.afterword("setup", "--host", "gemini", "--llm", "gemini", "--yes")
    assert "test of the connection" in str(machine.requests())
