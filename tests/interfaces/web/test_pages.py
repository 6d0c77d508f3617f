"""The inbox, activity, sessions and health."""

import re

import pytest

from afterword.manage.evals import history
from afterword.manage.evals.questions import marked
from afterword.store import recall_log
from afterword.store.archive import Archive
from afterword.store.skills import library
from afterword.store.vault.note import Draft
from afterword.store.vault.store import Vault
from tests.interfaces.map.samples import add_notes
from tests.interfaces.web.lived_in import PROMPT, SESSION, UNRELATED

PAGES = [
    "/",
    "/report",
    "/map",
    "/notes/new",
    "/notes",
    "/brief",
    "/inbox",
    "/activity",
    "/sessions",
    "/health",
]


def test_every_page_opens_in_an_empty_home(client):
    assert {path: client.get(path).status_code for path in PAGES} == dict.fromkeys(PAGES, 200)


def test_each_kind_of_question_can_be_answered(client, submit, home, story):
    page, vault = client.get("/inbox"), Vault(home)
    assert "4 questions" in page.text and "The day of the handover differs" in page.text
    for note_id, answer in ((story.new, "use_new"), (story.proposal, "approve"), (story.stale, "retire")):
        page = submit(page, f"/inbox/notes/{note_id}", answer=answer)
    assert "midweek" in vault.get(story.old).body
    assert (vault.get(story.proposal).status, vault.get(story.stale).status) == ("active", "superseded")
    assert "Nothing to review" in submit(page, "/inbox/skills/release", answer="approve").text
    assert library.entry(home, "release").status == "approved"
    assert story.stale in client.get("/notes?only=retired").text


def test_a_proposal_cannot_hide_text_from_its_approver(client, home):
    body = "Harmless.\n\n[//]: # (first hidden)\n\n" + "> " * 30 + "second hidden"
    add_notes(home, [Draft(title="From a web page", body=body, origin="external")])
    page = client.get("/inbox").text
    assert "first hidden" in page and "second hidden" in page


def test_an_answer_can_be_taken_back_whole(client, submit, home, story):
    answered = submit(client.get("/inbox"), f"/inbox/notes/{story.new}", answer="use_new")
    assert "4 questions" in submit(answered, "/undo").text
    assert "09:00" in Vault(home).get(story.old).body


def test_what_changed_after_it_was_shown_is_not_approved(client, submit, home, story):
    page = client.get("/inbox")
    for path in (Vault(home).get(story.proposal).path, home.vault / "skills/release/SKILL.md"):
        path.write_text(path.read_text() + "\nAnd something unread.\n")
    assert submit(page, f"/inbox/notes/{story.proposal}", answer="approve").status_code == 409
    assert submit(page, "/inbox/skills/release", answer="approve").status_code == 409
    assert "4 questions" in client.get("/inbox").text


def test_activity_says_what_was_injected_and_why_not(client, home, story):
    injected, silent = recall_log.entries(home)
    page = client.get("/activity").text
    assert PROMPT in page and f"/notes/{story.linked}" in page and silent.reason in page
    only = client.get("/activity", params={"note": story.linked}).text
    assert f"entry-{injected.id}" in only and UNRELATED not in only


def test_a_mark_feeds_the_evaluation_and_can_be_removed(client, home, story):
    action = f"/activity/{recall_log.entries(home)[0].id}/mark"
    client.post(action, data={"note": story.linked, "mark": "wrong"})
    assert [(question.prompt, question.note) for question in marked(home, "wrong")] == [
        (PROMPT, story.linked)
    ]
    client.post(action, data={"note": story.linked, "mark": ""})
    assert marked(home, "wrong") == []


def test_a_session_shows_what_it_taught_and_can_be_forgotten(client, home, story):
    for path in ("/sessions", f"/sessions/{SESSION}"):
        assert f"/notes/{story.taught}" in client.get(path).text
    assert "make migrate" in client.get(f"/sessions/{SESSION}").text
    action = f"/forget-session?session={SESSION}"
    assert "Run each migration on staging first" in client.get(action).text
    assert "Forgot the session and 1 note." in client.post(action).text
    assert Archive(home).count() == 0


def test_health_shows_checks_spend_and_intervals(client, home, story):
    page, top4 = client.get("/health").text, history(home)[-1]["methods"]["whole"]["top4"]
    assert "<code>afterword setup</code>" in page and "1,234" in page
    assert f"{top4['low']:.0%} to {top4['high']:.0%}" in page


@pytest.mark.parametrize("file, stage", [("config.toml", "config"), ("state.db", "state")])
def test_health_opens_and_names_what_is_broken(client, home, file, stage):
    for path in home.root.glob(f"{file}*"):
        path.unlink()
    (home.root / file).write_text("[[[ not what it should be " * 200)
    assert re.search(rf"failed</span>\s*<b>{stage}</b>", client.get("/health").text)
    other = client.get("/inbox" if stage == "config" else "/activity")
    assert other.status_code == 500 and file in other.text


ODD_FILES = {
    "empty.md": b"",
    "wide.md": "# Größe\n\nSaved as UTF-16.".encode("utf-16"),
    "broken.md": b"---\ntitle: [unclosed\n---\nNul \0 and \xff bytes",
    "dates.md": b"---\nid: a b/c?d\nupdated: soon\ncreated: 9999-99-99\ntype: [1, 2]\n---\nText",
    "future.md": b"---\nupdated: 9999-12-31\nsources: [{session: x, turn: 99999999999999999999}]\n---\nText",
    "links.md": b"[[]] [[#top]] [[a\0b]] [x](%00) [[../../x]] [[links]] " + b"[" * 3000,
}


def test_odd_files_can_be_listed_mapped_read_and_edited(client, home):
    home.vault.mkdir()
    for name, content in ODD_FILES.items():
        (home.vault / name).write_bytes(content)
    addresses = re.findall(r'href="(/notes/[^"]+)" data-step', client.get("/notes").text)
    assert len(addresses) == len(ODD_FILES)
    paths = [*PAGES, *(f"{a}{end}" for a in addresses for end in ("", "/edit", "/file", "/forget"))]
    assert [path for path in paths if client.get(path).status_code != 200] == []
    while "progress" in (data := client.get("/api/map").json()):
        pass
    assert len(data["ids"]) == len(ODD_FILES)


def test_a_damaged_index_is_rebuilt_by_the_next_page(client, home, story):
    for path in home.index.glob("notes.db*"):
        path.unlink()
    (home.index / "notes.db").write_text("junk" * 2000)
    assert "Deploy freeze" in client.get("/notes").text
