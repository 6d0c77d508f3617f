"""Members, tokens, and what the server takes in and gives out."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from afterword.home.errors import InputError, NotFoundError
from afterword.team.protocol import MAX_BATCH, MAX_NOTE_BYTES, Content, Cursor, Push
from afterword.team.server import accounts, audit, feed, intake, tables
from afterword.team.server.export import export

GITHUB_TOKEN = "ghp_" + "a1B2c3D4e5" * 4


def bodies(notes):
    return sorted(note.content.body for note in notes)


def test_tokens_are_stored_hashed_and_can_be_revoked(team):
    assert team.tokens["ann"].removeprefix("afw_") not in team.everything_stored()
    team.do(accounts.revoke_token, team.caller("ann").token_id)
    assert team.caller("ann") is None
    assert team.caller("bob").groups == ("eng",)


def test_a_read_only_token_reads_and_changes_nothing(team):
    team.push("ann", "a", "Kept.")
    team.tokens["ann"] = team.do(accounts.issue_token, "ann", read_only=True)[1]
    assert team.push("ann", "b", "New.") == {"b": "the token is read-only"}
    assert team.send("ann", withdraw=["a"]).refused == {"a": "the token is read-only"}
    assert bodies(team.visible("ann")) == ["Kept."]


def test_names_have_one_spelling(team):
    team.add("Zoë O'Neil", "Équipe  R&D")
    assert team.push("Zoë O'Neil", "a", "Salut.", "ÉQUIPE R&D") == {}
    with pytest.raises(InputError, match="already a member"):
        team.add("zoe\u0308 o'neil")


@pytest.mark.parametrize(("name", "group"), [("", "eng"), ("a/b", "eng"), ("ed", "@ann"), ("ed", "me")])
def test_unusable_names_are_refused_whole(team, name, group):
    with pytest.raises(InputError):
        team.add(name, group)
    with pytest.raises(NotFoundError):
        team.do(accounts.find_member, name)


def test_an_audience_means_any_of_its_groups(team):
    for audience in ("eng", "legal", "eng,legal", "everyone", "me"):
        team.push("di", audience, audience, audience)
    team.add("ed")
    assert bodies(team.visible("ann")) == ["eng", "eng,legal", "everyone"]
    assert bodies(team.visible("cy")) == ["eng,legal", "everyone", "legal"]
    assert bodies(team.visible("ed")) == ["everyone"]
    assert len(team.visible("di")) == 5


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"audience": "legal"}, "in no group named 'legal'"),
        ({"audience": "no such group"}, "in no group named"),
        ({"audience": "@bob"}, "in no group named"),
        ({"audience": " "}, "in no group named"),
        ({"type": "Feedback"}, "only to the audience 'me'"),
        ({"type": "user", "audience": "me,eng"}, "only to the audience 'me'"),
        ({"description": "x " * MAX_NOTE_BYTES}, "limit of 256,000 bytes"),
    ],
)
def test_the_server_refuses_what_a_laptop_should_not_have_sent(team, fields, reason):
    assert reason in team.push("ann", "a", "Refused.", **fields)["a"]
    assert team.rows(tables.notes) == []


def test_the_server_scans_for_secrets_again(team):
    team.push("ann", "a", f"Use {GITHUB_TOKEN} and\0 go.", title=GITHUB_TOKEN, asked_as=[GITHUB_TOKEN])
    assert GITHUB_TOKEN not in team.everything_stored()
    assert team.visible("bob")[0].content.body.endswith("and go.")


def test_one_member_cannot_replace_or_withdraw_anothers_note(team):
    team.push("ann", "same-id", "Ann's.")
    team.push("bob", "same-id", "Bob's.")
    team.send("bob", withdraw=["same-id"])
    assert bodies(team.visible("di")) == ["Ann's."]


def test_a_repeated_push_changes_nothing(team):
    team.push("ann", "a", "Once.")
    before = team.everything_stored()
    team.push("ann", "a", "Once.")
    assert team.everything_stored() == before


def test_the_quota_counts_live_notes_and_allows_edits(team):
    team.server.settings = replace(team.server.settings, notes_per_member=1)
    team.push("ann", "a", "One.")
    assert "at most 1 notes" in team.push("ann", "b", "Two.")["b"]
    assert team.push("ann", "a", "One, edited.") == {}
    team.send("ann", withdraw=["a"])
    assert team.push("ann", "b", "Two.") == {}


def test_a_reply_does_not_move_with_notes_that_the_caller_cannot_read(team):
    team.push("ann", "a", "The merger plan.")

    def all_replies():
        return team.send("bob", cursor=Cursor()), team.search("bob", "merger plan")

    before = all_replies()
    team.push("cy", "b", "The merger plan.", "legal")
    assert all_replies() == before
    assert feed.fetch(team.server.database, team.caller("bob"), team.visible("cy")[0].key) is None


def test_a_cursor_steps_over_no_change_while_others_write(team):
    def write(name):
        for batch in range(10):
            content = Content(title="Note", body=name)
            team.send(
                name, push=[Push(id=f"{batch}-{n}", audience=["eng"], content=content) for n in range(8)]
            )

    seen, cursor = set(), Cursor()
    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write, name) for name in ("ann", "bob", "di")]
        while True:
            were_done = all(writer.done() for writer in writers)
            reply = team.send("bob", cursor=cursor)
            seen.update(note.key for note in reply.notes)
            cursor = Cursor(epoch=reply.epoch, positions=reply.positions)
            if were_done and not reply.remaining:
                break
    assert len(seen) == len(team.visible("bob")) == 240 > MAX_BATCH


def test_a_withdrawn_note_leaves_no_text(team):
    team.push("ann", "a", "The codeword is quillfeather.")
    team.search("bob", "quillfeather")
    team.merge()
    team.send("ann", withdraw=["a"])
    team.server.database.scrub()
    assert "quillfeather" not in team.everything_stored()
    if file := team.server.database.file:
        assert not any(b"quillfeather" in path.read_bytes() for path in file.parent.glob(f"{file.name}*"))


def test_removing_a_member_keeps_what_they_shared_with_others(team):
    team.push("ann", "a", "For the team.")
    team.push("ann", "b", "Only mine.", "me")
    team.do(intake.withdraw_all, team.do(accounts.remove_member, "ann"), only_personal=True)
    assert team.caller("ann") is None
    team.add("ann")  # someone else, given the same name
    assert team.visible("ann") == []
    assert bodies(team.visible("bob")) == ["For the team."]


def test_the_audit_log_says_who_did_what(team):
    team.push("ann", "a", "Audited.")
    (note,) = team.visible("bob")
    team.search("bob", "audited")
    events = [(event.actor, event.action, event.detail) for event in team.do(audit.events, 3)]
    assert events == [("ann", "push", note.key), ("bob", "pull", "1 note"), ("bob", "search", note.key)]
    assert [event.token for event in team.do(audit.events, 9, "Ann")] == [team.caller("ann").token_id]


def test_export_writes_markdown_under_a_members_rights(team, tmp_path):
    team.push("ann", "a", "Für alle Entwickler.")
    team.push("cy", "b", "Privileged.", "legal")
    assert export(team.server.database, tmp_path / "all") == 2
    assert export(team.server.database, tmp_path / "bob", "bob") == 1
    (file,) = (tmp_path / "bob").rglob("*.md")
    assert "author: ann" in file.read_text() and "Für alle Entwickler." in file.read_text()
    with pytest.raises(InputError, match="not empty"):
        export(team.server.database, tmp_path / "bob")
