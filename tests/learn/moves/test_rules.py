"""What is settled without a model, through `remember`."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from afterword.learn.moves.settle import settle
from afterword.store.vault.folders import add_folder
from afterword.store.vault.note import Draft, Source
from afterword.text.links import linked_names, repointed, unlinked
from afterword.text.statements import invented, literals, lost, statements

REDIS = "Start Redis with `docker compose up redis` before the integration tests."


@pytest.mark.parametrize(
    "again",
    [REDIS, "start redis with docker compose up redis before integration tests", f"  **{REDIS}**\r\n"],
)
def test_a_repeat_is_confirmed_without_the_model(desk, model, again):
    first = desk.remember(REDIS)
    second = desk.remember(again, use_model=True)
    assert (second.move, second.id, model.prompts) == ("confirm", first.id, [])
    assert [note.body for note in desk.active()] == [REDIS]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Staging Postgres listens on port 5433.", "Production Postgres listens on port 5433."),
        ("Node 20 needs the legacy loader.", "Node 22 needs the legacy loader."),
        ("Delete merged branches with `git branch -d`.", "Delete merged branches with `git branch -D`."),
        ("Retry when the count is < 3.", "Retry when the count is > 3."),
        ("Stop the queue. Run the migration.", "Run the migration. Stop the queue."),
        ("Alice reviews Bob's changes.", "Bob reviews Alice's changes."),
        ("# Staging\nRestart it with `make bounce`.", "# Production\nRestart it with `make bounce`."),
        ("测试环境的数据库每天备份。", "生产环境的数据库每天备份。"),
    ],
)
def test_look_alikes_stay_apart_through_a_dream(desk, one, other):
    assert [desk.remember(text).move for text in (one, other)] == ["add", "add"]
    before = [note.body for note in desk.active()]
    desk.dream()
    assert [note.body for note in desk.active()] == before


def test_the_same_text_with_more_extends(desk):
    first = desk.remember(REDIS)
    more = desk.remember(f"{REDIS} It needs 2 GB of memory.")
    assert (more.move, more.id) == ("extend", first.id)
    assert desk.vault.get(first.id).body.count("docker compose") == 1


def test_one_lesson_in_twenty_sessions_is_one_note_with_twenty_sources(desk):
    for number in range(20):
        source = Source(f"claude/s{number}", 2, "redis was not running")
        settle(desk.recaller, Draft(title="Tests need Redis", body=REDIS, sources=(source,)), actor="rules")
    (note,) = desk.vault.notes()
    assert len(note.sources) == 20


def test_a_contradiction_marks_the_older_note_for_readers(desk):
    old = desk.remember("The stock feed import timeout is 30 seconds.")
    new = desk.remember("The stock feed import timeout is 90 seconds.")
    told = desk.prompt("What is the stock feed import timeout?")
    assert "90 seconds" in told
    assert f"Possibly stale: the later note {new.id}" in told
    assert "30 seconds" in desk.vault.get(old.id).body


def test_a_correction_that_names_the_old_value_marks_only_the_note_that_holds_it(desk):
    old = desk.remember("The API listens on port 8080 in development.")
    other = desk.remember("The proxy listens on port 8080 in development.")
    desk.remember("The API listens on port 9090 in development, not 8080.")
    assert desk.vault.get(old.id).stale and not desk.vault.get(other.id).stale


def test_only_a_sentence_about_the_older_note_casts_doubt_on_it(desk):
    old = desk.add("Nightly build", "The nightly build runs on Jenkins.")
    desk.remember("The nightly build runs at two. Use tabs instead of spaces.")
    assert not desk.vault.get(old).stale
    desk.remember("The nightly build no longer runs on Jenkins.")
    assert desk.vault.get(old).stale


def test_projects_and_audiences_are_not_crossed(desk):
    drafts = [{"project": "a"}, {"project": "b"}, {"project": "b", "audience": ("ops",)}]
    moves = [settle(desk.recaller, Draft(title="Redis", body=REDIS, **d), actor="cli").move for d in drafts]
    assert moves == ["add"] * 3


def test_a_lesson_that_a_folder_holds_is_not_saved_again(desk, tmp_path):
    (path := tmp_path / "docs" / "redis.md").parent.mkdir()
    path.write_text(f"# Redis\n{REDIS}\n")
    add_folder(desk.home, path.parent)
    desk.recaller.index.refresh()
    outcome = desk.remember(REDIS)
    assert (outcome.move, outcome.path, desk.files()) == ("skip", path, {})


def test_a_bare_secret_is_skipped(desk):
    assert desk.remember("ghp_" + "a1B2" * 9).move == "skip"


def test_literals_are_commands_identifiers_and_figures():
    text = "Run `make  thumbs` with --jobs 4 and MAX_SIZE in app/config.py, e.g. nightly."
    assert literals(text) == {"make  thumbs", "--jobs", "4", "MAX_SIZE", "app/config.py"}
    assert lost("It listens on 80.", "It listens on 8080.") == ["It listens on 80."]


def test_a_rewrite_may_respell_a_figure_but_not_make_up_a_command():
    known = "Give `make sync` 30 seconds to read and write."
    assert invented("`make sync` has 30sec to read/write.", known) is None
    assert invented("Then `make clean`.", known) == "make clean"


markdown = st.lists(
    st.sampled_from([*"`~#-.[]|/ \n", "```", "[[", "]]", "a", "Port", "8.1", "é", "。", "\n\n", "x_y"]),
    max_size=40,
).map("".join)


@settings(max_examples=200)
@given(markdown)
def test_a_text_neither_loses_nor_invents_anything_against_itself(text):
    assert all(statement.strip() for statement in statements(text))
    assert invented(text, text) is None
    assert "a" not in linked_names(repointed(text, "a", "b")) + linked_names(unlinked(text, "a"))
