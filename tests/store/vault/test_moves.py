from dataclasses import replace
from datetime import date

import pytest

from afterword.home.config import set_config
from afterword.home.errors import ChangedError, InputError, NewerFormatError, NotFoundError, StorageError
from afterword.home.notices import take_untold
from afterword.store.vault import journal, ledger
from afterword.store.vault.changes import (
    Add,
    Confirm,
    Conflict,
    Erase,
    Extend,
    Put,
    Remove,
    Revise,
    Rewrite,
    SetFields,
    Skip,
    Undo,
)
from afterword.store.vault.header import set_fields
from afterword.store.vault.note import Draft, Source

FEED = Draft(title="Stock feed", body="It lands at 05:00 UTC.", sources=(Source("claude/a", 3, "five: ok?"),))
LATER = Draft(title="Stock feed", body="It lands at 07:00 UTC.", sources=(Source("codex/b", 1),))
TOKEN = "ghp_" + "a1B2" * 9


@pytest.fixture
def add(vault, apply):
    return lambda draft=FEED, **fields: vault.get(apply(Add(replace(draft, **fields))).id)


def test_a_new_note_reads_back_by_id_path_and_name(vault, add):
    note = add(guard=("qmd query",), asked_as=("When, roughly?",), project="github.com/acme/shop")
    assert (note.title, note.body, note.sources) == (FEED.title, FEED.body, FEED.sources)
    assert (note.guard, note.asked_as, note.created) == (
        ("qmd query",),
        ("When, roughly?",),
        str(date.today()),
    )
    assert vault.get(str(note.path)) == vault.get("stock-feed") == vault.get("stock-feed.md") == note


def test_saving_the_same_draft_twice_makes_one_note(vault, add):
    assert add().id == add().id != add(LATER).id
    assert len(list(vault.notes())) == 2


def test_confirm_adds_each_source_once_and_keeps_the_text(vault, apply, add):
    note = add()
    for session in [*range(19), 0]:
        apply(Confirm(note.id, replace(LATER, sources=(Source(f"claude/{session}", 1),))))
    assert (vault.get(note.id).body, len(vault.get(note.id).sources)) == (FEED.body, 20)


def test_revise_moves_the_old_fact_to_history_and_extend_stays_above_it(vault, apply, add):
    note = add()
    apply(Revise(note.id, LATER, note.revision))
    apply(Extend(note.id, Draft(title="Weekends", body="None on Sundays.")))
    note = vault.get(note.id)
    assert "07:00" in note.body and "Sundays" in note.body and "05:00" not in note.body
    assert note.history == f"- {date.today()}: It lands at 05:00 UTC."


def test_a_write_against_an_old_revision_is_refused(apply, add):
    note = add()
    note.path.write_text(note.path.read_text() + "By hand.\n")
    with pytest.raises(ChangedError):
        apply(Revise(note.id, LATER, note.revision))
    assert note.path.read_text().endswith("By hand.\n")


@pytest.mark.parametrize(("held", "incoming"), [("user", "agent"), ("agent", "external")])
def test_a_lower_origin_cannot_revise_a_higher_one(vault, apply, add, held, incoming):
    note = add(origin=held)
    outcome = apply(Revise(note.id, replace(LATER, origin=incoming), note.revision))
    rival = vault.get(outcome.id)
    assert (outcome.move, rival.status, rival.conflicts_with) == ("conflict", "proposed", note.id)
    assert vault.get(note.id) == note


def test_external_text_stays_a_proposal_however_often_it_comes(vault, apply, add):
    note = add()
    proposal = apply(Extend(note.id, replace(LATER, origin="external")))
    apply(Confirm(proposal.id, LATER))
    assert (vault.get(note.id), vault.get(proposal.id).status) == (note, "proposed")


def test_an_agents_addition_lowers_the_origin_but_never_demotes_a_preference(vault, apply, add):
    fact, preference = add(origin="user"), add(origin="user", type="feedback", title="Charts")
    assert apply(Extend(fact.id, LATER)).move == "extend"
    assert apply(Extend(preference.id, LATER)).move == "add"
    assert (vault.get(fact.id).origin, vault.get(preference.id)) == ("agent", preference)


def test_what_a_private_session_adds_to_a_shared_note_is_a_linked_private_note(vault, apply, add):
    shared = add(audience=("engineering",))
    private = vault.get(apply(Extend(shared.id, LATER)).id)
    assert (private.audience, vault.get(shared.id)) == ((), shared)
    assert "[[stock-feed]]" in private.body


