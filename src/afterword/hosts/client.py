"""A program that reaches Afterword through MCP, and where it keeps its settings."""

import os
import sys
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

Settings = dict[str, Any]
SERVER_NAME = "afterword"


class ShapeError(ValueError):
    """The settings parse, but a key that we need holds something unexpected."""


class Client(ABC):
    """Paths are worked out at each use, since they follow the environment."""

    name: str
    """As `--host` takes it, and as a session's key begins."""
    title: str
    program: str = ""
    """Its command, if finding that on PATH shows that it is installed."""
    variables: tuple[str, ...] = ()
    """The environment variables that move its files."""
    json_comments = False
    json_last_commas = False
    servers_key = "mcpServers"

    @property
    @abstractmethod
    def folder(self) -> Path:
        """The folder of its user settings."""

    @property
    def mcp_file(self) -> Path:
        """The file in which it looks for the user's MCP servers."""
        return self.folder / "mcp.json"

    def fill_server(self, entry: Settings, command: str) -> None:
        """Make `entry` start our MCP server. What a person added to it stays."""
        entry["command"] = command
        entry.setdefault("args", ["mcp"])


def member(parent: Settings, key: str, kind: type) -> Any:
    """The list or object under a key, made if it is missing."""
    value = parent.setdefault(key, kind())
    if not isinstance(value, kind):
        raise ShapeError(f"{key!r} should be {'a list' if kind is list else 'an object'}")
    return value


def folder_in(variable: str) -> Path | None:
    """The folder that an environment variable names, if it is set."""
    value = os.environ.get(variable)
    return Path(os.path.abspath(os.path.expanduser(value))) if value else None


def applications_folder() -> Path:
    """Where desktop programs keep their settings on this system."""
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support"
    return folder_in("XDG_CONFIG_HOME") or Path.home() / ".config"
