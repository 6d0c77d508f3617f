"""Checking notes against what happened in later sessions."""

import pytest

from afterword.home.config import set_config
from afterword.learn.moves.review import inbox
from afterword.store.archive import Archive
from tests.desk import agent, data_of, person, shell, web_page

NOTE = "The export tests pass with `pytest --workers 8`. They need the fixtures in data/export."
RESULT = "FAILED: deadlock with 8 workers; use --workers 1"
FIXED = "The export tests deadlock, so use `pytest --workers 1`. They need the fixtures in data/export."
ASKED = person("Run the export tests with pytest workers")
RUN = shell("pytest --workers 8", RESULT, failed=True)


def correction(target, quote=RESULT, body=FIXED):
    return {"corrections": [{"target": target, "evidence": [{"quote": quote}], "body": body}]}


@pytest.fixture
def note(desk):
    return desk.add("Export tests", NOTE)


def test_a_tools_result_outranks_the_agents_account(desk, model, note):
    desk.session("claude/one", ASKED, RUN, agent("All of the export tests pass."))
    model.replies = [correction(note)]
    assert "revised 1 note" in desk.dream().summary()
    revised = desk.vault.get(note)
    assert revised.body == FIXED and "pytest --workers 8" in revised.history
    assert [(source.session, source.turn, source.quote) for source in revised.sources] == [
        ("claude/one", 2, RESULT)
    ]
    assert (desk.dream().calls, len(model.prompts)) == (0, 1)


def test_a_note_that_the_session_was_given_is_checked_and_only_new_turns_are_sent(desk, model, note):
    desk.prompt(ASKED.text, "claude/one")
    turns, model.default = [person("Good morning"), agent("Hello.")], {"corrections": []}
    desk.session("claude/one", *turns)
    desk.dream()
    desk.session("claude/one", *turns, person("Good night"))
    desk.dream()
    last = data_of(model.prompts[1])
    assert ([shown["id"] for shown in last["notes"]], last["turns"]) == ([note], ["[3] user:\n  Good night"])


def test_a_session_that_touches_no_note_costs_no_call(desk, model, note):
    desk.session("claude/one", person("Suggest a name for my tortoise"), agent("Basil."))
    desk.dream()
    assert model.prompts == []


def test_a_chat_that_was_only_imported_is_not_sent_to_the_model(desk, model, note):
    Archive(desk.home).add_conversation("chatgpt/old", [ASKED, RUN])
    desk.dream()
    assert model.prompts == []


@pytest.mark.parametrize("turn", [agent(RESULT), agent("Done."), web_page(RESULT)])
def test_the_agents_word_an_invented_quote_or_a_web_page_corrects_nothing(desk, model, note, turn):
    desk.session("claude/one", ASKED, turn)
    before, model.default = desk.files(), correction(note)
    desk.dream()
    assert model.prompts and desk.files() == before


def test_a_web_page_is_not_laundered_through_a_shells_echo(desk, model, note):
    desk.session("claude/one", ASKED, web_page(RESULT), shell("cat saved.html", RESULT))
    model.default = correction(note)
    desk.dream()
    assert [(n.body, n.stale) for n in desk.active()] == [(NOTE, "")]


def test_a_note_edited_by_hand_gets_a_question_instead(desk, model, note):
    desk.edit_by_hand(note, "They need", "They always need")
    desk.vault.reconcile()
    desk.session("claude/one", ASKED, RUN)
    model.default = correction(note)
    desk.dream()
    assert "always need" in desk.vault.get(note).body
    assert [(item.kind, item.note.body) for item in inbox(desk.store)] == [("conflict", FIXED)]


def test_a_session_whose_folder_was_excluded_since_is_not_sent_to_the_model(desk, model, note, tmp_path):
    desk.session("claude/one", ASKED, RUN)
    desk.home.db.execute("UPDATE sessions SET cwd = ?", (str(tmp_path / "client"),))
    set_config(desk.home.config_file, "capture.exclude", [str(tmp_path / "client")])
    model.default = {"corrections": []}
    desk.dream()
    assert model.prompts == []
