"""The mirror follows the server, whatever goes wrong on the way."""

import time
from dataclasses import replace

import pytest

from afterword.home.errors import InputError, NewerFormatError
from afterword.home.notices import faults, take_untold
from afterword.team import client, joining, run_due
from afterword.team.client import Client, RevokedError, UnreachableError
from afterword.team.connection import membership, membership_file, save_membership
from afterword.team.protocol import MAX_BATCH, Content, Push
from afterword.team.server import accounts, feed, intake, tables
from tests.team.harness import answering

LESSON = "The quillfeather database refuses connections without sslmode=require."
PROMPT = "why does the quillfeather database refuse my connections"


@pytest.fixture
def shared(laptop):
    """Ann's lesson has reached Bob."""
    ann, bob = laptop("ann"), laptop("bob")
    note = ann.remember(LESSON, "eng")
    ann.sync()
    bob.sync()
    return ann, bob, note


def cut_off(monkeypatch, when):
    """Lose the reply to the first request for which `when` is true."""
    exchange = Client.exchange

    def losing(self, request):
        reply = exchange(self, request)
        if when(request):
            monkeypatch.setattr(Client, "exchange", exchange)
            raise UnreachableError("cut off")
        return reply

    monkeypatch.setattr(Client, "exchange", losing)


def test_a_teammates_note_is_recalled_and_names_its_author(shared):
    ann, bob, note = shared
    assert "team note by ann" in bob.memory.context(PROMPT)
    assert [found.path for found in ann.found(PROMPT)] == [note.path]


def test_an_idle_sync_is_one_request_and_writes_nothing_on_the_server(team, shared):
    before = team.everything_stored()
    for member in shared[:2]:
        done = member.sync()
        assert (done.requests, done.pushed, done.pulled) == (1, 0, 0)
    assert team.everything_stored() == before


def test_a_note_and_its_merged_copy_take_one_place(team, shared):
    ann, bob, note = shared
    team.push("di", "d", "The quillfeather database refuses connections without the root certificate.")
    team.merge(ask=answering("extend"))
    for member in (ann, bob):
        member.sync()
        (found,) = member.found(PROMPT)
        assert "sslmode" in found.body and "root certificate" in found.body
    note.path.write_text(note.path.read_text().replace("require", "verify-full"))
    ann.recaller.index.refresh()
    assert [found.path for found in ann.found(PROMPT)] == [note.path]


@pytest.mark.parametrize("how", ["forgotten", "deleted", "narrowed", "membership lost", "author erased"])
def test_what_may_no_longer_be_read_leaves_no_trace_in_a_mirror(team, shared, how):
    ann, bob, note = shared
    assert bob.files_holding("quillfeather")
    {
        "forgotten": lambda: ann.memory.forget(note.id),
        "deleted": note.path.unlink,
        "narrowed": lambda: ann.share(note, "me"),
        "membership lost": lambda: team.do(accounts.leave_group, "bob", "eng"),
        "author erased": lambda: team.do(intake.withdraw_all, "ann", only_personal=False),
    }[how]()
    ann.sync()
    assert bob.sync().removed == 1
    assert bob.found(PROMPT) == [] and bob.files_holding("quillfeather") == []


def test_forgetting_clears_ones_own_mirror_at_once_and_the_worker_tells_the_server(team, shared):
    ann, _, note = shared
    ann.memory.forget(note.id)
    assert ann.files_holding("quillfeather") == []
    run_due(ann.recaller)
    assert team.visible("bob") == [] and ann.files_holding("quillfeather") == []


def test_a_forgotten_note_of_a_teammate_is_not_fetched_again(team, shared):
    ann, bob, note = shared
    bob.memory.forget(note.id)
    note.path.write_text(note.path.read_text() + "\nMore.\n")
    ann.sync()
    bob.sync()
    assert bob.files_holding("quillfeather") == [] and len(team.visible("di")) == 1


def test_a_revoked_token_empties_the_mirror_and_is_a_fault(team, shared):
    _, bob, _ = shared
    team.do(accounts.remove_member, "bob")
    with pytest.raises(RevokedError, match="ask its operator"):
        bob.sync()
    assert bob.files_holding("quillfeather") == []
    save_membership(bob.home, replace(membership(bob.home), last_sync=0))
    run_due(bob.recaller)
    assert "does not accept the token" in faults(bob.home)["team"]


def test_joining_a_group_brings_its_older_notes(team, shared, laptop):
    cy = laptop("cy")
    assert cy.sync().pulled == 0
    team.do(accounts.join_group, "cy", "eng")
    assert cy.sync().pulled == 1


def test_an_interrupted_pull_goes_on_where_it_stopped(team, laptop, monkeypatch):
    notes = [Content(title=f"Note {number}", body="Text.") for number in range(MAX_BATCH + 5)]
    pushes = [Push(id=note.title, audience=["eng"], content=note) for note in notes]
    team.send("ann", push=pushes[:5])
    team.send("ann", push=pushes[5:])
    bob = laptop("bob")
    cut_off(monkeypatch, lambda request: request.cursor.positions)
    with pytest.raises(UnreachableError):
        bob.sync()
    assert bob.sync().pulled == 5
    assert len(list(bob.home.team.glob("*.md"))) == MAX_BATCH + 5


