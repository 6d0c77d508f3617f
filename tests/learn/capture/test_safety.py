import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from afterword.home import Home
from afterword.home.config import set_config
from afterword.home.notices import faults
from afterword.learn import capture
from afterword.models.llm.testing import Failure
from afterword.recall.opening import open_recaller
from afterword.runtime.schedule import spooled
from afterword.runtime.worker import JOBS
from afterword.store.archive import Archive
from tests.hosts.transcripts.test_reader import RECORDED, places
from tests.hosts.transcripts.writing import TOKEN
from tests.learn.capture.helpers import (
    FIX,
    HEAP,
    files_holding,
    fixes_the_build,
    hook,
    lesson,
    notes,
    reply,
    run,
)

TARGET = "7k3m9q2x"


def test_a_kill_at_any_write_loses_no_session_and_duplicates_no_note(home, new_session, tmp_path):
    home.vault.mkdir(parents=True)
    (home.vault / "feed.md").write_text(
        f"---\nid: {TARGET}\n---\n# Stock feed\n\nThe stock feed lands at 05:00.\n"
    )
    session = fixes_the_build(new_session()).user("The stock feed lands at 07:00 now. Prices include tax.")
    lessons = (
        lesson(HEAP, f"Build with `{FIX}`.", type="gotcha"),
        lesson("lands at 07:00 now", "The stock feed lands at 07:00.", move="revise", target=TARGET),
        lesson("Prices include tax", "Prices include tax."),
    )
    set_config(home.config_file, "llm.backend", "command")
    set_config(home.config_file, "llm.command", shlex.join(["echo", json.dumps(reply(*lessons))]))
    hook(home, session)
    home.db.close()

    subprocess.run(
        [sys.executable, Path(__file__).with_name("killed.py"), home.root, tmp_path / "k"], check=True
    )

    roots = list((tmp_path / "k").iterdir())
    assert len(roots) > 30
    for root in roots:
        recaller = open_recaller(after := Home(root), vectors=False)
        JOBS["vault"](recaller)
        assert capture.run_due(recaller) is None
        found = [(note.body, len(note.sources), note.history.count("05:00")) for note in notes(after)]
        assert sorted(found) == sorted((one["body"], 1, int("move" in one)) for one in lessons), root
        assert [turn.number for turn in Archive(after).turns(session.key)] == [1, 2, 3, 4]
        assert (capture.status(after).spooled, faults(after)) == (0, {})
        after.db.close()


def test_a_note_that_was_saved_but_not_indexed_is_not_saved_again(home, recaller, new_session, monkeypatch):
    def no_room(*_):
        raise OSError("No space left on device")

    hook(home, new_session().user("Remember that invoices go out on Fridays."))
    with monkeypatch.context() as full_disk:
        full_disk.setattr(recaller.index, "refresh", no_room)
        capture.run_due(recaller)
    (note,) = notes(home)
    note.path.write_text(note.path.read_text() + "\nAsk finance first.\n")
    capture.run_due(recaller)
    assert not spooled(home) and len(notes(home)) == 1


def test_a_token_anywhere_in_a_session_reaches_no_file_or_prompt(home, recaller, model, new_session):
    session = new_session().user(f"Use {TOKEN}. Remember that the password is in the team vault.")
    session.shell("./release", f"Error: bad credentials {TOKEN}", 1).shell(f"GH={TOKEN} ./release", "done")
    session.tool(f"mcp__{TOKEN}", {TOKEN: [f"a\n{TOKEN}"]}, [{"type": "text", "text": f"\x1b[1m{TOKEN}"}])
    session.tool("Write", {"file_path": f"/{TOKEN}", "content": TOKEN}, toolUseResult={"meta": TOKEN})
    session.tool("TaskCreate", {"subject": TOKEN}).tool("TaskUpdate", {"taskId": "1", "status": TOKEN})
    session.write(
        "assistant", [{"type": "tool_use", "id": TOKEN, "name": "Bash", "input": {"command": TOKEN}}]
    )
    every_field = dict.fromkeys(["title", "description", "history"], TOKEN) | {"asked_as": [TOKEN]}
    echoed = lesson("bad credentials", f"Release with {TOKEN}.", **every_field)
    model.replies = [Failure(401, f"bad key {TOKEN}"), reply(echoed)]

    hook(home, session)
    assert not files_holding(home, TOKEN[4:])
    capture.run_due(recaller)
    assert not files_holding(home, TOKEN[4:])
    capture.capture_queued(recaller)

    assert Archive(home).search("credentials")
    assert not files_holding(home, TOKEN[4:])
    assert [TOKEN[4:] in prompt for prompt in model.prompts] == [False, False]
    assert {"Release with [redacted].", "The password is in the team vault."} <= {n.body for n in notes(home)}


@pytest.mark.parametrize(
    "source", [path for path in RECORDED if "main" in path.name], ids=lambda path: path.stem
)
def test_a_token_in_every_field_of_each_hosts_transcript(home, recaller, model, tmp_path, source):
    entries = list(map(json.loads, source.read_text().splitlines()))
    structure = ("type", "role", "name", "history_mode", "status")
    for container, key in list(places(entries)):
        if isinstance(container[key], str) and key not in structure and container[key] != "-lc":
            container[key] += f" {TOKEN}"
    path = tmp_path / "transcript.jsonl"
    path.write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    set_config(home.config_file, "capture.headless", True)

    capture.capture_transcripts(recaller, [path])

    assert Archive(home).search("ENOSPC" if "ENOSPC" in source.read_text() else "hello")  # a tool's output
    assert not files_holding(home, TOKEN[4:])
    assert "fix the build [redacted]" in model.prompts[0]
    assert TOKEN[4:] not in model.prompts[0]


def test_capture_leaves_the_transcript_and_the_repository_alone(recaller, new_session, project):
    session = fixes_the_build(new_session())
    before = session.path.read_bytes()
    assert run(recaller, session).outcomes
    assert (session.path.read_bytes(), [path.name for path in project.iterdir()]) == (before, [".git"])
