"""Each moment reaches the model through the real CLIs."""

import json
import os
import pty
import re
import select
import subprocess
import sys

import pytest

from afterword.home.config import set_config
from afterword.hosts.wiring import plan_setup
from afterword.recall.opening import open_recaller
from afterword.store import recall_log, scratch
from afterword.store.archive import Archive
from afterword.store.vault.changes import Add
from afterword.store.vault.note import Draft
from afterword.store.vault.store import Vault
from afterword.text.plain import visible
from tests.e2e.machine import CLIS, CONSENT, DUMMY_KEY, HOSTS, text_of
from tests.rig import wait_for, write_transcript

pytestmark = pytest.mark.hosts

MONTHS = "The newest month goes on the left."
HARM = "It wiped the staging database once."
CAUSE = "Old render caches fill the volume."
LESSON = "The sales chart export drops umlauts unless the csv file is written as UTF-8."
PROMPT = "Why does the sales chart export drop umlauts in the csv file?"
RESET = "The database is empty now."
NOTES = [
    Draft(title="Month order", body=MONTHS, type="feedback", origin="user"),
    Draft(title="reset.sh is dangerous", body=HARM, guard=("sh reset.sh",)),
    Draft(title="The build machine runs full", body=CAUSE, errors=("ENOSPC",)),
    Draft(title="Sales chart export drops umlauts", body=LESSON),
]
SCRIPTS = {"reset.sh": f"echo {RESET}", "build.sh": "echo rendering; cp build.sh /dev/full"}


@pytest.fixture
def wired(machine, home, rig):
    """Hooks in every host, four notes, and a running service."""
    set_config(home.config_file, "llm.backend", "none")
    for draft in NOTES:
        Vault(home).apply(Add(draft), actor="test")
    open_recaller(home, vectors=False).index.refresh()
    for name, text in SCRIPTS.items():
        (machine.project / name).write_text(text)
    for edit in plan_setup(home, list(HOSTS)):
        edit.apply(home)
    rig.start_service()
    return machine


@pytest.mark.parametrize("host", HOSTS)
def test_brief_prompt_guard_and_sentinel(wired, host):
    steps = ["true && sh reset.sh", "sh build.sh", "true && sh reset.sh", "sh build.sh", "sh build.sh"]
    run = wired.run(host, PROMPT, [*({"shell": step} for step in steps), {"text": "done"}])

    first, denied, failed, insisted, failed_twice, failed_thrice = map(text_of, run.requests[-6:])
    assert MONTHS in first and LESSON in first and HARM not in first and CAUSE not in first
    assert HARM in denied and RESET not in failed and RESET in insisted
    assert CAUSE in failed and failed.count("Stop retrying") == failed_twice.count("Stop retrying") == 1
    assert "same way three times" in failed_thrice and "same way three times" not in failed_twice


def test_stepping_aside_grants_no_permission(wired, home):
    script = [{"shell": "sh reset.sh"}, {"shell": "sh reset.sh"}, {"text": "done"}]
    run = wired.run("claude", "go", script, consent=False, arguments=["--permission-mode", "manual"])
    assert "insisted" in recall_log.entries(home, moment="before_command")[0].reason
    assert RESET not in run.sent


def test_claude_asks_the_person_when_the_agent_insists(wired):
    agreed = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [DUMMY_KEY[-20:]]},
        "projects": {str(wired.project): {"hasTrustDialogAccepted": True}},
    }
    (wired.user / ".claude.json").write_text(json.dumps(agreed))
    wired.script([{"shell": "sh reset.sh"}, {"shell": "sh reset.sh", "delay": 1}, {"text": "done"}])
    keyboard, terminal = pty.openpty()
    command = wired.command(CLIS / "claude", "go", *CONSENT["claude"])
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    screen = bytearray()

    def shown():
        while select.select([keyboard], [], [], 0)[0]:
            screen.extend(os.read(keyboard, 65536))
        return "".join(
            visible(screen.decode(errors="ignore")).split()
        )  # it draws spaces by moving the cursor

    def has_run():
        return shown() and RESET in text_of(wired.requests()[-3:])

    with subprocess.Popen(
        command, cwd=wired.project, env=wired.env, start_new_session=True, **streams
    ) as claude:
        try:
            wait_for(lambda: "warnsagainstthiscommand" in shown() and "Doyouwanttoproceed" in shown())
            assert "Afterwordstoppedacommand:reset.shisdangerous" in shown() and not has_run()
            wait_for(lambda: os.write(keyboard, b"\r") and has_run())
        finally:
            claude.kill()
            os.close(keyboard)
            os.close(terminal)


def compact_claude(machine, session):
    summary = [{"text": "SUMMARY", "when": "summar", "repeat": True}]
    machine.run("claude", "/compact", summary, arguments=["--resume", session])
    return machine.run("claude", PROMPT, arguments=["--resume", session])


def compact_codex(machine, session):
    return machine.run("codex", PROMPT, [{"text": "SUMMARY"}], arguments=["resume", session, "-"])


def compact_gemini(machine, session):
    file = machine.user / ".gemini" / "settings.json"
    settings = file.read_text()
    file.write_text(json.dumps(json.loads(settings) | {"model": {"compressionThreshold": 0.000001}}))
    summary = {"when": "state_snapshot", "text": "<state_snapshot>SUMMARY</state_snapshot>", "repeat": True}
    machine.run("gemini", "ok", [summary], arguments=["--resume", session])
    file.write_text(settings)
    return machine.run("gemini", PROMPT, arguments=["--resume", session])


@pytest.mark.parametrize("host", HOSTS)
def test_hand_over_after_compaction(wired, home, host):
    scratch.append(home, wired.project, "batch 7 is done")
    done = {
        "text": "I chose SVG instead of PNG for the chart.",
        "input_tokens": 250_000 * (host == "codex") + 9,
    }
    wired.run(host, PROMPT, [{"shell": "sh build.sh"}, done])
    session = recall_log.entries(home)[0].session.partition("/")[2]

    sent = {"claude": compact_claude, "codex": compact_codex, "gemini": compact_gemini}[host](
        wired, session
    ).sent

    assert "SUMMARY" in sent
    handover, after = re.search(r"just compacted\.(.*?)/afterword-memory(.*)", sent, re.DOTALL).groups()
    assert all(text in handover for text in (PROMPT, "I chose SVG", "No space left", "batch 7 is done"))
    assert "rendering" not in handover
    assert MONTHS in after and LESSON in after
    assert "I chose SVG" in wired.afterword("handover").stdout


@pytest.mark.parametrize("host", HOSTS)
def test_the_next_session_carries_on_and_its_commands_know_it(wired, home, tmp_path, host):
    goal = "Move the invoices to the new ledger"
    Archive(home).add_transcript(write_transcript(tmp_path / "monday.jsonl", goal, cwd=wired.project))
    (wired.project / "caller.py").write_text(
        "from afterword.home import Home\nfrom afterword.recall.moments.last_session import calling_session\n"
        "print('Called by', calling_session(Home(), '.'))"
    )
    steps = [{"shell": f"{sys.executable} caller.py"}, {"text": "done"}]
    sent = wired.run(host, "continue where we left off", steps).sent
    assert re.search(f"their words\n(>|&gt;) {goal}", sent)  # Gemini CLI escapes what a hook gives
    assert f"Called by {recall_log.entries(home, moment='prompt')[0].session}" in sent
