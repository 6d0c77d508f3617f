"""Rewinds, forks, folders and preambles, from the transcript to the vault."""

import json

import pytest

from afterword.store.archive import Archive
from afterword.store.archive.erase import erase_session
from tests.hosts.transcripts.writing import Chat, Rollout, Transcript, append
from tests.learn.capture.helpers import lesson, notes, reply, run
from tests.store.archive.test_own_words import PREAMBLE

WRONG = "From now on, deploy every merge straight to production."
RIGHT = "Remember that releases wait for a sign-off."


def rewindable(host, folder):
    """A session that ends in the wrong prompt and its answer, and a way to take those back."""
    session = {"claude": Transcript, "codex": Rollout, "gemini": Chat}[host](folder, "s")
    session.user("Set up the deploy workflow").agent("It is in place.")
    before = getattr(session, "last", None)
    prompt = getattr(session.user(WRONG), "last", None)
    session.agent("Changed the target.")
    return session, {
        "claude": lambda: setattr(session, "last", before),
        "codex": lambda: session.write("event_msg", type="thread_rolled_back", num_turns=1),
        "gemini": lambda: append(session.path, {"$rewindTo": prompt}),
    }[host]


@pytest.mark.parametrize("was_captured", [False, True])
@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_a_rewound_prompt_teaches_nothing(home, recaller, tmp_path, host, was_captured):
    session, rewind = rewindable(host, tmp_path)
    if was_captured:
        run(recaller, session)
        assert [note.body for note in notes(home)] == [WRONG]
    rewind()
    run(recaller, session.user(RIGHT))

    assert [note.body for note in notes(home)] == ["releases wait for a sign-off."]
    assert [turn.number for turn in Archive(home).turns(session.key)] == [1, 2, 5]


def test_what_the_model_made_of_a_rewound_prompt_goes_too(home, recaller, model, tmp_path):
    session, rewind = rewindable("claude", tmp_path)
    model.replies = [reply(lesson(WRONG, "Every merge is deployed to production.", type="feedback"))]
    run(recaller, session)
    assert len(notes(home)) == 1
    rewind()
    run(recaller, session.user("Leave the target as it was"))
    assert notes(home) == []


def test_the_first_prompt_can_be_rewound_past_bookkeeping(home, recaller, new_session):
    first = new_session().user(WRONG).agent("Done.")
    first.last = None
    second = new_session().user("Hello there").agent("Hello.")
    answer = second.last
    second.write("system", "").user(WRONG).agent("Done.")
    second.last = answer
    run(recaller, first.user("Never mind"), second.write("attachment", "").user("Never mind"))
    assert notes(home) == []


def test_records_without_parents_are_no_rewind(home, recaller, new_session):
    run(recaller, new_session().user(RIGHT, parentUuid=None).user("Go on", parentUuid=None))
    assert len(notes(home)) == 1


def forked(host, folder):
    if host == "codex":
        parent, fork = Rollout(folder, "a"), Rollout(folder, "b", forked_from_id="a")
        parent.user(RIGHT).agent("Noted.")
        for entry in map(json.loads, parent.path.read_text().splitlines()):
            fork.write(entry["type"], **entry["payload"])  # with new times
        return parent, fork
    parent, fork = Transcript(folder, "a").user(RIGHT).agent("Noted."), Transcript(folder, "b")
    fork.path.write_text(parent.path.read_text().replace('"sessionId": "a"', '"sessionId": "b"'))
    fork.last = parent.last
    return parent, fork


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("host", ["claude", "codex"])
def test_a_forks_copy_is_no_new_evidence(home, recaller, tmp_path, host, order):
    parent, fork = forked(host, tmp_path)
    run(recaller, *[parent.user("Now the importer"), fork.user("Try smaller batches")][::order])

    assert [len(note.sources) for note in notes(home)] == [1]
    said = [turn.text for session in (parent, fork) for turn in Archive(home).turns(session.key)]
    assert sorted(said) == sorted([RIGHT, "Noted.", "Now the importer", "Try smaller batches"])


def test_a_fork_does_not_bring_back_a_forgotten_session(home, tmp_path):
    parent, fork = forked("claude", tmp_path)
    Archive(home).add_transcript(parent.path)
    erase_session(home, parent.key)
    Archive(home).add_transcript(fork.user("Go on").path)
    assert [turn.text for turn in Archive(home).turns(fork.key)] == ["Go on"]


def test_the_same_words_in_two_sessions_count_twice(home, recaller, new_session):
    one, other = new_session(), new_session()
    one.time = other.time = "2026-03-01T09:00:00Z"
    run(recaller, one.user(RIGHT), other.user(RIGHT))
    assert [len(note.sources) for note in notes(home)] == [2]


def test_a_preamble_sets_no_preference_once_it_is_known(home, recaller, new_session):
    run(recaller, new_session().user(PREAMBLE.format(1) + RIGHT))
    assert len(notes(home)) > 1
    second = new_session().user(PREAMBLE.format(2) + "Why is the basket slow?")
    run(recaller, second)

    assert [note.body for note in notes(home)] == ["releases wait for a sign-off."]
    assert Archive(home).session(second.key).title == "Why is the basket slow?"


def test_a_cursor_of_the_first_release_goes_on(home, recaller, new_session):
    session = new_session().user("Look at the importer").agent("Done.")
    run(recaller, session)
    old = "json_remove(cursor, '$.prompts', '$.rewound', '$.host_state.chain', '$.host_state.has_parent')"
    home.db.execute(f"UPDATE sessions SET cursor = {old}")
    run(recaller, session.user(RIGHT))
    assert [source.turn for note in notes(home) for source in note.sources] == [3]
