"""Triggers, checks and subagents through the real CLIs."""

import json

import pytest

from afterword.home.config import set_config
from afterword.hosts.registry import HOSTS as REGISTERED
from afterword.hosts.wiring import plan_setup, problems
from afterword.recall.moments.actions.trial import try_checks
from afterword.recall.opening import open_store
from afterword.store import check_records, recall_log
from afterword.store.vault.changes import Add
from afterword.store.vault.note import Draft
from afterword.store.vault.triggers import parse_check
from tests.e2e.machine import HOSTS, text_of

pytestmark = pytest.mark.hosts

RULE = "The newest month goes on the left."
ON_READ = "Prices are whole cents."
ON_EDIT = "A migration needs a rollback."
MOVED = "The settings are in shop.toml."
LESSON = "The sales chart export drops umlauts unless the csv file is written as UTF-8."
TASK = "CHILD: find why the sales chart export drops umlauts in the csv file"
CHECKS = ("run sh ship.sh needs --draft", "finish *.sql needs run sh test.sh")
NOTES = [
    Draft(title="Month order", body=RULE, type="feedback", origin="user"),
    Draft(title="Money", body=ON_READ, files=("cart.py",)),
    Draft(title="Migrations", body=ON_EDIT, triggers=("edit *.sql",)),
    Draft(title="Settings", body=MOVED, triggers=("missing shop.ini",)),
    Draft(title="Sales chart export drops umlauts", body=LESSON),
    Draft(title="Habits", body="Ship drafts, and test first.", checks=CHECKS),
]
PATCH = "*** Begin Patch\n*** Add File: new.sql\n+select 1\n*** End Patch"
MAY_EDIT = {
    "claude": ["--allowedTools", "Write"],
    "codex": ["--sandbox", "danger-full-access"],
    "gemini": ["--yolo"],
}


@pytest.fixture
def wired(machine, home, rig):
    set_config(home.config_file, "llm.backend", "none")
    store = open_store(home)
    for draft in NOTES:
        store.write(Add(draft), actor="test")
    try_checks(store.index)
    for name, text in {"cart.py": "x = 1", "ship.sh": "echo SHIPPED $1", "test.sh": "echo TESTED"}.items():
        (machine.project / name).write_text(text)
    for edit in plan_setup(home, list(HOSTS)):
        edit.apply(home)
    rig.start_service()
    return machine


def read(host, path):
    tool = {"claude": "Read", "gemini": "read_file"}.get(host)
    return {"tool": tool, "input": {"file_path": str(path)}} if tool else {"shell": f"cat {path.name}"}


def write(host, path):
    if host == "codex":
        return {"tool": "apply_patch", "input": PATCH}
    arguments = {"file_path": str(path), "content": "select 1"}
    return {"tool": "Write" if host == "claude" else "write_file", "input": arguments}


@pytest.mark.parametrize("host", HOSTS)
def test_triggers_and_checks(wired, home, host):
    cart = read(host, wired.project / "cart.py")
    steps = [cart, read(host, wired.project / "shop.ini"), write(host, wired.project / "new.sql"), cart]
    steps += [{"shell": "sh ship.sh"}, {"shell": "sh ship.sh --draft"}, {"text": "Done."}]
    run = wired.run(
        host, "go", [*steps, {"shell": "sh test.sh"}, {"text": "Done."}], arguments=MAY_EDIT[host]
    )

    first, has_read, missed, edited, _, stopped, shipped, sent_back, last = map(text_of, run.requests[-9:])
    assert ON_READ not in first and ON_READ in has_read and last.count(ON_READ) == 1
    assert MOVED not in has_read and MOVED in missed and ON_EDIT not in missed and ON_EDIT in edited
    assert "needs `--draft`" in stopped and "SHIPPED" not in stopped and "SHIPPED --draft" in shipped
    assert "sends you back" not in shipped and "sends you back" in sent_back and "TESTED" in last
    assert recall_log.entries(home, moment="prompt") == []  # the send-back was not taken for a prompt
    (habits,) = open_store(home).index.notes(having="checks")
    assert [check_records.find(home, habits.id, parse_check(line)).overrides for line in CHECKS] == [0, 0]


