"""What forgetting takes, what it leaves, and what it says."""

from dataclasses import replace

import pytest

from afterword.home.errors import InputError
from afterword.learn.moves.settle import settle
from afterword.manage.forget import forget_note, forget_session
from afterword.store.archive import Archive
from afterword.store.vault import journal
from afterword.store.vault.changes import Confirm, Extend
from afterword.store.vault.folders import add_folder
from afterword.store.vault.note import Draft, Source
from tests.desk import agent, data_of, person, shell
from tests.manage.forget.traces import traces

SAID = "The cellar alarm for Quorvath is reset with zx7741qp."
ALARM = Draft(title="Cellar alarm", body=SAID, sources=(Source("claude/one", 1, SAID),))


@pytest.fixture
def note(desk):
    desk.session(
        "claude/one", person(SAID), agent("Noted for the Quorvath cellar."), person("Now the invoices")
    )
    return settle(desk.recaller, ALARM, actor="rules").id


def test_the_same_source_cannot_bring_it_back_but_a_person_can(desk, cli, note):
    assert "Forgot 1 note and 2 turns" in cli("forget", note, "--yes").stdout
    assert settle(desk.recaller, replace(ALARM, body=f"Also: {SAID}"), actor="rules").move == "skip"
    assert traces(desk.home, "quorvath", "zx7741qp") == set()
    assert "was forgotten" in cli("why", note, status=1).stderr
    assert "no change left to undo" in cli("undo", status=1).stderr
    assert desk.remember(SAID).move == "add"


def test_a_very_short_note_goes_with_the_reply_to_it(desk):
    desk.session("claude/one", person("Remember: PIN 4471"), agent("Your PIN, 4471, is saved."))
    forget_note(desk.store, desk.add("PIN", "PIN 4471", sources=(Source("claude/one", 1),)))
    assert list(Archive(desk.home).turns("claude/one")) == []


def test_a_note_that_was_deleted_by_hand_can_still_be_erased(desk, note):
    desk.vault.get(note).path.unlink()
    forget_note(desk.store, note)
    assert traces(desk.home, "quorvath") == set()


def test_it_names_what_it_must_leave(desk, note, tmp_path):
    desk.session("claude/other", person("List the devices"), shell("devices", "zx7741qp online"))
    other = desk.add("Security round", f"Lock the gate. {SAID}")
    for path in (tmp_path / "docs/alarm.md", desk.home.vault / ".trash/alarm.md"):
        path.parent.mkdir()
        path.write_text(SAID)
    add_folder(desk.home, tmp_path / "docs")
    told = "\n".join(forget_note(desk.store, note).unreached)
    assert all(name in told for name in (f"The note {other}", "docs/alarm.md", ".trash/alarm.md"))
    assert "--session claude/other" in "\n".join(forget_note(desk.store, other).unreached)
    assert len(list(Archive(desk.home).turns("claude/other"))) == 2
    with pytest.raises(InputError, match="never writes"):
        forget_note(desk.store, str(tmp_path / "docs/alarm.md"))


def test_a_session_takes_only_what_rests_on_it_alone(desk, note):
    shared = desk.add(
        "Invoices", "Invoices go out on the first.", sources=(Source("claude/one2", 1, "first"),)
    )
    (desk.home.vault / "mine.md").write_text("# Mine\nI wrote this myself.\n")
    source = Source("claude/one", 3, "Vexlor pays late")
    desk.apply(Extend(shared, Draft(title="", body="Vexlor pays late.", sources=(source,))))
    desk.apply(Extend(shared, Draft(title="", body="Reminders follow.", sources=(Source("codex/b", 2),))))
    desk.apply(Confirm("mine.md", Draft(title="", body="", sources=(source,))))
    forgotten = forget_session(desk.store, "claude/one")
    assert (forgotten.notes, Archive(desk.home).count()) == ([note], 0)
    assert traces(desk.home, "quorvath", "vexlor") == set()
    kept = desk.vault.get(shared)
    assert "go out" in kept.body and "Reminders" in kept.body and len(kept.sources) == 2
    assert desk.vault.get("mine.md").body == "I wrote this myself."
    assert journal.entries(desk.home, note=shared)[0].after == desk.vault.text(shared)
    assert desk.session("claude/one", person(SAID)) is None


def test_a_lesson_that_another_session_confirmed_stays_without_the_quote(desk, note):
    settle(desk.recaller, replace(ALARM, sources=(Source("codex/b", 1, "reset it"),)), actor="rules")
    forgotten = forget_session(desk.store, "claude/one")
    assert [source.session for source in desk.vault.get(note).sources] == ["codex/b"]
    assert f"The note {note} keeps text" in forgotten.unreached[0]


@pytest.mark.parametrize("order", [("claude/one", "codex/b"), ("codex/b", "claude/one")])
def test_a_lesson_goes_with_the_last_of_its_sessions(desk, note, order):
    settle(desk.recaller, replace(ALARM, sources=(Source("codex/b", 1, "reset it"),)), actor="rules")
    assert [forget_session(desk.store, key).notes for key in order] == [[], [note]]
    assert traces(desk.home, "quorvath", "zx7741qp") == set()


def test_a_dream_that_is_waiting_for_the_model_does_not_write_it_back(desk, model):
    desk.add("Cellar alarm reset", "The cellar alarm is reset every Monday.")
    later = desk.add("Cellar alarm", SAID)

    def slow(prompt):
        forget_note(desk.store, later)
        return {"move": "extend", "target": data_of(prompt)["notes"][0]["id"]}

    model.replies = [slow]
    desk.dream()
    assert model.prompts and traces(desk.home, "quorvath") == set()
