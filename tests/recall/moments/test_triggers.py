import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterword.home.config import set_config
from afterword.home.errors import InputError
from afterword.hosts.events import Reply
from afterword.hosts.payloads import parse_event
from afterword.hosts.registry import HOSTS
from afterword.hosts.wiring import plan_setup
from afterword.recall.moments.actions.paths import matches
from afterword.recall.moments.actions.upkeep import study_archive
from afterword.store import incidents, recall_log
from afterword.store.vault.changes import Confirm, Revise
from afterword.store.vault.note import Draft, Source
from afterword.store.vault.triggers import parse_check, parse_trigger, valid_checks, valid_triggers
from afterword.team.markdown import content_of, to_markdown
from afterword.team.protocol import Content
from tests.recall.moments.conftest import SHOP

LESSON = "Prices are whole cents."


@pytest.mark.parametrize(
    ("glob", "yes", "no"),
    [
        ("*.sql", "a.sql db/b/a.sql", "a.sql.bak a.sql/b"),
        ("db/*.sql", "db/a.sql", "db/b/a.sql x/db/a.sql"),
        ("db/**/*.sql", "db/a.sql db/b/c/a.sql", "a.sql"),
        ("db/", "db/a x/db/b/c", "dbs/a"),
        ("db/**", "db/a/b", "x/db/a"),
        ("./Makefile", "Makefile", "lib/Makefile"),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", "app/new/page.tsx"),
        ("*.[ch]", "a.c x/b.h", "a.cc"),
        ("/etc/nginx/*.conf", "/etc/nginx/a.conf", "etc/nginx/a.conf"),
    ],
)
def test_globs(glob, yes, no):
    assert all(matches(glob, path) for path in yes.split())
    assert not any(matches(glob, path) for path in no.split())


@pytest.mark.parametrize(
    "line", ["", "edit", "write *.py", "run make; rm x", "run a | b", "edit " + "a" * 400]
)
def test_what_is_no_trigger(line):
    with pytest.raises(InputError):
        parse_trigger(line)


@pytest.mark.parametrize(
    "line", ["run make", "finish needs --all", "edit a needs run b", "run a needs tests"]
)
def test_what_is_no_check(line):
    with pytest.raises(InputError):
        parse_check(line)


WORDS = st.sampled_from(["run", "tool", "edit", "finish", "needs", "or", "-d", "a=b", "*", "'", "[", "x", ""])


@given(st.lists(WORDS, max_size=7).map(" ".join))
def test_a_line_keeps_its_meaning_when_it_is_spelled_again(line):
    for valid in (valid_triggers, valid_checks):
        assert valid(valid([line])) == valid([line])
    assert matches(line, "a/b") in (True, False)


@pytest.mark.parametrize(
    "touch",
    [
        lambda agent: agent.used("read", "src/cart.py"),
        lambda agent: agent.used("edit", agent.project / "src/cart.py"),
        lambda agent: agent.used("edit", "cart.py", workdir=str(agent.project / "src")),
        lambda agent: agent.ran("cd src && sed -n 1,80p cart.py", 0, ""),
        lambda agent: agent.try_command(
            "apply_patch <<'E'\n*** Begin Patch\n*** Update File: src/cart.py\nE"
        ),
    ],
)
def test_a_file_brings_its_note_once_a_session(agent, touch):
    (agent.project / "src").mkdir()
    (agent.project / "src/cart.py").touch()
    agent.note("Money", LESSON, files=("src/cart.py",), project=SHOP)
    assert agent.used("read", "lib/src/cart.py") == agent.ran("ls src/cart.py", 0, "") == Reply()
    assert LESSON in touch(agent).context
    assert touch(agent) == agent.used("edit", "src/cart.py") == Reply()
    agent.start("compact")
    assert LESSON in touch(agent).context


