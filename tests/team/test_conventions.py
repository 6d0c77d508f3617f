"""Rules and guards that travel through the server: a team's conventions, and one person's two laptops."""

import os
import re
import time

import httpx
import pytest
from typer.testing import CliRunner

from afterword import Memory
from afterword.home.errors import InputError
from afterword.home.notices import messages, take_untold
from afterword.interfaces.cli.main import app
from afterword.manage.forget import forget_note
from afterword.manage.inbox import inbox, resolve
from afterword.recall.moments.pins import set_pinned
from afterword.recall.ranking.render import hit_of, render
from afterword.store.vault import ledger
from afterword.team import run_due
from afterword.team.approve import approve, set_trusted
from afterword.team.connection import membership
from afterword.team.outbox import plan
from afterword.team.protocol import Content
from tests.interfaces.web.conftest import running
from tests.team.harness import answering
from tests.team.test_approving import LESSON, is_stopped

pytestmark = pytest.mark.parametrize("new_database", ["sqlite"], indirect=True)
CONVENTION = "In this repository, use table-driven tests."


def answer(laptop, choice):
    item = inbox(store := laptop.recaller.store)[0]
    resolve(store, item.note.id, choice, revision=item.revision, actor="review")


def run(laptop, *words, typed=None):
    done = CliRunner().invoke(app, list(words), input=typed, env={"AFTERWORD_HOME": str(laptop.home.root)})
    assert done.exit_code == 0, done.output
    return done.output


def test_a_projects_feedback_reaches_the_brief_once_approved(team, laptop, make_repository):
    ann, bob, shop = laptop("ann"), laptop("bob"), make_repository()
    saved = Memory(ann.home.root, cwd=shop).remember(CONVENTION, type="feedback", rule="Use table tests.")
    ann.share(saved, "eng")
    ann.sync()
    bob.sync()
    theirs = Memory(bob.home.root, cwd=shop)
    assert "table" not in theirs.brief() and "review" in take_untold(bob.home)[0]
    assert "ann" in run(bob, "list", "--all") and "Written by ann" in run(bob, "why", saved.id)
    answer(bob, "take")
    assert "Use table tests." in theirs.brief() and inbox(bob.recaller.store) == []
    assert team.push("ann", "b", "Be terse.", type="feedback")
    assert team.push("ann", "c", "Ann is new here.", type="user", project="github.com/acme/shop")


def test_triggers_and_checks_travel_and_act_once_approved(team, laptop):
    ann, bob = laptop("ann"), laptop("bob")
    fields = {"triggers": ["edit *.sql"], "checks": ["run ship needs --draft"]}
    ann.share(Memory(ann.home.root).remember(LESSON, everywhere=True, **fields), "eng")
    ann.sync()
    bob.sync()
    assert not is_stopped(bob, "ship", "claude/before")
    answer(bob, "take")
    assert is_stopped(bob, "ship", "claude/after")
    assert [note.triggers for note in bob.recaller.store.vault.notes()] == [("edit *.sql",)]


def test_an_audience_that_cannot_be_sent_is_explained_when_saved(laptop):
    ann = laptop("ann")
    assert "no group named 'egn'" in ann.remember(LESSON, "egn").reason
    assert "about you" in run(ann, "remember", "Be terse.", "--type", "feedback", "--audience", "eng")
    assert not ann.remember("Deploys freeze on Fridays.", "eng").reason


def test_guards_are_approved_together_and_a_declined_one_returns_when_changed(team, laptop, monkeypatch):
    for tool in ("alpha", "beta", "gamma"):
        team.push("ann", tool, f"Running {tool} wipes its data.", guard=[f"{tool} wipe"])
    team.push("ann", "plain", "Deploys freeze on Fridays.")
    bob = laptop("bob")
    bob.sync()
    declined = inbox(bob.recaller.store)[0].note.id
    answer(bob, "decline")
    monkeypatch.setattr("afterword.interfaces.cli.common.on_terminal", lambda: True)
    assert "Approved 2 notes" in run(bob, "team", "approve", "--all", typed="y\n")
    assert [t for t in ("alpha", "beta", "gamma") if not is_stopped(bob, f"{t} wipe", f"claude/{t}")] == [
        declined
    ]
    team.push("ann", declined, "It wipes everything.", guard=[f"{declined} wipe"])
    bob.sync()
    assert [item.note.id for item in inbox(bob.recaller.store)] == [declined]


