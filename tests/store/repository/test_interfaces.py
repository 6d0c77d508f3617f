"""A repository's notes in `list`, in the web app and through MCP."""

import json

import pytest

from afterword.interfaces.mcp.server import make_server
from afterword.runtime import control
from tests.git import commit, git, push
from tests.interfaces.mcp.test_server import Caller
from tests.interfaces.web.conftest import client, recaller, server, stranger, submit

__all__ = ["client", "recaller", "server", "stranger", "submit"]

CACHE = "The quillfeather cache is cleared at 12:00 by the nightly job."
LATER = CACHE.replace("12:00", "14:00")


@pytest.fixture
def note(ann):
    ann.write("cache.md", f"# Cache <script>alert(1)</script>\n\n{CACHE}\n")
    push(ann.folder)
    return ann.found("quillfeather")[0]


@pytest.fixture
def call(ann, monkeypatch):
    monkeypatch.setattr(control, "start_service", lambda home: None)
    return Caller(make_server(ann.home, ann.folder))


def test_the_web_app_shows_a_note_and_can_only_mute_it(ann, note, client, submit):
    assert note.id in client.get("/notes?only=repository").text
    assert note.id in client.get("/notes?q=quillfeather").text
    page = client.get(f"/notes/{note.id}")
    assert "12:00" in page.text and "“reviewed”" in page.text and "<script>alert" not in page.text
    assert client.get(f"/notes/{note.id}/edit").status_code in range(400, 500)
    assert submit(page, f"/notes/{note.id}/mute", on="true").status_code == 200
    assert git(ann.folder, "status", "--porcelain") == ""


def test_an_agents_change_is_offered_and_the_web_inbox_writes_it(ann, note, call, client, submit):
    assert [result["id"] for result in call("search", query="quillfeather")["results"]] == [note.id]
    assert call("fetch", id=note.id)["text"] == CACHE
    call.refused("forget", id=note.id)
    change = call("revise", id=note.id, text=LATER)["id"]
    assert git(ann.folder, "status", "--porcelain") == ""
    page = submit(client.get("/inbox"), f"/inbox/notes/{change}", answer="use_new")
    assert "In the repository" in page.text and git(ann.folder, "status", "--porcelain") == ""
    assert "Nothing to review" in submit(page, f"/inbox/notes/{change}", answer="update").text
    assert LATER in note.path.read_text() and "12:00" not in note.path.read_text()


def test_mcp_labels_a_strangers_note_and_keeps_to_its_worktree(ann, note, call, tmp_path):
    git(ann.folder, "worktree", "add", other := tmp_path / "review")
    (other / ".agents/memory/new.md").write_text("# Marmots\n\nThe marmot service restarts at noon.\n")
    commit(other)
    there = Caller(make_server(ann.home, other))
    (found,) = there("search", query="marmot")["results"]
    assert found["text"].startswith("Unreviewed")
    assert there("fetch", id=found["id"])["metadata"]["review"] == "unreviewed"
    assert call("search", query="marmot")["results"] == []
    call.refused("fetch", id=found["id"])


def test_a_note_that_has_become_a_link_is_not_read(note, call, client, tmp_path):
    (tmp_path / "private.md").write_text("# Private\n\nThe marmot is mine.\n")
    note.path.unlink()
    note.path.symlink_to(tmp_path / "private.md")
    assert "marmot" not in client.get(f"/notes/{note.id}").text + call.refused("fetch", id=note.id)


def test_list_has_the_repositorys_notes_and_ones_own_once(ann, note, cli):
    ann.publish(own := ann.learn("Tea", "The kettle is upstairs."))
    listed = json.loads(cli("list", "--json", cwd=ann.folder).stdout)["notes"]
    assert {(each["id"], each["place"]) for each in listed} == {(note.id, "repository"), (own.id, "vault")}