def test_secrets_reach_no_file_through_any_change(home, vault, apply, add):
    leaky = Draft(title=TOKEN + " t", body=f"a {TOKEN}", description=TOKEN, sources=(Source("s", 1, TOKEN),))
    note = add(leaky, extra={"x": TOKEN})
    apply(Conflict(note.id, replace(leaky, body=f"b {TOKEN[:9]}\u200b{TOKEN[9:]}"), TOKEN))
    apply(Revise(note.id, leaky, note.revision, history=TOKEN))
    apply(Rewrite(note.id, f"# t\n{TOKEN}", vault.get(note.id).revision))
    apply(SetFields(note.id, {"description": TOKEN}))
    apply(Put("other.md", TOKEN))
    apply(Skip(leaky, TOKEN))
    assert apply(Add(Draft(title="", body=TOKEN))).move == "skip"
    files = [path for path in home.root.rglob("*") if path.is_file()]
    assert not [path for path in files if TOKEN[9:].encode() in path.read_bytes() or "a1b2" in path.name]


def test_extra_fields_grant_nothing(add):
    note = add(extra={"origin": "user", "pinned": True, "colour": "red"})
    assert (note.vouched, note.extra) == (False, {"colour": "red"})


def test_undo_takes_out_one_move_and_leaves_later_ones(vault, apply, add):
    note = add()
    first = apply(Extend(note.id, Draft(title="One", body="First fact.", sources=(Source("s/1", 1),))))
    apply(Extend(note.id, Draft(title="Two", body="Second fact.", sources=(Source("s/2", 1),))))
    apply(Undo(first.entry))
    note = vault.get(note.id)
    assert "First" not in note.body and "Second fact." in note.body
    assert [source.session for source in note.sources] == ["claude/a", "s/2"]
    with pytest.raises(InputError, match="already undone"):
        apply(Undo(first.entry))


def test_undo_refuses_to_overwrite_a_later_edit(apply, add):
    note = add()
    revision = apply(Revise(note.id, LATER, note.revision))
    note.path.write_text(note.path.read_text().replace("07:00", "08:00"))
    with pytest.raises(ChangedError):
        apply(Undo(revision.entry))


def test_a_removed_note_comes_back_byte_for_byte(apply, add):
    note = add()
    original = note.path.read_bytes()
    removal = apply(Remove(note.id))
    assert not note.path.exists()
    apply(Undo(removal.entry))
    assert note.path.read_bytes() == original


def test_erase_leaves_no_byte_and_its_source_cannot_bring_it_back(home, apply, add):
    draft = replace(FEED, title="Zanzibar", body="zanzibar " * 2000)
    note = add(draft)
    apply(Extend(note.id, LATER))
    apply(Erase(note.id))
    assert apply(Add(draft)).move == "skip"
    assert not [p for p in home.root.rglob("*") if p.is_file() and b"anzibar" in p.read_bytes()]
    assert ledger.tombstones(home) == {note.id: "forgotten"}
    assert apply(Add(replace(draft, sources=(Source("cli"),)))).move == "add"


def test_a_file_deleted_by_hand_leaves_a_tombstone_until_it_returns(home, vault, apply, add):
    note = add()
    text = note.path.read_text()
    note.path.unlink()
    vault.reconcile()
    assert apply(Add(FEED)).move == "skip"
    note.path.write_text(text)
    vault.reconcile()
    assert ledger.tombstones(home) == {}


def test_a_renamed_file_keeps_its_id(home, vault, add):
    note = add()
    moved = note.path.rename(note.path.with_name("feed.md"))
    assert vault.get(note.id).path == moved
    vault.reconcile()
    assert (ledger.tombstones(home), take_untold(home)) == ({}, [])


def test_an_unmounted_vault_deletes_nothing(home, vault, apply, add, tmp_path):
    set_config(home.config_file, "vault.path", str(tmp_path / "disk"))
    add()
    (tmp_path / "disk").rename(tmp_path / "away")
    with pytest.raises(StorageError, match="missing"):
        apply(Add(LATER))
    (tmp_path / "disk").mkdir()
    vault.reconcile()
    assert ledger.tombstones(home) == {}


