"""`why`, `log` and `undo` as a person types them."""

import json

import pytest

from afterword.store.vault.changes import Extend
from afterword.store.vault.note import Draft, Source


def test_why_log_and_undo(desk, cli):
    assert "Nothing has been learned" in cli("log").stdout
    source = Source("claude/5f2c", 14, "it came at five [again]")
    note = desk.add("Stock feed", "The stock feed lands at 05:00.", sources=(source,))
    desk.apply(Extend(note, Draft(title="", body="It is late on Mondays.")))
    desk.prompt("When does the stock feed land?")
    told = cli("why", "stock-feed").stdout
    for words in (
        'claude/5f2c, turn 14: "it came at five [again]"',
        "extend by test",
        "claude/later, prompt",
    ):
        assert words in told
    assert [e["move"] for e in json.loads(cli("log", "--json").stdout)["entries"]] == ["extend", "add"]
    desk.edit_by_hand(note, "lands at", "arrives at")
    assert "Took back the extend" in cli("undo").stdout
    assert desk.vault.get(note).body == "The stock feed arrives at 05:00."


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["why", "nope"], "no note 'nope'"),
        (["undo"], "no change left to undo"),
        (["undo", "99"], "no entry 99"),
        (["forget", "--session", "claude/nope", "--yes"], "No archived session"),
        (["ask", " "], "question is empty"),
    ],
)
def test_a_mistake_gets_one_sentence(desk, cli, arguments, cause):
    (line,) = cli(*arguments, status=1).stderr.splitlines()
    assert cause in line