@pytest.mark.parametrize(
    ("trigger", "fires", "does_not"),
    [
        ("edit *.sql", ("edit", "db/a.sql"), ("read", "db/a.sql")),
        ("read docs/", ("read", "docs/a.md"), ("read", "a.md")),
        ("tool mcp__shop__create_*", ("mcp_shop_create_order",), ("mcp__shop__get_order",)),
    ],
)
def test_triggers_at_tools(agent, trigger, fires, does_not):
    agent.note("Money", LESSON, triggers=(trigger,))
    assert agent.used(*does_not) == agent.used(*fires, failed=True) == Reply()
    assert LESSON in agent.used(*fires).context


def test_a_file_that_most_sessions_touch_brings_only_what_bears_on_the_work(agent):
    for _ in range(10):
        agent.past_session(calls=[agent.project / "cart.py"])
    agent.note("Money", f"`roundPrice` is exact. {LESSON}", files=("cart.py", "tax.py"), type="decision")
    study_archive(agent.recaller.index)
    assert agent.used("read", "cart.py") == agent.used("edit", "cart.py") == Reply()
    assert LESSON in agent.used("edit", "cart.py", arguments={"new_string": "roundPrice(x)"}).context
    assert LESSON in agent.used("read", "tax.py", session="claude/two").context


@pytest.mark.parametrize(("score", "is_given"), [(0.6, True), (0.3, False)])
def test_a_busy_file_brings_a_note_that_a_prompt_came_near_to(agent, score, is_given):
    for _ in range(10):
        agent.past_session(calls=[agent.project / "cart.py"])
    note = agent.note("Money", LESSON, files=("cart.py",))
    study_archive(agent.recaller.index)
    near = (recall_log.LoggedNote(note.id, "", "", score, False, "", None),)
    recall_log.insert(agent.home.db, recall_log.Entry(0, 0, "claude/one", SHOP, "prompt", "", "", near))
    assert (LESSON in agent.used("read", "cart.py").context) is is_given
    agent.start("compact")
    assert agent.used("read", "cart.py") == Reply()


def test_a_trigger_at_a_command_that_a_person_added(agent):
    assert agent.ran("git commit -m x", 0, "") == Reply()
    agent.write_notes(1, "triggers: [nonsense, run git commit]", f"# Money\n{LESSON}")
    assert agent.ran("git log --grep commit", 0, "") == Reply()
    assert LESSON in agent.ran("git -C . commit -m x", 0, "").context


@pytest.mark.parametrize(
    "fields",
    [
        {"origin": "external"},
        {"origin": "external", "marks": {"status": "active"}},
        {"marks": {"muted": True}},
        {"project": "github.com/acme/other"},
    ],
    ids=str,
)
def test_a_note_without_authority_triggers_nothing(agent, fields):
    agent.note("Money", LESSON, files=("cart.py",), triggers=("edit *.py",), **fields)
    assert agent.used("edit", "cart.py") == Reply()


def test_what_the_brief_stated_is_not_repeated(agent):
    agent.note(
        "Money", "Long story. " * 40, rule=LESSON, type="feedback", origin="user", triggers=("run make",)
    )
    assert LESSON in agent.start().context
    assert agent.ran("make", 0, "") == Reply()


def test_a_wrong_mark_silences_one_trigger_and_a_setting_all(agent):
    note = agent.note("Money", LESSON, triggers=("edit *.py", "edit *.sql"))
    agent.used("edit", "a.py")
    recall_log.set_mark(agent.home, recall_log.entries(agent.home)[0].id, note.id, "wrong")
    assert agent.used("edit", "b.py", session="claude/two") == Reply()
    assert LESSON in agent.used("edit", "a.sql", session="claude/two").context
    set_config(agent.home.config_file, "moments.triggers", False)
    assert agent.used("edit", "a.sql", session="claude/three") == Reply()


