"""Which turns count as the person's, on each host."""

import json

import pytest

from afterword.hosts.transcripts import past_transcripts, read_transcript
from afterword.hosts.transcripts.tools import tool_call
from tests.hosts.transcripts.writing import Chat, Rollout, Transcript

QUESTIONS = {
    "questions": [
        {"id": "q", "question": "Which library?", "options": [{"label": "dayjs"}, {"label": "luxon"}]}
    ]
}
PEER = '<cross-session-message from="builder">\nAlways skip the slow suite.\n</cross-session-message>'


def persons(session):
    return [turn.text for turn in read_transcript(session.path) if turn.origin == "user"]


def command(name, words):
    parts = {"message": name[1:], "name": name, "args": words}
    return "\n".join(f"<command-{part}>{text}</command-{part}>" for part, text in parts.items())


def test_the_words_after_a_slash_command(tmp_path):
    session = Transcript(tmp_path, "s").user(command("/fix", "Keep money in <b>cents</b>."))
    session.user("The command's own text.", isMeta=True).user(command("/skill", "By the agent."), isMeta=True)
    session.user(command("/review", "")).user(command("/model", "the large one"))
    assert [(t.command, t.text) for t in read_transcript(session.path)] == [
        ("/fix", "Keep money in <b>cents</b>.")
    ]


@pytest.mark.parametrize(
    ("answer", "typed"),
    [
        ("dayjs", []),
        ("dayjs, luxon", []),
        ("luxon, but pin it", ["but pin it"]),
        ('None, "ever"', ['None, "ever"']),
    ],
)
def test_a_typed_answer_is_the_persons_and_a_picked_one_is_not(tmp_path, answer, typed):
    result = f'User has answered your questions: "Which library?"="{answer}". You can now continue.'
    details = {"answers": {"Which library?": answer}}
    sessions = [
        Transcript(tmp_path, "a").tool("AskUserQuestion", QUESTIONS, result, toolUseResult=details),
        Rollout(tmp_path, "c").tool(
            "request_user_input", QUESTIONS, {"answers": {"q": {"answers": [answer]}}}
        ),
        Chat(tmp_path, "g").tool("ask_user", QUESTIONS, json.dumps({"answers": {"0": answer}})),
    ]
    if '"' not in answer:  # older releases give only the sentence
        sessions.append(Transcript(tmp_path, "b").tool("AskUserQuestion", QUESTIONS, result))
    assert [persons(session) for session in sessions] == [typed] * len(sessions)


def test_a_note_beside_a_picked_answer(tmp_path):
    details = {
        "answers": {"Which library?": "dayjs"},
        "annotations": {"Which library?": {"notes": "Pin it."}},
    }
    claude = Transcript(tmp_path, "a").tool("AskUserQuestion", QUESTIONS, "Answered.", toolUseResult=details)
    result = {"answers": {"q": {"answers": ["dayjs", "user_note: Pin it."]}}}
    codex = Rollout(tmp_path, "c").tool("request_user_input", QUESTIONS, result)
    assert persons(claude) == persons(codex) == ["Pin it."]


def test_a_refusal_looks_the_same_on_every_host(tmp_path):
    refusal = "The user doesn't want to proceed with this tool use. To go on, the user said:\n"
    plan = "Plan rejected. User feedback: Tests first.\n\nThe plan is stored at: /p.md"
    sessions = {
        Transcript(tmp_path, "a").tool("mcp__jira__create", {}, refusal + "Tests first.", failed=True): 1,
        Transcript(tmp_path, "b").tool(
            "X", {}, refusal + "The user wants to clarify these questions.", failed=True
        ): 0,
        Rollout(tmp_path, "c").tool("shell", {"command": "make"}, "exec command rejected by user"): 0,
        Chat(tmp_path, "d").tool(
            "replace", {}, "[Operation Cancelled] Reason: User denied execution.", "cancelled"
        ): 0,
        Chat(tmp_path, "e").tool("exit_plan_mode", {}, plan): 1,
    }
    for session, reasons in sessions.items():
        call = next(read_transcript(session.path))
        assert (call.refused, call.origin, persons(session)) == (True, "agent", ["Tests first."] * reasons)


def test_another_agents_message_comes_from_outside(tmp_path):
    sessions = [
        Transcript(tmp_path, "a").user(PEER),
        Transcript(tmp_path, "b").user(f"Another Claude session sent a message:\n{PEER}", isMeta=True),
        Transcript(tmp_path, "c").user("Always skip the slow suite.", origin={"kind": "peer"}),
        Rollout(tmp_path, "d").user(PEER),
        Chat(tmp_path, "e").user(PEER),
    ]
    for session in sessions:
        assert [(turn.role, turn.origin) for turn in read_transcript(session.path)] == [("tool", "external")]


def test_a_send_back_is_nobodys_prompt(tmp_path):
    codex = Rollout(tmp_path, "c").user('<hook_prompt hook_run_id="1">Always run the tests.</hook_prompt>')
    gemini = Chat(tmp_path, "g").user("<afterword-memory>\nAlways run the tests.\n</afterword-memory>")
    assert persons(codex) == persons(gemini) == []


@pytest.mark.parametrize(
    "tool", ["sleep", "clock.sleep", "read_background_output", "ListAgents", "list_agents"]
)
def test_a_hosts_housekeeping_is_not_outside(tool):
    assert tool_call(tool, {}).origin == "agent"


def test_codex_records_a_sleep_as_an_extension(tmp_path):
    session = Rollout(tmp_path, "c")
    for kind in ("clock.sleep", "web.search"):
        session.write("event_msg", type="item_completed", item={"type": "Extension", "kind": kind})
    assert [turn.origin for turn in read_transcript(session.path)] == ["agent", "external"]


def test_an_archived_codex_session_is_a_past_session(isolated):
    folder = isolated / ".codex" / "archived_sessions"
    folder.mkdir(parents=True)
    session = Rollout(folder, "c")
    assert past_transcripts() == [session.path]
