"""Every test gets its own HOME and Afterword home. Only downloaded models are shared."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from afterword.home import Home
from afterword.home.config import set_config

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

FOREIGN_VARIABLES = (
    *("AFTERWORD_HOME", "XDG_CONFIG", "XDG_DATA", "ANTHROPIC", "OPENAI"),
    *("CLAUDE", "CODEX", "GEMINI", "COPILOT", "OPENCODE", "PI_", "CURSOR"),
)
SHARED_CACHE = os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache")
LATENT = Path(__file__).with_name("latent")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    user = tmp_path / "Zoë O'Neil"
    user.mkdir()
    for name in list(os.environ):
        if name.startswith(FOREIGN_VARIABLES):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(user))
    monkeypatch.setenv("XDG_CACHE_HOME", SHARED_CACHE)
    monkeypatch.chdir(tmp_path)
    return user


@pytest.fixture
def home(isolated):
    return Home()


@pytest.fixture
def rig(home):
    """The real hook, service and worker, on keywords alone so that they start quickly."""
    from afterword.runtime import control
    from tests.rig import Rig

    set_config(home.config_file, "encoder.model", "none")
    yield Rig(home)
    control.stop(home)


@pytest.fixture
def make_repository(tmp_path):
    def make(name="shop", remote="git@github.com:acme/shop.git"):
        folder = tmp_path / name
        subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)
        if remote:
            subprocess.run(["git", "-C", folder, "remote", "add", "origin", remote], check=True)
        return folder

    return make


@pytest.fixture
def cli():
    """Run `afterword` in a process of its own, and assert its exit status."""

    def run(*arguments, stdin="", status=0, cwd=None):
        command = [sys.executable, "-m", "afterword", *map(str, arguments)]
        done = subprocess.run(command, input=stdin, cwd=cwd, capture_output=True, encoding="utf-8")
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run


def pytest_ignore_collect(collection_path, config):
    """The latent tests import PyTorch, so they are not even read unless they are asked for."""
    return (collection_path == LATENT and "not latent" in config.option.markexpr) or None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(LATENT):
            item.add_marker("latent")
