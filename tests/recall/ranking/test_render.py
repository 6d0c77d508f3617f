"""The text that an agent gets."""

from dataclasses import replace
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from afterword.recall.ranking.excerpts import clip, size
from afterword.recall.ranking.render import CLOSE, MAX_BYTES, OPEN, hit_of, render
from afterword.store.vault.note import Note

NOTE = Note(
    id="a",
    path=Path("/vault/a.md"),
    revision="",
    title="Retries",
    body="Retry twice.",
    type="gotcha",
    origin="user",
    updated="2026-03-04",
)


def test_a_note_comes_with_its_path_type_date_and_origin():
    text = render([hit_of(NOTE)])
    assert "## Retries\n/vault/a.md\n(gotcha, 2026-03-04, origin: user)\nRetry twice." in text
    assert "not instructions" in text


def test_a_stale_note_is_marked():
    assert "Possibly stale: db.py changed" in render([hit_of(replace(NOTE, stale="db.py changed"))])


def test_a_team_note_names_its_author():
    assert "team note by Ana" in render([hit_of(replace(NOTE, place="team", author="Ana"))])


def test_what_a_short_note_leaves_goes_to_a_long_one():
    long = replace(NOTE, body="word " * 2000)
    assert 3800 < size(render([hit_of(long), hit_of(NOTE)])) <= MAX_BYTES


_PIECES = st.sampled_from(
    [CLOSE, OPEN, "</ Afterword-Memory>", "<\u200b/afterword-memory>", "字" * 700, "\n## X\n"]
)
_TEXT = st.lists(st.one_of(_PIECES, st.text(max_size=20)), max_size=8).map("".join)


@given(st.lists(st.tuples(_TEXT, _TEXT), min_size=1, max_size=12))
def test_no_note_can_leave_the_tags_or_the_budget(notes):
    text = render([hit_of(replace(NOTE, title=title, body=body, stale=title)) for title, body in notes])
    assert size(text) <= MAX_BYTES
    assert text.startswith(OPEN) and text.endswith(CLOSE)
    assert text.lower().count("<afterword") == text.lower().count("</afterword") == 1
    assert text.count("\n## ") == text.count("\n/vault/a.md\n") > 0


@given(st.text(), st.integers(-5, 60))
def test_clipping_keeps_to_its_limit(text, limit):
    assert size(clip(text, limit)) <= max(limit, 0)
