"""Nothing is lost, revived or injected when the disk, the clock or a sync tool misbehaves."""

import json
import shutil
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterword.home import Home
from afterword.home.config import set_config
from afterword.home.errors import ChangedError, StorageError
from afterword.home.notices import take_untold
from afterword.home.projects import Scope
from afterword.hosts.transcripts import Turn
from afterword.learn.moves.review import inbox, resolve
from afterword.manage.forget import forget_note, forget_session
from afterword.manage.transfer.backup.export import export_home
from afterword.manage.transfer.backup.restore import restore
from afterword.runtime.health.checks import run_checks
from afterword.store import recall_log, scratch
from afterword.store.archive import Archive, refusals
from afterword.store.archive.consent import set_paused, turn_filter
from afterword.store.archive.erase import expire
from afterword.store.vault import ledger
from afterword.store.vault.changes import Confirm, Conflict, Extend, SetFields
from afterword.store.vault.conflicts import has_markers, sides
from afterword.store.vault.note import Draft, Source
from tests.desk import person
from tests.git import commit, git
from tests.manage.forget.traces import traces

FEED = "The stock feed lands at 05:00 UTC from the Rotterdam warehouse."
WHEN = "When does the stock feed land from the Rotterdam warehouse?"
DAY = 86_400


def doctor(home):
    return " ".join(f"{check.stage} {check.ok} {check.detail}" for check in run_checks(home, canary=False))


def conflicted(ours, theirs):
    return f"<<<<<<< HEAD\n{ours}=======\n{theirs}>>>>>>> origin/main\n"


@pytest.mark.parametrize("where", ["outside", "inside"])
@pytest.mark.parametrize("stray", [None, "Welcome.md", ".DS_Store"])
def test_an_empty_mount_point_is_no_deletion(desk, tmp_path, where, stray):
    vault = tmp_path / "disk" if where == "outside" else desk.home.vault
    set_config(desk.home.config_file, "vault.path", str(vault))
    note = desk.add("Stock feed", FEED)
    vault.rename(tmp_path / "away")
    vault.mkdir()
    if stray:
        (vault / stray).write_text("Hello")
    for _ in range(2):
        desk.store.refresh()
        with pytest.raises(StorageError, match="mount its disk"):
            desk.add("VPN", "The VPN drops at noon.")
    assert "vault False" in doctor(desk.home) and "mount its disk" in take_untold(desk.home)[0]
    assert [path.name for path in vault.iterdir()] == ([stray] if stray else [])
    assert not ledger.tombstones(desk.home) and desk.store.index.get(note)
    shutil.rmtree(vault)
    (tmp_path / "away").rename(vault)
    assert "vault False" not in doctor(desk.home) and desk.add("VPN", "The VPN drops at noon.")


def test_a_vault_can_be_emptied_or_swapped_on_purpose(desk, tmp_path):
    note = desk.add("Stock feed", FEED)
    shutil.rmtree(desk.home.vault)
    desk.home.vault.mkdir()
    (desk.home.vault / ".afterword-format").touch()
    desk.store.refresh()
    assert ledger.tombstones(desk.home) == {note: "deleted"}
    desk.add("VPN", "The VPN drops at noon.")
    (tmp_path / "new").mkdir()
    set_config(desk.home.config_file, "vault.path", str(tmp_path / "new"))
    assert desk.apply(SetFields(desk.add("Stock feed", FEED), {})).path.parent == tmp_path / "new"


def test_a_linked_folder_that_is_away_is_no_deletion(desk, tmp_path):
    desk.add("Stock feed", FEED)
    (tmp_path / "disk").mkdir()
    (tmp_path / "disk" / "vpn.md").write_text("The VPN drops at noon.")
    (desk.home.vault / "work").symlink_to(tmp_path / "disk")
    desk.store.refresh()
    (tmp_path / "disk").rename(tmp_path / "away")
    desk.store.refresh()
    assert not ledger.tombstones(desk.home)


