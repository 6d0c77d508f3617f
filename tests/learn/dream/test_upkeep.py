"""Stale flags, what the brief preloads, and when a dream starts by itself."""

import time
from datetime import date, timedelta

import pytest

from afterword.home.config import set_config
from afterword.home.marks import get_mark
from afterword.home.notices import faults
from afterword.home.projects import scope_at
from afterword.learn.dream.report import last_report
from afterword.learn.dream.schedule import run_due
from afterword.learn.moves.review import inbox, resolve
from afterword.runtime import worker
from afterword.store.vault.changes import SetFields
from tests.desk import person

HOUR = 3600


def test_a_note_whose_files_are_gone_is_marked_until_they_are_back(desk, make_repository):
    repository = make_repository()
    scope = scope_at(desk.home, repository)
    note = desk.add("Invoices", "Rounding is in money.py.", project=scope.project, files=("money.py",))
    elsewhere = desk.add("Tax", "Rates are in tax.py.", project="example.com/not/here", files=("tax.py",))
    desk.dream()
    assert (
        desk.recaller.search("rounding", scope)[0].to_json()["possibly_stale"]
        == "its files are gone: money.py"
    )
    assert not desk.vault.get(elsewhere).stale
    (repository / "money.py").touch()
    desk.dream()
    assert not desk.vault.get(note).stale


def test_aged_project_state_is_flagged_once(desk):
    for kind in ("project", "decision"):
        note = desk.add(f"Billing {kind}", f"The billing migration {kind} waits for legal.", type=kind)
        desk.apply(SetFields(note, {"updated": date.today() - timedelta(46)}))
    desk.dream()
    (item,) = inbox(desk.store)
    assert item.note.type == "project" and "Possibly stale" in desk.prompt("billing migration project")
    resolve(desk.store, item.note.id, "still_true", revision=item.note.revision, actor="review")
    assert desk.dream().changes == []


def test_the_brief_preloads_what_was_of_use_first(desk):
    used = desk.add("Stock feed", "The stock feed lands at 05:00.")
    unused, muted = desk.add("Lunch", "Order by Tuesday."), desk.add("Parking", "Use the north gate.")
    desk.apply(SetFields(muted, {"muted": True}))
    desk.prompt("When does the stock feed land?")
    desk.dream()
    assert get_mark(desk.home, "dream.preload") == [used, unused]


@pytest.fixture
def wait(monkeypatch):
    """Move the clock on by some hours."""

    def move(hours):
        now = time.time
        monkeypatch.setattr(time, "time", lambda: now() + hours * HOUR)

    return move


def work(desk):
    number = desk.recaller.index.count()
    desk.add(f"Item{number}", f"Shelf{number}.")
    desk.session(f"claude/s{number}", person("Hello"))


def test_it_dreams_once_sessions_are_quiet_and_at_most_daily(desk, wait):
    work(desk)
    assert run_due(desk.recaller) == pytest.approx(time.time() + 20 * 60, abs=60)
    assert last_report(desk.home) is None
    wait(0.5)
    assert run_due(desk.recaller) is None
    first = last_report(desk.home)
    work(desk)
    wait(12)
    run_due(desk.recaller)
    assert last_report(desk.home) == first
    wait(13)
    run_due(desk.recaller)
    assert last_report(desk.home).batch != first.batch


def test_status_shows_what_a_background_dream_did(desk, wait, cli):
    assert "Dream     none yet" in cli("status").stdout
    work(desk)
    wait(0.5)
    run_due(desk.recaller)
    assert "Looked at 1 note: nothing needed changing." in cli("status").stdout


def test_a_missed_dream_follows_the_next_session(desk, wait):
    work(desk)
    run_due(desk.recaller)
    wait(15)
    work(desk)
    wait(0.05)
    run_due(desk.recaller)
    assert last_report(desk.home).notes == 2


def test_an_automatic_dream_keeps_to_its_share_of_calls_and_can_be_switched_off(desk, model):
    for number in range(6):
        desk.add(f"Gate {number}", f"The loading gate number {number} opens at dawn.")
    model.default = {"move": "add"}
    set_config(desk.home.config_file, "dream.max_calls", 2)
    set_config(desk.home.config_file, "dream.automatic", False)
    run_due(desk.recaller)
    assert model.prompts == []
    set_config(desk.home.config_file, "dream.automatic", True)
    run_due(desk.recaller)
    assert (len(model.prompts), last_report(desk.home).waiting) == (2, 3)


def test_a_dream_that_broke_stays_a_fault_until_one_works(desk, monkeypatch):
    def broken(night):
        raise RuntimeError("no such stage")

    with monkeypatch.context() as patch:
        patch.setattr("afterword.learn.dream.run.flag_stale", broken)
        worker.work(desk.home)
        worker.work(desk.home)  # no dream is due now, which says nothing about its health
    assert ["no such stage" in message for message in faults(desk.home).values()] == [True]
    desk.dream()
    assert faults(desk.home) == {}
