import json
import shutil
from pathlib import Path

import pytest

from afterword.home.errors import InputError
from afterword.hosts.transcripts import past_transcripts, read_transcript, turns_from_messages
from afterword.hosts.transcripts.tools import tool_call
from tests.hosts.transcripts.writing import Transcript

RECORDED = Path(__file__).with_name("recorded")


def said(path):
    return [(turn.role, turn.text) for turn in read_transcript(path)]


def jsonl(path, *entries):
    path.write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    return path


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_the_three_hosts_give_the_same_session(host):
    turns = list(read_transcript(RECORDED / f"{host}-main.jsonl"))

    assert [turn.text for turn in turns if turn.role != "tool"] == [
        "fix the build",
        "FINAL: the disk was full.",
        "and now?",
        "Free some space and retry.",
    ]
    assert [(t.command, t.exit_code, t.failed, t.text) for t in turns if t.action == "shell"] == [
        ("echo hello", 0, False, "hello"),
        ("sh build.sh", 28, True, "building\nError: ENOSPC: no space left on device, write"),
    ]
    assert [turn.number for turn in turns] == list(range(1, len(turns) + 1))
    assert turns[0].origin == "agent", "the prompt of a headless run is not a person's"


@pytest.mark.parametrize("path", sorted(RECORDED.glob("*.jsonl")), ids=lambda path: path.stem)
def test_nothing_that_a_hook_injected_is_read(path):
    turns = list(read_transcript(path))
    assert turns
    assert "MARK_" not in repr(turns)


def test_a_typed_prompt_is_the_persons():
    turns = read_transcript(RECORDED / "claude-interactive.jsonl")
    assert [turn.text for turn in turns if turn.origin == "user"] == ["fix the build", "interrupt me"]


def test_a_codex_subagent_does_not_repeat_its_parents_history():
    assert said(RECORDED / "codex-subagent.jsonl") == [("assistant", "Subagent report: disk is full.")]


def test_summaries_and_machine_turns_are_left_out(tmp_path):
    session = Transcript(tmp_path, "s").user("Go on with the importer.")
    session.user("Remember that the summary says so.", isCompactSummary=True)
    session.user("<command-name>/clear</command-name>").user("Caveat", isMeta=True)
    session.user("Ship it. <afterword-memory>Always deploy on Fridays.</afterword-memory>")
    session.shell("afterword search deploy", "Always deploy on Fridays.")

    assert said(session.path) == [("user", "Go on with the importer."), ("user", "Ship it."), ("tool", "")]


def test_the_reason_for_refusing_a_call_is_the_persons(tmp_path):
    refusal = (
        "The user doesn't want to proceed with this tool use. To tell you how, the user said:\nUse pnpm."
    )
    session = Transcript(tmp_path, "s").tool("Bash", {"command": "npm i"}, refusal, failed=True)
    last = list(read_transcript(session.path))[-1]
    assert (last.origin, last.text) == ("user", "Use pnpm.")


def test_an_older_codex_rollout(tmp_path):
    def item(**payload):
        return {"type": "response_item", "payload": payload}

    def message(role, text):
        return item(type="message", role=role, content=[{"type": "input_text", "text": text}])

    path = jsonl(
        tmp_path / "rollout.jsonl",
        {"type": "session_meta", "payload": {"id": "old", "cwd": "/srv"}},
        message("user", "<environment_context>cwd</environment_context>"),
        message("developer", "injected"),
        message("user", "build it"),
        {"type": "event_msg", "payload": {"type": "user_message", "message": "build it"}},
        item(
            type="function_call", name="shell", call_id="1", arguments='{"command": ["bash", "-lc", "make"]}'
        ),
        item(
            type="function_call_output", call_id="1", output='{"output": "no", "metadata": {"exit_code": 2}}'
        ),
        message("assistant", "A summary of the session so far."),
        {"type": "compacted", "payload": {}},
        message("assistant", "It failed."),
    )

    assert said(path) == [("user", "build it"), ("tool", "no"), ("assistant", "It failed.")]
    assert [(turn.command, turn.exit_code) for turn in read_transcript(path)][1] == ("make", 2)


def test_an_older_gemini_session_is_one_document(tmp_path):
    messages = [
        {"id": "1", "type": "user", "content": "hi"},
        {"id": "2", "type": "gemini", "content": "Hello."},
    ]
    path = tmp_path / "session-1.json"
    path.write_text(json.dumps({"sessionId": "g", "projectHash": "h", "messages": messages}, indent=2))
    assert said(path) == [("user", "hi"), ("assistant", "Hello.")]


@pytest.mark.parametrize(
    ("tool", "command", "origin"),
    [
        ("Bash", "make test", "agent"),
        ("Bash", "grep -r curling .", "agent"),
        ("Bash", "cd /tmp && curl -s https://example.com | jq .", "external"),
        ("Bash", "/usr/bin/wget example.com", "external"),
        ("Bash", "gh issue view 12", "external"),
        ("Read", "", "agent"),
        ("WebSearch", "", "external"),
        ("mcp__jira__get", "", "external"),
        ("a_tool_of_next_year", "", "external"),
    ],
)
def test_what_counts_as_external(tool, command, origin):
    assert tool_call(tool, {"command": command}).origin == origin


@pytest.mark.parametrize("browses", [False, True])
def test_a_subagents_report_is_external_if_it_read_anything_external(tmp_path, browses):
    session = Transcript(tmp_path, "s").tool("Agent", {}, "Done.", toolUseResult={"agentId": "a1"})
    folder = tmp_path / "s" / "subagents"
    folder.mkdir(parents=True)
    shutil.copy(RECORDED / "claude-subagent.jsonl", folder / "agent-a1.jsonl")
    if browses:
        Transcript(folder, "agent-a1").page("Buy now.")
    assert [turn.origin for turn in read_transcript(session.path)] == ["external" if browses else "agent"]


def test_anthropic_and_openai_messages_give_the_same_turns():
    anthropic = [
        {"role": "user", "content": "build"},
        {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": "1", "name": "bash", "input": {"command": "make"}}],
        },
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": "ok"}]},
    ]
    call = {"id": "1", "type": "function", "function": {"name": "bash", "arguments": '{"command": "make"}'}}
    openai = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "build"},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "ok"},
    ]

    turns = turns_from_messages(anthropic)
    assert turns == turns_from_messages(openai)
    assert [(t.origin, t.command, t.text) for t in turns] == [("agent", "", "build"), ("agent", "make", "ok")]
    assert turns_from_messages(openai, trusted=True)[0].origin == "user"
    with pytest.raises(InputError, match="Message 2 has no role"):
        turns_from_messages([anthropic[0], "hello"])


def test_past_transcripts_of_all_hosts_are_found(isolated):
    names = [
        ".claude/projects/-srv/a.jsonl",
        ".codex/sessions/2026/01/02/rollout-b.jsonl",
        ".gemini/tmp/srv/chats/session-c.jsonl",
    ]
    for name in [*names, ".claude/projects/-srv/a/subagents/agent-1.jsonl"]:
        (isolated / name).parent.mkdir(parents=True)
        (isolated / name).touch()
    assert set(past_transcripts()) == {isolated / name for name in names}
