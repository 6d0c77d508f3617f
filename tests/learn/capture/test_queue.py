"""When the worker calls the model, and what it costs."""

import os
import time
from datetime import UTC, datetime, timedelta

import pytest

from afterword.home.config import set_config
from afterword.home.errors import LimitError
from afterword.home.notices import faults, take_untold
from afterword.hosts.transcripts import Turn
from afterword.learn import capture
from afterword.learn.capture import backlog
from afterword.models.llm.testing import Failure
from afterword.store.archive import Archive
from tests.hosts.transcripts.writing import Transcript
from tests.learn.capture.helpers import files_holding, fixes_the_build, hook, lesson, notes, reply, run

TASK = "Rework the basket totals."


@pytest.fixture
def wait(monkeypatch):
    def wait(minutes):
        now = time.time
        monkeypatch.setattr(time, "time", lambda: now() + minutes * 60)

    return wait


def test_rules_run_after_a_turn_and_the_model_once_the_session_is_idle(
    home, recaller, model, new_session, wait
):
    hook(home, fixes_the_build(new_session()), "Stop")

    assert capture.run_due(recaller) == pytest.approx(time.time() + 15 * 60, abs=60)
    assert (len(notes(home)), model.prompts) == (1, [])
    wait(16)
    assert capture.run_due(recaller) is None
    assert capture.run_due(recaller) is None
    assert len(model.prompts) == 1


def test_a_long_turn_is_not_idleness(home, recaller, model, new_session, wait):
    hook(home, session := new_session().user(TASK), "UserPromptSubmit")
    capture.run_due(recaller)
    wait(16)
    os.utime(session.shell("make").path, (time.time(), time.time()))
    assert capture.run_due(recaller) > time.time()
    assert not model.prompts


@pytest.mark.parametrize("event", ["SessionEnd", "PreCompact"])
def test_an_ended_session_costs_one_call_on_its_new_turns(home, recaller, model, new_session, event):
    session = new_session().user(TASK).agent("FIRST ANSWER")
    for _ in range(3):
        hook(home, session, event)
        capture.run_due(recaller)
    hook(home, session.user("Now the delivery costs."), event)
    capture.run_due(recaller)

    assert [("FIRST ANSWER" in p, "delivery costs" in p) for p in model.prompts] == [
        (True, False),
        (False, True),
    ]
    assert capture.status(home).spooled == 0


def test_a_session_of_greetings_costs_no_call_and_gives_no_note(home, recaller, model, new_session):
    report = run(
        recaller, new_session().user("Hi, are you there?").agent("Yes.").user("ping").user("Thanks!")
    )
    assert (model.prompts, notes(home)) == ([], [])
    assert "nothing new" in report.reason


@pytest.mark.parametrize("wanted", [False, True])
def test_a_headless_session_costs_a_call_only_if_the_config_says_so(
    home, recaller, model, new_session, wanted
):
    set_config(home.config_file, "capture.headless", wanted)
    run(recaller, new_session(headless=True).user(TASK))
    assert len(model.prompts) == wanted


def test_our_own_call_is_not_captured_even_if_it_fires_hooks(home, recaller, model, new_session):
    def answer(prompt):
        hook(home, new_session().user(prompt))
        return reply()

    model.default = answer
    hook(home, fixes_the_build(new_session()))
    for _ in range(3):
        capture.run_due(recaller)
    assert (len(model.prompts), Archive(home).count()) == (1, 1)


def test_the_prompt_is_bounded_and_tool_output_goes_first(home, recaller, model, new_session):
    session = new_session().user("FIRST WISH about the basket")
    for number in range(300):
        session.shell(f"cat part{number}", "some output " * 300)
    run(recaller, session.user("LAST WISH"))
    (prompt,) = model.prompts
    assert len(prompt) < home.config.capture.prompt_characters + 15_000
    assert "FIRST WISH" in prompt
    assert "LAST WISH" in prompt


def queue_backlog(home, count):
    turns = (Turn(role="user", text=f"{TASK} Part {n}.", time=f"{2000 + n}-01-01") for n in range(count))
    keys = [Archive(home).add_conversation(f"chat/{n}", [turn]).key for n, turn in enumerate(turns)]
    capture.enqueue(home, keys)
    return keys


def test_a_backlog_goes_newest_first_within_half_the_cap_and_stops_at_a_quota_error(home, recaller, model):
    set_config(home.config_file, "llm.daily_calls", 6)
    keys = queue_backlog(home, 1000)
    assert capture.estimate(home, keys[:10]).days == 4

    assert capture.run_due(recaller) > time.time()
    assert [f"Part {999 - n}." in prompt for n, prompt in enumerate(model.prompts)] == [True] * 3

    set_config(home.config_file, "llm.daily_calls", 30)
    model.default = Failure(429)
    capture.run_due(recaller)
    assert (len(model.prompts), capture.status(home).waiting) == (4, 997)


