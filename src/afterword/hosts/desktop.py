"""Programs that run no hook of ours, and reach Afterword through MCP alone."""

from pathlib import Path

from afterword.hosts.client import Client, Settings, applications_folder


class VSCode(Client):
    name = "vscode"
    title = "VS Code"
    json_comments = json_last_commas = True
    servers_key = "servers"

    @property
    def folder(self) -> Path:
        return applications_folder() / "Code" / "User"

    def fill_server(self, entry: Settings, command: str) -> None:
        entry["type"] = "stdio"
        super().fill_server(entry, command)


class ClaudeDesktop(Client):
    name = "claude-desktop"
    title = "Claude Desktop"

    @property
    def folder(self) -> Path:
        return applications_folder() / "Claude"

    @property
    def mcp_file(self) -> Path:
        return self.folder / "claude_desktop_config.json"
