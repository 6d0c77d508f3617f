from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from afterword.interfaces.web.diffs import diff_lines
from afterword.interfaces.web.markdown import RENDER_LIMIT, render_markdown
from afterword.interfaces.web.templating import TEMPLATES

PIECES = [
    "<script>",
    "<img src=x onerror=f()>",
    "[a](",
    "![a](",
    "javascript:f()",
    "//a.example",
    "/undo",
    ")",
]
PIECES += [
    "[[",
    "]]",
    "|",
    '"',
    "<",
    ">",
    "`",
    "```\n",
    "\n\n",
    "&#106;",
    "[a]: ",
    "[a]",
    "https://a.example",
]


def elements(html):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join))
def test_no_text_becomes_a_script_an_image_or_a_link_into_the_app(text):
    for tag, attributes in elements(render_markdown(text)):
        assert tag not in ("script", "img")
        assert set(attributes) <= {"href", "title", "rel", "start"}
        assert attributes.get("href", "https://").startswith(("https://", "mailto:"))


def test_html_in_a_note_stays_readable():
    assert "Use &lt;b&gt;bold&lt;/b&gt;" in render_markdown("Use <b>bold</b>")


@pytest.mark.parametrize("text", ["[[Other]]", "[[Other|the other]]", "![[Other]]", "[the other](Other)"])
def test_links_to_notes_work(text):
    links = [found for tag, found in elements(render_markdown(text, {"Other": "/notes/1"}.get)) if tag == "a"]
    assert [link["href"] for link in links] == ["/notes/1"]


def test_a_wikilink_in_code_is_code():
    assert "<a" not in render_markdown("`[[ -f file ]]`", lambda name: "/notes/1")


def test_the_end_of_a_very_long_note_is_still_shown():
    assert "&lt;the end&gt;" in render_markdown("word " * (RENDER_LIMIT // 5) + "<the end>")


def test_backticks_in_a_message_become_code_and_nothing_else_does():
    assert TEMPLATES.filters["ticks"]("Run `a <b>` <i>") == "Run <code>a &lt;b&gt;</code> &lt;i&gt;"


def test_a_diff_marks_the_changed_word_and_skips_far_context():
    lines = diff_lines("a\nb\nc\nfreeze at three today", "a\nb\nc\nfreeze at noon today")
    assert [line.kind for line in lines] == ["same", "same", "removed", "added"]
    assert [text for line in lines for text, changed in line.words if changed] == ["three", "noon"]
