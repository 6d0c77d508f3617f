from pathlib import Path
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from afterword.home.errors import InputError
from afterword.latent.answering import unsupported_terms
from afterword.latent.batches import Sampler
from afterword.latent.checkpoint import read_record
from afterword.latent.chunks import MAX_CHUNK_CHARACTERS, MAX_CHUNKS_PER_NOTE, split_note
from afterword.latent.evaluation import best_arm, interval
from afterword.latent.exams import states
from afterword.latent.exercises import note_facts
from afterword.latent.facts import ABSENT
from afterword.latent.spans import spans
from afterword.latent.synthetic import Inventor
from afterword.latent.system import LatentMemory
from afterword.latent.vectors import cache_file
from afterword.store.vault.note import Note

RUNBOOK = """Restart it first, e.g. after lunch. Then call Priya about ticket 4711.

- Owner: Platform
- 再起動する。次に確認する。

| Host | Port |
|---|---|
| db1 | 5432 |

```sh
make deploy
```
"""


def note(body):
    return Note(id="n1", path=Path("n1.md"), revision="", title="Billing", body=body)


def test_a_note_is_cut_into_one_fact_a_chunk():
    assert [chunk.text for chunk in split_note(note(RUNBOOK))] == [
        "Restart it first, e.g. after lunch.",
        "Then call Priya about ticket 4711.",
        "Owner: Platform",
        "再起動する。",
        "次に確認する。",
        "Host: db1; Port: 5432",
        "make deploy",
    ]
    assert split_note(note(RUNBOOK), sentences=False)[0].text.endswith(
        "lunch. Then call Priya about ticket 4711."
    )


@settings(max_examples=150)
@given(
    st.lists(st.sampled_from([*"|-`#>*:.\n é0", "Owner: ", "[a](b)", "word ", "x" * 450]), max_size=40).map(
        "".join
    )
)
def test_any_note_gives_bounded_chunks_and_exercises_that_they_answer(body):
    chunks = split_note(note(body))
    assert 1 <= len(chunks) <= MAX_CHUNKS_PER_NOTE
    assert all(0 < len(chunk.text) <= MAX_CHUNK_CHARACTERS for chunk in chunks)
    facts = note_facts(
        [note(f"The team that is on call for billing at weekends is Platform, says the rota.\n\n{body}")],
        0,
        50,
        sentences=True,
    )
    assert all(fact.answer in fact.text for fact in facts)


def test_notes_with_nothing_to_ask_about_are_refused():
    with pytest.raises(InputError, match="to ask about"):
        note_facts([note("")], 0, 50, sentences=True)


def test_evaluation_shares_no_subject_phrasing_or_unseen_value_with_training():
    def wordings(facts):
        texts = (
            text.replace(f.subject, "S").replace(f.answer, "V")
            for f in facts
            for text in (f.question, f.text)
        )
        return set(texts)

    taught = Inventor(0, held_out=False).collection(3000)
    asked = Inventor(0, held_out=True).collection(1000)
    assert not {fact.subject for fact in taught} & {fact.subject for fact in asked}
    assert not wordings(taught) & wordings(asked)
    new = {fact.answer for fact in asked if fact.group != "seen"}
    assert len(new) > 100
    assert not new & {fact.answer for fact in taught}


def test_spans_are_whole_values_and_never_part_of_an_address():
    text = "Ask Priya Nair to run `make ship` within 5 working days, see [Rota](https://x.org/Rota_2)."
    found = {text[span.start : span.end]: span.openings for span in spans(text)}
    assert set(found) == {"Priya Nair", "make ship", "5 working days", "Rota"}
    assert "How long" in found["5 working days"]


def test_a_question_made_by_rule_does_not_give_its_answer_away():
    facts = note_facts([note(RUNBOOK)], 0, 50, sentences=True)
    assert {"Priya", "4711"} <= {fact.answer for fact in facts}
    assert not any(states(fact.question, fact.answer) for fact in facts)


def test_a_store_has_its_fact_first_or_nothing_on_that_topic(home, plan):
    facts = Inventor(0, held_out=False).collection(32)
    sampler = Sampler(facts * 2, LatentMemory(home, plan).embedder, plan.design)
    chosen, asked = sampler.batch(Random(0), 32, 16, absent=0.5)
    has_it = asked.stores.present[:, 0].tolist()
    assert 0 < sum(has_it) < 32
    for row, fact in enumerate(chosen):
        places = [place for place in asked.ranked(row, 16) if asked.passages[row][place] == fact]
        assert places == [0] * has_it[row]


@pytest.mark.parametrize(("text_right", "chosen"), [(20, "pure"), (52, "pure"), (70, "text")])
def test_the_default_arm_gives_way_only_to_one_that_is_clearly_better(trained_once, text_right, chosen):
    counts = {"right": 50, "hybrid": 40, "text_top3": text_right}
    correct = {arm: 1.0 * (np.arange(100) < count) for arm, count in counts.items()}
    assert best_arm(read_record(trained_once), correct) == chosen


def test_a_damaged_vector_cache_is_made_again(home, plan):
    embedder = LatentMemory(home, plan).embedder
    before = embedder.embed(["one", "two"])
    cache_file(home).write_bytes(b"junk" * 1000)
    assert embedder.embed(["one", "two"]).equal(before)
    assert cache_file(home).read_bytes().startswith(b"SQLite")


@pytest.mark.parametrize(
    ("answer", "flagged"),
    [
        ("Priya, on port 5432", []),
        ("Pria", ["Pria"]),
        ("port 543", ["543"]),
        ("version 1.2", ["1.2"]),
        ("It is in conf/db.toml. Ask Tom or Priya.", ["conf/db.toml", "Tom"]),
        (ABSENT, []),
    ],
)
def test_names_numbers_and_paths_that_no_source_holds_are_flagged(answer, flagged):
    assert unsupported_terms(answer, ["Priya runs 1.2.7 on port 5432."]) == flagged


def test_an_answer_counts_only_if_it_has_the_whole_value():
    assert states("It is written in JAVA.", "Java")
    assert not states("JavaScript", "Java")
    assert states("Use `&>` for that.", "&>")
    assert not states("...", "&>")


def test_the_interval_is_that_of_a_proportion():
    found = interval([1] * 150 + [0] * 150)
    assert (found.low, found.mean, found.high) == pytest.approx((0.443, 0.5, 0.557), abs=0.01)
