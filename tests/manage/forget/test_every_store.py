"""A note that has been everywhere is forgotten, and no byte of it is left under the home."""

import json
from dataclasses import replace

import pytest

from afterword.home.notices import take_untold
from afterword.interfaces.map.update import update_map
from afterword.learn.capture import capture_transcripts
from afterword.manage.evals.questions import Question, add_questions, load_questions
from afterword.manage.forget import forget_note
from afterword.manage.parts import PARTS
from afterword.recall.moments.overview import write_overviews
from afterword.runtime.logs import record_failure
from afterword.store import recall_log, scratch
from afterword.store.archive import Archive
from afterword.store.map_cache import atlas_file, load_atlas, save_atlas
from afterword.store.vault.changes import Conflict, Remove, Revise, SetFields
from afterword.store.vault.note import Draft
from afterword.team.connection import Membership, save_membership
from afterword.team.mirror import Mirror
from afterword.team.protocol import Content, Cursor, Part, SyncReply, TeamNote
from afterword.text.links import linked_names
from tests.desk import Desk, agent, person, shell
from tests.manage.forget.traces import tables_holding, traces
from tests.rig import write_transcript

NAME, CODE, OLD_CODE = "quorvath", "zx7741qp", "kw9052mb"
FACT = f"the warehouse door for {NAME.title()} deliveries opens with {OLD_CODE}"
OTHERS = {
    "Warehouse door hours": "The warehouse door is locked for deliveries from ten at night until six.",
    "Warehouse forklift": "Only trained warehouse staff drive the forklift for deliveries through the door.",
    "Warehouse pallets": "Pallets from deliveries are stacked four high at most, away from the door.",
    "Warehouse cold room": "Chilled deliveries go from the door to the warehouse cold room at once.",
}
WITHOUT_TEXT = {
    *("migrations", "sqlite_sequence", "project_names", "tombstones", "buried_turns"),
    *("model_calls", "erased_sessions", "session_state", "eval_runs", "skill_reviews", "skill_copies"),
    *("dream_queue", "dream_seen", "dream_reads", "dream_pages", "team_sent", "team_mirror", "team_answers"),
    *("marks", "captures", "imported_notes", "incident_scans"),
    *("former_notes", "repositories", "worktrees", "repository_edits"),
    *("check_records", "prompt_sentences", "archived_turns", "team_copies"),
}
WITH_TEXT = {
    *("journal", "known_notes", "sessions", "recalls", "recall_notes"),
    *("scratch", "eval_questions", "notices", "incidents", "recurrences"),
}
OF_HAND_WRITTEN_NOTES = {"found_notes"}
"""Filled by the test of conflicted copies."""
FILES_OF_PARTS = [pattern.split("/")[0] for part in PARTS for pattern in part.files]


def share(desk, note):
    save_membership(desk.home, Membership("https://team.invalid", "token", "zoe", ("ops",), False, "one"))
    part = Part(author="zoe", id=note.id, move="add")
    copy = TeamNote(
        key="k1", audience="ops", content=Content(title=note.title, body=note.body), parts=(part,)
    )
    reply = SyncReply.model_construct(epoch="one", positions={"ops": 1}, notes=[copy], gone=[])
    Mirror(desk.home, desk.recaller.index, "zoe").take(reply, Cursor())


def live_with(desk, transcript):
    """Capture the note, and let every part of Afterword handle it. Returns its id."""
    home = desk.home
    capture_transcripts(
        desk.recaller, [write_transcript(transcript, f"Remember that {FACT}.", "Sort the pallets")]
    )
    (note,) = desk.vault.notes()
    newer = Draft(title=f"Warehouse door for {NAME}", body=note.body.replace(OLD_CODE, CODE), origin="user")
    desk.apply(Revise(note.id, newer, note.revision))
    desk.add(f"{NAME} door", newer.body)  # a duplicate, for the dream to merge
    desk.apply(Remove(desk.apply(Conflict(note.id, newer, f"{CODE} differs")).id, "reject"))
    desk.apply(SetFields(note.id, {"pinned": True}, "pin"))
    for title, body in OTHERS.items():
        desk.add(title, f"{body} " + " ".join(f"{title[10:14]}{n}." for n in range(60)))
    desk.add("Onboarding", f"On your first day, read [[{note.path.stem}]] and the fire plan.")
    desk.dream()
    desk.edit_by_hand(note.id, "deliveries", "night deliveries")
    desk.vault.reconcile()
    desk.recaller.index.refresh()
    desk.recaller.index.embed_pending()
    assert CODE in desk.prompt(f"Which code opens the warehouse door for {NAME} deliveries?", "codex/two")
    desk.prompt(f"Write a limerick that rhymes with {NAME}", "codex/three")
    echo = agent(f"I will type {CODE} at the gate.")
    desk.session("codex/two", person("Let the driver in"), echo, shell(f"door open {CODE}", "ok"))
    scratch.append(home, "/", f"gave {CODE} to the driver")
    scratch.append(home, "/", "next: count the pallets")
    add_questions(
        home, [Question(f"How do {NAME} drivers get in?", note.id, "model"), Question(CODE, "", "mark")]
    )
    record_failure(home, "capture", ValueError(newer.body))
    Archive(home).search("door")
    share(desk, desk.vault.get(note.id))
    atlas = update_map(desk.recaller.index, lambda *_: None)
    save_atlas(home, replace(atlas, names=[[NAME]]))
    write_overviews(desk.store)
    return note.id


