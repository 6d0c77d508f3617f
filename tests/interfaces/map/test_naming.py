from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from afterword.interfaces.map.naming import name_regions
from afterword.interfaces.map.screen import screen
from afterword.interfaces.map.word_vectors import word_vectors
from afterword.interfaces.map.words import terms
from afterword.store.vault.note import Draft, Note
from tests.interfaces.map.samples import DRAFTS, TOPIC_OF, beside_their_own


def names_of(*groups):
    regions = np.array([number for number, texts in enumerate(groups) for _ in texts])
    drafts = [Draft(title=text, body="") for texts in groups for text in texts]
    return name_regions([regions], dict(enumerate(drafts)))[0]


def test_regions_are_named_from_their_own_words():
    names = name_regions([np.arange(40) // 8], dict(enumerate(DRAFTS)))[0]
    for name, word in zip(names, ["postgres", "kubernetes", "react", "invoice", "interview"], strict=True):
        assert word in name.lower()


def test_a_name_never_quotes_a_single_note():
    assert names_of(["Zebra crossing", "Llama wool"], ["Kafka lag", "Kafka offsets"]) == ["", "Kafka"]


def test_a_word_that_every_note_has_names_nothing():
    assert names_of(
        ["Runbook: Redis full", "Runbook: Redis down"], ["Runbook: DNS", "Runbook: DNS slow"]
    ) == [
        "Redis",
        "DNS",
    ]


def test_unspaced_and_accented_words_can_be_names():
    chinese, german = ["数据库的索引很慢", "备份数据库"], ["Überweisung prüfen", "Die Überweisung kam spät"]
    assert names_of(chinese, german) == ["数据库", "Überweisung"]


def test_addresses_code_and_generated_strings_are_never_names():
    text = "see https://wiki.example/plans ana@example.org x9f3k2m8q1 S3\n```\nhunter\n```"
    assert set(terms(text).values()) == {"S3"}


@settings(max_examples=40)
@given(st.lists(st.text(max_size=30), min_size=1, max_size=6))
def test_any_texts_get_names_and_unit_vectors(texts):
    assert len(names_of(texts, texts[:1])) == 2
    vectors = word_vectors([Draft(title=text, body=text) for text in texts], lambda done: None)
    assert np.allclose(np.linalg.norm(vectors, axis=1), [1] * len(texts), atol=1e-4)


def test_word_vectors_bring_topics_together():
    vectors = word_vectors(DRAFTS, lambda done: None)
    assert beside_their_own(vectors, [TOPIC_OF[draft.title] for draft in DRAFTS]) > 0.9


@pytest.mark.parametrize(
    "body, reason",
    [
        ("This is CONFIDENTIAL.", 'mentions "confidential"'),
        ("**Do not**\nshare this", 'mentions "do not share"'),
        ("The ProjectFal\u200bcon launch", 'mentions "Falcon"'),
        ("ｆａｌｃｏｎ", 'mentions "Falcon"'),
        ("token ghp_" + "a1B2c3" * 6, "holds a secret"),
        ("The password is in the safe.", None),
    ],
)
def test_the_screen_says_why_it_holds_a_note_back(body, reason):
    note = Note(id="n", path=Path("n.md"), revision="", **asdict(Draft(title="Plan", body=body)))
    reasons = [held.reason for held in screen([note], ["Falcon", " "])]
    assert reasons == [] if reason is None else reasons[0].startswith(reason)
