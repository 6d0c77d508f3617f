"""Wiring Afterword into hosts and MCP clients, out again, and checking what is there."""

import copy
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from afterword.home import Home
from afterword.home.errors import InputError
from afterword.hosts import entries
from afterword.hosts.client import Client, Settings
from afterword.hosts.host import Host, Switch
from afterword.hosts.registry import CLIENTS, HOSTS
from afterword.hosts.settings_file import SettingsFile


@dataclass(frozen=True)
class Edit:
    """A change to one file that has been worked out and not yet made."""

    file: SettingsFile
    adding: bool
    diff: str

    def apply(self, home: Home) -> None:
        """Make the change, to the file as it is now: a running host may have saved it meanwhile."""
        with home.lock("setup"):
            before, after = _before_and_after(home, self.file, adding=self.adding)
            if before != after:
                self.file.write(home, before, after)


def plan_setup(home: Home, clients: Iterable[str]) -> list[Edit]:
    """The edits that would wire these programs. Raises `InputError` if any of their files is unusable."""
    files = [file for name in clients for file in _files(home, CLIENTS[name])]
    return _plan(home, files, adding=True)


def plan_uninstall(home: Home) -> list[Edit]:
    """The edits that would take every entry of ours out. Files that never name us are not even parsed."""
    files = [file for client in CLIENTS.values() for file in _files(home, client) if _mentions_us(file)]
    return _plan(home, files, adding=False)


def wired_hosts(home: Home) -> list[str]:
    """The hosts whose user settings hold any hook of ours."""
    return [
        name for name, host in HOSTS.items() if _mentions_us(_files(home, host)[0]) and registered_hooks(name)
    ]


def registered_hooks(host: str) -> dict[str, str]:
    """Our command for each event, exactly as the host will give it to a shell."""
    file = _files(Home(), HOSTS[host])[0]
    return {event: hook["command"] for event, hook in entries.our_hooks(file.parse(file.read()))}


def lacks_hooks(home: Home, host: Host) -> bool:
    """Whether a host has some of our hooks and not all, as after an upgrade."""
    file = _files(home, host)[0]
    settings = file.parse(file.read())
    return any(entries.our_hooks(settings)) and bool(entries.missing_hooks(host, settings))


def problems(home: Home) -> list[tuple[str, str]]:
    """What is wrong with each wired program's settings, as (program, sentence with the fix)."""
    found: list[tuple[str, str]] = []
    for client in CLIENTS.values():
        files = _files(home, client)
        if any(map(_mentions_us, files)):
            try:
                found += [(client.name, problem) for problem in _problems(home, client, files)]
            except InputError as error:
                found.append((client.name, str(error)))
    return found


def _problems(home: Home, client: Client, files: list[SettingsFile]) -> Iterator[str]:
    data = [file.read() for file in files]
    if not any(file.has_ours(text) for file, text in zip(files, data, strict=True)):
        return
    values = [file.parse(text) for file, text in zip(files, data, strict=True)]
    fix = f"run `afterword setup --host {client.name}`."
    if isinstance(client, Host):
        registered = registered_hooks(client.name)
        if missing := dict(entries.missing_hooks(client, values[0])):
            yield f"{files[0].path} lacks a hook of ours for {', '.join(missing)}; {fix}"
        if any(
            command != entries.hook_command(home, client.name, event) for event, command in registered.items()
        ):
            yield f"The hooks in {files[0].path} lead to a home other than {home.root}; {fix}"
        by_path = {file.path: value for file, value in zip(files, values, strict=True)}
        if (switch := client.hooks_off) and _is_set(switch, by_path[switch.file]):
            yield f"{switch.key} in {switch.file} switches all hooks off; remove that setting."
    current = copy.deepcopy(values[-1])
    if entries.server_entry(client, current):  # a person may well want hooks and no MCP server
        entries.add_server(home, client, current)
    if current != values[-1]:
        yield f"The MCP server in {files[-1].path} leads to a home other than {home.root}; {fix}"


def _is_set(switch: Switch, settings: Settings) -> bool:
    value: object = settings
    for key in switch.key.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value is switch.value


def _files(home: Home, client: Client) -> list[SettingsFile]:
    """A program's files: that for hooks first, that for MCP servers last. One file may be both."""
    add_server = partial(entries.add_server, home, client)
    remove_server = partial(entries.remove_server, client)
    server = SettingsFile(client, client.mcp_file, "the MCP server", (add_server,), (remove_server,))
    if not isinstance(client, Host):
        return [server]
    add_hooks = partial(entries.add_hooks, home, client)
    path, hooks = client.hooks_file, f"{len(client.hooks())} hooks"
    if path == server.path:
        both = f"{hooks} and {server.holds}"
        return [
            SettingsFile(client, path, both, (add_hooks, add_server), (entries.remove_hooks, remove_server))
        ]
    return [SettingsFile(client, path, hooks, (add_hooks,), (entries.remove_hooks,)), server]


def _mentions_us(file: SettingsFile) -> bool:
    return b"afterword" in (file.read() or b"")


def _before_and_after(home: Home, file: SettingsFile, *, adding: bool) -> tuple[bytes | None, bytes | None]:
    before = file.read()
    return before, file.with_ours(before) if adding else file.without_ours(home, before)


def _plan(home: Home, files: list[SettingsFile], *, adding: bool) -> list[Edit]:
    edits = []
    for file in files:
        before, after = _before_and_after(home, file, adding=adding)
        if before != after:
            edits.append(Edit(file, adding, file.diff(before, after)))
    return edits
