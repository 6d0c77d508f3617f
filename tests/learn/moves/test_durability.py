"""Many writers at once, and kills, through `remember` and `forget` as a caller reaches them."""

import multiprocessing
import os
import sys
from itertools import count

import pytest

from afterword.home import Home
from afterword.home.projects import Scope
from afterword.learn.moves.proposal import Proposal
from afterword.learn.moves.settle import settle_proposed
from afterword.manage.forget import forget_note
from afterword.store.archive import Archive
from afterword.store.vault import journal
from afterword.store.vault.note import Draft, Source
from tests.desk import Desk, person
from tests.manage.forget.traces import traces

processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(["tests.desk", "afterword.manage.forget"])
REPEATED = "Every contract is signed by two people."


def start(function, *arguments):
    process = processes.Process(target=function, args=arguments)
    process.start()
    return process


def write_facts(root, shared, first, gate):
    desk = Desk(Home(root), vectors=True)  # which leaves the settings as they are
    gate.wait()
    desk.remember(REPEATED)
    for number in range(first, 57, 8):
        fact = f"Clause c{number}x was agreed."
        if number % 3:
            desk.remember(fact)
        else:
            draft, shown = Draft(title="", body=fact), [desk.vault.get(shared)]
            settle_proposed(desk.recaller, draft, Proposal("extend", shared), shown, actor="mcp")


def test_eight_processes_lose_none_of_57_facts_and_save_a_repeat_once(desk):
    shared, gate = desk.add("Contract", "Start."), processes.Barrier(8)
    for process in [start(write_facts, desk.home.root, shared, first, gate) for first in range(8)]:
        process.join()
        assert process.exitcode == 0
    text = "".join(note.body for note in desk.active())
    assert [text.count(f"c{number}x") for number in range(57)] == [1] * 57
    assert text.count(REPEATED) == 1 and desk.vault.get(shared).body.count("Clause") == 19
    for number in range(57):
        assert f"c{number}x" in desk.recaller.search(f"c{number}x", Scope())[0].note.body


def die_at_step(root, step, action, argument):
    """Exit without any clean-up just before the nth commit, rename or removal."""
    desk, steps = Desk(Home(root), vectors=True), count()

    def tick():
        if next(steps) == step:
            os._exit(9)

    desk.home.db.set_trace_callback(lambda sql: sql == "COMMIT" and tick())
    sys.addaudithook(lambda event, _: event in ("os.rename", "os.remove") and tick())
    desk.remember(argument) if action == "remember" else forget_note(desk.store, argument)


def kills(tmp_path, action, prepare):
    """A home for each step at which the action was killed, and one where it finished."""
    for step in count():
        desk = Desk(Home(tmp_path / f"home{step}"))
        note, argument = prepare(desk)
        process = start(die_at_step, desk.home.root, step, action, argument)
        process.join()
        assert process.exitcode in (0, 9)
        yield desk, note
        if process.exitcode == 0:
            assert step > 3
            return


def test_a_kill_at_any_step_of_remember_leaves_the_old_note_or_the_new(tmp_path):
    old, more = "The feed lands at five.", "The feed lands at five. It is late on Mondays."
    states = set()
    for desk, note in kills(tmp_path, "remember", lambda desk: (desk.remember(old).id, more)):
        desk.vault.reconcile()
        desk.recaller.index.refresh()
        moves = tuple(entry.move for entry in journal.entries(desk.home, note=note))
        states.add(
            (moves, desk.vault.get(note).body.count("Mondays"), len(desk.recaller.search("Mondays", Scope())))
        )
        assert len(desk.files()) == 1 and not list(desk.home.vault.glob("*.tmp"))
    assert states == {(("add",), 0, 0), (("extend", "add"), 1, 1)}


@pytest.mark.timeout(600)
def test_a_forget_that_is_killed_at_any_step_is_finished_by_forgetting_again(tmp_path):
    def prepare(desk):
        said = "The cellar alarm for Quorvath is reset on Mondays."
        desk.session("claude/one", person(said))
        Archive(desk.home).search("cellar")
        note = desk.add("Quorvath alarm", said, sources=(Source("claude/one", 1, said),))
        desk.add("Rounds", "See [[quorvath-alarm]].")
        desk.prompt(said)
        return note, note

    for desk, note in kills(tmp_path, "forget", prepare):
        forget_note(desk.store, note)
        assert traces(desk.home, "quorvath") == set()
        assert [note.title for note in desk.vault.notes()] == ["Rounds"]
