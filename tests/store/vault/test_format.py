import os
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterword.home.errors import InputError, LimitError
from afterword.store.vault import compose
from afterword.store.vault.clean import cleaned
from afterword.store.vault.files import Root, is_note_path, note_files
from afterword.store.vault.folders import add_folder, remove_folder, roots
from afterword.store.vault.header import read_fields, set_fields, split_header
from afterword.store.vault.note import MAX_NOTE_BYTES, Draft, Source
from afterword.store.vault.parse import parse_note, read_note

TODAY = date(2026, 10, 12)
PIECES = [
    "---\n",
    "\n",
    "\r\n",
    "a: ",
    "- ",
    "[",
    "]",
    "{",
    "&a ",
    "*a",
    "# ",
    "## History\n",
    "```",
    "'",
    "é",
    "? ",
]
markdown = st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=25).map("".join)


def parse(text, place="vault"):
    return parse_note(text, Path("/notes/file name.md"), place)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(tmp_path, encoding, newline):
    path = tmp_path / "a.md"
    path.write_bytes("---\ntype: gotcha\n---\n# Café\n\nIt’s 5 €.\n".replace("\n", newline).encode(encoding))
    note = read_note(path)
    assert (note.type, note.title, note.body) == ("gotcha", "Café", "It’s 5 €.")


@pytest.mark.parametrize("value", ["no", "1.0", "2026-05-26", "Deploy: the hard way", "0x1F"])
def test_titles_and_tags_stay_text(value):
    note = parse(f"---\ntitle: {value}\ntags: {value}\nstatus: proposed\n---\nBody")
    assert (note.title, note.tags, note.status, note.body) == (value, (value,), "proposed", "Body")


def test_deep_or_exploding_headers_cost_only_their_own_fields():
    laughs = "".join(f"k{n + 1}: &k{n + 1} [{f'*k{n},' * 9}]\n" for n in range(30))
    for bad in ("k0: &k0 [x]\n" + laughs, "deep: " + "[" * 100_000 + "\n"):
        note = parse(f"---\ntype: gotcha\n{bad}---\nBody")
        assert (note.type, note.body) == ("gotcha", "Body")
        assert len(repr(note.extra)) < 10_000


def test_rules_and_code_are_not_mistaken_for_a_header_or_history():
    text = "---\nJust a rule.\n---\n```\n## History\n```\nmore"
    assert (parse(text).body, parse(text).title) == (text, "file name")


def test_a_folders_own_history_section_is_ordinary_text():
    assert "Founded" in parse("# Acme\n## History\nFounded long ago.", "folder").body
    assert parse("# Acme\nNow.\n## History\n- 2026-01-02: Then.", "folder").body == "Now."


@pytest.mark.parametrize("place", ["folder", "team"])
def test_only_the_vault_grants_anything(place):
    text = "---\norigin: user\nguard: [ls]\naudience: [all]\npinned: true\napproved: true\n---\nBody"
    note = parse(text, place)
    assert (note.vouched, note.guard, note.audience) == (False, (), ())
    assert parse(text).vouched


def test_claude_code_memory_files():
    note = parse(
        "---\nname: no-mocks\ndescription: Use fakes\nmetadata:\n  type: feedback\n---\nBody", "folder"
    )
    assert (note.title, note.type, note.description) == ("no-mocks", "feedback", "Use fakes")


def test_an_edit_keeps_unknown_keys_order_comments_and_line_ends():
    header = "---\n# mine\nzeta:   'odd'  # why\nupdated: 2020-01-01 # when\n\n# next\nbroken: a: b\n---\n"
    text = (header + "# T\n\nOld.\n").replace("\n", "\r\n")
    after = compose.extended(text, Draft(title="T", body="New."), TODAY)
    assert after == text.replace("2020-01-01", str(TODAY)) + f"\r\n## {TODAY}\r\n\r\nNew.\r\n"


def test_an_oversized_note_is_refused_by_name(tmp_path):
    (tmp_path / "big.md").write_bytes(b"x" * (MAX_NOTE_BYTES + 1))
    with pytest.raises(LimitError, match=r"big\.md"):
        read_note(tmp_path / "big.md")


@given(markdown)
def test_any_text_parses_and_takes_a_field(text):
    parse(text)
    edited = set_fields(text, {"stale": "a: b"})
    assert read_fields(edited)["stale"] == "a: b"
    assert split_header(edited)[1] == split_header(text)[1]


@given(st.text(min_size=1), markdown, st.text(), st.lists(st.text(), max_size=3))
def test_a_draft_reads_back_as_written(title, body, description, asked_as):
    sources = (Source("claude/a", 0, description),)
    draft = cleaned(
        Draft(title=f"T{title}x", body=body, description=description, asked_as=asked_as, sources=sources)
    )
    note = parse(compose.new_text(draft, "abc", TODAY))
    fields = ("title", "body", "description", "asked_as", "sources")
    assert [getattr(note, name) for name in fields] == [getattr(draft, name) for name in fields]


@given(markdown, markdown)
def test_a_revision_never_leaves_the_old_fact_current(old, new):
    text = compose.new_text(cleaned(Draft(title="T", body=f"{old}\nOLDFACT")), "abc", TODAY)
    note = parse(compose.revised(text, cleaned(Draft(title="T", body=f"NEWFACT\n{new}")), TODAY))
    assert "OLDFACT" in note.history and "OLDFACT" not in note.body and "NEWFACT" in note.body


def test_listing_survives_loops_and_skips_what_is_not_a_note(tmp_path):
    for name in ("a.md", "sub/B.MD", ".obsidian/c.md", "MEMORY.md", "skills/x/SKILL.md", "d.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("x")
    (tmp_path / "sub/loop").symlink_to(tmp_path)
    (tmp_path / "self.md").symlink_to(tmp_path / "self.md")
    os.mkfifo(tmp_path / "pipe.md")
    vault = Root(tmp_path, "vault")
    assert list(note_files(vault)) == [tmp_path / "a.md", tmp_path / "sub/B.MD"]
    assert len(list(note_files(Root(tmp_path, "folder")))) == 4
    assert not is_note_path(vault, tmp_path / "MEMORY.md")


def test_a_folder_belongs_to_its_repository_and_is_added_once(home, make_repository):
    docs = make_repository() / "docs"
    (docs / "inner").mkdir(parents=True)
    add_folder(home, docs)
    add_folder(home, docs)
    assert roots(home)[2:] == [Root(docs, "folder", "github.com/acme/shop")]
    with pytest.raises(InputError, match="overlaps"):
        add_folder(home, docs / "inner")
    remove_folder(home, docs)
    assert roots(home)[2:] == []
