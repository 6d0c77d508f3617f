"""Slips of the hand in short prompts."""

import pytest

from afterword.home.projects import Scope
from afterword.recall.ranking.query import Query
from afterword.recall.ranking.spelling import respelt

NOTES = {
    "clipboard": "# Clipboard over SSH\nCopy to the local clipboard with an OSC 52 sequence.",
    "migration": "# A migration locks the table\nAdd the column first, and fill it in batches.",
    "keyboard": "# Keyboard repeat\nThe stale setting is read at login; a separate tool resets it.",
}


def terms_of(shelf, prompt):
    with shelf.index.database.reading() as db:
        return set(respelt(Query.of(prompt), shelf.recaller.gatherer.keywords.current(db)).terms)


@pytest.mark.parametrize(
    ("typed", "note"),
    [
        ("clipbaord", "clipboard"),
        ("migraton?", "migration"),
        ("Keyyboard", "keyboard"),
        ("keyboerd", "keyboard"),
        ("seqence", "clipboard"),
    ],
)
def test_a_slip_finds_its_note_by_keywords_alone(shelf, typed, note):
    assert shelf.fill(NOTES).found(typed) == [note]


@pytest.mark.parametrize(
    "prompt", ["style", "src/clipbaord.py", "--migraton", "clipBaord", "batces ok", "tablex"]
)
def test_common_words_names_and_larger_errors_stay_as_typed(shelf, prompt):
    assert terms_of(shelf.fill(NOTES), prompt) == set(Query.of(prompt).terms)


def test_the_reason_names_the_word_as_it_was_typed(shelf):
    recall = shelf.fill(NOTES).recaller.recall("clipbaord over ssh", Scope())
    assert "“clipbaord”" in [*recall.hits, *recall.passed_over][0].reason


def test_a_word_that_a_note_has_is_no_slip(shelf):
    shelf.fill(NOTES | {"tool": "# Clipbaord\nOur tool of that name."})
    assert shelf.found("clipbaord") == ["tool"]


def test_a_prompt_in_another_language_is_left_alone(shelf):
    assert "tabl" not in terms_of(shelf.fill(NOTES), "warum sperrt diese tabble immer")
    assert "tabl" in terms_of(shelf, "why is this tabble locked")


def test_a_long_prompt_is_left_alone(shelf):
    assert "clipboard" not in terms_of(shelf.fill(NOTES), "clipbaord " + "and so on " * 30)