@pytest.mark.parametrize("lost", ["state.db*", refusals.FILE_NAME])
def test_forgotten_and_paused_outlast_either_record(desk, lost):
    desk.session("claude/a", person("Marlowe is being bought."))
    forget_session(desk.store, "claude/a")
    set_paused(desk.home, True)
    desk.home.db.close()
    for path in desk.home.root.glob(lost):
        path.unlink()
    home = Home()
    (pause,) = refusals.pauses(home)
    time.sleep(0.02)
    set_paused(home, False)
    assert Archive(home).add_conversation("claude/a", [person("One"), person("Two")]) is None
    assert not turn_filter(home)(Turn(role="user", text="While paused", time=pause[0]))


def test_a_forgotten_sessions_later_prompts_are_not_logged(desk):
    desk.session("claude/a", person("Marlowe is being bought."))
    forget_session(desk.store, "claude/a")
    for session in ("claude/a", "claude/b"):
        desk.prompt("Who is buying Marlowe, and for how much?", session)
    assert [entry.session for entry in recall_log.entries(desk.home)] == ["claude/b"]


def test_an_old_export_brings_back_nothing_forgotten(desk, tmp_path):
    secret = "The cellar door opens with the word quillfeather spoken twice."
    desk.session("claude/a", person("Thistlewood says the stock feed is late on Mondays."))
    feed, door = desk.add("Stock feed", FEED), desk.add("Cellar", secret)
    source = Source("claude/a", 1, "Thistlewood says")
    desk.apply(
        Extend(feed, Draft(title="", body="Thistlewood says it is late on Mondays.", sources=(source,)))
    )
    desk.prompt("What did Thistlewood say about the stock feed?", "claude/a")
    desk.prompt(f"Is it true? {secret}", "claude/b")
    scratch.append(desk.home, tmp_path, secret)
    export_home(desk.home, tmp_path / "old.zip")
    forget_session(desk.store, "claude/a")
    forget_note(desk.store, door)
    restore(desk.store, tmp_path / "old.zip")
    assert traces(desk.home, "thistlewood", "quillfeather") == set()
    assert [note.body for note in desk.vault.notes()] == [FEED]


@pytest.mark.parametrize(
    "name",
    [
        "stock-feed (Ann's conflicted copy 2026-12-20).md",
        "stock-feed (conflicted copy 2026-12-20 101500).md",
        "stock-feed (Anns in Konflikt stehende Kopie 2026-12-20).md",
        "stock-feed.sync-conflict-20261220-101500-ABCDEF7.md",
        "stock-feed_REMOTE_4242.md",
    ],
)
def test_a_conflicted_copy_is_named_and_never_injected(desk, name):
    original = desk.vault.get(desk.add("Stock feed", FEED)).path
    original.with_name(name).write_text(original.read_text().replace("05:00", "09:30"))
    desk.store.refresh()
    desk.dream()
    assert "05:00" in (told := desk.prompt(WHEN)) and "09:30" not in told
    assert name in doctor(desk.home) and any(name in notice for notice in take_untold(desk.home))
    original.unlink()  # the person keeps the other side
    desk.store.refresh()
    assert "09:30" in desk.prompt(WHEN, "claude/next")


def test_markers_keep_a_note_out_until_they_are_gone(desk):
    note = desk.vault.get(desk.add("Stock feed", FEED, origin="external", guard=("make feed",)))
    text = note.path.read_text()
    note.path.write_text(conflicted(text, text.replace("05:00", "09:30")))
    desk.store.refresh()
    assert desk.prompt(WHEN) == "" and desk.store.index.guards(Scope()) == []
    assert "stock-feed.md was left out: has git's conflict markers" in doctor(desk.home)
    with pytest.raises(ChangedError, match="conflict markers"):
        desk.apply(SetFields(note.id, {"muted": True}))
    note.path.write_text(text)
    desk.store.refresh()
    assert [item.note.id for item in inbox(desk.store)] == [note.id]
    assert take_untold(desk.home) == [] and not ledger.tombstones(desk.home)


def test_a_note_about_conflicts_is_a_note(desk):
    example = conflicted("ours\n", "theirs\n")
    desk.add(
        "Lock files", f"Regenerate the lock file when it has this:\n\n```\n{example}```\n\nTitle\n======="
    )
    (desk.home.vault / "plan (conflict with sales).md").write_text("Sales wants it sooner.")
    (desk.home.vault / "plan.md").write_text("Ship in May.")
    desk.store.refresh()
    assert desk.store.index.count() == 3


