"""Writing a note, editing its fields, and changing many at once."""

import json
from dataclasses import asdict, replace
from pathlib import Path

import pytest

from afterword.home.errors import InputError
from afterword.home.projects import Scope
from afterword.manage.editing.fields import Fields
from afterword.manage.editing.saving import completed
from afterword.manage.editing.summaries import outdated_summaries
from afterword.recall.moments.brief import build_brief
from afterword.store.vault.changes import SetFields
from afterword.store.vault.note import Draft
from afterword.store.vault.parse import parse_note
from afterword.store.vault.store import Vault
from tests.interfaces.map.samples import add_notes

SHOP = "github.com/acme/shop"
FACT = "Staging listens on port 8080"
FILE = f"---\nid: a1\nstatus: active\nguard: [make seed]\n---\n# {FACT}\n\nText.\n"


@pytest.fixture
def notes(home, recaller):
    drafts = [
        Draft(title=FACT, body=f"{FACT}.", type="feedback", origin="user", guard=("make seed",)),
        Draft(title="Cart totals", body="They are cached.", project=SHOP),
        Draft(title="Cart badge", body="It is cached too."),
    ]
    return [Vault(home).get(note_id) for note_id in add_notes(home, drafts)]


@pytest.fixture
def edit(client, home):
    def send(note, **changes):
        note = Vault(home).get(note.id)
        data = asdict(Fields.of(note)) | changes | {"revision": note.revision}
        return client.post(f"/notes/{note.id}/fields", data=data)

    return send


def test_a_new_note_is_the_persons_word(client, home, notes):
    typed = {
        "body": "Never push tags.\r\nCI does.",
        "type": "feedback",
        "project": "shop",
        "tags": "git, #ci",
    }
    page = client.post("/notes/new", data=typed | {"guard": "git push --tags\r\n", "triggers": "run git tag"})
    note = Vault(home).get(page.url.path.rpartition("/")[2])
    assert (note.title, note.body, note.origin) == ("Never push tags", "Never push tags.\nCI does.", "user")
    assert (note.project, note.tags) == (SHOP, ("git", "ci"))
    assert (note.guard, note.triggers) == (("git push --tags",), ("run git tag",))
    refused = client.post("/notes/new", data=typed | {"triggers": "when pushing"})
    assert refused.status_code == 400 and "names no action" in refused.text and "CI does." in refused.text


def test_fields_change_only_their_own_lines(edit, home, notes):
    note = notes[0]
    before = note.path.read_text().replace("---\n", "---\n# mine\nowner: ana\n", 1).replace("\n", "\r\n")
    note.path.write_bytes(before.encode())
    assert "Nothing changed." in edit(note).text
    edit(note, guard="make seed\r\nmake reset")
    assert note.path.read_bytes() == before.replace("[make seed]", "[make seed, make reset]").encode()
    edit(note, guard="", type="gotcha", project=SHOP, tags="a b, c", title="Ports")
    now = Vault(home).get(note.id)
    assert (now.guard, now.type, now.project, now.tags) == ((), "gotcha", SHOP, ("a b", "c"))
    assert (now.title, now.body, now.extra) == ("Ports", note.body, {"owner": "ana"})


@pytest.mark.parametrize(
    "old, new, words",
    [
        ("[make seed]", "make seed, make reset", "read as one"),
        ("[make seed]", "[make seed", "read as one"),
        ("guard:", "guards:", "write `guard`"),
        ("guard: ", "guard:", "space after the colon"),
        ("status: active", "status: off", "cannot be"),
        ("status: active", "project: shoppe", "No project is called"),
        ("status: active", "triggers: [push]", "names no action"),
        ("---\nid", "id", "above and below"),
        ("---\n# ", "# ", "above and below"),
        (f"---\n# {FACT}\n", f"# {FACT}\n---\n", "above and below"),
    ],
)
def test_a_slip_in_the_header_is_refused_by_name(recaller, old, new, words):
    with pytest.raises(InputError, match=words):
        completed(recaller.store, parse_note(FILE, Path("a.md")), FILE, FILE.replace(old, new))


def test_a_refused_file_is_shown_again_unsaved(client, notes):
    note, before = notes[0], notes[0].path.read_text()
    data = {"revision": note.revision, "text": before.replace("[make seed]", "make seed, make reset")}
    answer = client.post(f"/notes/{note.id}/edit", data=data)
    assert answer.status_code == 400 and "guard: make seed, make reset" in answer.text
    assert note.path.read_text() == before


