from dataclasses import replace

import pytest
import torch

from afterword.latent.facts import ABSENT, Fact
from afterword.latent.library import Library
from afterword.latent.models import load_pointer
from afterword.latent.system import LatentMemory

FACT = Fact(
    subject="ship",
    attribute="file",
    title="Ship",
    before="Read this first.",
    text="See [it](http://a.b) in conf/db-2.toml today.",
    key="",
    question="Which file?",
    answer="conf/db-2.toml",
    group="identifier",
)
OTHER = replace(FACT, text="Lunch is at noon.", before="")


@pytest.fixture
def pointer(plan):
    torch.manual_seed(0)
    return load_pointer(plan.pointer, torch.device("cpu"))


def test_it_learns_to_point_at_an_answer_and_to_abstain_without_it(pointer):
    optimiser = torch.optim.Adam(pointer.parameters(), 0.02)
    for _ in range(60):
        optimiser.zero_grad()
        pointer.loss([FACT, FACT], [[OTHER, FACT], [OTHER]]).backward()
        optimiser.step()
    found = pointer.point(FACT.question, [OTHER, FACT])
    assert (found.words, int(found.shares.argmax())) == (FACT.answer, 1)
    before = pointer.point(FACT.question, [OTHER])
    pointer.calibrate([FACT.question], [[OTHER]])
    after = pointer.point(FACT.question, [OTHER])
    assert (before.words, after.words) == (None, None)
    assert after.shares[-1] < before.shares[-1]


def test_whatever_its_weights_it_copies_whole_words_of_the_chunk_itself(pointer):
    chunk = replace(FACT, text="conf/db-2.toml --dry-run")
    for _ in range(20):
        torch.nn.init.normal_(pointer.edges.weight)
        pointer.leniency.fill_(100)
        assert pointer.point("Which?", [chunk]).words in ("conf/db-2.toml", "--dry-run", chunk.text)
    assert pointer.point("Which?", []).words is None


def test_the_slots_hold_the_token_vectors_of_what_was_pointed_at(home, plan):
    memory, chunk = LatentMemory(home, plan), replace(FACT, text="Oslo", key="Oslo")
    memory.pointer.leniency.fill_(100)
    library, questions = Library([chunk], memory.embedder, plan.design), ["Where?"] * 2
    reading = memory.read(library.ask(questions, memory.embedder.embed(questions), [[0], []]))
    assert reading.copied == ["Oslo", ABSENT]
    assert reading.attention.tolist() == [pytest.approx([1, 0]), [0, 1]]
    assert reading.vectors[0].equal(memory.reader.framed("Oslo", 16))
    assert not reading.vectors[0].equal(reading.vectors[1])
