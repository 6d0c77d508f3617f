import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterword.text.cues import decisions
from afterword.text.links import WIKILINK, linked_names, repointed
from afterword.text.plain import decode
from afterword.text.sentences import first_sentence, sentences


@pytest.mark.parametrize(
    "expected",
    [
        ["Never touch generated files, e.g. schema.py.", "Ask first."],
        ["E.g. Redis vs. Memcached, i.e. caches, queues etc. are out.", "ok?", "yes"],
        ["Run `git add . && make` first!", "It is on port 5.", "Dr. Ito knows."],
        ["1. Build it.", "Then ship."],
        ["本番は触らない。", "確認して！"],
    ],
)
def test_where_sentences_end(expected):
    assert sentences(" ".join(expected)) == sentences("\r\n".join(expected)) == expected


@given(st.text("ab1.!?。` \neg"))
def test_no_character_is_lost(text):
    assert "".join("".join(sentences(text)).split()) == "".join(text.split())


def test_a_title_is_the_first_whole_sentence():
    assert first_sentence("Skip vendored code, e.g. libs. It is not ours.") == "Skip vendored code, e.g. libs"
    assert first_sentence(" ") == ""


def test_only_a_users_rule_is_a_decision():
    text = (
        "# Decision log here\nNever force-push.\n```\n# we chose this for speed\n```\nShall we go with Redis?"
    )
    assert (decisions(text, is_users=True), decisions(text)) == (["Never force-push."], [])


def test_the_parts_of_a_wikilink():
    text = r"[[Ops/Deploy.md#Steps|how]] [[ Cache ]] [[a\|b]] [[#Here]]"
    assert linked_names(text) == ["deploy", "cache", "a"]
    assert [link["alias"] for link in WIKILINK.finditer(text)] == ["how", None, "b", None]
    assert repointed(text, "deploy", "ship").startswith("[[ship#Steps|how]] [[ Cache ]]")


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("text", ["Grüße, Zoë", "„groß“ – 5 € für Müller’s", "| a | é |\n|---|---|\n" * 300])
def test_every_supported_encoding_reads_back(text, encoding):
    assert decode(text.encode(encoding)) == text


def test_a_stray_byte_in_a_long_utf8_text_costs_only_itself():
    text = "The café in Zürich opens at nine. " * 50
    assert decode(text.encode() + b"\xe9") == text + "\ufffd"
