"""`payloads/` holds what Claude Code 2.1.328, Codex 0.169.0 and Gemini CLI 0.61.0 sent to a hook."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterword.hosts.events import Reply
from afterword.hosts.payloads import parse_event, render_reply
from afterword.hosts.registry import HOSTS

RECORDED = Path(__file__).with_name("payloads")
FAILURE = "building\nError: ENOSPC: no space left on device, write"


def recorded(name, **changes):
    payload = json.loads((RECORDED / f"{name}.json").read_text()) | changes
    return parse_event(name.partition("/")[0], payload)


def rendered(event, **reply):
    return json.loads(render_reply(event, Reply(**reply)))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("claude/SessionStart-compact", {"moment": "start", "source": "compact"}),
        ("claude/UserPromptSubmit", {"moment": "prompt", "prompt": "fix the build"}),
        ("claude/UserPromptSubmit-task-notification", {"moment": "prompt", "prompt": ""}),
        ("claude/PreToolUse-shell", {"moment": "before_command", "command": "sh b.sh"}),
        ("claude/PostToolUse-shell-ok", {"output": "hello", "exit_code": 0}),
        ("claude/PostToolUse-shell-in-subagent", {"subagent": "ab218c1d1fa68318e"}),
        ("claude/PostToolUseFailure-shell-failed", {"output": FAILURE, "exit_code": 28}),
        ("claude/PostToolUse-edit", {"moment": "after_tool", "files": ("/home/user/project/notes.txt",)}),
        ("claude/SubagentStart", {"moment": "subagent", "subagent": "ab218c1d1fa68318e"}),
        ("claude/Stop", {"last_words": "FINAL: the disk was full.", "sent_back": False}),
        ("codex/PostToolUse-edit", {"action": "edit", "files": ("notes.txt",), "failed": False}),
        ("gemini/AfterAgent", {"last_words": "FINAL: the disk was full."}),
        ("claude/PreCompact", {"moment": "before_compaction"}),
        ("codex/PreToolUse-shell", {"moment": "before_command", "command": "sh b.sh"}),
        ("codex/PostToolUse-shell-failed", {"output": FAILURE + "\n", "exit_code": None}),
        ("codex/Stop", {"moment": "turn_end"}),
        ("gemini/BeforeAgent", {"prompt": "fix the build"}),
        ("gemini/BeforeTool-shell", {"moment": "before_command", "command": "sh b.sh"}),
        ("gemini/AfterTool-shell-ok", {"output": "hello", "exit_code": 0}),
        ("gemini/AfterTool-shell-failed", {"output": FAILURE, "exit_code": 28}),
        ("gemini/SessionEnd", {"moment": "end", "session": "gemini/8947bba2-502c-4ed5-8cb6-e5866c2a0f36"}),
    ],
)
def test_recorded_payloads(name, expected):
    event = recorded(name)
    assert {key: getattr(event, key) for key in expected} == expected


@pytest.mark.parametrize("name", ["gemini/PreCompress", "claude/SubagentStop"])
def test_other_events_are_not_answered(name):
    assert recorded(name) is None


def test_codex_without_a_transcript_is_not_answered():
    assert recorded("codex/UserPromptSubmit", transcript_path=None) is None


@pytest.mark.parametrize("size", [10, 500_000])
def test_codex_exit_code_comes_from_the_transcript(tmp_path, size):
    def record(call, code):
        output = '"exit_code":0' + "x" * size
        item = {"type": "CommandExecution", "id": call, "aggregated_output": output, "exit_code": code}
        return json.dumps({"payload": {"item": item}}, separators=(",", ":")) + "\n"

    transcript = tmp_path / "rollout.jsonl"
    transcript.write_text(record("a", 28) + record("b", 1))
    event = recorded("codex/PostToolUse-shell-failed", transcript_path=str(transcript), tool_use_id="a")
    assert event.exit_code == 28


def test_an_exit_code_in_gemini_output_is_only_output():
    text = "Output: Exit Code: 3\nExit Code: 4\nfine\nProcess Group PGID: 7"
    assert recorded("gemini/AfterTool-shell-ok", tool_response={"llmContent": text}).exit_code == 0


def test_context_is_cut_to_what_hosts_accept():
    output = rendered(recorded("codex/UserPromptSubmit"), context="é" * 9000 + "\ud800", message="a\nb")
    assert 9_000 < len(output["hookSpecificOutput"]["additionalContext"].encode()) < 10_000
    assert output["systemMessage"] == "a b"


def test_nothing_is_printed_when_empty_or_at_turn_end():
    assert render_reply(recorded("codex/UserPromptSubmit"), Reply()) == b""
    assert render_reply(recorded("codex/Stop"), Reply(context="x", message="y")) == b""


def test_only_claude_with_a_person_is_asked(tmp_path):
    transcript = tmp_path / "session.jsonl"
    for name, entrypoint, asked in [
        ("claude/PreToolUse-shell", "cli", True),
        ("claude/PreToolUse-shell", "sdk-cli", False),
        ("codex/PreToolUse-shell", "cli", False),
        ("gemini/BeforeTool-shell", "cli", False),
    ]:
        transcript.write_text(f'{{"entrypoint":"{entrypoint}"}}\n')
        event = replace(recorded(name), transcript=str(transcript))
        assert (b'"ask"' in render_reply(event, Reply(context="why", decision="ask"))) is asked


JSON = st.recursive(
    st.none() | st.integers() | st.text(st.characters()),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["command", "stdout", "llmContent"]), inner)
    ),
    max_leaves=3,
)
KEYS = ["transcript_path", "cwd", "prompt", "tool_name", "tool_input", "tool_response", "error"]


@given(st.sampled_from(sorted(RECORDED.glob("*/*.json"))), st.dictionaries(st.sampled_from(KEYS), JSON))
def test_no_payload_raises(path, damage):
    event = parse_event(path.parent.name, json.loads(path.read_text()) | damage)
    if event:
        assert event.name in HOSTS[event.host].events
        assert (event.prompt + event.command + event.output + event.cwd + event.session).encode()


def test_codex_names_a_subagents_task_in_its_transcript(tmp_path):
    path, codex = tmp_path / "rollout.jsonl", HOSTS["codex"]
    path.write_text('{"type":"session_meta","payload":{"agent_path":"/root/tidy/disk"}}\n')
    call = {"session_id": "s", "tool_name": "spawn_agent", "tool_input": {"task_name": "disk"}}
    launch = parse_event("codex", {"hook_event_name": "PreToolUse", "transcript_path": str(path), **call})
    start = {"hook_event_name": "SubagentStart", "session_id": "s", "transcript_path": str(path)}
    assert codex.launched_task(launch) == codex.own_task(parse_event("codex", start)) == "disk"
