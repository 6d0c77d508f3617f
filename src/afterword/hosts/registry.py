"""Every program that `setup` knows. A new host is added here, and nowhere else."""

from afterword.hosts.claude import Claude
from afterword.hosts.client import Client
from afterword.hosts.codex import Codex
from afterword.hosts.copilot import Copilot
from afterword.hosts.cursor import Cursor
from afterword.hosts.desktop import ClaudeDesktop, VSCode
from afterword.hosts.gemini import Gemini
from afterword.hosts.host import Host
from afterword.hosts.opencode import OpenCode
from afterword.hosts.pi import Pi

CLIENTS: dict[str, Client] = {
    client.name: client
    for client in (
        Claude(),
        Codex(),
        Gemini(),
        Copilot(),
        OpenCode(),
        Pi(),
        Cursor(),
        VSCode(),
        ClaudeDesktop(),
    )
}
HOSTS: dict[str, Host] = {name: client for name, client in CLIENTS.items() if isinstance(client, Host)}
"""Those that run our hooks."""
