"""Add new public names to the snapshot that later releases are held to: `python -m scripts.surface`."""

import asyncio
import dataclasses
import inspect
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import afterword
from afterword.home import Home
from afterword.home.config import Config
from afterword.interfaces.mcp.server import make_server
from afterword.team.server.app import create_app
from afterword.team.server.context import Server
from afterword.team.server.tools import mcp_server
from scripts.reference import commands

SNAPSHOT = Path(__file__).parents[1] / "tests" / "compatibility" / "surface.txt"
_URL = "http://127.0.0.1:1"


def surface() -> set[str]:
    """One line for each thing that a program may rely on."""
    with tempfile.TemporaryDirectory() as folder:
        home = Home(folder)
        server = Server.of(home)
        lines = {*_python(), *_commands(), *_routes(server)}
        lines |= {*_tools("mcp", make_server(home, home.root)), *_tools("remote", mcp_server(server, _URL))}
    return lines | {f"setting {key} {type(value).__name__}" for key, value in Config().items()}


def _python() -> Iterator[str]:
    for name in afterword.__all__:
        thing = getattr(afterword, name)
        yield f"python {name}"
        if dataclasses.is_dataclass(thing):
            yield from (f"python {name}.{field.name}" for field in dataclasses.fields(thing))
        elif not (inspect.isclass(thing) and issubclass(thing, Exception)):
            yield from _parameters(name, thing)
        for member, value in vars(thing).items() if inspect.isclass(thing) else ():
            if not member.startswith("_"):
                yield f"python {name}.{member}"
                yield from _parameters(f"{name}.{member}", value) if inspect.isfunction(value) else ()


def _parameters(name: str, function: Callable[..., Any]) -> Iterator[str]:
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    yield f"python {name} requires ({', '.join(p.name for p in parameters if p.default is p.empty)})"
    for position, parameter in enumerate(parameters, 1):
        place = "by name" if parameter.kind is parameter.KEYWORD_ONLY else f"at {position}"
        yield f"python {name} takes {parameter.name} {place}"


def _commands() -> Iterator[str]:
    for name, command in commands():
        yield f"command {name} requires ({', '.join(p.name for p in command.params if p.required)})"
        yield from (f"command {name} {flag}" for p in command.params for flag in (*p.opts, *p.secondary_opts))


def _routes(server: Server) -> Iterator[str]:
    api = create_app(server, _URL).openapi()
    for path, methods in api["paths"].items():
        for method, operation in methods.items():
            yield f"route {method.upper()} {path}"
            yield from (f"route {method.upper()} {path} {p['name']}" for p in operation.get("parameters", ()))
    for name, schema in api["components"]["schemas"].items():
        yield from (f"body {name}.{field}" for field in schema.get("properties", ()))


def _tools(kind: str, server: Any) -> Iterator[str]:
    for tool in asyncio.run(server.list_tools()):
        yield f"{kind} {tool.name} requires ({', '.join(tool.input_schema.get('required', ()))})"
        yield from (f"{kind} {tool.name} {name}" for name in tool.input_schema["properties"])
    yield from (f"{kind} {resource.uri}" for resource in asyncio.run(server.list_resources()))


if __name__ == "__main__":
    SNAPSHOT.write_text("\n".join(sorted({*SNAPSHOT.read_text().splitlines(), *surface()})) + "\n")