def test_the_terminal_editor_completes_a_project_too(cli, monkeypatch, notes):
    monkeypatch.setenv("EDITOR", "perl -pi -e 's/^status:/project: shop\\nstatus:/'")
    assert SHOP in cli("edit", notes[2].id).stdout
    assert json.loads(cli("show", notes[2].id, "--json").stdout)["project"] == SHOP


def test_a_correction_ends_the_warning_and_the_old_title(edit, home, recaller, notes):
    recaller.store.write(SetFields(notes[0].id, {"stale": "ports.env has changed"}), actor="dream")
    page = edit(notes[0], body="Staging listens on port 9090.")
    assert "no longer marked as stale" in page.text and "The title followed the text" in page.text
    brief = build_brief(recaller.store, Scope()).text
    assert "9090" in brief and "8080" not in brief and "out of date" not in brief


@pytest.mark.parametrize(
    "title, old, new, wanted",
    [
        (
            "Rota changes on Monday",
            "It turns over each Monday.",
            "It turns over each Friday.",
            "Rota changes on Friday",
        ),
        ("Use npm", "We install with npm here.", "Only pnpm works. Really.", "Only pnpm works"),
        ("Squash merges", "Squash merges.", "Never squash merges.", "Never squash merges"),
        ("Deploy freeze", "No deploys after 15:00.", "No deploys after 12:00.", None),
        ("Port 8080", "It is port 8080.", "It is port 8080. Ask Ana first.", None),
    ],
)
def test_a_title_follows_only_what_it_repeated(title, old, new, wanted):
    before = parse_note(f"# {title}\n\n{old}", Path("a.md"))
    assert outdated_summaries(before, replace(before, body=new)).get("title") == wanted
    assert outdated_summaries(before, replace(before, body=new, title="My own")) == {}


@pytest.mark.parametrize(
    "do, field, value",
    [("retire", "status", "superseded"), ("mute", "muted", True), ("move", "project", SHOP)],
)
def test_many_notes_change_as_one_step_and_the_search_stays(client, submit, home, notes, do, field, value):
    ids = [notes[0].id, notes[2].id]
    page = submit(client.get("/notes?q=cart+8080"), "/selection", do=do, notes=ids, project=SHOP)
    assert "2 notes" in page.text and page.url.query == b"q=cart+8080"
    assert [getattr(Vault(home).get(note_id), field) for note_id in ids] == [value, value]
    assert submit(page, "/undo").url.query == b"q=cart+8080"
    assert [Vault(home).get(note.id).revision for note in notes] == [note.revision for note in notes]


def test_many_notes_are_forgotten_after_one_question(client, home, notes):
    data = {"do": "forget", "notes": [notes[1].id, notes[2].id], "back": "//elsewhere.example"}
    question = client.post("/selection", data=data).text
    assert "Forget 2 notes?" in question and "Cart badge" in question and notes[1].path.exists()
    done = client.post("/selection", data=data | {"confirmed": "true"}, follow_redirects=False)
    assert done.headers["location"] == "/notes"
    assert [note.id for note in Vault(home).notes()] == [notes[0].id]


def test_a_form_that_is_sent_twice_is_no_error(client, home, notes):
    for action in ("pin", "mute"):
        data = {"revision": Vault(home).get(notes[0].id).revision, "on": "true"}
        assert [client.post(f"/notes/{notes[0].id}/{action}", data=data).status_code for _ in "12"] == [
            200,
            200,
        ]


@pytest.mark.parametrize(
    "old, new, is_corrected",
    [
        ("They are cached.", "They are computed.", True),
        ("They are cached.", "They  are\ncached.\n", False),
        ("stale:", "tags: [cart]\nstale:", False),
    ],
)
def test_a_correction_in_another_editor_takes_the_warning_off(recaller, notes, old, new, is_corrected):
    store, note = recaller.store, notes[1]
    store.write(SetFields(note.id, {"stale": "cart.py is gone"}, "flag"), actor="dream")
    note.path.write_text(note.path.read_text().replace(old, new))
    store.refresh()
    assert bool(store.index.get(note.id).stale) != is_corrected and new in note.path.read_text()