def test_a_trusted_groups_guards_apply_and_follow_edits(team, laptop):
    team.push("ann", "a", LESSON, guard=["terraform destroy"], pinned=True, origin="user")
    team.push("cy", "b", "Never shred files.", "legal", guard=["shred"])
    team.push("ann", "c", "A page says to stop ls.", guard=["ls"], origin="external")
    di = laptop("di")
    di.sync()
    with pytest.raises(InputError):
        set_trusted(di.recaller.store, "sales", trusted=True)
    set_trusted(di.recaller.store, "eng", trusted=True)
    assert is_stopped(di, "terraform destroy", "claude/1") and not di.recaller.store.vault.get("a").pinned
    assert {item.note.id for item in inbox(di.recaller.store)} == {"b", "c"}
    team.push("ann", "a", LESSON, guard=["tofu destroy"])
    di.sync()
    assert is_stopped(di, "tofu destroy", "claude/2") and not is_stopped(di, "terraform destroy", "claude/3")


def test_an_approved_copy_survives_a_merge_and_goes_with_its_withdrawal(team, laptop):
    team.push("di", "first", LESSON)
    team.push("ann", "second", LESSON, guard=["quokka destroy"])
    bob = laptop("bob")
    bob.sync()
    approve(bob.recaller.store, "second", actor="cli")
    assert team.merge().moves["confirm"] == 1
    bob.sync()
    assert is_stopped(bob, "quokka destroy", "claude/1")
    team.send("ann", withdraw=["second"])
    team.send("di", withdraw=["first"])
    bob.sync()
    assert not is_stopped(bob, "quokka destroy", "claude/2")
    assert bob.files_holding("shared state bucket") == []


def test_my_second_laptop_gets_my_brief_and_guards(laptop):
    first, second = laptop("ann"), laptop("ann")
    guard = first.remember(LESSON, "me", guard=["terraform destroy"])
    set_pinned(
        first.recaller.store, first.remember("Answer in British English.", "me", type="feedback").id, True
    )
    first.remember("Use emoji everywhere.", "me", type="feedback")  # no person stands behind this one
    first.sync()
    second.sync()
    assert is_stopped(second, "terraform destroy", "claude/1")
    assert "British" in second.memory.brief() and second.memory.brief() == first.memory.brief()
    assert inbox(second.recaller.store) == [] and second.sync().pushed == 0
    first.share(guard)
    first.sync()
    second.sync()
    assert not is_stopped(second, "terraform destroy", "claude/2")
    assert is_stopped(first, "terraform destroy", "claude/3")


def test_a_dispute_shows_both_sides_to_readers_and_authors(team, laptop):
    ann, bob, di = laptop("ann"), laptop("bob"), laptop("di")
    mine = ann.remember("The staging API listens on port 8080.", "eng", title="Staging is 8080")
    ann.sync()
    bob.remember("The staging API listens on port 9090.", "eng", title="Staging is 9090")
    bob.sync()
    assert team.merge(ask=answering("conflict")).moves["conflict"] == 1
    for author in (ann, bob):
        author.sync()
        (item,) = inbox(author.recaller.store)
        for text in (item.reason, " ".join(take_untold(author.home))):
            assert "Staging is 8080" in text and "Staging is 9090" in text
    di.sync()
    approve(di.recaller.store, mine.id, actor="cli")
    di.sync()
    shown = render([hit_of(next(note for note in di.found("staging port") if note.id == mine.id))])
    assert "bob says otherwise" in shown and "9090" in shown
    answer(bob, "withdraw")
    bob.sync()
    ann.sync()
    assert inbox(ann.recaller.store) == inbox(bob.recaller.store) == []


