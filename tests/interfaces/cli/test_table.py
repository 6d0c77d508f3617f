import pkgutil
import subprocess
import sys
from importlib import import_module

import pytest
import typer

from afterword.interfaces import cli as package
from afterword.interfaces.cli.lazy import Row
from afterword.interfaces.cli.table import Commands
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


def test_help_is_grouped_and_cuts_no_summary(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    shown = cli("help").stdout
    assert shown == cli("--help").stdout
    assert shown.index("Everyday:") < shown.index("  remember ") < shown.index("Mend notes:")
    unwrapped = " ".join(shown.split())
    for row in Commands.rows:
        assert not isinstance(row, Row) or not row.summary or f"{row.name} {row.summary}" in unwrapped


def test_help_takes_a_command_and_distill_is_distil(cli):
    assert "--guard" in cli("help", "remember").stdout
    assert cli("help", "team", "join").stdout == cli("team", "join", "--help").stdout
    assert "afterword distil " in cli("distill", "--help").stdout
