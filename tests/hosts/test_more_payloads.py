"""Payloads that Copilot CLI 1.0.102 sent, and Cursor's as its documentation gives them."""

import json
import os
import subprocess

import pytest

from afterword.hosts.commands import COMMANDS
from afterword.hosts.events import Reply
from afterword.hosts.payloads import parse_event, render_reply
from afterword.hosts.registry import HOSTS
from afterword.hosts.wiring import plan_setup, registered_hooks
from afterword.store.vault.store import Vault
from tests.hosts.test_payloads import recorded, rendered
from tests.rig import wait_for

PARENT = "copilot/44a70729-cea4-49c4-a6b6-1c59e4084e32"
SHELL = {"tool_name": "Shell", "tool_input": {"command": "npm test"}, "cwd": "/shop/web"}


def from_cursor(name, **fields):
    common = {"conversation_id": "c1", "cursor_version": "3.0", "transcript_path": None}
    return common | {"hook_event_name": name, "workspace_roots": ["/blog", "/shop"]} | fields


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("SessionStart", {"moment": "start", "source": "startup", "session": PARENT}),
        ("UserPromptSubmit", {"prompt": "fix the build"}),
        ("PostToolUse-shell-failed", {"output": "bad", "exit_code": 3}),
        ("PostToolUse-edit", {"action": "edit", "files": ("/home/dev/shop/a.txt",), "failed": False}),
        ("PostToolUseFailure-read", {"action": "read", "output": "Path does not exist", "failed": True}),
        ("SubagentStart", {"moment": "subagent", "session": PARENT}),
        ("PreToolUse-shell-in-subagent", {"command": "echo insub", "session": PARENT}),
    ],
)
def test_copilot_s_events(name, expected):
    event = recorded(f"copilot/{name}")
    assert {key: getattr(event, key) for key in expected} == expected
    assert event.transcript.endswith(f"{PARENT.partition('/')[2]}/events.jsonl")


def test_a_copilot_subagent_s_task_and_end_are_not_the_person_s():
    assert [recorded(f"copilot/{name}-in-subagent") for name in ("UserPromptSubmit", "Stop")] == [None, None]


def test_copilot_shows_a_line_as_progress_and_gives_a_skill_in_place_of_the_prompt():
    (text,) = HOSTS["copilot"].command_texts("remember", COMMANDS["remember"]).values()
    body = text.split("---\n")[2].replace("$ARGUMENTS", "we use pnpm")
    opening = 'The user explicitly invoked the "/remember" skill. Follow its instructions now.\n\n'
    opening += '<skill-context name="remember">\nBase directory for this skill: /x\n\n'
    prompt = f"{opening}{body}\n</skill-context>"
    event = recorded("copilot/UserPromptSubmit", prompt=prompt)
    assert event.prompt == "/remember we use pnpm"
    lines = render_reply(event, Reply(context="note", message="hello")).splitlines()
    assert list(map(json.loads, lines)) == [
        {"type": "progress", "message": "hello"},
        {"additionalContext": "note"},
    ]


@pytest.mark.parametrize(
    ("payload", "expected"),
    [
        (
            from_cursor("sessionStart", session_id="c1"),
            {"moment": "start", "session": "cursor/c1", "cwd": "/blog"},
        ),
        (from_cursor("beforeSubmitPrompt", prompt="hello"), {"prompt": "hello"}),
        (from_cursor("beforeShellExecution", command="ls", cwd="/shop"), {"command": "ls", "cwd": "/shop"}),
        (
            from_cursor("postToolUse", **SHELL, tool_output='{"exitCode":2,"stdout":"no"}'),
            {"output": "no", "exit_code": 2, "cwd": "/shop", "workdir": "/shop/web"},
        ),
        (
            from_cursor("postToolUseFailure", **SHELL, error_message="Timed out"),
            {"output": "Timed out", "failed": True},
        ),
        (
            from_cursor("postToolUse", tool_name="Read", tool_input={"file_path": "a.py"}),
            {"files": ("a.py",)},
        ),
        (from_cursor("stop", status="completed", loop_count=0), {"moment": "turn_end", "sent_back": False}),
        (from_cursor("stop", status="aborted", loop_count=0), {"sent_back": True}),
    ],
)
def test_cursor_s_events_count_once_though_claude_s_hook_gets_them_too(payload, expected):
    event = parse_event("cursor", payload)
    assert {key: getattr(event, key) for key in expected} == expected
    for name in (payload["hook_event_name"], *HOSTS["claude"].events):
        assert parse_event("claude", payload | {"hook_event_name": name, "session_id": "c1"}) is None


def test_before_a_call_cursor_gets_a_verdict_or_nothing():
    event = parse_event("cursor", from_cursor("beforeShellExecution", command="ls"))
    assert render_reply(event, Reply(context="a remark", message="a line")) == b""
    for decision in ("deny", "ask"):
        reply = rendered(event, decision=decision, context="why", message="a line")
        assert (reply["permission"], reply["agent_message"], len(reply)) == (decision, "why", 3)
    assert parse_event("cursor", from_cursor("preToolUse", **SHELL)) is None
    stop = parse_event("cursor", from_cursor("stop", status="completed"))
    assert rendered(stop, decision="send_back", context="why") == {"followup_message": "why"}


def test_cursor_from_setup_to_a_note_through_the_registered_commands(home, rig, make_repository):
    shop = make_repository()
    for edit in plan_setup(home, ["cursor", "claude"]):
        edit.apply(home)
    rig.start_service()
    said = "Remember that the ledger export needs the flag --minor-units."
    transcript = shop.parent / "c1.jsonl"
    message = {"content": [{"type": "text", "text": f"<user_query>\n{said}\n</user_query>"}]}
    transcript.write_text(json.dumps({"role": "user", "message": message}) + "\n")

    def send(host, event, name, **fields):
        payload = json.dumps(from_cursor(name, workspace_roots=[str(shop)], **fields))
        command = registered_hooks(host)[event]
        return subprocess.run(
            command, shell=True, input=payload, text=True, capture_output=True, check=True
        ).stdout

    for host, event in (("claude", "Stop"), ("cursor", "stop")):
        send(host, event, "stop", status="completed", transcript_path=str(transcript))
    (note,) = wait_for(lambda: list(Vault(home).notes()))
    assert ([source.session for source in note.sources], note.project) == (
        ["cursor/c1"],
        "github.com/acme/shop",
    )

    def prompt(host, event):
        asked = {"prompt": "Which flag does the ledger export need?", "conversation_id": os.urandom(4).hex()}
        return send(host, event, "beforeSubmitPrompt", **asked)

    wait_for(lambda: str(note.path.name) in prompt("cursor", "beforeSubmitPrompt"))
    assert prompt("claude", "UserPromptSubmit") == ""
