import re
from html import unescape

import pytest

from afterword.home.projects import Scope
from afterword.recall.moments.brief import build_brief
from afterword.recall.moments.overview import about_text
from afterword.store.archive import Archive
from afterword.store.vault.note import Draft
from afterword.store.vault.store import Vault
from afterword.team.connection import Membership, save_membership
from tests.interfaces.map.samples import DRAFTS, add_notes
from tests.interfaces.web.lived_in import QUOTE, SESSION


def listed(client, **query):
    return re.findall(r'href="/notes/(\w+)" data-step', client.get("/notes", params=query).text)


@pytest.fixture
def note(home, recaller):
    return Vault(home).get(add_notes(home, [Draft(title="Ports", body="Staging listens on 8080.")])[0])


def test_search_and_filters(client, story):
    assert listed(client, q="deploys on Friday")[0] == story.revised
    assert listed(client, type="feedback", q="migration") == [story.taught]
    assert len(listed(client, type="feedback")) == 2
    assert listed(client, only="stale") == [story.stale]
    assert story.proposal not in listed(client)
    assert "No note matches" in client.get("/notes", params={"q": 'zzyzx AND "(', "type": "user"}).text


def test_a_long_list_has_pages(client, home):
    ids = add_notes(home, [Draft(title=f"Note {number}", body="Text.") for number in range(53)])
    first, second = listed(client), listed(client, page=2)
    assert len(second) == 3 and set(first + second) == set(ids)


def test_a_note_shows_its_links_sources_and_history(client, story):
    page = client.get(f"/notes/{story.taught}").text
    assert f'href="/notes/{story.linked}"' in page
    assert QUOTE in page and "Thanks. From now on" in page and f"/sessions/{SESSION}?page=1#turn-4" in page
    assert f'href="/notes/{story.taught}"' in client.get(f"/notes/{story.linked}").text
    history = client.get(f"/notes/{story.revised}").text
    assert "<mark>15</mark>" in history and "<mark>12</mark>" in history


def test_an_edit_is_saved_searchable_and_can_be_undone(client, submit, home, note):
    before, action = note.path.read_text(), f"/notes/{note.id}/edit"
    saved = submit(
        client.get(f"/notes/{note.id}/file"),
        action,
        text=before.replace("8080", "9090").replace("\n", "\r\n"),
    )
    assert note.path.read_bytes() == before.replace("8080", "9090").encode()
    assert listed(client, q="9090") == [note.id]
    submit(saved, "/undo")
    assert Vault(home).get(note.id).body == note.body


def test_a_file_changed_meanwhile_is_a_conflict_and_no_text_is_lost(client, submit, note):
    before, action = note.path.read_text(), f"/notes/{note.id}/edit"
    editor = client.get(f"/notes/{note.id}/file")
    note.path.write_text(theirs := before + "\nAdded in Obsidian.\n")
    conflict = submit(editor, action, text=before + "\nAdded here.\n")
    assert conflict.status_code == 409 and note.path.read_text() == theirs
    assert "Added here." in conflict.text and "Obsidian" in conflict.text
    submit(conflict, action, text=theirs + "Added here.\n")
    assert "Obsidian.\nAdded here." in note.path.read_text()


def test_the_text_survives_a_file_deleted_meanwhile(client, submit, note):
    editor, action = client.get(f"/notes/{note.id}/file"), f"/notes/{note.id}/edit"
    note.path.unlink()
    answer = submit(editor, action, text="An hour of writing")
    assert answer.status_code == 400 and "An hour of writing" in answer.text


def test_windows_line_ends_are_kept(client, submit, note):
    text = note.path.read_text().replace("\n", "\r\n")
    note.path.write_bytes(text.encode())
    submit(client.get(f"/notes/{note.id}/file"), f"/notes/{note.id}/edit", text=text.replace("8080", "9090"))
    assert note.path.read_bytes() == text.replace("8080", "9090").encode()


def test_pin_mute_and_share(client, submit, home, note):
    save_membership(home, Membership("https://team.example", "made-up", "ana", ("platform",), False, "1"))
    page = client.get(f"/notes/{note.id}")
    for action, fields in (
        ("pin", {"on": "true"}),
        ("mute", {"on": "true"}),
        ("share", {"groups": "platform"}),
    ):
        page = submit(page, f"/notes/{note.id}/{action}", **fields)
    now = Vault(home).get(note.id)
    assert (now.pinned, now.muted, now.audience) == (True, True, ("platform",))
    submit(page, f"/notes/{note.id}/share")
    assert Vault(home).get(note.id).audience == ()


def test_a_pin_vouches_only_for_the_text_that_was_read(client, submit, home, note):
    page = client.get(f"/notes/{note.id}")
    note.path.write_text(note.path.read_text() + "\nAnd something unread.\n")
    assert submit(page, f"/notes/{note.id}/pin", on="true").status_code == 409
    assert not Vault(home).get(note.id).pinned


def test_forgetting_asks_first_and_leaves_nothing(client, home, story):
    client.get("/api/map")
    question = client.get(action := f"/notes/{story.taught}/forget").text
    assert f"1 turn of {SESSION}" in question and Vault(home).get(story.taught)
    assert "Forgotten." in client.post(action).text
    assert client.get(f"/notes/{story.taught}").status_code == 404
    assert not [turn for turn in Archive(home).turns(SESSION) if QUOTE in turn.text]
    assert not [
        path for path in home.root.rglob("*") if path.is_file() and b"whatever its size" in path.read_bytes()
    ]


def test_a_folder_is_shown_and_never_written_to(client, cli, tmp_path):
    (folder := tmp_path / "docs").mkdir()
    (folder / "a.md").write_text("# Alpha\n\nSee [the next](b.md).")
    (folder / "b.md").write_bytes("# Bêta\n\nCafé.".encode("cp1252"))
    cli("folders", "add", folder)
    alpha, beta = (listed(client, q=word)[0] for word in ("Alpha", "Café"))
    assert f'href="/notes/{beta}"' in client.get(f"/notes/{alpha}").text
    refused = client.post(f"/notes/{alpha}/edit", data={"revision": "0", "text": "Changed"})
    assert "only reads" in refused.text and "Changed" not in (folder / "a.md").read_text()
    assert "Unmute" in client.post(f"/notes/{alpha}/mute", data={"revision": "0", "on": "true"}).text
    assert listed(client, only="muted") == [alpha]


def test_the_brief_and_about_page_are_exactly_what_an_agent_gets(client, recaller, story):
    shown = dict(re.findall(r'(?s)<pre [^>]*id="(\w+)">(.*?)</pre>', client.get("/brief").text))
    assert unescape(shown["brief"]) == build_brief(recaller.store, Scope()).text != ""
    assert unescape(shown["about"]) == about_text(recaller.store, Scope())


def test_a_note_written_by_another_program_appears(client, home):
    assert listed(client) == []
    assert add_notes(home, DRAFTS[:1]) == listed(client)


@pytest.mark.parametrize(
    "path, status, words",
    [
        ("/notes/nothing1", 404, "no note"),
        ("/notes/ports.md", 404, "no note"),
        ("/notes/%00", 404, "no note"),
        ("/notes?page=0", 400, "page"),
        ("/notes?region=7", 404, "no such region"),
        ("/sessions/claude/none", 404, "session"),
        ("/activity?before=" + "9" * 30, 400, "before"),
    ],
)
def test_a_bad_address_gets_an_explanation(client, note, path, status, words):
    answer = client.get(path)
    assert answer.status_code == status and words in answer.text
