"""What leaves a laptop, and when."""

import subprocess

import pytest

from afterword import Memory
from afterword.home.errors import InputError
from afterword.home.notices import take_untold
from afterword.team.connection import membership
from afterword.team.project_audiences import set_rule
from afterword.team.server import accounts
from afterword.team.status import team_status
from afterword.team.sync import sync

LESSON = "The staging database refuses connections without sslmode=require."
GITHUB_TOKEN = "ghp_" + "a1B2c3D4e5" * 4


def titles(team, name):
    return sorted(note.content.title for note in team.visible(name))


def write(laptop, name, header, body="Some lesson."):
    laptop.home.vault.mkdir(exist_ok=True)
    (path := laptop.home.vault / f"{name}.md").write_text(f"---\n{header}\n---\n# {name}\n\n{body}\n")
    return path


def test_only_the_current_text_of_notes_with_an_audience_leaves(team, laptop):
    ann = laptop("ann")
    write(ann, "privatetitle", "type: gotcha", "privatebody")
    write(ann, "waiting", "audience: [eng]\nstatus: proposed", "proposedbody")
    header = (
        "audience: [eng]\nmine: ownkey\nsources:\n  - {session: claude/sessionid, turn: 1, quote: evidence}"
    )
    write(ann, "shared", header, f"See [[privatetitle]] and {GITHUB_TOKEN}.\n\n## History\n- oldtext")
    assert ann.sync().pushed == 1
    assert titles(team, "bob") == ["shared"]
    for word in ("private", "proposedbody", "ownkey", "sessionid", "evidence", "oldtext", GITHUB_TOKEN):
        assert word not in team.everything_stored()


def test_the_first_sync_asks_and_later_ones_do_not(team, laptop):
    ann = laptop("ann")
    note = ann.remember(LESSON, "eng")
    assert sync(ann.recaller.store).unconfirmed == 1  # as the worker runs it
    assert "afterword team sync" in take_untold(ann.home)[0]
    assert ann.sync(answer=False).unconfirmed == 1
    assert ann.asked == [note.id] and team.visible("bob") == []
    ann.sync()
    ann.remember("Invoices are numbered per tenant.", "eng")
    assert sync(ann.recaller.store).pushed == 1


def test_an_audience_typed_into_a_file_is_confirmed_first_but_narrowing_is_not(team, laptop):
    di = laptop("di")
    note = di.remember(LESSON, "eng")
    di.sync()
    note.path.write_text(note.path.read_text().replace("eng", "legal"))
    done = sync(di.recaller.store)
    assert (done.withdrawn, done.unconfirmed) == (1, 1)
    assert team.visible("ann") == team.visible("cy") == []
    di.sync()
    assert len(team.visible("cy")) == 1
    note.path.write_text(note.path.read_text() + "\nIt also needs the root certificate.\n")
    assert sync(di.recaller.store).pushed == 1


def test_a_rule_shares_a_projects_lessons_but_nothing_personal(team, laptop):
    ann = laptop("ann")
    ann.sync()
    project = "project: github.com/acme/shop"
    for kind in ("gotcha", "pattern", "decision", "reference", "project", "feedback", "user", "page"):
        write(ann, kind, f"type: {kind}\n{project}")
    write(ann, "elsewhere", "type: gotcha\nproject: github.com/acme/other")
    write(ann, "opted-out", f"type: gotcha\n{project}\nshared: false")
    set_rule(ann.home, "git@github.com:Acme/shop.git", "eng")
    assert sync(ann.recaller.store).unconfirmed == 5
    ann.sync()
    assert titles(team, "bob") == ["decision", "gotcha", "pattern", "project", "reference"]
    write(ann, "later", f"type: gotcha\n{project}")
    assert sync(ann.recaller.store).pushed == 1
    set_rule(ann.home, "github.com/acme/shop", "")
    sync(ann.recaller.store)
    assert team.visible("bob") == []


def test_a_note_from_before_its_repository_had_a_remote_goes_under_the_remote(team, laptop, make_repository):
    ann, folder = laptop("ann"), make_repository(remote=None)
    Memory(ann.home.root, cwd=folder).remember(LESSON, audience=["eng"])
    subprocess.run(
        ["git", "-C", folder, "remote", "add", "origin", "git@github.com:acme/shop.git"], check=True
    )
    ann.sync()
    assert team.visible("bob")[0].content.project == "github.com/acme/shop"


def test_personal_notes_go_only_to_me(team, laptop):
    ann = laptop("ann")
    write(ann, "terse", "type: feedback\naudience: [eng]")
    note = ann.remember("I am a backend engineer in Lisbon.", type="user")
    with pytest.raises(InputError, match="only to your own machines"):
        ann.share(note, "eng")
    ann.share(note, "me")
    (held,) = ann.sync().held
    assert held.title == "terse" and "only to the audience 'me'" in held.reason
    assert len(team.visible("ann")) == 1 and team.visible("bob") == []


def test_a_mistyped_group_is_named_and_withdraws_the_wider_copy(team, laptop):
    ann = laptop("ann")
    note = ann.remember(LESSON, "everyone")
    ann.sync()
    with pytest.raises(InputError, match="choose from me, everyone, eng"):
        ann.share(note, "egn")
    note.path.write_text(note.path.read_text().replace("everyone", "egn"))
    assert "no group named 'egn'" in ann.sync().held[0].reason
    assert team.visible("cy") == []


def test_someone_who_left_a_group_can_still_withdraw_from_it(team, laptop):
    ann = laptop("ann")
    note = ann.remember(LESSON, "eng")
    ann.sync()
    team.do(accounts.leave_group, "ann", "eng")
    ann.sync()
    assert len(team.visible("bob")) == 1
    ann.share(note)
    ann.sync()
    assert team.visible("bob") == []


@pytest.mark.parametrize("leaves_a_folder", [False, True])
def test_a_vault_on_a_missing_disk_withdraws_nothing(team, laptop, tmp_path, leaves_a_folder):
    ann = laptop("ann")
    ann.remember(LESSON, "eng")
    ann.sync()
    ann.home.vault.rename(tmp_path / "unmounted")
    if leaves_a_folder:
        ann.home.vault.mkdir()
        ann.sync()  # the first would have put the overviews there
    ann.sync()
    assert len(team.visible("bob")) == 1


def test_a_utf16_note_is_shared_intact(team, laptop):
    ann = laptop("ann")
    path = write(ann, "配置", "audience: [eng]", "Größe: 配置文件 🎉")
    path.write_text(path.read_text(), encoding="utf-16")
    ann.sync()
    assert team.visible("bob")[0].content.body == "Größe: 配置文件 🎉"


def test_status_says_what_the_next_sync_would_do(laptop):
    ann = laptop("ann")
    old = ann.remember(LESSON, "eng")
    ann.sync()
    ann.share(old)
    new = ann.remember("Invoices are numbered per tenant.", "eng")
    status = team_status(ann.home, membership(ann.home))
    assert [(item.id, item.step) for item in status.waiting] == [(old.id, "withdraw"), (new.id, "send")]