@given(st.lists(st.text("ab <=>\n", max_size=6).map(lambda text: f"{text}\n"), min_size=4, max_size=4))
def test_the_sides_of_a_conflict_are_found(parts):
    before, ours, theirs, after = parts
    text = before + conflicted(ours, theirs) + after
    assert has_markers(text) and not has_markers("".join(parts))
    assert sides(text) == (before + ours + after, before + theirs + after)


@pytest.mark.parametrize("tool", ["git", "syncthing"])
def test_two_confirmations_of_one_note_are_merged(desk, tool):
    note = desk.vault.get(desk.add("Stock feed", FEED))
    desk.apply(Confirm(note.id, Draft(title="", body=FEED, sources=(Source("claude/a", 1),))))
    ours = note.path.read_text()
    theirs = ours.replace("claude/a", "codex/b")
    if tool == "git":
        note.path.write_text(conflicted(ours, theirs))
    else:
        note.path.with_name("stock-feed.sync-conflict-20261220-101500-ABCDEF7.md").write_text(theirs)
    desk.store.refresh()
    (merged,) = desk.vault.notes()
    assert (merged.id, [source.session for source in merged.sources]) == (note.id, ["claude/a", "codex/b"])
    assert "05:00" in desk.prompt(WHEN) and take_untold(desk.home) == []


def test_a_checkout_away_and_back_is_no_news(desk):
    vault = desk.home.vault
    edited = desk.add("Force", "Never force.", origin="user", guard=("git push --force",))
    git(vault, "init")
    commit(vault)
    git(vault, "branch", "old")
    desk.apply(SetFields(edited, {"guard": ["git push -f"]}))
    shared = desk.add("Stock feed", FEED, origin="user", audience=("eng",))
    commit(vault)
    for branch in ("old", "main", "old", "main"):
        git(vault, "checkout", "-f", branch)
        desk.store.refresh()
    assert take_untold(desk.home) == [] and ledger.confirmed_audience(desk.home, shared) == ("eng",)
    git(vault, "checkout", "-f", "old")
    desk.store.refresh()
    assert ["its guard" in notice for notice in take_untold(desk.home)] == [True]


def test_a_leap_of_the_clock_expires_nothing_until_it_has_lasted(desk, monkeypatch):
    set_config(desk.home.config_file, "archive.keep_days", 30)
    desk.session("claude/a", person("The kiln cools too fast."))
    desk.prompt("Why is the kiln cracking the pots?")
    start = time.time()

    def left_after(days):
        monkeypatch.setattr(time, "time", lambda: start + days * DAY)
        expire(desk.home)
        recall_log.prune(desk.home)
        return desk.store.archive.count(), len(recall_log.entries(desk.home))

    assert [left_after(days) for days in (1500, 1500.1, 1, 1500.2, 3000, 2, 200)] == [(1, 1)] * 7
    assert left_after(202) == (0, 0)


def test_using_the_new_note_drops_the_old_guard_and_spares_a_later_edit(desk):
    old = desk.add("Deploys", "Never deploy on Fridays.", origin="user", guard=("make deploy",))
    desk.apply(Conflict(old, Draft(title="Deploys", body="Deploy on any day."), "they differ"))
    (shown,) = inbox(desk.store)
    desk.edit_by_hand(old, "Fridays", "Fridays or Mondays")
    with pytest.raises(ChangedError):
        resolve(desk.store, shown.note.id, "use_new", revision=shown.revision, actor="review")
    (shown,) = inbox(desk.store)
    assert "Mondays" in shown.other.body
    resolve(desk.store, shown.note.id, "use_new", revision=shown.revision, actor="review")
    assert desk.store.index.guards(Scope()) == [] and desk.vault.get(old).body == "Deploy on any day."


def test_a_file_with_markers_is_still_listed_and_exported(desk, cli):
    note = desk.vault.get(desk.add("Stock feed", FEED))
    text = note.path.read_text()
    note.path.write_text(conflicted(text, text.replace("05:00", "09:30")))
    listed = cli("list")
    assert note.id in listed.stdout and "Stock feed" in listed.stdout and "conflict markers" in listed.stderr
    line = json.loads(cli("export", "--notes").stdout)
    assert line["id"] == note.id and "05:00" in line["body"] and "09:30" in line["body"]
