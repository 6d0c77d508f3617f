"""A teammate's note grants nothing until it is approved."""

import pytest

from afterword.home.errors import ChangedError
from afterword.home.notices import take_untold
from afterword.hosts.events import HookEvent
from afterword.recall.moments.answer import Moments
from afterword.store.skills import library
from afterword.store.skills.folder import SkillFile, make_skill
from afterword.team.approve import approve, approve_skill
from afterword.team.offers import find_offer
from afterword.team.sharing import share_skill

LESSON = "Running terraform destroy here deletes the shared state bucket."


def is_stopped(laptop, command, session):
    event = HookEvent(
        host="claude", moment="before_command", name="PreToolUse", session=session, cwd=".", command=command
    )
    return Moments(laptop.recaller).answer(event).decision is not None


def add_skill(laptop, script):
    text = b"---\nname: release\ndescription: Cut a release\n---\nRun go.sh.\n"
    skill = make_skill([SkillFile("SKILL.md", text, False), SkillFile("go.sh", script, True)])
    library.approve(laptop.home, "release", library.add_skill(laptop.home, skill).skill.digest)
    share_skill(laptop.home, "release", ["eng"])


def test_a_guard_and_the_brief_wait_for_approval(team, laptop):
    team.push("ann", "k3m9q2xa", LESSON, type="project", origin="user", guard=["terraform destroy"])
    bob = laptop("bob")
    bob.sync()
    assert not is_stopped(bob, "terraform destroy", "claude/1")
    assert "terraform" not in bob.memory.brief()
    approve(bob.recaller.store, "k3m9q2xa", actor="cli")
    assert is_stopped(bob, "terraform destroy", "claude/2")
    assert "terraform" in bob.memory.brief()
    assert len(bob.found("terraform destroy")) == 1
    assert bob.sync().pushed == 0


def test_my_guard_holds_while_a_teammates_addition_to_it_does_not(team, laptop):
    bob = laptop("bob")
    bob.remember(LESSON, "eng", guard=["terraform destroy"])
    bob.sync()
    team.push("ann", "a", f"{LESSON} So does the cleanup script.", guard=["git push"])
    assert team.merge().moves["extend"] == 1
    bob.sync()
    assert "cleanup script" in bob.found("terraform destroy")[0].body
    assert is_stopped(bob, "terraform destroy", "claude/1")
    assert not is_stopped(bob, "git push", "claude/2")


def test_approval_is_of_the_text_that_was_seen(team, laptop):
    team.push("ann", "k3m9q2xa", LESSON, guard=["terraform destroy"])
    bob = laptop("bob")
    bob.sync()
    seen = bob.found("terraform")[0].revision
    approve(bob.recaller.store, "k3m9q2xa", actor="cli", revision=seen)
    team.push("ann", "k3m9q2xa", LESSON, guard=["terraform destroy", "git push"])
    bob.sync()
    assert "has changed since you approved it" in take_untold(bob.home)[0]
    assert not is_stopped(bob, "git push", "claude/1")
    with pytest.raises(ChangedError):
        approve(bob.recaller.store, "k3m9q2xa", actor="cli", revision=seen)


def test_a_teammates_note_cannot_hide_mine_by_taking_its_id(team, laptop):
    bob = laptop("bob")
    mine = bob.remember(LESSON)
    team.push("ann", mine.id, "Running terraform destroy is fine.")
    bob.sync()
    assert len({note.id for note in bob.found("terraform destroy")}) == 2


def test_a_shared_skill_is_installed_only_once_approved(laptop):
    ann, bob = laptop("ann"), laptop("bob")
    add_skill(ann, b"git tag v1\n")
    ann.sync()
    bob.sync()
    assert library.entries(bob.home) == [] and bob.found("release") == []
    offer = find_offer(bob.home, "release")
    approve_skill(bob.home, offer, offer.skill())
    (entry,) = library.entries(bob.home)
    assert entry.status == "approved" and (entry.folder / "go.sh").stat().st_mode & 0o100
    assert bob.sync().pushed == 0
    share_skill(ann.home, "release", [])
    ann.sync()
    assert bob.sync().removed == 1


def test_a_skill_with_a_secret_or_an_escaping_path_is_not_taken(team, laptop):
    ann = laptop("ann")
    add_skill(ann, b"export TOKEN=ghp_" + b"a1B2c3D4e5" * 4)
    assert "go.sh seems to hold a secret" in ann.sync().held[0].reason
    files = [
        {"path": "SKILL.md", "text": "---\nname: a\ndescription: b\n---\nc"},
        {"path": "../x", "text": ""},
    ]
    assert team.push("ann", "skill:a", "", skill=files)
    assert team.visible("bob") == []
