import json
import time
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from afterword.home.config import set_config
from afterword.home.projects import Scope
from afterword.hosts.transcripts import Turn
from afterword.manage.report.build import build_report
from afterword.models.llm import ledger
from afterword.recall.opening import open_recaller
from afterword.store import incidents, recall_log
from afterword.store.incidents import Incident
from afterword.store.vault.changes import Add, Undo
from afterword.store.vault.note import Draft
from tests.interfaces.map.samples import DRAFTS
from tests.interfaces.web.lived_in import PROMPT, UNRELATED, ask

SHOP = "example.com/shop"
DAY = 86_400


@pytest.fixture
def recaller(home):
    set_config(home.config_file, "encoder.model", "none")
    return open_recaller(home)


def play(store, marks, days_ago, key="lint"):
    """A session of the shop for each mark, a minute apart: `x` where it happened, and `X` though told."""
    for mark in marks:
        number = store.archive.count()
        moment = time.time() - days_ago * DAY + 60 * number
        stamp, session = datetime.fromtimestamp(moment, UTC).isoformat(), f"claude/{number}"
        store.archive.add_conversation(session, [Turn(role="user", text="Go", time=stamp)], project=SHOP)
        found = [Incident(kind="rule", key=key, turn=1, subject=f"{key} fails", time=stamp)] * (mark != ".")
        incidents.record(store.home, session, [(SHOP, each) for each in found], 1)
        if mark == "X":
            note = recall_log.LoggedNote(store.index.listing()[0].id, "", "", None, True, "", None)
            with store.home.transaction() as db:
                recall_log.insert(db, recall_log.Entry(0, moment, session, SHOP, "start", "", "", (note,)))


def learn(store, days_ago):
    note = store.write(Add(Draft(title="Run the linter", body="First.", project=SHOP)), actor="rules").id
    incidents.update(store.home, incidents.recurrences(store.home)[0], note=note)
    with store.home.transaction() as db:
        db.execute("UPDATE journal SET time = time - ?", (days_ago * DAY,))
    return note


def test_the_totals_are_what_the_hooks_and_the_journal_did(home, recaller):
    store = recaller.store
    for draft in (*DRAFTS[::4], Draft(title="Seeds", body="It wipes staging.", guard=("make seed",))):
        store.write(Add(draft), actor="capture")
    store.write(Undo(store.write(Add(DRAFTS[1]), actor="capture").entry), actor="cli")
    replies = [ask(recaller, text) for text in (UNRELATED, PROMPT)]
    replies += [ask(recaller, "", "before_command", command="make seed"), ask(recaller, "", "start")]
    ledger.reserve(home, "capture", 1234)
    found = build_report(store, time.time() - DAY)
    assert (found.sessions, found.learned.new) == (1, len(DRAFTS[::4]) + 1)
    assert (found.given.briefs, found.given.prompts, found.given.at_prompts, found.given.times) == (
        1,
        2,
        1,
        2,
    )
    assert (found.stopped.calls, [note.title for note in found.stopped.notes]) == (1, ["Seeds"])
    assert (found.spent.model_calls, found.spent.tokens) == (1, 1234)
    assert found.spent.injected_bytes == sum(len(reply.context.encode()) for reply in replies)
    for other in (build_report(store, time.time() + 1), build_report(store, 0, Scope.of(SHOP))):
        assert (other.sessions, other.given.times, other.stopped.calls) == (0, 0, 0)


def test_a_lesson_is_counted_before_and_since(cli, recaller):
    store = recaller.store
    play(store, "x.xx.", days_ago=20)
    note = learn(store, days_ago=15)
    play(store, "..X.X..", days_ago=10)
    play(store, "xxx", days_ago=9, key="path")
    found = json.loads(cli("report", "--json").stdout)
    assert [(each["title"], each["sessions"]) for each in found["recurring"]] == [
        ("Run the linter", 5),
        ("path fails", 3),
    ]
    assert [seen["session"] for seen in found["recurring"][1]["seen_in"]] == [
        "claude/14",
        "claude/13",
        "claude/12",
    ]
    assert [(step["action"], step["note"]) for step in found["next"]] == [("mend", note), ("write", None)]
    shown = cli("report").stdout
    assert "█·██·|··█·█·····  3 of 5 sessions before, 2 of 10 since" in shown and "%" not in shown
    store.write(Add(Draft(title="The path fails", body="When the path fails, look in src.")), actor="cli")
    assert [step.action for step in build_report(store, 0).next] == ["mend"]


def test_a_lesson_is_retired_by_sessions_and_not_by_the_clock(recaller):
    store = recaller.store
    play(store, "xx", days_ago=400)
    note = learn(store, days_ago=399)
    found = build_report(store, time.time() - DAY)
    assert found.next == [] and found.recurring[0].is_current and found.lessons[0].since.sessions == 0
    play(store, "." * 61, days_ago=2)
    assert build_report(store, 0).next == []  # with no log, nobody knows that it was not given
    with store.home.transaction() as db:
        recall_log.insert(db, recall_log.Entry(0, time.time() - 3 * DAY, "a/b", None, "prompt", "", "", ()))
    found = build_report(store, time.time() - DAY)
    assert [(step.action, step.note) for step in found.next] == [("retire", note)]
    (lesson,) = found.lessons
    assert not found.recurring[0].is_current and len(lesson.since.bars) <= 32
    assert [sum(bar.sessions for bar in side.bars) for side in (lesson.before, lesson.since)] == [2, 61]


def test_a_rule_is_suggested_for_the_repository_until_it_is_there(cli, recaller, make_repository):
    def suggested():
        return [step["command"] for step in json.loads(cli("report", "--json").stdout)["next"]]

    rule = Draft(title="Use table-driven tests", body="Always.", type="decision", origin="user")
    for draft in (replace(rule, project="github.com/acme/shop"), replace(rule, title="Anywhere")):
        recaller.store.write(Add(draft), actor="cli")
    (command,) = suggested()
    cli(*command.split()[1:], cwd=make_repository())
    assert suggested() == []


def test_a_note_that_keeps_being_marked_wrong_can_be_retired(cli, home, recaller):
    note, *_ = (recaller.store.write(Add(draft), actor="capture").id for draft in DRAFTS[::4])
    for number in range(3):
        ask(recaller, PROMPT, session=f"claude/{number}")
    for entry, action in zip(recall_log.entries(home), ("mend", "mend", "retire"), strict=True):
        recall_log.set_mark(home, entry.id, note, "wrong")
        (step,) = build_report(recaller.store, 0).next
        assert (step.action, step.note) == (action, note)
    cli(*step.command.split()[1:])
    assert recaller.store.note(note).status == "superseded"


def test_an_empty_home_says_how_to_start(cli):
    assert "afterword setup" in cli("report").stdout