def test_a_login_notice_keeps_the_work_and_is_told_once(home, recaller, model, new_session, wait):
    model.replies = ["Not logged in"] * 2 + [reply(lesson("basket totals", "Totals are being reworked."))]
    hook(home, new_session().user(TASK))
    told = []
    for minutes in (0, 1, 5):
        wait(minutes)
        capture.run_due(recaller)
        told += take_untold(home)
    assert (len(model.prompts), len(told), capture.status(home).waiting) == (2, 1, 1)
    assert "Not logged in" in told[0]

    wait(11)
    capture.run_due(recaller)
    assert (len(notes(home)), faults(home)) == (1, {})


def test_nonsense_changes_nothing_and_is_paid_for_three_times_at_most(
    home, recaller, model, new_session, wait
):
    model.default = '{"lessons": [{"title": "cut o'
    hook(home, new_session().user(TASK))
    for _ in range(5):
        capture.run_due(recaller)
        wait(60)
    assert (len(model.prompts), notes(home), capture.status(home).given_up) == (3, [], 1)
    assert "afterword capture" in capture.status(home).last_error

    model.default = reply()
    assert not capture.capture_queued(recaller).failed
    assert (capture.status(home).given_up, faults(home)) == (0, {})


def test_one_session_that_fails_holds_up_no_other(home, recaller, model, monkeypatch):
    def rules(_, session, __):
        if session.key == "chat/2":
            raise LimitError("too large")

    monkeypatch.setattr("afterword.learn.capture.session.apply_rules", rules)
    queue_backlog(home, 3)
    capture.run_due(recaller)
    assert (len(model.prompts), backlog.queued(home)) == (2, ["chat/2"])
    assert "chat/2 (too large)" in capture.status(home).last_error


def test_an_excluded_folder_leaves_nothing(home, recaller, model, new_session, project):
    hook(home, new_session().user("Remember that zanzibar is the code name."))
    set_config(home.config_file, "capture.exclude", [str(project)])
    hook(home, session := new_session().user("Remember that zanzibar is still the code name."))
    capture.run_due(recaller)
    run(recaller, session)
    assert (files_holding(home, "zanzibar"), files_holding(home, "session-"), model.prompts) == ([], [], [])


def test_the_project_comes_from_the_event(home, recaller, new_session, make_repository, monkeypatch):
    monkeypatch.chdir(make_repository("other", "git@github.com:acme/other.git"))
    hook(home, fixes_the_build(new_session()))
    capture.run_due(recaller)
    assert [note.project for note in notes(home)] == ["github.com/acme/shop"]


def test_junk_and_missing_transcripts_leave_the_spool(home, recaller, tmp_path):
    hook(home, Transcript(tmp_path, "never-written"))
    (home.spool / "1.json").write_bytes(b"\xff\xfe[")
    assert capture.run_due(recaller) is None
    assert (capture.status(home).spooled, faults(home)) == (0, {})


def test_a_session_whose_transcript_has_gone_is_captured_from_the_archive(
    home, recaller, model, new_session, wait
):
    hook(home, session := new_session().user(TASK), "Stop")
    capture.run_due(recaller)
    session.path.unlink()
    wait(16)
    capture.run_due(recaller)
    assert TASK in model.prompts[0]


def test_retention_runs_even_while_capture_is_paused(home, recaller, new_session, wait):
    run(recaller, fixes_the_build(new_session()))
    set_config(home.config_file, "archive.keep_days", 1)
    set_config(home.config_file, "capture.paused", True)
    wait(25 * 60)
    capture.run_due(recaller)
    assert (Archive(home).count(), len(notes(home))) == (0, 1)


@pytest.mark.parametrize("status", [400, 500])
def test_a_prompt_that_always_fails_holds_up_no_other(home, recaller, model, new_session, wait, status):
    model.default = lambda prompt: Failure(status, "error") if "POISON" in prompt else reply()
    for age, text in ((3, TASK), (2, TASK + " Again."), (1, TASK + " POISON")):
        session = new_session()
        session.time = (datetime.now(UTC) - timedelta(seconds=age)).isoformat()  # no two may tie
        hook(home, session.user(text))
    capture.run_due(recaller)
    assert "POISON" in model.prompts[0] and capture.status(home).waiting == 1
    for number in range(3):
        wait(180)
        capture.run_due(recaller)
        hook(home, new_session().user(f"{TASK} Part {number}."))
        capture.run_due(recaller)
        assert any(f"Part {number}" in prompt for prompt in model.prompts if "# The session" in prompt)
    assert (capture.status(home).waiting, capture.status(home).given_up) == (0, 1)


def test_a_long_outage_gives_up_on_no_session(home, recaller, model, new_session, wait):
    model.default = Failure(500, "error")
    for number in range(3):
        hook(home, new_session().user(f"{TASK} Part {number}."))
    for _ in range(6):
        capture.run_due(recaller)
        wait(300)
    assert len(model.prompts) == 12
    model.default = reply()
    capture.run_due(recaller)
    assert (capture.status(home).waiting, capture.status(home).given_up) == (0, 0)


def test_a_choice_is_accepted_in_any_case(home, recaller, model, new_session):
    said = "We chose Postgres for orders, since refunds need transactions."
    model.default = reply(lesson(said, said, move="Add", type="DECISION", scope="Project"))
    run(recaller, new_session().user(said))
    assert [note.type for note in notes(home)] == ["decision"]
