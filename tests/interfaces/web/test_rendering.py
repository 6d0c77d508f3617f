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
PIECES += ["> [!x]", "-", "==", "**", "。", "[^1]", "[^1]: ", "^[", "#", "# ", "- [x] ", "\n"]
ATTRIBUTES = {"href", "title", "rel", "start", "class", "id", "data-callout", "type", "disabled", "checked"}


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
        assert set(attributes) <= ATTRIBUTES
        assert attributes.get("href", "https://").startswith(("https://", "mailto:", "#h-", "#fn"))
        assert attributes.get("id", "h-").startswith(("h-", "fn"))


def test_html_in_a_note_stays_readable():
    assert "Use &lt;b&gt;bold&lt;/b&gt;" in render_markdown("Use <b>bold</b>")


@pytest.mark.parametrize("text", ["[[Other]]", "[[Other|the other]]", "![[Other]]", "[the other](Other)"])
def test_links_to_notes_work(text):
    links = [found for tag, found in elements(render_markdown(text, {"Other": "/notes/1"}.get)) if tag == "a"]
    assert [link["href"] for link in links] == ["/notes/1"]


@pytest.mark.parametrize(
    "text, shown",
    [
        ("> [!WARNING] Mind *it*\n> Text", '<p class="callout-title">Mind <em>it</em></p><p>Text</p>'),
        ("> [!tip]-\n> > [!bug]\n\nAfter", "</div>\n</details>\n<p>After"),
        ("> [!tip]+", 'open="">\n<summary class="callout-title">Tip</summary>'),
        ("> Plain [!note]", "<blockquote>"),
        ("- [x] done\n- [ ] not", 'checked=""'),
        ("A claim.[^why]\n\n[^why]: The reason.", '<li id="fn1" class="footnote-item"><p>The reason.'),
        ("Some ==very **bold**== text", "<mark>very <strong>bold</strong></mark>"),
        ("a == b, b === c, `==d==`", "a == b, b === c, <code>==d==</code>"),
        ("a | b\n:-:|--:\n1 | 2", '<td class="align-center">1</td>\n<td class="align-right">2</td>'),
        ("**注意：**这是", "<strong>注意：</strong>这是"),
        ("これは**「重要」**です", "これは<strong>「重要」</strong>です"),
        ("**스크립트(script)**는 ==要点。==と", "<strong>스크립트(script)</strong>는 <mark>要点。</mark>と"),
        ("**note:**this", "**note:**this"),
    ],
)
def test_what_obsidian_renders(text, shown):
    assert shown in render_markdown(text)


@pytest.mark.parametrize("link", ["[[#Set up `make`]]", "[there](#set-up-make)", "[[Other#Top#Set up make]]"])
def test_a_link_reaches_a_heading(link):
    found = dict(elements(render_markdown(f"## Set up `make`\n\n{link}", {"Other": "/notes/1"}.get)))
    assert found["a"]["href"] == "/notes/1" * ("Other" in link) + "#" + found["h2"]["id"]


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
