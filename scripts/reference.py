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

from afterword.cli.main import app
from afterword.home.config import Config

DOCS = Path(__file__).parents[1] / "docs"
_NOTICE = "<!-- The rest of this page is written by `make docs`. -->"


def commands(command: Any = None, name: str = "afterword") -> Iterator[tuple[str, Any]]:
    """Each command that does something, with its full name."""
    command = command or typer.main.get_command(app)
    if not hasattr(command, "commands"):
        yield name, command
    for word, each in getattr(command, "commands", {}).items():
        yield from commands(each, f"{name} {word}")


def pages() -> dict[Path, str]:
    """Each page as it should be: what stands above the notice, and then the generated text."""
    generated = {"commands.md": _command_lines(), "configuration.md": _setting_lines()}
    return {
        DOCS / name: "\n".join([(DOCS / name).read_text("utf-8").partition(_NOTICE)[0] + _NOTICE, *lines, ""])
        for name, lines in generated.items()
    }


def _command_lines() -> Iterator[str]:
    for name, command in commands():
        if command.hidden:
            continue
        arguments = [p for p in command.params if p.param_type_name == "argument"]
        yield from [
            "",
            f"## `{' '.join([name, *map(_label, arguments)])}`",
            "",
            inspect.cleandoc(command.help),
        ]
        described = [p for p in command.params if p not in arguments or p.help]
        yield from [""] if described else []
        for parameter in described:
            is_shown = parameter.default not in (None, False, "")
            default = f" Default: `{parameter.default}`." if is_shown else ""
            yield f"- `{_label(parameter)}`: {parameter.help or ''}{default}".rstrip()


def _label(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        label = (parameter.metavar or parameter.name.upper()) + ("..." if parameter.nargs == -1 else "")
        return label if parameter.required else f"[{label}]"
    names = ", ".join([*parameter.opts, *parameter.secondary_opts])
    choices = "|".join(map(str, getattr(parameter.type, "choices", ())))
    value = parameter.metavar or choices or parameter.type.name.split()[0].upper()
    return names if parameter.is_flag else f"{names} {value}"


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