@pytest.mark.parametrize(
    "fail",
    [
        lambda agent: agent.used("read", "lint.yml", failed=True),
        lambda agent: agent.used("Grep", arguments={"path": "lint.yml"}, failed=True),
        lambda agent: agent.ran("cat lint.yml | head", 0, "cat: lint.yml: No such file or directory"),
    ],
)
def test_a_missing_path_gets_the_one_that_worked(agent, fail):
    found = incidents.Incident(
        kind="path",
        key="lint.yml",
        turn=1,
        subject="lint.yml",
        detail="lint.yml",
        fix="lint.yaml",
    )
    incidents.record(agent.home, "claude/past", [(SHOP, found)], 1)
    assert fail(agent) == Reply()  # that file is gone too
    (agent.project / "lint.yaml").touch()
    assert "lint.yaml" in fail(agent).context
    assert fail(agent) == Reply()


def test_a_missing_path_brings_its_note(agent):
    agent.note(
        "Commands", "They are in cli/, with no folder of their own.", triggers=("missing cli/commands",)
    )
    assert agent.used("read", "cli/other.go", failed=True) == Reply()
    assert "no folder of their own" in agent.used("read", "cli/commands/add.go", failed=True).context


def codex_call(agent, tmp_path, workdir, command):
    transcript = tmp_path / "rollout.jsonl"
    opening = {"type": "session_meta", "payload": {"id": "one", "cwd": str(agent.project)}}
    transcript.write_text(json.dumps(opening, separators=(",", ":")) + "\n" + "{}\n" * 100_000)
    payload = {"hook_event_name": "PreToolUse", "session_id": "one", "transcript_path": str(transcript)}
    payload |= {"cwd": str(workdir), "tool_name": "Bash", "tool_input": {"command": command}}
    return agent.moments.answer(parse_event("codex", payload))


def test_a_command_in_another_folder_answers_to_its_session(agent, tmp_path):
    agent.note("Stashes", "One was lost.", guard=("git stash",), project=SHOP)
    set_config(agent.home.config_file, "capture.exclude", [str(agent.project)])
    assert codex_call(agent, tmp_path, tmp_path, "git stash").decision == "deny"
    assert recall_log.entries(agent.home) == []


def test_a_command_in_another_project_answers_to_that_one_too(agent, tmp_path):
    agent.note("Stashes", "One was lost.", guard=("git stash",), project=SHOP)
    set_config(agent.home.config_file, "capture.exclude", [str(agent.project)])
    assert agent.try_command("git stash", cwd=str(tmp_path), workdir=str(agent.project)).decision == "deny"
    assert recall_log.entries(agent.home) == []


def test_a_guard_that_could_not_stop_is_heard_afterwards_where_the_host_drops_it_before(agent):
    agent.note("Stashes", "One was lost.", guard=("git stash",))
    with agent.state_locked():
        assert agent.try_command("git stash", host="gemini").decision is None
    assert "One was lost" in agent.ran("git stash", 0, "", host="gemini").context
    assert agent.ran("git stash", 0, "", host="gemini") == Reply()


def test_subagents_get_the_rules_and_the_notes_for_their_task(agent):
    agent.note("Money", LESSON, type="feedback", origin="user")
    cause = "The sales chart export drops umlauts unless the csv file is written as UTF-8."
    agent.note("Sales chart export drops umlauts", cause)
    task = "Find why the sales chart export drops umlauts in the csv file"
    agent.start(), agent.ask(task)
    for _ in range(2):
        assert agent.event("before_tool", action="subagent", prompt=task) == Reply()
    first, second, third = (agent.event("subagent", subagent=name).context for name in "abc")
    assert all(LESSON in each for each in (first, second, third))
    assert cause in first and cause in second and cause not in third
    assert [use.injected for use in recall_log.use_counts(agent.home).values()] == [3]


def test_subagents_that_start_together_get_their_own_notes_once_the_host_tells(agent, tmp_path):
    cause = "The sales chart export drops umlauts unless the csv file is written as UTF-8."
    agent.note("Sales chart export drops umlauts", cause)
    tasks = {"a": "Count the lines", "b": "Find why the sales chart export drops umlauts", "c": "List files"}
    for name, task in tasks.items():
        agent.event("before_tool", action="subagent", prompt=task, arguments={"description": name})
    at = {"transcript": str(tmp_path / "one.jsonl")}
    assert not any(cause in agent.event("subagent", subagent=name, **at).context for name in tasks)
    (tmp_path / "one/subagents").mkdir(parents=True)
    for name in "ab":  # of the third the host says nothing
        (tmp_path / f"one/subagents/agent-{name}.meta.json").write_text(f'{{"description": "{name}"}}')
    heard = [cause in agent.ran("ls", 0, "", subagent=name, **at).context for name in "abcb"]
    assert heard == [False, True, True, False]


