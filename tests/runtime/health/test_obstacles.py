"""Hooks that cannot run are named, by the doctor or at a session's start, and a mended fault is not."""

import json
import shutil
import subprocess
import sys

import pytest

from afterword.home.config import set_config
from afterword.home.notices import faults, report_fault
from afterword.hosts.registry import HOSTS
from afterword.hosts.wiring import apply_all, plan_setup, problems, registered_hooks
from afterword.models.llm.testing import FakeModel
from afterword.runtime.health.check import passed
from afterword.runtime.health.checks import run_checks
from afterword.runtime.health.mended import clear_mended
from afterword.runtime.launcher import install_launchers


@pytest.fixture(autouse=True)
def wired(home, tmp_path, monkeypatch):
    monkeypatch.setattr("afterword.hosts.claude.settings.MANAGED", tmp_path / "managed")
    monkeypatch.setenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH", str(tmp_path / "system.json"))
    set_config(home.config_file, "encoder.model", "none")
    install_launchers(home)
    apply_all(home, plan_setup(home, ["claude", "codex", "gemini"]))


def write(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))


def told_at_start(host):
    command, environment = registered_hooks(host)["SessionStart"], {"PATH": "/usr/bin:/bin"}
    done = subprocess.run(command, shell=True, env=environment, input=b"{}", capture_output=True, check=True)
    return json.loads(done.stdout)["systemMessage"]


@pytest.mark.parametrize(
    ("file", "value", "words"),
    [
        (".claude/settings.json", {"disableAllHooks": True}, "disableAllHooks"),
        (".claude/settings.local.json", {"disableAllHooks": True}, "settings.local.json"),
        ("managed/managed-settings.d/10.json", {"disableAllHooks": True}, "10.json"),
        ("managed/managed-settings.json", {"allowManagedHooksOnly": True}, "allowManagedHooksOnly"),
        (".gemini/settings.json", {"hooksConfig": {"disabled": ["afterword"]}}, "hooksConfig.disabled"),
        ("system.json", {"hooksConfig": {"enabled": False}}, "system.json"),
    ],
)
def test_a_setting_in_any_scope_that_stops_hooks_is_named(home, tmp_path, file, value, words):
    assert problems(home) == []
    write(tmp_path / file, value)
    ((_, problem),) = problems(home)
    assert words in problem


def test_a_folder_that_gemini_does_not_trust_is_named(home, tmp_path):
    gemini = HOSTS["gemini"]
    assert [found.is_certain for found in gemini.obstacles(tmp_path)] == [False]
    rules = {str(tmp_path / "a"): "TRUST_PARENT", str(tmp_path / "vendor"): "DO_NOT_TRUST"}
    write(gemini.folder / "trustedFolders.json", rules)
    assert list(gemini.obstacles(tmp_path / "b")) == []
    assert [found.is_certain for found in gemini.obstacles(tmp_path / "vendor/x")] == [True]


def test_a_deleted_install_is_named_without_running_a_hook_and_at_session_start(home, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "deleted venv/bin/python"))
    install_launchers(home)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert [check.stage for check in run_checks(home, canary=False) if not check.ok] == ["hook"]
    assert all("install is gone" in told_at_start(host) for host in ("claude", "codex", "gemini"))


def test_a_moved_home_is_named_at_session_start(home, tmp_path):
    shutil.move(home.root, tmp_path / "elsewhere")
    assert all("moved or deleted" in told_at_start(host) for host in ("claude", "codex", "gemini"))


def test_the_first_releases_command_stays_where_trust_rests_on_it(home):
    file = HOSTS["codex"].hooks_file
    settings = json.loads(file.read_text())
    hook = settings["hooks"]["SessionStart"][0]["hooks"][0]
    hook["command"] = hook["command"].partition(" || ")[0] + " || true"
    write(file, settings)
    assert plan_setup(home, ["codex"]) == [] and problems(home) == []


def test_a_read_only_file_is_named_and_holds_up_no_other(home):
    for name in ("claude", "gemini"):
        HOSTS[name].hooks_file.write_text("{}")
    HOSTS["claude"].hooks_file.chmod(0o444)
    (refusal,) = apply_all(home, plan_setup(home, ["claude", "gemini"]))
    assert str(HOSTS["claude"].hooks_file) in refusal and "afterword-hook" in refusal
    assert registered_hooks("gemini") and not registered_hooks("claude")


def test_a_mended_fault_is_taken_back_and_another_stays(home, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with FakeModel(home) as model:
        for stage in ("index", "llm", "expiry job", "dream"):
            report_fault(home, stage, "It failed.")
        report_fault(home, "service", f"{home.config_file} is not valid TOML.")
        run_checks(home, canary=False)
        assert set(faults(home)) == {"llm", "expiry job", "dream"}
        model.default = {"ready": True}
        with monkeypatch.context() as patch:
            patch.setattr("afterword.learn.dream.run.retire_notes", lambda _: 1 / 0)
            clear_mended(home, [passed("llm", "")], try_again=True)
        assert set(faults(home)) == {"dream"}
        clear_mended(home, [], try_again=True)
        assert faults(home) == {} and len(model.prompts) == 1


def test_claudes_memory_settings_count_in_any_scope(make_repository, tmp_path):
    claude, shop = HOSTS["claude"], make_repository()
    (notes := tmp_path / "notes").mkdir()
    write(shop / ".claude/settings.local.json", {"autoMemoryDirectory": str(notes)})
    write(claude.folder / "projects/-shop/a.jsonl", {"cwd": str(shop)})
    assert claude.memory_folder(str(shop)) == notes
    assert claude.memory_folders()[0] == [(notes, "github.com/acme/shop")]
    write(shop / ".claude/settings.json", {"autoMemoryEnabled": False})
    assert claude.memory_folder(str(shop)) is None


def test_geminis_sandboxed_sessions_are_found(isolated):
    write(path := isolated / ".cache/.gemini/tmp/shop/chats/session-1.json", {})
    assert list(HOSTS["gemini"].past_transcripts()) == [path]
