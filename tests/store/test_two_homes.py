"""Two homes that share one vault, through git or through a tool that copies files."""

import shutil

import pytest

from afterword.home import Home
from afterword.home.notices import take_untold
from afterword.home.projects import Scope
from afterword.manage.forget import forget_note, forget_session
from afterword.manage.forget.elsewhere import catch_up
from afterword.store import recall_log
from afterword.store.vault import journal
from afterword.store.vault.changes import Extend, Remove, Undo
from afterword.store.vault.note import Draft, Source
from tests.desk import Desk, agent, person
from tests.git import clone, commit, git
from tests.learn.dream.test_pages import FACTS, SIXTH, add, check_page
from tests.manage.forget.traces import traces

DOOR = "The cellar door opens with the word quillfeather spoken twice."
FEED = "The stock feed lands at 05:00 UTC from the Rotterdam warehouse."


@pytest.fixture
def pair(tmp_path):
    """Each vault is a clone, whose git folder is outside the home so that a search for traces skips it."""
    homes = [Home(tmp_path / name) for name in ("desktop", "laptop")]
    for home in homes:
        clone(tmp_path / "vault.git", home.vault)
        git(home.vault, "init", "--separate-git-dir", f"{home.root}.git")
    first, second = map(Desk, homes)
    first.add("Tea", "The kettle is on the second floor.")
    sync(first, second)
    return first, second


def sync(first, second):
    """Commit, pull and push on each side. A conflict fails the test."""
    for desk in (first, second, first):
        vault = desk.home.vault
        if git(vault, "status", "--porcelain"):
            commit(vault)
        if git(vault, "ls-remote"):
            git(vault, "pull", "--no-edit", "origin", "main")
        git(vault, "push", "origin", "HEAD:main")
        desk.store.refresh()
        catch_up(desk.store)


def test_edits_and_deletions_reach_the_other_home(pair):
    first, second = pair
    note = first.add("Stock feed", FEED, origin="user", guard=("make feed",))
    other = second.add("Cellar", DOOR)
    sync(*pair)
    assert second.store.index.guards(Scope()) == [("make feed", note)]
    first.edit_by_hand(note, "05:00", "07:00")
    first.apply(Remove(other))
    sync(*pair)
    assert "07:00" in second.store.index.get(note).body and second.store.index.get(other) is None
    assert "MEMORY.md" not in git(first.home.vault, "ls-files")
    assert "Stock feed" in (second.home.vault / "MEMORY.md").read_text()


def test_overviews_that_git_already_tracks_still_merge(pair):
    first, second = pair
    git(first.home.vault, "add", "-f", "MEMORY.md")
    sync(*pair)
    first.add("Stock feed", FEED)
    second.add("Cellar", DOOR)
    sync(*pair)
    assert all(word in (first.home.vault / "MEMORY.md").read_text() for word in ("Cellar", "Stock feed"))


@pytest.mark.parametrize("by_hand", [False, True])
def test_forgetting_a_note_reaches_every_store_of_the_other_home(pair, by_hand):
    first, second = pair
    if by_hand:
        (first.home.vault / "cellar.md").write_text(DOOR)
    name = "cellar" if by_hand else first.add("Cellar", DOOR)
    sync(*pair)
    assert "quillfeather" in second.prompt("Which word opens the cellar door?")
    second.session("claude/later", person("How do I get in?"), agent(DOOR))
    forget_note(first.store, name)
    sync(*pair)
    assert traces(second.home, "quillfeather") == set()
    assert not any(entry.notes for entry in recall_log.entries(second.home))
    if by_hand:
        (first.home.vault / "cellar.md").write_text("The cellar floods in spring.")
        sync(*pair)
        assert all((desk.home.vault / "cellar.md").exists() for desk in pair)


def test_forgetting_a_session_reaches_the_other_home(pair):
    first, second = pair
    first.session("claude/a", person(DOOR))
    note = first.add("Stock feed", FEED)
    sync(*pair)
    first.apply(Extend(note, Draft(title="", body=DOOR, sources=(Source("claude/a", 1, DOOR),))))
    sync(*pair)
    forget_session(first.store, "claude/a")
    sync(*pair)
    assert traces(second.home, "quillfeather") == set() and second.vault.get(note).body == FEED
    assert any("forgotten on another machine" in notice for notice in take_untold(second.home))


@pytest.mark.parametrize("dreamers", [(0,), (1,), (0, 1)])
def test_two_copies_of_one_lesson_fold_into_one(pair, dreamers):
    for desk, session in zip(pair, ("claude/a", "codex/b"), strict=True):
        desk.add("Stock feed", FEED, sources=(Source(session, 1),))
        desk.dream()
    sync(*pair)
    for number in dreamers:
        pair[number].dream()
    sync(*pair)
    for desk in pair:
        (note,) = (note for note in desk.vault.notes() if note.body == FEED)
        assert {source.session for source in note.sources} == {"claude/a", "codex/b"}


