import json
import time

import pytest

from afterword.home.config import set_config
from afterword.home.errors import InputError, LimitError
from afterword.hosts.transcripts import Turn
from afterword.recall.compaction.rules import summarise_by_rule
from afterword.recall.moments.handover import handover_text
from afterword.store import scratch
from afterword.store.archive import Archive
from tests.rig import write_transcript

GOAL = "Move the invoices to the new ledger"


def said(text):
    return Turn(role="user", origin="user", text=text)


def shell(command, exit_code, output):
    return Turn(
        role="tool", action="shell", command=command, text=output, exit_code=exit_code, failed=bool(exit_code)
    )


def test_the_hand_over_has_what_is_open_and_nothing_settled(home):
    todos = (("Copy 2024", "completed"), ("Copy 2025", "in_progress"), ("Drop the old table", "pending"))
    turns = [
        said(GOAL),
        shell("pytest tests/a.py", 1, "AssertionError: totals differ"),
        Turn(role="assistant", text="Let me look. I chose batches of 500 because of the lock. Running now."),
        said("yes"),
        said("Never touch the payouts table"),
        Turn(role="tool", action="edit", text="OLD OUTPUT", files=("/shop/ledger.py",)),
        Turn(role="tool", action="plan", text="", todos=todos),
        shell("pytest -x tests/a.py | tail", 0, "OLD OUTPUT\n3 passed"),
        shell("./migrate.sh", 1, "OLD OUTPUT\nERROR: permission denied for table ledger"),
        shell("grep -r TODO .", 1, ""),
    ]
    assert handover_text(home, turns, "/shop").splitlines()[:-2] == [
        "## The user's goal, in their words",
        f"> {GOAL}",
        "## The user's later instructions, oldest first",
        "> Never touch the payouts table",
        "## Decisions, as the agent put them",
        "- I chose batches of 500 because of the lock.",
        "## Open to-dos",
        "- Copy 2025 (in progress)",
        "- Drop the old table",
        "## Unresolved failures",
        "- `./migrate.sh`: ERROR: permission denied for table ledger",
        "## Files last touched, newest first",
        "- ledger.py (edited)",
    ]


def test_a_long_session_keeps_its_goal_its_rules_and_its_latest_request(agent, tmp_path):
    steps = [f"Step {number}: {'請確認這個欄位' * 80}" for number in range(200)]
    prompts = [GOAL, "Never touch the payouts table", *steps, "Now write the summary"]
    transcript = write_transcript(tmp_path / "one.jsonl", *prompts, cwd=agent.project)
    agent.write_notes(40, "type: feedback\norigin: user", "# Rule {0}\n" + "Align numbers right. " * 20)
    for number in range(30):
        scratch.append(agent.home, agent.project, f"jotting {number} {'x' * 400}")
    context = agent.start("compact", transcript=str(transcript)).context
    assert all(text in context for text in (GOAL, "Never touch", "write the summary", "jotting 29", "Align"))
    assert len(context.encode()) < 10_000


def test_the_transcript_is_archived_before_compaction(agent, tmp_path, cli):
    transcript = write_transcript(tmp_path / "one.jsonl", GOAL, cwd=agent.project)
    agent.event("before_compaction", transcript=str(transcript))
    assert Archive(agent.home).session("claude/one").turns == 2
    write_transcript(transcript, "Keep the old ids", cwd=agent.project)
    (agent.project / "src").mkdir()
    found = json.loads(cli("handover", "--json", cwd=agent.project / "src").stdout)
    assert found["session"] == "claude/one" and GOAL in found["text"] and "old ids" in found["text"]
    assert "No session of this project" in cli("handover", cwd=tmp_path).stdout


def test_an_excluded_folder_gets_its_hand_over_and_stores_nothing(agent, tmp_path):
    agent.home.require_writable()
    set_config(agent.home.config_file, "capture.exclude", f'["{agent.project}"]')
    transcript = write_transcript(tmp_path / "one.jsonl", GOAL, cwd=agent.project)
    assert GOAL in agent.start("compact", transcript=str(transcript)).context
    assert Archive(agent.home).count() == 0


@pytest.mark.parametrize("content", [None, b"", b"\xff\x00junk\n{"])
def test_a_lost_transcript_still_brings_the_pad_back(agent, tmp_path, content):
    if content is not None:
        (tmp_path / "one.jsonl").write_bytes(content)
    scratch.append(agent.home, agent.project, "batch 7 is done")
    assert "batch 7 is done" in agent.start("compact", transcript=str(tmp_path / "one.jsonl")).context


def test_a_gemini_summary_is_noticed_once_at_the_next_prompt(agent, tmp_path):
    transcript = tmp_path / "session.jsonl"
    scratch.append(agent.home, agent.project, "batch 7 is done")

    def restored_after(text):
        with transcript.open("a") as file:
            file.write(json.dumps({"$set": {"messages": [text]}}) + "\n")
        return "batch 7" in agent.ask("ok", host="gemini", transcript=str(transcript)).context

    first, second = (f"<state_snapshot>{number}</state_snapshot>" for number in (1, 2))
    assert [*map(restored_after, ["hello", first, first, second])] == [False, True, False, True]


def test_the_pad_belongs_to_its_project_and_never_becomes_a_note(agent, make_repository, cli):
    token = "ghp_" + "aB3" * 12
    cli("scratch", "batch", "7", "used", token, cwd=agent.project)
    shown = cli("scratch", cwd=agent.project).stdout
    assert "batch 7 used" in shown and token not in shown
    assert scratch.read(agent.home, make_repository("other/shop", remote=None)) == []
    assert agent.recaller.index.refresh().changed == 0
    assert "empty" in cli("scratch", "--clear", cwd=agent.project).stdout


def test_the_pad_expires_and_is_bounded(agent, monkeypatch):
    for number in range(scratch.MAX_JOTTINGS + 1):
        scratch.append(agent.home, agent.project, f"jotting {number}")
    for text, error in ((" ", InputError), ("x" * 2_001, LimitError)):
        with pytest.raises(error):
            scratch.append(agent.home, agent.project, text, replace=True)
    assert scratch.read(agent.home, agent.project)[0].text == "jotting 1"
    later = time.time() + 8 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    assert scratch.read(agent.home, agent.project) == []
    scratch.prune(agent.home)
    assert not agent.home.db.execute("SELECT 1 FROM scratch").fetchone()


def test_the_hand_over_and_a_summary_keep_a_sentence_with_an_abbreviation_whole(home):
    rule, choice = "Never touch generated files, e.g. schema.py.", "I chose a cache, i.e. Redis, for this."
    summary = summarise_by_rule([{"role": "user", "content": rule}, {"role": "assistant", "content": choice}])
    assert summary.decisions == [rule, choice]
    assert f"- {choice}" in handover_text(home, [Turn(role="assistant", text=choice)], "").splitlines()
