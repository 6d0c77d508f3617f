"""The files that wire Afterword into one program, and what goes into each."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from afterword.home import Home
from afterword.home.errors import AfterwordError
from afterword.hosts import entries
from afterword.hosts.client import Client
from afterword.hosts.commands import COMMANDS, OTHER_NAME, name_in, spelled
from afterword.hosts.host import Host
from afterword.hosts.host_file import HostFile, OwnFile
from afterword.hosts.settings_file import SettingsFile
from afterword.hosts.shim import ShimHost


def hooks_file(home: Home, host: Host) -> HostFile:
    """The file that makes a host run our hooks."""
    if isinstance(host, ShimHost):
        commands = {event: entries.hook_command(home, host.name, event) for event in host.events}
        return OwnFile(host, host.hooks_file, "a module that runs our hooks", host.shim(commands))
    add, remove = partial(entries.add_hooks, home, host), partial(entries.remove_hooks, host)
    return SettingsFile(host, host.hooks_file, f"{len(host.hooks())} hooks", (add,), (remove,))


def server_file(home: Home, client: Client) -> SettingsFile:
    """The file that names our MCP server."""
    add, remove = partial(entries.add_server, home, client), partial(entries.remove_server, client)
    return SettingsFile(client, client.mcp_file, "the MCP server", (add,), (remove,))


def settings_files(home: Home, client: Client, *, allow_reading: bool) -> list[HostFile]:
    """Those for hooks, the MCP server and allow rules. Where one file takes several, it is listed once."""
    if not isinstance(client, Host):
        return [server_file(home, client)]
    files: dict[Path, HostFile] = {}
    rules = _rules_files(home, client) if allow_reading else ()
    for file in (hooks_file(home, client), server_file(home, client), *rules):
        known = files.get(file.path)
        if isinstance(known, SettingsFile) and isinstance(file, SettingsFile):
            holds, add, remove = (
                f"{known.holds} and {file.holds}",
                known.add + file.add,
                known.remove + file.remove,
            )
            files[file.path] = replace(known, holds=holds, add=add, remove=remove)
        else:
            files[file.path] = file
    return list(files.values())


def command_files(host: Host) -> list[OwnFile]:
    """Each command under the name that it has in this host, and any copy of ours under its other name."""
    holds = f"the commands {', '.join(spelled(host, name) for name in COMMANDS)}"
    files = []
    for command in COMMANDS.values():
        for name in (command.name, OTHER_NAME.format(command.name)):
            is_wanted = name == name_in(host, command.name)
            texts = host.command_texts(name, command).items()
            files += [OwnFile(host, path, holds, text if is_wanted else None) for path, text in texts]
    return files


def _rules_files(home: Home, host: Host) -> Iterator[HostFile]:
    try:
        vault = home.vault
    except AfterwordError:  # broken settings are a common reason to uninstall
        vault = home.root / "vault"
    if rules := host.allow_rules(vault):
        yield SettingsFile(host, rules.file, rules.holds, (rules.add,), (rules.remove,))
    for path, text in host.allow_files().items():
        yield OwnFile(host, path, "rules that allow our read-only tools", text)
