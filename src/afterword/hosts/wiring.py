"""Wiring Afterword into hosts and MCP clients, out again, and checking what is there."""

import copy
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from afterword.home import Home
from afterword.home.errors import InputError
from afterword.hosts import entries
from afterword.hosts.client import Client
from afterword.hosts.file_list import command_files, hooks_file, server_file, settings_files
from afterword.hosts.host import Host, Switch
from afterword.hosts.host_file import HostFile, OwnFile
from afterword.hosts.registry import CLIENTS, HOSTS
from afterword.hosts.settings_file import SettingsFile
from afterword.hosts.shim import commands_in_shim
from afterword.text.plain import decode


@dataclass(frozen=True)
class Edit:
    """A change to one file that has been worked out and not yet made."""

    file: HostFile
    adding: bool
    diff: str

    def apply(self, home: Home) -> None:
        """Make the change, to the file as it is now: a running host may have saved it meanwhile.

        Raises `InputError`, with the change to make by hand, if the file cannot be written.
        """
        with home.lock("setup"):
            before, after = _before_and_after(home, self.file, adding=self.adding)
            if before != after and self.file.is_read_only():
                raise InputError(
                    f"{self.file.path} is read-only, so it was left alone; make this change wherever "
                    f"that file comes from:\n{self.diff}"
                )
            if before != after:
                self.file.write(home, before, after)


def apply_all(home: Home, edits: Iterable[Edit]) -> list[str]:
    """Make every edit that can be made, and return what to say of each that cannot."""
    refusals = []
    for edit in edits:
        try:
            edit.apply(home)
        except InputError as error:
            refusals.append(str(error))
    return refusals


def plan_setup(home: Home, clients: Iterable[str], *, allow_reading: bool = False) -> list[Edit]:
    """The edits that would wire these programs. Raises `InputError` if any of their files is unusable."""
    files = [file for name in clients for file in _files(home, CLIENTS[name], allow_reading)]
    return _plan(home, files, adding=True)


def plan_uninstall(home: Home) -> list[Edit]:
    """The edits that would take everything of ours out. Files that never name us are not even parsed."""
    files = [file for client in CLIENTS.values() for file in _files(home, client, True) if _mentions_us(file)]
    return _plan(home, files, adding=False)


def wired_hosts(home: Home) -> list[str]:
    """The hosts whose user settings hold any hook of ours."""
    return [name for name in HOSTS if registered_hooks(name)]


def registered_hooks(host: str) -> dict[str, str]:
    """Our command for each event, exactly as the host will give it to a shell."""
    file = hooks_file(Home(), HOSTS[host])
    if not _mentions_us(file):
        return {}
    if isinstance(file, SettingsFile):
        return {event: hook["command"] for event, hook in entries.our_hooks(file.parse(file.read()))}
    commands = commands_in_shim(decode(file.read() or b""))
    return {event: command for event, command in commands.items() if entries.is_our_command(command)}


def lacks_hooks(home: Home, host: Host) -> bool:
    """Whether a host has some of our hooks and not all, as after an upgrade."""
    return bool(registered_hooks(host.name) and _missing_events(host, hooks_file(home, host)))


def problems(home: Home) -> list[tuple[str, str]]:
    """What is wrong with each wired program's settings, as (program, sentence with the fix)."""
    found: list[tuple[str, str]] = []
    for client in CLIENTS.values():
        try:
            found += [(client.name, problem) for problem in _problems(home, client)]
        except InputError as error:
            found.append((client.name, str(error)))
    return found


def _problems(home: Home, client: Client) -> Iterator[str]:
    server, fix = server_file(home, client), f"run `afterword setup --host {client.name}`."
    has_server = _mentions_us(server) and server.has_ours(server.read())
    if isinstance(client, Host) and (registered_hooks(client.name) or (has_server and client.needs_hooks)):
        yield from (f"{problem}; {fix}" for problem in _hook_problems(home, client))
        if (switch := client.hooks_off) and _is_set(client, switch):
            yield f"{switch.key} in {switch.file} switches all hooks off; remove that setting."
        yield from (found.sentence for found in client.obstacles(Path.cwd()) if found.is_certain)
    if has_server:  # a person may well want hooks and no MCP server
        settings = server.parse(server.read())
        current = copy.deepcopy(settings)
        entries.add_server(home, client, current)
        if current != settings:
            yield f"The MCP server in {server.path} leads to a home other than {home.root}; {fix}"


def _hook_problems(home: Home, host: Host) -> Iterator[str]:
    file, registered = hooks_file(home, host), registered_hooks(host.name)
    data = file.read()
    if missing := _missing_events(host, file):
        yield f"{file.path} lacks a hook of ours for {', '.join(missing)}"
    if not all(entries.is_current(home, host.name, event, command) for event, command in registered.items()):
        yield f"The hooks in {file.path} lead to a home other than {home.root}"
    elif isinstance(file, OwnFile) and file.has_ours(data) and file.with_ours(data) != data:
        yield f"{file.path} is not the one that this version of Afterword writes"


def _missing_events(host: Host, file: HostFile) -> list[str]:
    if isinstance(file, SettingsFile):
        return list(dict(entries.missing_hooks(host, file.parse(file.read()))))
    registered = registered_hooks(host.name)
    return [event for event in host.events if event not in registered]


def _is_set(host: Host, switch: Switch) -> bool:
    file = SettingsFile(host, switch.file, "", (), ())
    value: object = file.parse(file.read())
    for key in switch.key.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value is switch.value


def _files(home: Home, client: Client, allow_reading: bool) -> list[HostFile]:
    commands = command_files(client) if isinstance(client, Host) else []
    return [*settings_files(home, client, allow_reading=allow_reading), *commands]


def _mentions_us(file: HostFile) -> bool:
    return b"afterword" in (file.read() or b"")


def _before_and_after(home: Home, file: HostFile, *, adding: bool) -> tuple[bytes | None, bytes | None]:
    before = file.read()
    return before, file.with_ours(before) if adding else file.without_ours(home, before)


def _plan(home: Home, files: list[HostFile], *, adding: bool) -> list[Edit]:
    edits = []
    for file in files:
        before, after = _before_and_after(home, file, adding=adding)
        if before != after:
            edits.append(Edit(file, adding, file.diff(before, after)))
    return edits
