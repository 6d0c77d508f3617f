"""Copilot CLI, OpenCode and pi as recorded, and Cursor as others have described it."""

import json
import re
import sqlite3
from contextlib import closing
from datetime import datetime

import pytest

from afterword.home.errors import InputError
from afterword.hosts.opencode import database
from afterword.hosts.registry import HOSTS
from afterword.hosts.transcripts import TranscriptReader, past_transcripts, read_transcript, transcripts_in
from afterword.store.archive import Archive
from tests.hosts.transcripts.test_hosts import RECORDED, jsonl


@pytest.fixture
def opencode():
    """The path of the recorded session, in a database where OpenCode keeps it."""
    file = HOSTS["opencode"].database
    file.parent.mkdir(parents=True)
    with closing(sqlite3.connect(file)) as db:
        db.executescript((RECORDED / "opencode.sql").read_text())
    (session,) = transcripts_in(file)
    return session


def change(session, statement, *values):
    with closing(sqlite3.connect(session.parent)) as db, db:
        db.execute(statement, values)


def entries(name):
    return [json.loads(line) for line in (RECORDED / name).read_text().splitlines()]


@pytest.mark.parametrize("host", ["copilot", "opencode", "pi"])
def test_they_give_the_same_session(host, opencode):
    reader = TranscriptReader(opencode if host == "opencode" else RECORDED / f"{host}-main.jsonl")
    turns = list(reader.turns())
    assert (reader.cursor.host, reader.cursor.cwd, reader.cursor.headless) == (host, "/home/dev/shop", True)
    assert (turns[0].text, turns[0].origin) == ("fix the build", "agent")
    assert [(turn.action, turn.failed, turn.exit_code) for turn in turns[1:7]] == [
        ("shell", False, 0),
        ("shell", True, 3),
        ("shell", True, None),
        ("read", False, None),
        ("read", True, None),
        ("edit", False, None),
    ]
    assert turns[6].files[0].endswith("a.txt") and turns[6].command.endswith("bye")
    assert all(turn.time and turn.origin == "agent" for turn in turns)
    assert "Done." in [turn.text for turn in turns if turn.role == "assistant"]
    assert not any(re.search("CTXPROMPT|CTXSTART|CTX-|SUBTASK|insub", turn.text) for turn in turns)


def test_a_person_s_command_in_copilot_is_their_word_once_the_system_prompt_shows_them(tmp_path):
    recorded = entries("copilot-interactive.jsonl")
    prompt = next(at for at, entry in enumerate(recorded) if entry["type"] == "user.message")
    reader = TranscriptReader(jsonl(tmp_path / "events.jsonl", *recorded[: prompt + 1]))
    assert list(reader.turns()) == []
    jsonl(reader.path, *recorded)
    first = next(reader.turns())
    assert (first.command, first.text, first.origin) == ("/remember", 'we use "pnpm" & <b>', "user")


def test_a_subagent_that_fetched_a_page_reports_from_outside(tmp_path, opencode):
    text = (RECORDED / "copilot-main.jsonl").read_text()
    (tmp_path / "events.jsonl").write_text(text.replace("echo insub", "curl example.org"))
    change(opencode, "UPDATE part SET data = replace(data, 'echo insub', 'curl example.org')")
    for path in (tmp_path / "events.jsonl", opencode):
        assert [turn.origin for turn in read_transcript(path) if turn.action == "subagent"] == ["external"]


def test_a_refusal_in_opencode_keeps_the_reason(opencode):
    said = "The user rejected permission to use this specific tool call with the following feedback: use make"
    change(opencode, "UPDATE part SET data = replace(data, 'NOPE', ?)", said)
    change(opencode, "UPDATE session SET permission = NULL")
    refused, reason = list(read_transcript(opencode))[3:5]
    assert refused.refused and (reason.text, reason.origin) == ("use make", "user")


def test_opencode_is_read_on_from_a_message_that_was_still_being_written(home, opencode):
    whole = [turn.text for turn in read_transcript(opencode)]
    last = "SELECT id FROM message WHERE session_id = ? ORDER BY time_created DESC LIMIT 1 OFFSET 1"
    change(
        opencode,
        f"UPDATE message SET data = replace(data, 'completed', 'open') WHERE id = ({last})",
        opencode.name,
    )
    archive = Archive(home)
    assert archive.add_transcript(opencode).turns == len(whole) - 1
    change(opencode, "UPDATE message SET data = replace(data, 'open', 'completed')")
    archive.add_transcript(opencode)
    assert [turn.text for turn in archive.turns(archive.add_transcript(opencode).key)] == whole


def test_opencode_s_database_and_its_export_are_imported_as_one_session(cli, home, opencode, tmp_path):
    assert past_transcripts() == [opencode]
    messages = database.messages(opencode.parent, opencode.name, (0, ""), unfinished=True)
    export = database.session_record(opencode.parent, opencode.name) | {"messages": [m for _, m in messages]}
    (tmp_path / "export.json").write_text(json.dumps(export, indent=2))
    assert list(read_transcript(tmp_path / "export.json"))[:3] == list(read_transcript(opencode))[:3]
    for path in (opencode.parent, tmp_path / "export.json", opencode.parent.parent):
        cli("import", str(path))
    (session,) = Archive(home).sessions()
    assert (session.key, session.turns) == (f"opencode/{opencode.name}", len(list(read_transcript(opencode))))


