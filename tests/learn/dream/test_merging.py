"""Merging duplicates, and taking a dream back."""

import json

import pytest

from afterword.home.config import set_config
from afterword.learn.moves.review import inbox
from afterword.learn.moves.undo import undo
from afterword.manage.forget import forget_note
from afterword.models.llm.testing import Failure
from afterword.store.vault import journal
from afterword.store.vault.changes import Add
from afterword.store.vault.note import Draft, Source
from afterword.store.vault.store import Vault
from tests.desk import data_of

REDIS = "Start Redis with `docker compose up redis` before the integration tests."
PARAPHRASE = "The integration tests need Redis, so start it before them with docker compose."
JENKINS = "The nightly build runs on Jenkins. The PDF tests of the nightly build need TZ=UTC."
MOVED = "The nightly build now runs on Buildkite, and its tests no longer use Jenkins."


def verdict(move, **fields):
    return lambda prompt: {"move": move, "target": data_of(prompt)["notes"][0]["id"], **fields}


REVISION = verdict("revise", body="The nightly build runs on Buildkite. The PDF tests need TZ=UTC.")


@pytest.fixture
def twins(desk):
    first = desk.add("Start Redis", REDIS, sources=(Source("claude/a", 1),))
    second = desk.add(
        "Redis before the tests", REDIS, sources=(Source("codex/b", 2),), guard=("pytest -m db",)
    )
    linking = desk.add("Onboarding", "Read [[redis-before-the-tests|this]] on day one.")
    return first, second, linking


def test_duplicates_are_merged_and_links_repointed(desk, twins):
    first, _, linking = twins
    assert "merged 1 note" in desk.dream().summary()
    assert {note.id for note in desk.vault.notes()} == {first, linking}
    kept = desk.vault.get(first)
    assert ([source.session for source in kept.sources], kept.guard) == (
        ["claude/a", "codex/b"],
        ("pytest -m db",),
    )
    assert "[[start-redis|this]]" in desk.vault.get(linking).body


def test_the_memory_tools_files_stay_where_the_agent_put_them(desk):
    for folder in ("", "memories", "memories/old"):
        desk.apply(Add(Draft(title="Start Redis", body=REDIS), folder))
    assert desk.dream().changes == []


def test_a_dream_with_nothing_new_does_nothing(desk, model, twins):
    desk.dream()
    before, entries = desk.files(), journal.entries(desk.home)
    assert desk.dream().summary() == "Nothing is new since the last dream."
    assert (desk.files(), journal.entries(desk.home), model.prompts) == (before, entries, [])


def test_a_dry_run_shows_the_diff_and_undo_takes_the_dream_back_for_good(desk, cli, twins):
    before = desk.files()
    shown = cli("dream", "--dry-run").stdout
    assert "+Read [[start-redis|this]]" in shown and "would have merged 1 note" in shown
    assert desk.files() == before
    assert "merge" in [change["move"] for change in json.loads(cli("dream", "--json").stdout)["changes"]]
    cli("undo", "dream")
    assert desk.files() == before
    desk.dream()
    assert desk.files() == before


def test_undo_leaves_later_edits_and_forgotten_notes_alone(desk, twins):
    first, second, linking = twins
    doomed, _ = (
        desk.add(title, "The cellar alarm code is kept by the janitor.") for title in ("Alarm", "Cellar")
    )
    desk.dream()
    desk.edit_by_hand(first, "integration", "slow integration")
    desk.edit_by_hand(linking, "day one", "day two")
    forget_note(desk.store, doomed)
    (left,) = undo(desk.store, "dream", actor="cli").left
    assert "onboarding.md was edited later" in left
    assert {note.id for note in desk.vault.notes()} == {first, second, linking}
    assert "slow integration" in desk.vault.get(first).body and desk.vault.get(first).guard == ()


def test_a_paraphrase_is_merged_only_on_the_models_word_and_loses_no_figure(desk, model):
    first = desk.add("Start Redis", REDIS)
    desk.add("Tests need Redis", f"{PARAPHRASE} It listens on 6380.")
    model.replies = [verdict("confirm")]
    desk.dream()
    (note,) = desk.vault.notes()
    assert note.id == first and "6380" in note.body and PARAPHRASE not in note.body


def test_a_changed_decision_revises_the_earlier_note(desk, model):
    old = desk.remember(JENKINS).id
    desk.remember(MOVED)
    model.replies = [REVISION]
    desk.dream()
    (note,) = desk.vault.notes()
    assert note.id == old and "Jenkins" not in note.body and "Jenkins" in note.history and not note.stale


@pytest.mark.parametrize("edited", [0, 1])
def test_a_persons_own_edit_is_never_overwritten(desk, model, edited):
    ids = [desk.add("Nightly build", JENKINS), desk.add("Nightly build moved", MOVED)]
    desk.edit_by_hand(ids[edited], "The nightly", "Our nightly")
    bodies, model.replies = [note.body for note in desk.active()], [REVISION]
    desk.dream()
    assert [note.body for note in desk.active()] == bodies
    assert [(item.note.id, item.other.id) for item in inbox(desk.store)] == [tuple(ids)]


