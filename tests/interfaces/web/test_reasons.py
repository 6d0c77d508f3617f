"""Why a note came or did not, what is switched off, and finding a turn."""

import re
from dataclasses import replace

import pytest

from afterword.home.config import set_config
from afterword.hosts.transcripts import Turn
from afterword.interfaces.web.turns import call_of
from afterword.store import recall_log
from afterword.store.archive.consent import set_paused
from afterword.store.vault.changes import Add, SetFields
from afterword.store.vault.note import Draft
from tests.interfaces.map.samples import DRAFTS
from tests.interfaces.web.lived_in import PROMPT, SESSION, TURNS, ask


def write(recaller, change):
    return recaller.store.write(change, actor="capture").id


@pytest.mark.parametrize(
    "draft, fields, words, remedy",
    [
        (replace(DRAFTS[0], project="example.com/api"), {}, "another project: example.com/api", "move"),
        (DRAFTS[0], {"muted": True}, "is muted", "unmute"),
        (replace(DRAFTS[0], origin="external"), {}, "waiting for your review", None),
    ],
)
def test_a_note_that_was_kept_away_has_its_reason_and_remedy(
    client, submit, recaller, draft, fields, words, remedy
):
    note, *_ = (write(recaller, Add(each)) for each in (draft, *DRAFTS[4::4]))
    write(recaller, SetFields(note, fields))
    assert DRAFTS[0].title not in ask(recaller, PROMPT).context
    page = client.get("/activity")
    assert words in page.text
    if remedy:
        assert submit(page, "/selection", do=remedy).url.path == "/activity"
    else:
        inbox = client.get(re.search(r'href="(/inbox\?[^"]+)">Review it', page.text)[1])
        submit(inbox, f"/inbox/notes/{note}", answer="approve")
    assert DRAFTS[0].title in ask(recaller, PROMPT).context


def test_a_brief_is_not_silent_and_what_is_off_is_shown(client, submit, home, recaller):
    write(recaller, Add(Draft(title="A lead", body="Only its title is listed.")))
    assert ask(recaller, "", "start").context
    page = client.get("/activity").text
    assert ">brief<" in page and "silent" not in page
    set_paused(home, True)
    set_config(home.config_file, "moments.brief", False)
    for path in ("/activity", "/brief", "/report"):
        page = client.get(path)
        assert "Capture is paused" in page.text and "The brief is switched off" in page.text
    for key in ("capture.paused", "moments.brief"):
        submit(page, "/switch-on", key=key)
    assert home.config.moments.brief and not home.config.capture.paused


def test_a_moment_leads_to_its_turn(client, home, recaller):
    write(recaller, Add(Draft(title="Locks", body="Migrate on staging.", guard=("make migrate",))))
    ask(recaller, TURNS[3].text)
    ask(recaller, "", "before_command", command="make migrate")
    assert "See the turn" not in client.get("/activity").text
    recaller.store.archive.add_conversation(SESSION, TURNS)
    links = re.findall(r'href="([^"]+)">See the turn', client.get("/activity").text)
    assert [client.get(link).url.fragment for link in links] == ["turn-2", "turn-4"]
    assert [entry.decision for entry in recall_log.entries(home, stopped=True)] == ["deny"]


def test_sessions_are_searched_and_filtered(client, recaller, story):
    def found(**query):
        return re.findall(r'href="/sessions/([^"?]+)" data-step', client.get("/sessions", params=query).text)

    other = [Turn(role="user", text="Why is the cart slow?"), Turn(role="assistant", text="A missing index.")]
    recaller.store.archive.add_conversation("codex/2", other, project="example.com/shop")
    assert found(q="missing index") == found(project="example.com/shop") == found(host="codex") == ["codex/2"]
    assert found(only="taught") == found(q="lock timeout") == [SESSION]
    assert found(q="timeout", host="codex") == found(q='zzyzx "(') == []
    assert "/sessions/codex/2?page=1#turn-2" in client.get("/sessions?q=missing").text


def test_a_tool_turn_is_put_into_words():
    grep = Turn(role="tool", tool="Grep", text="", command='{"pattern": "def total", "path": "/shop/src"}')
    assert (call_of(grep, "/shop").summary, call_of(grep, "/shop").arguments) == (
        "def total",
        [("path", "/shop/src")],
    )
    edit = Turn(role="tool", action="edit", text="", command="/shop/a.py\nx = 1", files=("/shop/a.py",))
    assert call_of(edit, "/shop").summary == "a.py"
    assert call_of(TURNS[1], "").error == "ERROR: lock timeout"
