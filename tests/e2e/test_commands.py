"""The commands and the allow rules, in each real host, with no permission given on its command line."""

import pytest

from afterword.hosts.transcripts import past_transcripts, read_transcript
from afterword.recall.opening import open_store
from afterword.store.vault.changes import Add
from afterword.store.vault.note import Draft
from afterword.store.vault.store import Vault
from tests.e2e.machine import HOSTS, MORE_HOSTS
from tests.e2e.test_more_hosts import SEARCH_TOOL, read, wire

pytestmark = pytest.mark.hosts

FACT = "the ledger's export needs --minor-units & a <tenant>"
TYPED = {
    "codex": (f"$remember {FACT}", ["-m", "gpt-5.5", "-s", "read-only"]),
    "opencode": ("", ["--command", "remember", FACT]),
    "pi": ("", [f"/remember {FACT}", "Carry on."]),
}
IN_A_FILE, BY_TOOL = "Glaze is fired last.", "The kiln timer counts in minutes."


def search(host):
    query = {"input": {"query": "kiln timer"}}
    if host == "codex":  # it starts its turn without waiting for servers
        return [{"shell": "true", "delay": 8}, {"tool": "search", "namespace": "mcp__afterword", **query}]
    tools = SEARCH_TOOL | {"claude": "mcp__afterword__search", "gemini": "mcp_afterword_search"}
    return [{"tool": tools[host], **query}]


def read_the_vault(host, path):
    """Copilot CLI and Gemini CLI have no rule that would open a folder for reading alone."""
    if host == "claude":
        return [{"tool": "Read", "input": {"file_path": str(path)}}]
    if host == "codex":
        return [{"shell": f'cat "{path}"'}]
    return [read(host, path)] if host in ("opencode", "pi") else []


@pytest.mark.parametrize("host", [*HOSTS, *MORE_HOSTS])
def test_remember_and_reading_need_no_permission(machine, home, rig, host):
    store = open_store(home)
    path = store.write(Add(Draft(title="Glaze", body=IN_A_FILE)), actor="test").path
    store.write(Add(Draft(title="Kiln timer", body=BY_TOOL)), actor="test")
    wire(home, host)
    rig.start_service()
    if host == "codex":
        machine.trust_codex_hooks()
    prompt, arguments = TYPED.get(host, (f"/remember {FACT}", []))
    reading = read_the_vault(host, path)
    by_command = [{"shell": "afterword handover"}] if host in ("claude", "gemini") else []
    machine.env["PATH"] += f":{home.root / 'bin'}"
    run = machine.run(
        host, prompt, [*search(host), *reading, *by_command], arguments=arguments, consent=False
    )

    (note,) = (note for note in Vault(home).notes() if "ledger" in note.title)
    assert note.body.strip().lower() == FACT and note.sources[0].session.startswith(f"{host}/")
    assert run.sent.count("Afterword learned") == 1 and "afterword undo" in run.sent
    assert BY_TOOL in run.sent and (IN_A_FILE in run.sent) == bool(reading)
    assert ("No session of this project" in run.sent) == bool(by_command)


def test_the_other_commands_in_a_fork_that_repeats_nothing(machine, home, rig):
    store = open_store(home)
    note = store.write(Add(Draft(title="Kiln timer", body=BY_TOOL)), actor="test").id
    wire(home, "pi")
    rig.start_service()
    machine.run("pi", "Say hello.", [{"text": "Hello."}])
    (parent,) = past_transcripts()
    typed = ["/recall kiln timer", "/memory", "/forget Kiln timer", "Carry on."]
    run = machine.run("pi", "", [{"text": "Done."}], arguments=["--fork", parent, *typed])

    for answer in ("Afterword found: Kiln timer", "Afterword has 1 note", "Afterword no longer recalls"):
        assert answer in run.stderr and answer in run.sent
    assert BY_TOOL in run.sent and store.vault.get(note).status == "superseded"
    (fork,) = set(past_transcripts()) - {parent}
    assert "Say hello." in fork.read_text()
    assert [turn.text for turn in read_transcript(fork)] == ["Carry on.", "Done."]
