"""What the map's page is sent, and what `map --out` writes."""

import json
import re
import threading
from dataclasses import replace

import pytest

from afterword.home.errors import InputError
from afterword.interfaces.map import layout
from afterword.interfaces.web import drawing, map_data
from afterword.interfaces.web.export import export_map
from afterword.store import recall_log
from afterword.store.map_cache import erase, public_names_file
from afterword.store.part import Target
from afterword.store.vault.changes import SetFields
from afterword.store.vault.note import Draft
from afterword.store.vault.store import Vault
from tests.interfaces.map.samples import DRAFTS, TOPICS, add_notes
from tests.interfaces.web.lived_in import PROMPT, UNRELATED


def drawn(client):
    client.get("/")
    while "progress" in (data := client.get("/api/map").json()):
        pass
    return data


def export(recaller, detail="dots", audience=None, keywords=()):
    recaller.index.refresh()
    return export_map(
        recaller.index, lambda step, done: None, detail=detail, audience=audience, keywords=keywords
    )


def data_in(html):
    return json.loads(re.search(r'(?s)id="map-data"[^>]*>(.*?)</script>', html)[1])


def test_each_dot_has_what_it_can_be_coloured_by(client, story):
    data = drawn(client)
    dot = data["ids"].index(story.linked)
    assert data["type"]["names"][data["type"]["of"][dot]] == "gotcha"
    assert (data["titles"][dot], data["age"][dot], data["use"][dot]) == (DRAFTS[0].title, 0, 1)
    assert story.proposal not in data["ids"]


def test_a_large_vault_is_mapped_without_the_extra_and_told_of_it(client, home, monkeypatch):
    monkeypatch.setattr(layout, "find_spec", lambda name: None)
    for module in (layout, map_data):
        monkeypatch.setattr(module, "EXACT_LIMIT", 10)
    add_notes(home, DRAFTS[:15])
    data = drawn(client)
    assert len(data["x"]) == 15 and "`map` extra" in data["remarks"][0]


def test_a_region_can_be_listed(client, home):
    add_notes(home, DRAFTS)
    data = drawn(client)
    members = {
        note for note, region in zip(data["ids"], data["regions"][0]["of"], strict=True) if region == 0
    }
    assert (
        set(re.findall(r'href="/notes/(\w+)" data-step', client.get("/notes?region=0").text))
        == members
        != set()
    )


def test_pages_answer_and_progress_is_told_while_the_map_is_drawn(client, home, monkeypatch):
    add_notes(home, DRAFTS[:3])
    finish, update_map = threading.Event(), drawing.update_map

    def slowly(index, progress, **options):
        progress("Laying out", 0.25)
        finish.wait(60)
        return update_map(index, progress, **options)

    monkeypatch.setattr(drawing, "update_map", slowly)
    assert client.get("/api/map").json() == {"progress": {"step": "Laying out", "done": 0.25}}
    assert DRAFTS[0].title in client.get("/notes").text
    finish.set()
    assert len(drawn(client)["x"]) == 3


def test_trying_a_prompt_gives_what_recall_would_and_logs_nothing(client, home, story):
    logged = recall_log.entries(home)
    found, nothing = (client.post("/api/recall", data={"prompt": p}).json() for p in (PROMPT, UNRELATED))
    assert [note["id"] for note in found["injected"]] == [n.id for n in logged[0].notes if n.injected] != []
    assert nothing["injected"] == [] and nothing["reason"]
    assert recall_log.entries(home) == logged


def test_the_file_has_only_dots_and_region_names_by_default(cli, home, recaller, tmp_path):
    ids = add_notes(home, [replace(draft, project="github.com/acme/shop") for draft in DRAFTS])
    report = json.loads(cli("map", "--out", tmp_path / "map.html", "--json").stdout)
    html = (tmp_path / "map.html").read_text()
    assert set(data_in(html)) == {"x", "y", "regions"} and report["dots"] == 40
    assert any("Postgres" in name for name in report["regions"])
    assert not [text for text in (*ids, "acme", str(home.root), *(d.title for d in DRAFTS)) if text in html]
    assert not re.search(r"https?://|\b(?:src|href)=", html)


def test_titles_need_an_audience_and_cover_only_its_notes(home, recaller):
    add_notes(home, [*TOPICS["hiring"], *(replace(draft, audience=("ops",)) for draft in TOPICS["postgres"])])
    with pytest.raises(InputError, match="--audience"):
        export(recaller, "titles")
    with pytest.raises(InputError, match="No note is shared with 'sales'"):
        export(recaller, "titles", "sales")
    html = export(recaller, "titles", "ops").html
    assert sorted(data_in(html)["titles"]) == sorted(draft.title for draft in TOPICS["postgres"])
    assert "interview" not in html.lower() and "pg_dump" not in html
    assert "pg_dump" in export(recaller, "text", "ops").html


def test_an_audience_typed_into_a_file_does_not_count_until_confirmed(home, recaller):
    shared, private = add_notes(home, DRAFTS[:2])
    Vault(home).apply(SetFields(shared, {"audience": ["ops"]}, "share"), actor="cli")
    path = Vault(home).get(private).path
    path.write_text(path.read_text().replace("---\n", "---\naudience: [ops]\n", 1))
    assert data_in(export(recaller, "titles", "ops").html)["titles"] == [DRAFTS[0].title]


def test_what_the_screen_holds_back_is_listed_and_lends_no_word(cli, home, recaller, tmp_path):
    add_notes(home, [*DRAFTS, Draft(title="Pay bands", body="Confidential until May.")])
    (home.vault / "key.md").write_text("# Deploy key\n\nghp_" + "a1B2c3" * 6)
    out = tmp_path / "map.html"
    said = cli("map", "--out", out, "--text", "--audience", "me", "--hold", "kubernetes").stdout
    assert "Held back 10 notes" in said and "key.md: holds a secret" in said and "32 dots" in said
    assert not re.search("(?i)kubernetes|Pay bands|Deploy key|ghp_", out.read_text())


def test_names_are_screened_again_when_a_note_changes_and_go_when_one_is_forgotten(home, recaller):
    ids = add_notes(home, DRAFTS)
    assert "Kubernetes" in export(recaller).html
    for note in map(Vault(home).get, ids[8:16]):
        note.path.write_text(note.path.read_text() + "\nInternal only.\n")
    fresh, cached = export(recaller), export(recaller)
    assert fresh == cached and "Kubernetes" not in fresh.html
    assert (fresh.dots, len(fresh.held_back)) == (40, 8)
    assert "React" not in export(recaller, keywords=["react"]).html
    for erasure in erase(home, Target(notes=[ids[0]])):
        erasure.run()
    assert not public_names_file(home).exists()


def test_an_empty_home_gets_an_empty_map_and_a_bad_path_an_error(cli, recaller, tmp_path):
    assert "no notes yet" in cli("map", "--out", tmp_path / "map.html").stdout
    assert "An empty map" in (tmp_path / "map.html").read_text()
    assert "folder that exists" in cli("map", "--out", tmp_path / "no" / "map.html", status=1).stderr
