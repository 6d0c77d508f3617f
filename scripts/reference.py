"""Write the generated parts of the manual: `python -m scripts.reference`."""

import ast
import inspect
import json
from collections.abc import Iterator
from dataclasses import fields
from itertools import pairwise
from pathlib import Path
from typing import Any

import typer

from afterword.home.config import Config
from afterword.interfaces.cli.lazy import LazyGroup
from afterword.interfaces.cli.main import app

DOCS = Path(__file__).parents[1] / "docs"
_NOTICE = "<!-- The rest of this page is written by `make docs`. -->"


def commands(command: Any = None, name: str = "afterword") -> Iterator[tuple[str, Any]]:
    """Each command that does something, with its full name."""
    command = command or typer.main.get_command(app)
    if not hasattr(command, "commands"):
        yield name, command
    for word, each in getattr(command, "commands", {}).items():
        yield from commands(command.load(word) if isinstance(command, LazyGroup) else each, f"{name} {word}")


def pages() -> dict[Path, str]:
    """Each page as it should be: what stands above the notice, and then the generated text."""
    generated = {"commands.md": _command_lines(), "configuration.md": _setting_lines()}
    return {
        DOCS / name: "\n".join([(DOCS / name).read_text("utf-8").partition(_NOTICE)[0] + _NOTICE, *lines, ""])
        for name, lines in generated.items()
    }


def _command_lines() -> Iterator[str]:
    for name, command in commands():
        if not command.hidden:
            context = command.context_class(command, info_name=name, terminal_width=110, help_option_names=[])
            yield from ["", f"## {name}", "", "```text", command.get_help(context), "```"]


def _setting_lines() -> Iterator[str]:
    config = Config()
    yield from ["", "| Key | Default | Meaning |", "|---|---|---|"]
    for key, default in config.items():
        section, name = key.split(".")
        settings = getattr(config, section)
        (choices,) = (field.metadata.get("choices") for field in fields(settings) if field.name == name)
        one_of = f" One of {', '.join(f'`{choice}`' for choice in choices)}." if choices else ""
        yield f"| `{key}` | `{json.dumps(default)}` | {_docstrings(type(settings))[name]}{one_of} |"


def _docstrings(settings: type) -> dict[str, str]:
    (definition,) = ast.parse(inspect.getsource(settings)).body
    assert isinstance(definition, ast.ClassDef)
    return {
        ast.unparse(field.target): " ".join(ast.literal_eval(text.value).split())
        for field, text in pairwise(definition.body)
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr)
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
