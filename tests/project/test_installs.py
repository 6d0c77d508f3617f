"""A built wheel and a git URL install outside the checkout, and hooks outlive a move to another installer.

AFTERWORD_TEST_PYTHON names another interpreter to install on.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from afterword.hosts.wiring import registered_hooks
from afterword.runtime import control
from tests.rig import wait_for

pytestmark = [pytest.mark.install, pytest.mark.timeout(900)]

ROOT = Path(__file__).parents[2]
PYTHON = os.environ.get("AFTERWORD_TEST_PYTHON") or sys.executable
LESSON = "The staging database is wiped every Sunday night."


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    run(sys.executable, "-m", "uv", "build", "--wheel", "--out-dir", folder, ROOT)
    run("git", "clone", "-q", ROOT, folder / "clone")
    return {"wheel": next(folder.glob("*.whl")), "git": f"git+{(folder / 'clone').as_uri()}"}


def install(installer, source, folder):
    """The installed command."""
    if installer == "pip":
        run(PYTHON, "-m", "venv", folder)
        run(folder / "bin" / "pip", "install", "-q", source)
    else:
        places = {"PIPX_HOME": folder, "UV_TOOL_DIR": folder / "tools"}
        places |= {"PIPX_BIN_DIR": folder / "bin", "UV_TOOL_BIN_DIR": folder / "bin"}
        words = ["pipx", "install"] if installer == "pipx" else ["uv", "tool", "install"]
        run(sys.executable, "-m", *words, "--python", PYTHON, source, env=os.environ | places)
    return folder / "bin" / "afterword"


def recalled():
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": os.urandom(8).hex(), "prompt": LESSON}
    hook = registered_hooks("claude")["UserPromptSubmit"]
    return "Sunday night" in run("sh", "-c", hook, input=json.dumps(payload))


@pytest.mark.parametrize(("kind", "installers"), [("wheel", "pip uv pipx"), ("git", "uv pipx pip")])
def test_each_installer_in_turn(sources, kind, installers, tmp_path, home, monkeypatch):
    path, hooks = os.environ["PATH"], None
    try:
        for installer in installers.split():
            folder = tmp_path / installer
            afterword = install(installer, sources[kind], folder)
            monkeypatch.setenv("PATH", f"{afterword.parent}:{path}")
            if hooks:  # the install that `setup` ran from is gone
                wait_for(recalled)
                assert str(folder) in (home.root / "bin" / "afterword-hook").read_text()
            run(afterword, "demo")
            hosts = ("--host", "claude", "--host", "opencode", "--host", "pi")  # the shims are package data
            run(afterword, "setup", *hosts, "--llm", "none", "--yes")
            run(afterword, "remember", LESSON)
            wait_for(recalled)
            hooks = hooks or registered_hooks("claude")
            assert registered_hooks("claude") == hooks
            if installer == "pip":
                assert int(run("du", "-sm", folder).split()[0]) < 350
                refusal = subprocess.run([afterword, "server", "init"], capture_output=True, text=True)
                assert "the `server` extra" in refusal.stderr
            shutil.rmtree(folder)
    finally:
        control.stop(home)