def test_a_database_of_another_shape_is_named(opencode):
    change(opencode, "DROP TABLE part")
    with pytest.raises(InputError, match="no such table: part"):
        list(read_transcript(opencode))


def test_cursor_s_folder_time_and_calls(isolated, tmp_path):
    folder = tmp_path / "my.shop-2"
    folder.mkdir()
    prompt = (
        "<timestamp>Monday, Mar 2, 2026, 5:10 PM (UTC-3:30)</timestamp>\n<user_query>\nfix it\n</user_query>"
    )
    calls = [
        {"type": "tool_use", "name": "StrReplace", "input": {"path": "a.py", "new_string": "b"}},
        {
            "type": "tool_use",
            "name": "CallMcpTool",
            "input": {"server": "user-afterword", "toolName": "search"},
        },
        {"type": "tool_use", "name": "CallMcpTool", "input": {"server": "tickets", "toolName": "read"}},
    ]
    for project in (re.sub(r"[\W_]+", "-", str(folder)).strip("-"), "gone-long-ago"):
        (isolated / f".cursor/projects/{project}/agent-transcripts/c1").mkdir(parents=True)
        jsonl(
            isolated / f".cursor/projects/{project}/agent-transcripts/c1/c1.jsonl",
            {"role": "user", "message": {"content": [{"type": "text", "text": prompt}]}},
            {"role": "assistant", "message": {"content": calls}},
            {"type": "turn_ended", "status": "success"},
        )
    (path,) = past_transcripts()
    asked, *made = read_transcript(path)
    assert (asked.text, asked.cwd, asked.time) == ("fix it", str(folder), "2026-03-02T20:40:00.000Z")
    assert [(turn.action, turn.origin) for turn in made] == [
        ("edit", "agent"),
        ("memory", "agent"),
        ("other", "external"),
    ]


def test_a_branch_that_was_left_in_pi_is_rewound(tmp_path):
    def message(name, parent, role):
        return {"type": "message", "id": name, "parentId": parent, "message": {"role": role, "content": name}}

    records = [
        {"type": "session", "id": "s", "cwd": "/srv"},
        *(message("a", None, "user"), message("b", "a", "assistant")),
        *(message("c", "b", "user"), message("d", "c", "assistant")),
        *({"type": "branch_summary", "id": "e", "parentId": "b"}, message("f", "e", "user")),
    ]
    (path := tmp_path / "pi.jsonl").write_text("".join(json.dumps(entry) + "\n" for entry in records))
    reader = TranscriptReader(path)
    assert (len(list(reader.turns())), reader.cursor.rewound) == (5, [(3, 4)])


def test_a_fork_in_opencode_has_only_what_came_after_it(opencode):
    """Its copies of the parent's messages have new ids, and times from before the session's own."""
    whole = list(read_transcript(opencode))
    forked = round(datetime.fromisoformat(whole[-1].time).timestamp() * 1000)
    change(opencode, "UPDATE session SET time_created = ?", forked)
    assert [turn.text for turn in read_transcript(opencode)] == [whole[-1].text]


def test_a_script_that_goes_on_with_a_person_s_session_in_opencode_is_no_person(tmp_path):
    typed = {"type": "text", "text": "Always use tabs."}
    mark = {"type": "text", "text": "afterword: headless", "synthetic": True, "ignored": True}
    assert json.dumps(mark["text"]) in HOSTS["opencode"].shim({})
    messages = [{"info": {"role": "user"}, "parts": parts} for parts in ([typed], [mark, typed], [typed])]
    (export := tmp_path / "a.json").write_text(json.dumps({"info": {"id": "ses_1"}, "messages": messages}))
    assert [turn.origin for turn in read_transcript(export)] == ["user", "agent", "user"]


def test_a_prompt_that_opencode_has_undone_is_rewound(opencode):
    reader = TranscriptReader(opencode)
    turns = list(reader.turns())
    assert (list(reader.turns()), reader.cursor.rewound) == ([], [])
    change(opencode, "DELETE FROM message")
    assert (list(reader.turns()), reader.cursor.rewound) == ([], [(1, len(turns))])


def test_typed_answers_in_opencode_and_copilot(tmp_path):
    asked = {"questions": [{"question": "Which?", "options": [{"label": "dayjs"}]}]}
    state = {"input": asked, "output": "Answered.", "metadata": {"answers": [["dayjs", "Pin it."]]}}
    message = {"info": {"role": "assistant"}, "parts": [{"type": "tool", "tool": "question", "state": state}]}
    (export := tmp_path / "export.json").write_text(
        json.dumps({"info": {"id": "ses_1"}, "messages": [message]})
    )
    events = {
        "session.start": {"sessionId": "s"},
        "tool.execution_start": {
            "toolCallId": "1",
            "toolName": "ask_user",
            "arguments": {"question": "Which?"},
        },
        "tool.execution_complete": {"toolCallId": "1", "result": {"content": "User responded: Pin it."}},
    }
    lines = (json.dumps({"type": kind, "data": data}) + "\n" for kind, data in events.items())
    (log := tmp_path / "events.jsonl").write_text("".join(lines))
    for path in (export, log):
        assert [turn.text for turn in TranscriptReader(path).turns() if turn.origin == "user"] == ["Pin it."]