def test_every_table_is_known_to_forget(home):
    """A new table fails this until it is listed here and, if it holds text, filled by `live_with`."""
    tables = {name for (name,) in home.db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    assert tables - WITHOUT_TEXT == WITH_TEXT | OF_HAND_WRITTEN_NOTES


@pytest.mark.parametrize("by_session", [False, True])
def test_nothing_is_left(home, cli, tmp_path, by_session):
    desk, transcript = Desk(home, vectors=not by_session), tmp_path / "one.jsonl"
    note = live_with(desk, transcript)
    (page,) = desk.active("page")
    assert [p.name for p in home.root.iterdir() if not any(map(p.match, FILES_OF_PARTS))] == []
    places = {path.split("/")[0] for path in traces(home, NAME, CODE, OLD_CODE)}
    assert places >= {"vault", "archive", "index", "team", "logs"}
    assert traces(home, NAME) >= {
        "vault/MEMORY.md",
        "vault/ABOUT.md",
        "index/map.npz",
        "index/transcripts.db",
    }
    assert any(path.startswith("index/keywords") for path in traces(home, NAME))
    assert tables_holding(home, NAME) | tables_holding(home, CODE) == WITH_TEXT

    target = ["--session", "one"] if by_session else [note]
    assert "--yes" in cli("forget", *target, status=1).stderr
    forgotten = json.loads(cli("forget", *target, "--yes", "--json").stdout)

    assert [tables_holding(home, word) for word in (NAME, CODE, OLD_CODE)] == [set()] * 3
    assert traces(home, NAME, CODE, OLD_CODE) == set()
    assert not by_session or tables_holding(home, "claude/one") <= {"buried_turns"}
    assert {note, page.id} <= set(forgotten["notes"]) and str(transcript) in forgotten["unreached"][0]
    assert sorted(n.title for n in desk.vault.notes()) == sorted([*OTHERS, "Onboarding"])
    assert linked_names(desk.vault.get("onboarding").body) == []
    assert [jotting.text for jotting in scratch.read(home, "/")] == ["next: count the pallets"]
    assert [turn.text for turn in Archive(home).turns("codex/two")] == ["Let the driver in"]
    assert bool(Archive(home).search("sort pallets")) != by_session
    assert (load_questions(home), recall_log.entries(home, note_id=note)) == ([], [])
    assert atlas_file(home).exists() and note not in load_atlas(home).ids

    capture_transcripts(desk.recaller, [write_transcript(transcript, "Good night")])
    desk.dream()
    assert traces(home, NAME, CODE, OLD_CODE) == set()


def test_what_a_killed_import_or_restore_left_is_erased_too(desk):
    note = desk.add("Warehouse door", FACT)
    for name in ("import", "restore-x1"):
        (desk.home.run / name).mkdir()
        (desk.home.run / name / "file").write_text(FACT)
    forget_note(desk.store, note)
    assert not list(desk.home.run.glob("*/file"))


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_conflicted_copy_goes_with_its_note(desk, by_hand):
    path = desk.home.vault / "door.md"
    desk.add("Tea" if by_hand else "Door", "The kettle is upstairs." if by_hand else FACT)
    if by_hand:
        path.write_text(FACT)
    copy = path.with_stem("door.sync-conflict-20261220-101500-ABCDEF7")
    copy.write_text(path.read_text().replace(OLD_CODE, CODE))
    desk.store.refresh()
    assert (tables_holding(desk.home, NAME) >= OF_HAND_WRITTEN_NOTES) == by_hand
    forget_note(desk.store, "door")
    assert traces(desk.home, NAME, CODE, OLD_CODE) == set()


def test_muting_a_guard_and_then_forgetting_it_is_still_announced(desk, cli):
    note = desk.add(f"Never open the {NAME} door", FACT, origin="user", guard=("door open",))
    cli("mute", note)
    cli("forget", note, "--yes")
    assert traces(desk.home, NAME) == set()
    assert ["no terminal changed" in notice for notice in take_untold(desk.home)] == [True]
