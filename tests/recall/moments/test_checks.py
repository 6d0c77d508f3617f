import re
from dataclasses import replace
from pathlib import Path

import pytest

from afterword.home.config import set_config
from afterword.hosts.events import Reply
from afterword.hosts.transcripts import Turn
from afterword.learn.recurrences.enforcing import check_for, keep_checks
from afterword.recall.moments.actions.trial import try_checks
from afterword.store import check_records, recall_log
from afterword.store.vault.changes import Confirm
from afterword.store.vault.note import Draft, Source
from afterword.store.vault.triggers import parse_check
from tests.recall.moments.conftest import SHOP, as_turn

DRAFT = "run gh pr create needs --draft"
TESTED = "finish *.py needs run make test or run pytest"
DONE = Turn(role="assistant", text="Done.")


def checked(agent, line, **fields):
    note = agent.note("A habit", "The user asked for this.", checks=(line,), project=SHOP, **fields)
    try_checks(agent.recaller.index)
    return note


def finish(agent, **fields):
    return agent.event("turn_end", **{"last_words": "Done."} | fields)


@pytest.mark.parametrize(
    ("line", "allowed", "stopped"),
    [
        (
            DRAFT,
            ["gh pr create -t x --draft", "gh pr create -d", "gh pr list"],
            "git push && gh pr create -t x",
        ),
        ("run make deploy needs ENV=test", ["make deploy ENV=test", "ENV=test make deploy"], "make deploy"),
        ("run git push needs run make lint", ["git status"], "git push && make lint"),
    ],
)
def test_a_command_is_stopped_once(agent, line, allowed, stopped):
    checked(agent, line)
    assert all(agent.try_command(command) == Reply() for command in allowed)
    reply = agent.try_command(stopped)
    assert (
        reply.decision == "deny" and line.split()[-1] in reply.context and "asked for this" in reply.context
    )
    agent.start("compact")
    assert agent.try_command(stopped) == agent.try_command(f"{stopped} -x") == Reply()


def test_an_earlier_step_counts_until_code_is_edited(agent):
    checked(agent, "run git push needs run make lint")
    assert agent.try_command("make lint && git push") == Reply()
    agent.used("edit", "README.md"), agent.used("edit", "/tmp/plan.py")
    assert agent.try_command("git push") == Reply()
    agent.used("edit", "cart.py", subagent="child")
    assert agent.try_command("git push").decision == "deny"


def test_a_tool_is_stopped_for_an_argument(agent):
    checked(agent, "tool *create_pull_request needs draft=true")
    call = {"tool": "mcp__github__create_pull_request", "action": "other"}
    assert agent.event("before_tool", arguments={"draft": True}, **call) == Reply()
    assert agent.event("before_tool", arguments={"draft": False}, **call).decision == "deny"


def test_the_agent_is_sent_back_once(agent):
    checked(agent, TESTED)
    agent.used("edit", "a.js")
    assert finish(agent) == Reply()
    agent.used("edit", "a.py"), agent.ran("uv run pytest -q", 0, "")
    assert finish(agent) == Reply()
    agent.used("edit", "a.py")
    assert finish(agent, last_words="Shall I go on?") == finish(agent, sent_back=True) == Reply()
    reply = finish(agent)
    assert reply.decision == "send_back" and "make test" in reply.context
    assert finish(agent) == Reply()  # even in a host that does not say that it was sent back


def test_nothing_is_stopped_that_cannot_be_recorded(agent):
    checked(agent, DRAFT)
    with agent.state_locked():
        assert agent.try_command("gh pr create") == Reply()


def test_a_new_home_has_no_trial_to_wait_for(agent):
    agent.note("Drafts", "Always.", checks=(DRAFT,))
    assert agent.try_command("gh pr create").decision == "deny"


def test_a_check_waits_for_its_trial_and_one_setting_turns_all_off(agent):
    agent.past_session()
    agent.note("Drafts", "Always.", checks=(DRAFT,))
    assert agent.try_command("gh pr create") == Reply()
    try_checks(agent.recaller.index)
    set_config(agent.home.config_file, "moments.checks", False)
    assert agent.try_command("gh pr create") == Reply()
    set_config(agent.home.config_file, "moments.checks", True)
    assert agent.try_command("gh pr create").decision == "deny"


