"""OpenCode. A plugin cannot put a question to the person, so it can only be told to deny a call."""

import os
from pathlib import Path

from afterword.hosts.allow_rules import AllowRules
from afterword.hosts.client import SERVER_NAME, Settings, folder_in, member
from afterword.hosts.commands import Command
from afterword.hosts.events import Action
from afterword.hosts.host import Payload
from afterword.hosts.opencode.permissions import allow_reading, disallow_reading
from afterword.hosts.reading import file_start, text_at, up_to_repository
from afterword.hosts.shim import ShimHost

_TOOL_ACTIONS: dict[str, Action] = {
    "read": "read",
    **dict.fromkeys(("edit", "multiedit", "write", "apply_patch"), "edit"),
    "task": "subagent",
}


class OpenCode(ShimHost):
    name = program = "opencode"
    title = "OpenCode"
    variables = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "OPENCODE_DB")
    json_comments = json_last_commas = True
    servers_key = "mcp"
    tool_actions = _TOOL_ACTIONS
    session_variable = "OPENCODE_SESSION_ID"  # the shim sets it
    transcript_globs = ()

    @property
    def folder(self) -> Path:
        return (folder_in("XDG_CONFIG_HOME") or Path.home() / ".config") / "opencode"

    @property
    def hooks_file(self) -> Path:
        return self.folder / "plugins" / "afterword.js"

    @property
    def mcp_file(self) -> Path:
        """It reads both files. Ours is the one that already names us, or else the one that is there."""
        plain, commented = self.folder / "opencode.json", self.folder / "opencode.jsonc"
        is_plain = SERVER_NAME in file_start(plain) or not commented.exists()
        return plain if is_plain else commented

    @property
    def database(self) -> Path:
        """The one file that holds all its sessions."""
        data = folder_in("XDG_DATA_HOME") or Path.home() / ".local" / "share"
        return data / "opencode" / (os.environ.get("OPENCODE_DB") or "opencode.db")

    def fill_server(self, entry: Settings, command: str) -> None:
        entry["type"] = "local"
        entry["command"] = [command, *(member(entry, "command", list)[1:] or ["mcp"])]

    def command_texts(self, name: str, command: Command) -> dict[Path, str]:
        return {self.command_file(name): command.markdown(f"/{name} $ARGUMENTS")}

    def allow_rules(self, vault: Path) -> AllowRules:
        """It asks nothing about MCP tools unless told to, so only the vault needs a rule."""
        return AllowRules(
            self.mcp_file,
            "a rule that allows reading the vault",
            lambda settings: allow_reading(vault, settings),
            lambda settings: disallow_reading(vault, settings),
        )

    def normalised(self, payload: Payload) -> Payload:
        return {"transcript_path": f"{self.database}/{text_at(payload, 'session_id')}", **payload}

    def past_transcripts(self) -> list[Path]:
        return self.parser.sessions_in(self.database)

    def instructions(self, cwd: Path) -> list[str]:
        return [file_start(folder / "AGENTS.md") for folder in (self.folder, *up_to_repository(cwd))]