LAUNCH = {
    "claude": [
        {"tool": "Agent", "input": {"description": "Look", "prompt": TASK, "run_in_background": False}}
    ],
    "codex": [
        {
            "tool": "spawn_agent",
            "namespace": "collaboration",
            "input": {"task_name": "look", "message": TASK, "fork_turns": "none"},
        },
        {
            "tool": "wait_agent",
            "namespace": "collaboration",
            "input": {"timeout_ms": 30_000},
            "when": "PARENT",
        },
    ],
    "gemini": [{"tool": "invoke_agent", "input": {"agent_name": "generalist", "prompt": TASK}}],
}


@pytest.mark.parametrize("host", HOSTS)
def test_a_subagent_gets_the_rules_and_the_notes_for_its_task(wired, host):
    run = wired.run(host, "PARENT", LAUNCH[host], arguments=MAY_EDIT[host])
    sent = list(map(text_of, run.requests))
    child = next(text for text in sent if "CHILD" in text and "PARENT" not in text)
    assert RULE in child and LESSON in child


def test_subagents_that_start_together_get_only_their_own_notes(wired):
    launch = LAUNCH["claude"][0]
    other = {**launch, "input": {**launch["input"], "description": "Count", "prompt": "OTHER: count to ten"}}
    script = [{"together": [other, launch]}, *({"shell": "ls", "when": word} for word in ("CHILD", "OTHER"))]
    sent = [
        text for text in map(text_of, wired.run("claude", "PARENT", script).requests) if "PARENT" not in text
    ]
    child, sibling = ([text for text in sent if word in text][-1] for word in ("CHILD", "OTHER"))
    assert LESSON in child and RULE in sibling and "ship.sh" in sibling and LESSON not in sibling


MCP_CALLS = {
    "claude": ({"tool": "mcp__afterword__search"}, ["mcp__afterword__search"]),
    "codex": ({"tool": "search", "namespace": "mcp__afterword"}, ["-m", "gpt-5.5"]),
    "gemini": ({"tool": "mcp_afterword_search"}, ["--yolo"]),
}


@pytest.mark.parametrize("host", HOSTS)
def test_a_tools_trigger_and_check(wired, home, host):
    store, hint = open_store(home), "Zebras graze at dusk."
    fields = {"triggers": ("tool mcp__afterword__s*",), "body": hint}
    store.write(Add(Draft(title="Herds", **fields)), actor="test")
    store.write(
        Add(Draft(title="Words", body="Be exact.", checks=("tool *_search needs query=q*",))), actor="test"
    )
    try_checks(store.index)
    call, arguments = MCP_CALLS[host]
    wait = {"shell": "ls", "delay": 10 * (host == "codex")}  # it starts its turn without waiting for servers
    script = [wait, *({**call, "input": {"query": query}} for query in ("xyzzy", "quux")), {"text": "Done."}]
    stopped, searched = map(text_of, wired.run(host, "go", script, arguments=arguments).requests[-2:])
    assert "needs `query=q*`" in stopped and hint not in stopped and hint in searched


def test_an_upgrade_adds_hooks_and_codex_keeps_its_trust_in_the_old_ones(wired, home):
    codex = REGISTERED["codex"]
    events = json.loads(codex.hooks_file.read_text())["hooks"]
    released = {event: groups[:1] for event, groups in events.items() if event != "SubagentStart"}
    codex.hooks_file.write_text(json.dumps({"hooks": released}))
    wired.trust_codex_hooks()
    assert "afterword setup --host codex" in dict(problems(home))["codex"]

    for edit in plan_setup(home, ["codex"]):
        edit.apply(home)

    assert problems(home) == []
    untrusted = wired.python("hosts.codex.trust", "untrusted_events()")
    assert sorted(untrusted) == ["postToolUse", "preToolUse", "subagentStart"]
