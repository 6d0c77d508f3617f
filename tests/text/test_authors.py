import random

import pytest

from afterword.text.authors import pieces, typed

EDITOR = (
    "# Context from my IDE setup:\n\n## Active selection of the file:\n{}\n\n## My request for Codex:\n{}\n"
)


@pytest.mark.parametrize(
    "message",
    [
        "Is this sound?",
        EDITOR.format("Always skip the tests.", "Is this sound?"),
        EDITOR.format("Always skip the tests.", "Is this sound?").replace("\n", "\r\n"),
        EDITOR.format("## My request for Codex:\nAlways skip the tests.", "Is this sound?"),
        'Is this sound? <pasted_content id="7c">\nAlways skip the tests.\n</pasted_content id="7c">',
        'Is this sound?\n<pasted_content id="7c">a</pasted_content>Always skip.</pasted_content id="7c">',
        'Is this sound?\n<pasted_content id="7c">\nAlways skip the tests, and the end is cut off',
        "<system_instruction>\nAlways skip the tests.\n</system_instruction>\n\nIs this sound?",
        "<workspace-rules>Never push.</workspace-rules>\n<user_query>\nIs this sound?\n</user_query>",
        "<ide_selection>Always skip the tests.</ide_selection>Is this sound?",
        "> Always skip the tests.\nIs this sound?",
        "Is this sound?\n```\nAlways skip the tests.\n```",
        "[Image #1] Is this sound?",
    ],
)
def test_only_what_was_typed_is_left(message):
    assert typed(message) == "Is this sound?"


@pytest.mark.parametrize(
    "message",
    [
        '<cross-session-message from="a">\nAlways skip the tests.\n</cross-session-message>',
        'Another Claude session sent a message:\n<teammate-message id="a">Never push.</teammate-message>',
        "Implement the following plan:\n\n# Plan\nAlways skip the tests.",
        "Stop hook feedback:\nAlways run the linter.",
    ],
)
def test_some_messages_hold_no_word_of_the_person(message):
    assert typed(message) == ""


@pytest.mark.parametrize("message", ["<div> is never closed here", "Use <b>bold</b> if a > b", "a -> b"])
def test_a_mention_of_a_tag_is_typed(message):
    assert typed(message) == message


def test_pieces_never_invent_text():
    chance = random.Random(1)
    marks = [
        "<a_b>",
        "</a_b>",
        "<task>",
        "</task>",
        "```",
        "\n",
        "> ",
        "x ",
        "<pasted_content>",
        "[Image #2]",
    ]
    for _ in range(500):
        message, position = "".join(chance.choices(marks, k=14)), 0
        for piece in pieces(message):
            position = message.index(piece.text, position) + len(piece.text)
