"""Background calls reach the model that the person's shell reached at `setup`, whoever starts the worker."""

import os

import pytest

from afterword.home.config import set_config
from afterword.home.kept_environment import kept_file
from afterword.home.notices import faults
from afterword.hosts.registry import HOSTS
from afterword.interfaces.cli.install.model import plan_environment
from afterword.interfaces.cli.install.plan import Choices, make_plan
from afterword.models import llm
from afterword.runtime.environment import background_environment, noticed
from afterword.runtime.health import trial

GATEWAY = {"ANTHROPIC_BASE_URL": "https://gateway.invalid", "CLAUDE_CODE_OAUTH_TOKEN": "made-up-7Qx2"}


@pytest.fixture
def seen(home, tmp_path, monkeypatch):
    """Puts a stand-in for `claude` on the PATH, and gives the file in which it leaves its environment."""
    (folder := tmp_path / "tools").mkdir()
    reply = '{"structured_output": {"ready": true}}'
    (folder / "claude").write_text(f"#!/bin/sh\nenv > '{tmp_path}/seen'\necho '{reply}'\n")
    (folder / "claude").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:.:/usr/bin:/bin")
    for name, value in (GATEWAY | {"AWS_SECRET_ACCESS_KEY": "of-some-project"}).items():
        monkeypatch.setenv(name, value)
    set_config(home.config_file, "encoder.model", "none")
    return tmp_path / "seen"


def test_setup_keeps_the_variables_and_tries_them(home, cli, seen, monkeypatch):
    said = cli("setup", "--host", "claude", "--llm", "claude", "--yes").stdout
    assert "ANTHROPIC_BASE_URL" in said and "answered a test call" in said and "made-up" not in said
    assert "gateway.invalid" in seen.read_text() and "of-some-project" not in seen.read_text()
    assert kept_file(home).stat().st_mode & 0o777 == 0o600
    monkeypatch.setenv("PATH", "/a/project/bin")
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "a-projects-own")
    worker = background_environment(home)
    assert GATEWAY.items() <= worker.items() and worker["PATH"] == f"{seen.parent}/tools:/usr/bin:/bin"
    assert llm.problem(home.config.llm, worker) is None
    set_config(home.config_file, "llm.backend", "gemini")
    assert not GATEWAY.keys() & background_environment(home).keys()


def test_a_gateway_that_setup_has_not_seen_holds_the_calls(home, seen, monkeypatch):
    set_config(home.config_file, "llm.backend", "claude")
    monkeypatch.setattr(os, "environ", background_environment(home))  # the service's
    assert "ANTHROPIC_BASE_URL" in llm.problem(home.config.llm, background_environment(home))


def test_declining_the_variables_and_the_own_login_leaves_no_model(home, seen, monkeypatch):
    monkeypatch.setattr("typer.confirm", lambda *_, **__: False)
    plan, kept = plan_environment(home, make_plan(home, ["claude"], Choices("claude")), asking=True)
    assert (plan.backend, kept.variables) == ("none", None)


def test_each_back_end_has_its_own_variables(home, monkeypatch):
    (folder := HOSTS["codex"].folder).mkdir()
    (folder / "config.toml").write_text('[model_providers.corp]\nenv_key = "CORP_KEY"\n')
    for name in ("CORP_KEY", "GEMINI_API_KEY", "CLAUDE_CODE_USE_BEDROCK", "AWS_PROFILE", "OPENAI_API_KEY"):
        monkeypatch.setenv(name, "1")
    assert [list(noticed(home, backend)) for backend in ("codex", "gemini", "openai")] == [
        ["CORP_KEY"],
        ["GEMINI_API_KEY"],
        ["OPENAI_API_KEY"],
    ]
    assert noticed(home, "claude").keys() >= {"AWS_PROFILE", "CLAUDE_CODE_USE_BEDROCK"}


def test_a_failed_test_call_is_a_warning_and_leaves_nothing_behind(home, cli):
    set_config(home.config_file, "encoder.model", "none")
    set_config(home.config_file, "llm.command", "false")
    done = cli("setup", "--host", "claude", "--llm", "command", "--yes")
    assert done.returncode == 0 and "test call" in done.stderr
    assert (faults(home), llm.ready_at(home), llm.spend(home)[0].calls) == ({}, 0, 0)


def test_a_slow_model_is_not_waited_for(home, monkeypatch):
    set_config(home.config_file, "llm.backend", "command")
    set_config(home.config_file, "llm.command", "sleep 600")
    monkeypatch.setattr(trial, "_PATIENCE_SECONDS", 1)
    assert "may only be slow" in trial.try_model(home) and faults(home) == {}
