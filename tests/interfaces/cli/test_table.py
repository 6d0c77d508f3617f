import pkgutil
import subprocess
import sys
from importlib import import_module

import pytest
import typer

from afterword.interfaces import cli as package
from scripts.reference import commands

HEAVY = {"numpy", "onnxruntime", "httpx", "fastapi", "mcp", "sqlalchemy", "torch"}


def loaded_by(*arguments):
    script = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr));"
        "from afterword.interfaces.cli.main import main; main()"
    )
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stderr.split())


@pytest.mark.parametrize("words", [(), ("server",), ("latent",)])
def test_help_imports_no_command_and_no_extra(words):
    assert not loaded_by(*words, "--help") & {*HEAVY, "rich", "safetensors", "afterword.store"}


@pytest.mark.parametrize("line", ["remember Tabs", "list", "log", "status", "brief", "config list"])
def test_an_everyday_command_imports_nothing_heavy(line):
    assert not loaded_by(*line.split()) & HEAVY


def test_every_command_that_a_module_defines_is_in_a_table():
    listed = {command.callback.__wrapped__ for _, command in commands()}
    for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        for app in vars(import_module(found.name)).values():
            if isinstance(app, typer.Typer):
                assert {command.callback for command in app.registered_commands} <= listed, found.name


def test_a_mistyped_command_gets_a_suggestion(cli):
    assert "Did you mean 'search'" in cli("serach", status=2).stderr