def test_a_sync_tools_copies_of_a_lesson_and_of_an_overview_go(desk, tmp_path):
    other = Desk(Home(tmp_path / "laptop"))
    desk.home.vault.joinpath(".stfolder").mkdir(parents=True)
    for each in (desk, other):
        each.add("Stock feed", FEED)
    desk.dream()
    for name in ("stock-feed", "MEMORY"):
        copy = desk.home.vault / f"{name}.sync-conflict-20261220-101500-ABCDEF7.md"
        shutil.copy(other.home.vault / f"{name}.md", copy)
    desk.dream()
    assert sorted(path.name for path in desk.home.vault.glob("*.md")) == [
        "ABOUT.md",
        "MEMORY.md",
        "stock-feed.md",
    ]
    assert (desk.home.vault / ".stignore").read_text().split() == ["/MEMORY.md", "/ABOUT.md"]


def test_both_dream_and_git_has_no_page_to_merge(pair):
    notes = [add(pair[0], title, f"{fact} " * 3) for title, fact in FACTS.items()]
    for number in range(2):
        sync(*pair)
        for desk, note in zip(pair, notes, strict=False):
            desk.apply(Extend(note, Draft(title="", body=f"This was checked in week {number}.")))
            desk.dream()
    sync(*pair)
    for desk in pair:
        desk.dream()
        assert not check_page(desk).stale and git(desk.home.vault, "ls-files", "pages") == ""


@pytest.fixture
def twins(desk, tmp_path):
    """Two homes with the same notes, each of which has written a page that the other has yet to get."""
    other = Desk(Home(tmp_path / "laptop"))
    for title, fact in FACTS.items():
        add(desk, title, fact)
    mirror(desk, other)
    for each in (desk, other):
        each.dream()
    return desk, other


def mirror(source, target):
    shutil.rmtree(target.home.vault, ignore_errors=True)
    shutil.copytree(source.home.vault, target.home.vault)
    target.store.refresh()


def lose_conflict(page, winner):
    shutil.copy(page.path, winner.path.with_stem(f"{winner.path.stem} (conflicted copy 2026-12-20)"))


def test_a_sync_tools_two_pages_become_one_that_either_machine_keeps_up(twins):
    first, second = twins
    lose_conflict(check_page(second), check_page(first))
    first.dream()
    mirror(first, second)
    add(second, *SIXTH)
    second.dream()
    page = check_page(second)
    mirror(second, first)
    add(first, "Kafka mirrors", "A second cluster copies each topic for the disaster drill.")
    first.dream()
    assert (check_page(first).id, check_page(first).stale) == (page.id, "")


@pytest.mark.parametrize("by_hand, winner", [(False, min), (False, max), (True, min)])
def test_two_rebuilds_of_a_page_are_settled_unless_a_person_edited_one(twins, by_hand, winner, monkeypatch):
    # Which side wins follows from random ids, so both ways are taken.
    monkeypatch.setattr("afterword.store.vault.mending.min", winner, raising=False)
    first, second = twins
    mirror(first, second)
    for desk, news in zip(
        twins, (SIXTH, ("Kafka mirrors", "A second cluster copies each topic.")), strict=True
    ):
        add(desk, *news)
        desk.dream()
    if by_hand:
        second.edit_by_hand(check_page(second).id, "overview", "in my words")
    lose_conflict(check_page(second), check_page(first))
    shutil.copy(second.home.vault / "kafka-mirrors.md", first.home.vault)
    first.dream()
    assert bool(first.store.index.unreadable()) == by_hand
    assert by_hand or check_page(first)


def test_rules_from_the_other_home_are_announced_in_one_list(pair):
    first, second = pair
    for number in range(10):
        first.add(f"Rule {number}", f"Never run job {number}.", origin="user", guard=(f"job {number}",))
    first.add("From the web", FEED, origin="external")
    sync(*pair)
    (notice,) = take_untold(second.home)
    assert "another machine" in notice and "its guard" in notice and notice.endswith("and 2 more.")


def test_the_deletion_of_a_hand_written_note_can_be_undone(desk):
    desk.add("Tea", "The kettle is on the second floor.")
    (path := desk.home.vault / "cellar.md").write_text(DOOR)
    desk.store.refresh()
    path.unlink()
    desk.store.refresh()
    desk.apply(Undo(journal.last_id(desk.home)))
    assert path.read_text() == DOOR