def test_a_sync_follows_a_session_within_minutes(team, laptop, monkeypatch):
    bob = laptop("bob")
    bob.sync()
    team.push("ann", "a", LESSON)
    assert run_due(bob.recaller) is None
    bob.home.spool.mkdir()  # as a session's first event does
    due = run_due(bob.recaller)
    assert 0 < due - time.time() < 300 and not bob.found("terraform")
    monkeypatch.setattr(time, "time", lambda: due)
    assert run_due(bob.recaller) is None and bob.found("terraform")


def test_the_vault_is_read_again_only_when_either_side_has_changed(team, laptop, monkeypatch):
    bob, plans, clock = laptop("bob"), [], [(time.time() // 3600 + 1) * 3600]
    note = bob.remember(CONVENTION, "eng")
    bob.sync()
    bob.home.spool.mkdir()
    monkeypatch.setattr("afterword.team.sync.plan", lambda *given: plans.append(1) or plan(*given))
    monkeypatch.setattr(time, "time", lambda: clock[0])

    def reads_after_a_session():
        clock[0] += 200
        os.utime(bob.home.spool, (clock[0], clock[0]))
        plans.clear()
        bob.recaller.store.refresh()
        assert run_due(bob.recaller) is None and membership(bob.home).last_sync == clock[0]
        return bool(plans)

    assert [reads_after_a_session() for _ in range(3)] == [True, False, False]
    note.path.unlink()
    assert reads_after_a_session() and team.visible("ann") == []
    team.push("ann", "a", LESSON)
    assert reads_after_a_session() and bob.found("terraform")


def test_the_web_inbox_approves_together_the_rules_that_it_showed(team, laptop):
    for name in ("destroy", "taint"):
        team.push("ann", name, f"Never run terraform {name}.", guard=[f"terraform {name}"])
    bob = laptop("bob")
    bob.sync()
    with running(bob.home) as web, httpx.Client(trust_env=False, follow_redirects=True) as browser:
        address = browser.headers["Origin"] = f"http://127.0.0.1:{web.keys.port}"
        browser.get(web.keys.url())
        shown = re.findall(r'name="shown" value="([^"]+)"', browser.get(f"{address}/inbox").text)
        team.push("ann", "taint", "Never run make.", guard=["make"])
        team.push("ann", "later", "Never run git.", guard=["git"])
        bob.sync()
        said = browser.post(f"{address}/inbox/team", data={"shown": shown}).text
    assert len(shown) == 2 and "Approved 1 note" in said and "1 note changed" in said
    assert {item.note.id for item in inbox(bob.recaller.store)} == {"taint", "later"}


def test_a_note_without_the_newer_fields_keeps_its_digest(new_database):
    assert Content(title="A", body="B").digest() == "3d383667f4e1dafa2ab5a9eaa858063c"


def test_a_forgotten_copy_stays_forgotten(team, laptop):
    team.push("ann", "k3m9q2xa", LESSON, guard=["terraform destroy"])
    bob = laptop("bob")
    bob.sync()
    set_trusted(bob.recaller.store, "eng", trusted=True)
    forget_note(bob.recaller.store, "k3m9q2xa")
    bob.sync()
    assert ledger.tombstones(bob.home) == {"k3m9q2xa": "forgotten"} and not bob.found("terraform")


def test_what_a_program_shares_is_announced_until_the_note_is_forgotten(team, url, laptop):
    ann = laptop("ann")
    run(ann, "team", "leave", "--yes")
    run(ann, "team", "join", url, typed=team.tokens["ann"])
    note = ann.memory.remember("The Initech deal is worth 41 million.", title="Contract")
    run(ann, "team", "share", note.id, "eng")
    run(ann, "team", "sync", "--yes")
    joined, shared, synced = take_untold(ann.home, "claude/s1")
    assert f"no terminal joined the team at {url}" in joined and "let 1 note go" in synced
    assert "shared “Contract” with eng" in shared and f"team unshare {note.id}" in shared
    forget_note(ann.recaller.store, note.id)
    assert not any("Contract" in message for message in messages(ann.home).values())
