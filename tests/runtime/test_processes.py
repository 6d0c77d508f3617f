"""One service, at most one worker, and none left behind."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import afterword
from afterword import Memory
from afterword.home import Home
from afterword.home.config import set_config
from afterword.home.marks import set_mark
from afterword.home.projects import Scope
from afterword.models.llm.testing import FakeModel
from afterword.runtime import control, remote
from afterword.runtime.schedule import NEXT_DUE, spooled
from afterword.store.vault.folders import add_folder
from afterword.store.vault.store import Vault
from tests.rig import Rig, wait_for, write_transcript

RULE = "Remember that the billing export must run before the ledger closes on Friday."
QUESTION = "when must the billing export run, before the ledger closes?"


def test_fifty_hooks_leave_one_service_and_one_worker_and_stop_leaves_none(rig, home, cli, tmp_path):
    (tmp_path / "payload").write_bytes(rig.payload("SessionStart", source="startup"))
    command = f"exec {rig.command('SessionStart')} < payload > /dev/null"
    hooks = [subprocess.Popen(command, shell=True) for _ in range(50)]
    for hook in hooks[::7]:
        time.sleep(0.05)
        hook.kill()
    while any(hook.poll() is None for hook in hooks):
        names = rig.processes()
        assert names.count("service") <= 1 and names.count("worker") <= 1
    assert {hook.returncode for number, hook in enumerate(hooks) if number % 7} == {0}
    rig.fire("SessionStart", source="startup")
    wait_for(lambda: remote.is_answering(home))
    assert rig.processes() in (["service"], ["service", "worker"])
    assert "Stopped the service" in cli("stop").stdout
    assert rig.processes() == []
    assert cli("stop").stdout == "Nothing was running.\n"


def test_a_turns_lesson_reaches_a_parallel_session_and_then_all_goes_quiet(rig, home, tmp_path):
    with FakeModel(home) as model:
        rig.start_service()
        rig.end_session(write_transcript(tmp_path / "monday.jsonl", RULE), "Stop")
        wait_for(lambda: "ledger closes on Friday" in rig.ask(QUESTION))
        set_config(home.config_file, "service.idle_minutes", 0.02)
        wait_for(lambda: rig.processes() == [])
        assert model.prompts == []  # the session may still go on


def test_the_service_restarts_a_worker_that_was_killed(rig, home, tmp_path):
    rig.start_service()
    with home.lock("vault"):
        rig.end_session(write_transcript(tmp_path / "monday.jsonl", RULE))
        psutil.Process(wait_for(lambda: control.running(home)["worker"])).kill()
    assert spooled(home)
    set_mark(home, NEXT_DUE, 1)
    wait_for(lambda: list(Vault(home).notes()), 90)


def test_edits_show_while_the_service_runs_and_at_its_next_start(rig, home, tmp_path):
    (folder := tmp_path / "docs").mkdir()
    rig.start_service()
    add_folder(home, folder)
    (folder / "billing.md").write_text("The billing export must run before the ledger closes on Friday.")
    wait_for(lambda: "Friday" in rig.ask(QUESTION))
    (folder / ".swap").write_text("The billing export must run before the ledger closes on Monday.")
    (folder / ".swap").replace(folder / "billing.md")
    wait_for(lambda: "Monday" in rig.ask(QUESTION))
    control.stop(home)
    (folder / "billing.md").unlink()
    rig.start_service()
    wait_for(lambda: "Monday" not in rig.ask(QUESTION))


def test_the_service_opens_no_port_and_inherits_no_key(rig, home, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "one-projects-key")
    monkeypatch.setenv("WANTED", "yes")
    set_config(home.config_file, "service.pass_env", ["WANTED"])
    service = rig.start_service()
    assert service.net_connections("inet") == []
    assert "ANTHROPIC_API_KEY" not in service.environ() and service.environ()["WANTED"] == "yes"
    assert [path.stat().st_mode & 0o077 for path in (home.root, home.run / "service.sock")] == [0, 0]


def test_a_home_longer_than_a_socket_path(tmp_path):
    home = Home(tmp_path / ("long é" * 30))
    set_config(home.config_file, "encoder.model", "none")
    Memory(home.root).remember(RULE)
    rig = Rig(home)
    try:
        rig.start_service()
        assert "Friday" in rig.ask(QUESTION)
        assert "Friday" in remote.connect(home).search(QUESTION, Scope())[0].excerpt
    finally:
        control.stop(home)


def test_the_service_leaves_when_its_home_is_deleted(rig, home):
    service = rig.start_service()
    shutil.rmtree(home.run)
    wait_for(lambda: not service.is_running())


def test_the_service_leaves_when_the_install_changes(rig, home, tmp_path, monkeypatch):
    copy = shutil.copytree(Path(afterword.__file__).parent, tmp_path / "site" / "afterword")
    set_config(home.config_file, "service.pass_env", ["PYTHONPATH"])
    monkeypatch.setenv("PYTHONPATH", str(copy.parent))
    service = rig.start_service()
    os.utime(copy / "memory.py")
    wait_for(lambda: not service.is_running())


@pytest.mark.skipif(not Path(sys.executable).with_name("afterword").exists(), reason="not installed")
def test_a_hook_mends_its_script_when_the_install_has_moved(rig, home):
    script = home.root / "bin" / "afterword-hook"
    current = script.read_text()
    script.write_text(current.replace("/runtime/hook.py", "/gone/hook.py"))
    rig.ask(QUESTION)
    assert script.read_text() == current
