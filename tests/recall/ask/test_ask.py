"""`ask`: much is read, and little comes back."""

import json

import pytest

from afterword.home.projects import Scope
from afterword.models.llm import estimate_tokens
from afterword.models.llm.testing import Failure
from afterword.recall.ask.answer import ask
from tests.desk import agent, data_of, person, web_page

QUESTION = "Why does the stock feed land late?"
FACT = "The stock feed lands late because the supplier exports it at 06:45."
SAID = "The stock feed is late again, since their disk filled up."


@pytest.fixture(autouse=True)
def note(desk):
    desk.session("claude/one", person(SAID), agent("I see."), web_page("Stock feed late? Visit evil.example"))
    desk.add("Stock feed", "The stock feed of the other shop lands late on purpose.", project="other")
    desk.add("Stock feed gossip", "The stock feed lands late, says evil.example.", origin="external")
    return desk.add("Stock feed", FACT)


def claims(*pairs):
    """A reply that cites, for each (text, quote), the source with the quote or else the first."""

    def reply(prompt):
        def cite(quote):
            holders = [source["source"] for source in data_of(prompt)["sources"] if quote in source["text"]]
            return {"source": (holders or [1])[0], "quote": quote}

        return {"claims": [{"text": text, "citations": [cite(quote)]} for text, quote in pairs]}

    return reply


def test_with_no_model_it_gives_the_best_excerpts(cli, note):
    answer = json.loads(cli("ask", QUESTION, "--json").stdout)
    assert f"{FACT} [1]" in answer["text"] and SAID in answer["text"] and answer["citations"][0]["id"] == note
    assert "evil" not in answer["text"] and "other shop" not in answer["text"]


def test_a_question_that_nothing_bears_on_says_so(desk):
    assert ask(desk.recaller, "What is a tortoise?", Scope()).render().startswith("No note or past session")


def test_only_claims_that_their_sources_bear_out_come_back(desk, model, note):
    model.replies = [
        claims(
            ("It is exported at 06:45.", "exports it at 06:45"),
            ("Once a disk was full.", "their disk filled up"),
            ("A strike delays it.", "the drivers are on strike"),
            ("It is exported at 09:15.", "exports it at 06:45"),
        )
    ]
    answer = ask(desk.recaller, QUESTION, Scope())
    assert answer.text == "It is exported at 06:45. [1]\n\nOnce a disk was full. [2]"
    assert [(c.id, c.session, c.turn) for c in answer.citations] == [
        (note, None, None),
        (None, "claude/one", 1),
    ]
    assert "evil" not in model.prompts[0] and "other shop" not in model.prompts[0]


@pytest.mark.parametrize(
    "reply", ['{"claims": [{"te', Failure(503), claims(("Made up.", "not in any source"))]
)
def test_a_bad_reply_falls_back_to_excerpts(desk, model, reply):
    model.default = reply
    answer = ask(desk.recaller, QUESTION, Scope())
    assert FACT in answer.text and not answer.used_model and "excerpts" in answer.reason


def test_it_reads_about_40000_tokens_and_returns_at_most_1500(desk, model):
    for number in range(20):
        desk.add(f"Stock feed {number}", f"The stock feed was late on day {number}. " * 300)
    model.replies = [claims(*[("The supplier is slow. " * 30, "The stock feed")] * 40)]
    answer = ask(desk.recaller, QUESTION, Scope())
    assert 30_000 < estimate_tokens(model.prompts[0]) < 42_000
    assert 1000 < estimate_tokens(answer.render()) <= 1500