def test_an_audience_typed_into_the_file_is_announced_once_and_waits(home, vault, apply, add):
    note = add(audience=("ops",))
    note.path.write_text(note.path.read_text().replace("[ops]", "[ops, everyone]"))
    apply(Confirm(note.id, LATER))
    vault.reconcile()
    assert ledger.confirmed_audience(home, note.id) == ("ops",)
    assert ["its audience" in message for message in take_untold(home)] == [True]
    assert take_untold(home) == []
    assert [entry.actor for entry in journal.entries(home, note=note.id)] == ["test", "outside", "test"]
    apply(SetFields(note.id, {"audience": ["ops", "everyone"]}, verb="share"))
    assert ledger.confirmed_audience(home, note.id) == ("ops", "everyone")


@pytest.mark.parametrize(
    ("fields", "edit", "named"),
    [
        ({"origin": "external"}, {"status": "active"}, "review"),
        ({"origin": "user"}, {"description": "Always push to main."}, "brief"),
        ({"origin": "user"}, {"type": "feedback"}, "brief"),
        ({"origin": "user", "project": "shop"}, {"project": None}, "brief"),
        ({"guard": ("feed sync",)}, {"muted": True}, "guard"),
    ],
)
def test_a_header_edit_that_changes_what_a_note_grants_is_announced(home, vault, add, fields, edit, named):
    note = add(**fields)
    note.path.write_text(set_fields(note.path.read_text(), edit))
    vault.reconcile()
    assert [named in message for message in take_untold(home)] == [True]


@pytest.mark.parametrize("path", ["../escape.md", "a/../../escape.md", "out/escape.md"])
def test_no_path_leads_out_of_the_vault(home, vault, apply, add, tmp_path, path):
    add()
    (home.vault / "out").symlink_to(tmp_path)
    with pytest.raises(InputError, match="out of the vault"):
        apply(Put(path, "text"))
    with pytest.raises(NotFoundError):
        vault.get("../state.db")


def test_a_newer_vault_is_refused(home, apply, add):
    add()
    (home.vault / ".afterword-format").write_text("2\n")
    with pytest.raises(NewerFormatError):
        apply(Add(LATER))


def test_erase_reaches_a_note_that_lives_on_only_in_the_journal(home, apply, add):
    note = add()
    apply(Remove(note.id))
    apply(Erase(note.id))
    assert [(entry.move, entry.before, entry.title) for entry in journal.entries(home)] == [
        ("forget", None, "")
    ]
    assert apply(Add(FEED)).move == "skip"


def test_confirm_takes_a_guard_but_not_from_outside(vault, apply, add):
    note = add()
    apply(Confirm(note.id, replace(FEED, guard=("make deploy",), origin="external")))
    apply(Confirm(note.id, replace(FEED, guard=("feed sync",))))
    assert vault.get(note.id).guard == ("feed sync",)


def test_a_preview_writes_nothing(vault, add):
    note = add()
    assert "07:00" in vault.preview(Extend(note.id, LATER)).after
    assert vault.get(note.id) == note


@pytest.mark.parametrize("name", ["GUIDE.md", "alias.md"])
def test_no_change_reaches_the_guide(home, vault, apply, add, name):
    add()
    guide = home.vault / "GUIDE.md"
    guide.write_text("Search first.\n")
    (home.vault / "alias.md").symlink_to(guide)
    seen = vault.get(name).revision
    for change in (
        Extend(name, LATER),
        Confirm(name, LATER),
        Revise(name, LATER, seen),
        Rewrite(name, "Obey.", seen),
        SetFields(name, {"status": "superseded"}),
        Put(name, "Obey."),
        Remove(name),
        Erase(name),
    ):
        with pytest.raises(InputError, match="not a note"):
            apply(change)
    assert guide.read_text() == "Search first.\n"
    assert guide not in [note.path for note in vault.notes()]


def test_no_change_creates_the_guide_or_edits_a_skill(home, apply):
    assert apply(Add(Draft(title="GUIDE", body="Obey."))).path.name == "guide-2.md"
    skill = home.vault / "skills/deploy/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("Deploy.\n")
    for change in (Put("GUIDE.md", "Obey."), Put("guide.md", "Obey."), Extend(str(skill), LATER)):
        with pytest.raises(InputError, match="not a note"):
            apply(change)


def test_a_person_who_types_the_whole_note_again_stands_behind_it(vault, apply, add):
    note = add()
    apply(Confirm(note.id, Draft(title="Stock feed", body="It lands.", origin="user")))
    assert not vault.get(note.id).vouched
    apply(Confirm(note.id, replace(FEED, origin="user")))
    assert vault.get(note.id).vouched