@pytest.mark.parametrize(("then_forgotten", "left"), [(False, 1), (True, 0)])
def test_a_push_whose_reply_was_lost_counts_once(team, laptop, monkeypatch, then_forgotten, left):
    ann = laptop("ann")
    note = ann.remember(LESSON, "eng")
    cut_off(monkeypatch, lambda request: request.push)
    with pytest.raises(UnreachableError):
        ann.sync()
    if then_forgotten:
        ann.memory.forget(note.id)
    ann.sync()
    assert len(team.rows(tables.notes)) == 1 and len(team.visible("bob")) == left


def test_a_damaged_mirror_mends_itself(shared):
    _, bob, _ = shared
    (file,) = bob.home.team.glob("*.md")
    text = file.read_text()
    file.unlink()
    file.write_text("junk")
    bob.sync()
    assert file.read_text() == text


def test_after_a_restored_backup_laptops_send_and_fetch_again(team, shared):
    ann, bob, _ = shared
    for table in (tables.note_terms, tables.notes):
        team.do(lambda db, table=table: db.execute(table.delete()))
    team.do(feed.new_epoch)
    assert bob.sync().removed == 1
    assert ann.sync().pushed == 1
    assert bob.sync().pulled == 1


def test_two_machines_of_one_person_converge(team, laptop):
    desk, travel = laptop("ann"), laptop("ann")
    desk.remember("I prefer short answers with the conclusion first.", "me", type="feedback")
    travel.remember("I work from Lisbon on the billing team.", "me", type="user")
    for machine in (desk, travel):
        machine.sync()
    team.merge()
    for machine in (desk, travel):
        machine.sync()
        assert sorted(note.type for note in machine.found("short answers, Lisbon")) == ["feedback", "user"]
    assert team.visible("bob") == []


def test_the_author_hears_of_a_contradiction(team, laptop):
    ann = laptop("ann")
    ann.remember("The cache timeout is 30 seconds.", "eng", title="Cache timeout")
    ann.sync()
    team.push("bob", "b", "The cache timeout is 90 seconds.", title="Cache timeout")
    team.merge()
    ann.sync()
    assert "is contradicted by" in take_untold(ann.home)[0]
    assert "Disputed" in ann.memory.context("what is the cache timeout in seconds")


def test_the_worker_syncs_daily_and_being_offline_is_at_first_no_fault(team, shared, monkeypatch):
    _, bob, _ = shared
    monkeypatch.setattr(client, "PAUSES", ())
    joined = membership(bob.home)
    team.push("di", "d", "Invoices are numbered per tenant.")
    run_due(bob.recaller)
    assert bob.found("invoices") == []
    save_membership(bob.home, replace(joined, last_sync=time.time() - 90_000))
    run_due(bob.recaller)
    assert len(bob.found("invoices")) == 1
    team.do(lambda db: db.exec_driver_sql("ALTER TABLE audiences RENAME TO broken"))
    for days, expected in ((2, []), (4, ["team"])):
        save_membership(bob.home, replace(joined, last_sync=time.time() - days * 86_400))
        bob.home.db.execute("DELETE FROM marks WHERE name = 'team.retry_at'")
        assert run_due(bob.recaller) > time.time()
        assert list(faults(bob.home)) == expected
    assert len(bob.found("invoices")) == 1


def test_the_worker_sends_a_shared_lesson_without_waiting_a_day(team, shared):
    ann, _, _ = shared
    last_sync = membership(ann.home).last_sync
    ann.remember("My editor is Helix.")
    run_due(ann.recaller)
    assert membership(ann.home).last_sync == last_sync
    ann.remember("Invoices are numbered per tenant.", "eng")
    run_due(ann.recaller)
    assert len(team.visible("bob")) == 2


def test_after_leaving_and_coming_back_a_note_can_still_be_withdrawn(team, url, shared):
    ann, _, note = shared
    joining.leave(ann.home)
    assert not ann.home.team.exists() and ann.files_holding(team.tokens["ann"]) == []
    ann.share(note)
    joining.join(ann.home, url, team.tokens["ann"])
    ann.sync()
    assert team.visible("bob") == []


def test_joining_checks_the_token_and_keeps_it_private(team, url, home):
    with pytest.raises(RevokedError):
        joining.join(home, url, "afw_wrong")
    assert membership(home) is None
    joining.join(home, f"{url}/mcp/", f" {team.tokens['ann']}\r\n")
    assert membership_file(home).stat().st_mode & 0o777 == 0o600
    with pytest.raises(InputError, match="team leave"):
        joining.join(home, url, team.tokens["bob"])
    membership_file(home).write_text('{"format": 2}')
    with pytest.raises(NewerFormatError):
        membership(home)


@pytest.mark.parametrize(
    ("address", "token", "cause"),
    [
        ("http://memory.invalid", "afw_1", "unencrypted"),
        ("ftp://memory.invalid", "afw_1", "not a server's address"),
        ("https://ann:pw@memory.invalid", "afw_1", "not a server's address"),
        ("https://memory.invalid", "", "not an Afterword token"),
        ("https://memory.invalid", "afw_1\r\nX-Evil: 1", "not an Afterword token"),
    ],
)
def test_a_bad_address_or_token_is_refused_before_any_request(home, monkeypatch, address, token, cause):
    monkeypatch.setattr(Client, "exchange", lambda *_: pytest.fail("a request was made"))
    with pytest.raises(InputError, match=cause):
        joining.join(home, address, token)
