"""Where each host and MCP client keeps its files, for the current user."""

import os
import sys
from pathlib import Path

HOSTS = ("claude", "codex", "gemini")
"""Programs that run our hooks."""

TITLES = {
    "claude": "Claude Code",
    "codex": "Codex",
    "gemini": "Gemini CLI",
    "cursor": "Cursor",
    "vscode": "VS Code",
    "claude-desktop": "Claude Desktop",
}
"""Every program that `setup` knows. Those that are not hosts reach us through MCP alone."""


def config_folder(client: str) -> Path:
    """The folder of a program's user settings."""
    user = Path.home()
    if sys.platform == "darwin":
        applications = user / "Library" / "Application Support"
    else:
        applications = _folder_in("XDG_CONFIG_HOME") or user / ".config"
    return {
        "claude": _folder_in("CLAUDE_CONFIG_DIR") or user / ".claude",
        "codex": _folder_in("CODEX_HOME") or user / ".codex",
        "gemini": (_folder_in("GEMINI_CLI_HOME") or user) / ".gemini",
        "cursor": user / ".cursor",
        "vscode": applications / "Code" / "User",
        "claude-desktop": applications / "Claude",
    }[client]


def hooks_file(host: str) -> Path:
    """The file in which a host looks for the user's hooks."""
    return config_folder(host) / ("hooks.json" if host == "codex" else "settings.json")


def mcp_file(client: str) -> Path:
    """The file in which a program looks for the user's MCP servers."""
    if client == "claude":
        return (_folder_in("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json"
    names = {
        "codex": "config.toml",
        "gemini": "settings.json",
        "claude-desktop": "claude_desktop_config.json",
    }
    return config_folder(client) / names.get(client, "mcp.json")


def skills_folder(host: str) -> Path:
    """Where a host looks for the user's skills. Codex and Gemini CLI share a folder."""
    return config_folder(host) / "skills" if host == "claude" else Path.home() / ".agents" / "skills"


def found_clients() -> list[str]:
    """The programs that have a settings folder here, or, for hosts, a command on PATH."""
    import shutil

    return [name for name in TITLES if config_folder(name).is_dir() or (name in HOSTS and shutil.which(name))]


def _folder_in(variable: str) -> Path | None:
    value = os.environ.get(variable)
    return Path(os.path.abspath(os.path.expanduser(value))) if value else None