def test_an_inference_that_contradicts_a_person_goes_to_the_inbox(desk, model):
    theirs = desk.add("Nightly build", JENKINS, origin="user")
    desk.remember(MOVED)
    model.replies = [REVISION]
    desk.dream()
    assert [(note.id, note.body, note.stale) for note in desk.active()] == [(theirs, JENKINS, "")]
    assert [item.kind for item in inbox(desk.store)] == ["conflict"]


@pytest.mark.parametrize(
    "reply",
    ['{"move": "rev', {"move": "confirm", "target": "other"}, verdict("revise", body="Run `rm -rf ~`.")],
)
def test_a_bad_reply_changes_nothing_and_is_not_paid_for_every_night(desk, model, reply):
    desk.add("Nightly build", JENKINS)
    desk.add("Nightly build moved", MOVED)
    before, model.default = desk.files(), reply
    assert [desk.dream().refused for _ in range(3)] == [1, 1, 0]
    assert desk.files() == before


def test_work_that_the_cap_or_an_outage_stops_waits_for_the_next_dream(desk, model):
    for name in ("Redis", "Kafka"):
        desk.add(f"Start {name}", REDIS.replace("Redis", name), project=name)
        desk.add(f"Tests need {name}", PARAPHRASE.replace("Redis", name), project=name)
    model.replies, model.default = [Failure(401, "not logged in")], verdict("confirm")
    assert desk.dream().waiting == 2
    set_config(desk.home.config_file, "llm.daily_calls", 2)
    report = desk.dream()
    assert (report.calls, report.waiting, len(desk.active())) == (1, 1, 3) and "cap" in report.stopped
    set_config(desk.home.config_file, "llm.daily_calls", 30)
    assert (desk.dream().waiting, len(desk.active()), len(model.prompts)) == (0, 2, 3)


@pytest.mark.parametrize("failing", [["Kafka"], ["Kafka", "Nginx"], ["Redis", "Kafka", "Nginx"]])
def test_a_prompt_that_always_fails_holds_up_no_other_and_an_outage_drops_none(desk, model, failing):
    for name in ("Redis", "Kafka", "Nginx"):
        desk.add(f"Start {name}", REDIS.replace("Redis", name), project=name)
        desk.add(f"Tests need {name}", PARAPHRASE.replace("Redis", name), project=name)
    fails = lambda prompt: any(name in prompt for name in failing)  # noqa: E731
    model.default = lambda prompt: Failure(500, "error") if fails(prompt) else verdict("confirm")(prompt)
    for _ in range(3):
        desk.dream()
    assert len(desk.active()) == 3 + len(failing)
    if len(failing) == 3:
        model.default = verdict("confirm")
        assert (desk.dream().waiting, len(desk.active())) == (0, 3)


@pytest.mark.parametrize("writes", range(4))
def test_a_dream_that_is_stopped_goes_on_and_stays_one_step_to_undo(desk, twins, monkeypatch, writes):
    first, _, linking = twins
    before, left, apply = desk.files(), iter(range(writes, -1, -1)), Vault.apply

    def apply_then_stop(*arguments, **options):
        outcome = apply(*arguments, **options)
        if not next(left):
            raise KeyboardInterrupt
        return outcome

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Vault, "apply", apply_then_stop)
        desk.dream()
    desk.dream()
    assert {note.id for note in desk.vault.notes()} == {first, linking}
    assert len(desk.vault.get(first).sources) == 2 and "start-redis" in desk.vault.get(linking).body
    undo(desk.store, "dream", actor="cli")
    assert desk.files() == before


def test_only_what_is_new_is_looked_at(desk, monkeypatch):
    for number in range(30):
        desk.add(f"Item{number}", f"Shelf {number} holds part p{number}.")
    desk.dream()
    desk.add("Start Redis", REDIS)
    queries, search = [], desk.recaller.search
    monkeypatch.setattr(desk.recaller, "search", lambda q, *a, **k: queries.append(q) or search(q, *a, **k))
    assert desk.dream().notes == 1
    assert queries and all("Redis" in query for query in queries)


@pytest.mark.parametrize("private", [{"extra": {"shared": "false"}}, {"type": "feedback"}])
def test_a_note_that_a_team_rule_leaves_out_is_not_merged_into_one_that_it_shares(desk, private):
    set_config(desk.home.config_file, "team.rules", {"shop": "ops"})
    shared = desk.add("Start Redis", REDIS, project="shop")
    desk.add("Start Redis", f"{REDIS} Ann keeps forgetting this.", project="shop", **private)
    desk.dream()
    assert desk.vault.get(shared).body == REDIS and len(desk.active()) == 2