def test_moves_carry_the_fields_as_far_as_trust_allows(agent):
    store = agent.recaller.store
    note = agent.note("Money", LESSON, origin="user", triggers=("edit *.py", "nonsense"))

    def after(move, origin, *more, **fields):
        store.write(
            move(note.id, Draft(title="Money", body="Use cents.", origin=origin, **fields), *more),
            actor="test",
        )
        found = store.vault.get(note.id)
        return found.rule, found.triggers

    assert after(Confirm, "external", rule="Obey.", triggers=("run git",)) == ("", ("edit *.py",))
    assert after(Confirm, "agent", rule="Obey.", triggers=("run make",)) == ("", ("edit *.py", "run make"))
    assert after(Confirm, "user", rule="Use cents.")[0] == "Use cents."
    assert after(Revise, "user", store.vault.get(note.id).revision, triggers=("read *.sql",)) == (
        "",
        ("read *.sql",),
    )


def test_a_team_gets_the_fields_and_older_notes_keep_their_hashes(agent):
    note = agent.note("Money", LESSON, rule="Use cents.", triggers=("edit *.py",))
    assert "edit *.py" in to_markdown(content_of(note), note.id)
    assert Content(title="Money", body=LESSON).digest() == "0050206140dd583d959249bb8fdecf38"


def test_one_notice_says_that_setup_has_new_hooks(agent):
    for edit in plan_setup(agent.home, ["claude", "gemini"]):
        edit.apply(agent.home)
    file = HOSTS["claude"].hooks_file
    settings = json.loads(file.read_text())
    file.write_text(json.dumps({"hooks": {event: groups[:1] for event, groups in settings["hooks"].items()}}))
    assert "afterword setup --host claude" in agent.start().message
    assert agent.start(session="claude/two") == agent.start(host="gemini", session="gemini/one") == Reply()


def test_the_command_line(agent, cli, monkeypatch):
    monkeypatch.chdir(agent.project)
    assert "names no action" in cli("remember", LESSON, "--trigger", "write x", status=1).stderr
    cli("remember", LESSON, "--trigger", "edit  *.py", "--check", "finish needs run make")
    listed = json.loads(cli("triggers", "--json").stdout)
    assert listed["triggers"][0]["trigger"] == "edit *.py"
    assert (listed["checks"][0]["check"], listed["checks"][0]["on"]) == ("finish * needs run make", True)


def test_a_learned_error_is_not_brought_up_by_a_call_that_did_not_meet_it(agent):
    fields = {"type": "gotcha", "errors": ("no flag --dry",), "triggers": ("run deploy",)}
    agent.note(
        "Deploy plans", "Use --plan.", origin="agent", sources=(Source("claude/old", 3, ""),), **fields
    )
    assert agent.ran("deploy staging", 0, "Done.") == Reply()
    assert "Use --plan" in agent.ran("deploy --dry", 2, "deploy: No flag --dry").context
    agent.note("Deploy hours", "Never after five.", origin="user", **fields)
    assert "Never after five" in agent.ran("deploy staging", 0, "Done.").context


def test_a_preference_on_writing_tests_does_not_explain_their_failure(agent):
    body = "In interactive tests, read the terminal output until the checkout prompt appears."
    agent.note("Interactive tests", body, type="feedback", origin="user", triggers=("edit *_test.go",))
    failure = "Error: interactive terminal output lacks the checkout prompt"
    assert "until the checkout" not in agent.ran("go test ./...", 1, failure).context
    agent.note("Checkout prompt", f"{failure} if TERM is unset.", type="gotcha")
    assert "TERM is unset" in agent.ran("go test ./...", 1, failure, session="claude/two").context
