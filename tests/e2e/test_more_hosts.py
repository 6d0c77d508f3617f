"""Copilot CLI, OpenCode and pi, as real programs. They are slow to start, so each run proves many things."""

import json

import pytest

from afterword.home.config import set_config
from afterword.hosts.wiring import plan_setup
from afterword.recall.opening import open_recaller
from afterword.runtime import remote
from afterword.runtime.launcher import install_launchers
from afterword.store.archive import Archive
from afterword.store.vault.changes import Add
from afterword.store.vault.note import Draft
from afterword.store.vault.store import Vault
from tests.e2e.machine import MORE_HOSTS, text_of
from tests.e2e.test_moments import CAUSE, HARM, LESSON, MONTHS, NOTES, PROMPT, RESET, SCRIPTS
from tests.rig import wait_for

pytestmark = pytest.mark.hosts

AT_THE_FILE = "Prices are kept in cents."
BEFORE_FINISHING = "Run the price check after changing prices."
BY_TOOL = "The kiln timer counts in minutes."
MOVED = "The menu has moved to docs/menu.md."
MORE_NOTES = [
    Draft(title="Menu", body=MOVED, triggers=("missing menu.md",)),
    Draft(title="Price list", body=AT_THE_FILE, origin="user", triggers=("read prices.txt",)),
    Draft(
        title="Checks", body=BEFORE_FINISHING, origin="user", checks=("finish *.txt needs run make check",)
    ),
    Draft(title="Kiln timer", body=BY_TOOL),
]
SEARCH_TOOL = {"copilot": "afterword-search", "opencode": "afterword_search", "pi": "mcp__afterword__search"}


def shell(command):
    return {"tool": "bash", "input": {"command": command, "description": "A step"}}


def read(host, path):
    key = "filePath" if host == "opencode" else "path"
    return {"tool": "view" if host == "copilot" else "read", "input": {key: str(path)}}


def edit(host, path, old, new):
    given = {
        "copilot": {"path": str(path), "old_str": old, "new_str": new},
        "opencode": {"filePath": str(path), "oldString": old, "newString": new},
        "pi": {"path": str(path), "edits": [{"oldText": old, "newText": new}]},
    }
    return {"tool": "edit", "input": given[host]}


def subagent(host):
    task = {"description": "A task", "prompt": "Look around."}
    kind = {"copilot": {"agent_type": "explore", "name": "scout"}, "opencode": {"subagent_type": "general"}}
    return [{"tool": "task", "input": task | kind[host]}, {"text": "Nothing there."}] if host in kind else []


def turns_sent(run):
    """The text of each request that offers tools, which leaves out the one for a title."""
    return [text_of(request) for request in run.requests if request.get("tools")]


def wire(home, *hosts):
    set_config(home.config_file, "llm.backend", "none")
    for change in plan_setup(home, hosts, allow_reading=True):
        change.apply(home)


@pytest.mark.parametrize("host", MORE_HOSTS)
def test_every_moment_the_tools_and_capture(machine, home, rig, host):
    for draft in (*NOTES, *MORE_NOTES):
        Vault(home).apply(Add(draft), actor="test")
    open_recaller(home, vectors=False).index.refresh()
    for name, text in (SCRIPTS | {"prices.txt": "tea 250"}).items():
        (machine.project / name).write_text(text)
    wire(home, host)
    rig.start_service()
    prices = machine.project / "prices.txt"
    steps = [
        shell("sh reset.sh"),
        shell("sh build.sh"),
        read(host, prices),
        edit(host, prices, "250", "300"),
        {"tool": SEARCH_TOOL[host], "input": {"query": "kiln timer"}},
        read(host, machine.project / "menu.md"),
        *subagent(host),
        {"text": "The price is changed."},
    ]
    run = machine.run(host, PROMPT, steps)

    first, denied, failed, has_read, edited, searched, missed, *rest = turns_sent(run)
    assert first.count(MONTHS) == first.count(LESSON) == 1 and HARM not in first
    assert HARM in denied and RESET not in searched
    assert CAUSE not in denied and CAUSE in failed
    assert AT_THE_FILE not in failed and AT_THE_FILE in has_read
    assert BY_TOOL not in edited and BY_TOOL in searched
    assert MOVED not in searched and MOVED in missed
    if subagent(host):
        delegated, _, *rest = rest
        assert MONTHS in delegated and PROMPT not in delegated
    # `opencode run` has left by the time a plugin hears of the turn's end.
    assert [BEFORE_FINISHING in text for text in rest] == ([] if host == "opencode" else [True])

    session = wait_for(lambda: next((each for each in Archive(home).sessions() if each.turns >= 8), None))
    turns = list(Archive(home).turns(session.key))
    assert (session.host, session.headless, session.project) == (host, True, "github.com/acme/shop")
    assert [(turn.text, turn.origin) for turn in turns if turn.role == "user"] == [(PROMPT, "agent")]
    calls = [(turn.action, turn.failed, turn.origin) for turn in turns if turn.role == "tool"]
    actions = ["shell", "shell", "read", "edit", "memory", "read", *["subagent"] * bool(subagent(host))]
    assert calls == [(action, at in (0, 1, 5), "agent") for at, action in enumerate(actions)]
    assert (turns[2].command, turns[2].exit_code) == ("sh build.sh", 1)
    assert not any(note in turn.text for turn in turns for note in (MONTHS, LESSON, HARM, CAUSE, AT_THE_FILE))


@pytest.mark.parametrize("host", MORE_HOSTS)
def test_a_dead_afterword_blocks_nothing(machine, home, host):
    wire(home, host)
    install_launchers(home)
    (home.root / "bin" / "afterword").unlink()
    hook = '#!/bin/sh\n[ "$2" = UserPromptSubmit ] && exec sleep 60\necho "{ not JSON"\nexit 2\n'
    (home.root / "bin" / "afterword-hook").write_text(hook)
    run = machine.run(host, "Say hello.", [shell("echo hel''lo there"), {"text": "All done."}])
    assert run.status == 0 and "All done." in run.stdout
    assert "hello there" in run.sent and "not JSON" not in run.sent


def test_a_lesson_from_opencode_reaches_copilot_pi_and_claude(machine, home):
    set_config(home.config_file, "encoder.model", "none")
    names = [word for host in ("claude", *MORE_HOSTS) for word in ("--host", host)]
    machine.afterword("setup", *names, "--llm", "none", "--yes")
    lesson = "the ledger export needs the flag --minor-units, or amounts are off by a factor of 100"
    machine.run("opencode", f"Remember that {lesson}.", [{"text": "Noted."}])
    note = wait_for(lambda: next(iter(Vault(home).notes()), None), 120)
    assert note.sources[0].session.startswith("opencode/ses_")
    wait_for(lambda: remote.is_answering(home))

    prompt = "The ledger export amounts are off by a factor of 100. Which flag does it need?"
    runs = {host: machine.run(host, prompt, consent=False) for host in ("copilot", "pi", "claude")}
    for host, run in runs.items():
        assert "--minor-units" in run.sent and str(note.path) in run.sent, host
    told = [host for host, run in runs.items() if "Afterword learned" in run.stdout + run.stderr]
    assert told == ["copilot"] and "afterword undo 1" in runs["copilot"].stdout

    checks = json.loads(machine.afterword("doctor", "--json").stdout)["checks"]
    assert sum("recalled a test note" in check["detail"] for check in checks) == 4
    machine.afterword("uninstall", "--yes")
    left = [path for path in machine.user.glob(".[cp]*/**/*") if "afterword" in path.name.lower()]
    assert left == []