@pytest.mark.parametrize(
    ("line", "good", "bad"),
    [
        (DRAFT, ["gh pr create --draft"], ["gh pr create"]),
        (TESTED, [Path("a.py"), "make test", DONE], ["make test", Path("a.py"), DONE]),
    ],
)
def test_the_trial_passes_what_matches_the_incidents_and_little_else(agent, line, good, bad):
    def trial(note):
        return check_records.find(agent.home, note.id, parse_check(line)).trial

    sources = tuple(Source(agent.past_session(calls=bad), 1) for _ in range(2))
    innocent = [agent.past_session(calls=good) for _ in range(6)]
    note = checked(agent, line, sources=sources)
    assert (trial(note).rightly, trial(note).wrongly, trial(note).passed) == (2, 0, True)
    for _ in range(5):
        agent.past_session(calls=bad)
    try_checks(agent.recaller.index)
    assert (trial(note).wrongly, trial(note).passed) == (5, False)
    unfounded = agent.note("Guess", "No.", checks=("run tox needs -p",), sources=(Source(innocent[0], 1),))
    try_checks(agent.recaller.index)
    assert not check_records.find(agent.home, unfounded.id, parse_check("run tox needs -p")).trial.passed


def pull_request(agent, session, then):
    is_stopped = agent.try_command("gh pr create", session=session).decision == "deny"
    agent.ran(then, 0, "", session=session)
    return is_stopped


def ending(agent, session, then):
    agent.used("edit", "a.py", session=session)
    is_sent_back = finish(agent, session=session).decision == "send_back"
    agent.ran(then, 0, "", session=session)
    finish(agent, session=session, sent_back=True)
    return is_sent_back


@pytest.mark.parametrize(
    ("line", "play", "obey", "override"),
    [(DRAFT, pull_request, "gh pr create --draft", "gh pr create"), (TESTED, ending, "make test", "ls")],
)
def test_two_overrides_running_switch_a_check_off(agent, cli, line, play, obey, override):
    note = checked(agent, line)
    answers = [override, obey, override, override, override]
    assert [play(agent, f"claude/{n}", then) for n, then in enumerate(answers)] == [True] * 4 + [False]
    assert f"--retry {note.id}" in agent.start().message
    cli("triggers", "--retry", note.id)
    assert play(agent, "claude/again", obey)


def test_a_wrong_mark_switches_a_check_off(agent):
    note = checked(agent, DRAFT)
    agent.try_command("gh pr create")
    recall_log.set_mark(agent.home, recall_log.entries(agent.home)[0].id, note.id, "wrong")
    assert agent.try_command("gh pr create", session="claude/two") == Reply()


@pytest.mark.parametrize(("without", "is_on"), [(2, True), (3, False)])
def test_a_learned_flag_that_most_uses_do_without_stays_off(agent, without, is_on):
    sources = tuple(Source(agent.past_session(calls=["gh pr create --draft"]), 1) for _ in range(2))
    for number in range(40):
        agent.past_session(calls=["gh pr create"] * (number < without))
    checked(agent, DRAFT, sources=sources, origin="user", extra={"recurrence": "argument"})
    assert (agent.try_command("gh pr create").decision == "deny") is is_on


@pytest.mark.parametrize(
    ("rule", "line"),
    [
        ("Run `go test` with `-tags=db`, or it fails with “no files”", "run go test needs -tags=db"),
        ("Always pass `--draft` to `gh pr create`.", DRAFT),
        ('Call `create_issue` with `team: "Shop"`, not `"Blog"`', "tool *create_issue needs team=Shop"),
        ("Run `make test` after `make gen`", "run make test needs run make gen"),
        ("Run `make lint` before committing.", "run git commit needs run make lint"),
        ("Run `tox` before you call a change done: the user keeps asking", "finish * needs run tox"),
        ("Run `go test` with `-race` when locks change", None),
        ("Never run `make` with `-j`", None),
        ("Use `gh api` with `--paginate`", None),
        ("Run `a && b` before `c`", None),
    ],
)
def test_the_check_that_a_rule_amounts_to(rule, line):
    assert check_for(rule) == (line and parse_check(line))


def test_a_rule_that_is_broken_although_it_was_given_becomes_a_check(agent, cli):
    store, title = agent.recaller.store, "Run `tox` with `--recreate`, or it fails"
    failure = replace(as_turn("tox"), failed=True)

    def happens(name):
        source = Source(agent.past_session(name, [failure, "tox --recreate"]), 2)
        store.write(Confirm(note.id, Draft(title=title, body="", sources=(source,))), actor="test")
        keep_checks(store)
        return agent.try_command("tox", session=f"claude/after-{name}").decision

    note = agent.note(title, "", type="gotcha", project=SHOP)
    assert [happens("first"), happens("second")] == [None, None]
    assert title in agent.start(session="claude/told").context
    assert happens("told") == "deny"
    cli("undo", re.search(r"afterword undo (\d+)", agent.start().message)[1])
    assert [happens(name) for name in "abcd"] == [None] * 4
