"""Search inside the database, and vectors for mirrors, with the real encoder."""

import numpy as np
import pytest

from afterword.home.errors import ConfigError
from afterword.models.encoder.encoder import load_encoder
from afterword.models.encoder.prepare import prepare_encoder
from afterword.team.protocol import Cursor
from afterword.team.server import audiences, tables, vectors
from afterword.team.server.database import set_fact
from tests.team.harness import answering, only_postgres

NOTES = {
    "leave": "Employees get 25 days of paid vacation each year.",
    "deploy": "Releases go out through the blue-green pipeline on Tuesdays.",
    "code": "Error PGX-4471 means that the replica lags.",
    "cjk": "配置文件修改之后需要重新启动服务。",
}


@pytest.fixture
def embedded(team):
    prepare_encoder()
    team.server.use_encoder(load_encoder())
    for name, body in NOTES.items():
        team.push("ann", name, body)
    assert vectors.embed_pending(team.server) == len(NOTES)
    return team


def best(team, name, query):
    return team.search(name, query)[0].parts[0].id


def test_search_finds_by_meaning_and_by_exact_words(embedded):
    assert best(embedded, "bob", "how much holiday can I take?") == "leave"
    assert best(embedded, "bob", "PGX-4471") == "code"
    assert embedded.search("cy", "how much holiday can I take?") == []


def test_a_query_is_text_and_never_syntax(team):
    for name, body in NOTES.items():
        team.push("ann", name, body)
    assert best(team, "bob", "服务") == "cjk"
    for syntax in ("'; DROP TABLE notes; --", '" OR NEAR(*', "%s {a,b} :x", "\0\ud800"):
        assert best(team, "bob", f"{syntax} vacation") == "leave"


def test_the_merge_meets_a_paraphrase_with_no_word_in_common(embedded):
    embedded.merge()
    embedded.push("bob", "b", "Staff are entitled to five weeks' annual holiday.")
    (change,) = embedded.merge(ask=answering("extend")).changes
    assert change.target_title.startswith("Employees get")


def test_unrelated_notes_cost_no_model_call(embedded):
    assert embedded.merge(ask=lambda *_: pytest.fail("the model was asked")).moves == {"add": len(NOTES)}


def test_a_joiner_embeds_nothing(embedded, laptop):
    embedded.push("ann", "long", "\n\n".join(f"## Step {n}\n" + "Check the queue. " * 40 for n in range(4)))
    embedded.merge()
    bob = laptop("bob", vectors=True)
    bob.sync()
    assert bob.recaller.index.status().passages > len(NOTES) + 1
    assert bob.recaller.index.pending() == 0
    assert bob.found("how much holiday can I take?")[0].body == NOTES["leave"]


def test_another_encoder_gets_no_vectors_and_cannot_mix_its_own_in(embedded):
    assert not any(note.vectors for note in embedded.send("bob", cursor=Cursor(), encoder="other").notes)
    embedded.do(set_fact, "encoder", "other")
    with pytest.raises(ConfigError, match="afterword server reindex"):
        embedded.server.load_encoder()
    vectors.discard_all(embedded.server.database)
    embedded.server.load_encoder()
    assert vectors.embed_pending(embedded.server) == len(NOTES)


@only_postgres
def test_a_large_audience_gets_an_index_and_does_not_crowd_out_a_small_one(embedded, monkeypatch):
    monkeypatch.setattr(vectors, "INDEX_FROM", 10)
    for number in range(60):
        embedded.push("cy", f"n{number}", f"Holiday request {number}: how much can I take?", "legal")
    vectors.embed_pending(embedded.server)
    assert {row.name: row.indexed for row in embedded.rows(tables.audiences)} == {"eng": False, "legal": True}
    assert best(embedded, "bob", "how much holiday can I take?") == "leave"
    query = embedded.server.encoder.encode(["Holiday request 7: how much can I take?"])[0]
    with embedded.server.database.read() as db:
        found = vectors.nearest(db, query, audiences.readable(db, embedded.caller("di")), None, 5)
        exact = vectors.cosines(db, query, [row.id for row in embedded.rows(tables.notes)])
    # The index rounds to half precision again after normalising, so near ties may change places.
    assert np.allclose(list(found.values()), sorted(exact.values(), reverse=True)[:5], atol=1e-3)
