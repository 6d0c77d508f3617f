"""Our entries in other programs' settings: what they look like, and how they get in and out."""

import re
import shlex
from collections.abc import Iterator

from afterword.home import Home
from afterword.hosts.client import SERVER_NAME, Client, Settings, member
from afterword.hosts.host import Host
from afterword.hosts.registry import HOSTS

_OUR_HOOK = re.compile(r"/bin/afterword-hook'? \w+ \w+ 2>/dev/null (?:\|\| echo '[^']*' )?\|\| true$")
_HOME_GONE = "Afterword: its home was moved or deleted, so memory is off. Run afterword setup again."


def hook_command(home: Home, host: str, event: str) -> str:
    """The command to register.

    `|| true` is there because exit status 2, or a missing program, makes a host block the prompt.
    """
    warning = start_warning(HOSTS[host], event, _HOME_GONE)
    return _command(home, host, event, f"|| {warning} " if warning else "")


def is_current(home: Home, host: str, event: str, command: str) -> bool:
    """Whether a registered command leads to this home. The first release's has no warning."""
    return command in (hook_command(home, host, event), _command(home, host, event, ""))


def start_warning(host: Host, event: str, message: str) -> str:
    """A shell command that shows the person a message, if the event is a start that can carry one."""
    output = host.message_output(message) if host.events.get(event) == "start" else {}
    lines = host.printed(output).splitlines() if output else []
    return f"echo {shlex.quote(lines[0])}" if lines else ""


def _command(home: Home, host: str, event: str, on_failure: str) -> str:
    launcher = shlex.quote(str(home.root / "bin" / "afterword-hook"))
    return f"{launcher} {host} {event} 2>/dev/null {on_failure}|| true"


def our_hooks(settings: Settings) -> Iterator[tuple[str, Settings]]:
    """Each hook of ours, whichever home it points to, with its event."""
    return ((event, hook) for event, _, hook in _with_matchers(settings))


def missing_hooks(host: Host, settings: Settings) -> list[tuple[str, str]]:
    """The (event, matcher) pairs that have no entry of ours."""
    return _paired(host, settings)[0]


def _paired(host: Host, settings: Settings) -> tuple[list[tuple[str, str]], list[tuple[str, Settings]]]:
    """The pairs that lack an entry, and the entries that are for no pair."""
    missing, unplaced, surplus = host.hooks(), [], []
    for event, matcher, hook in _with_matchers(settings):
        if (event, matcher) in missing:
            missing.remove((event, matcher))
        else:
            unplaced.append((event, matcher, hook))
    for event, matcher, hook in unplaced:  # a matcher that the person changed stays as it is
        pair = next((pair for pair in missing if pair[0] == event), None)
        if pair and (event, matcher) not in host.hooks():
            missing.remove(pair)
        else:
            surplus.append((event, hook))
    return missing, surplus


def _with_matchers(settings: Settings) -> Iterator[tuple[str, str, Settings]]:
    events = settings.get("hooks")
    for event, groups in events.items() if isinstance(events, dict) else ():
        for group in groups if isinstance(groups, list) else ():
            hooks = group.get("hooks", [group]) if isinstance(group, dict) else None
            for hook in hooks if isinstance(hooks, list) else ():
                if isinstance(hook, dict) and is_our_command(hook.get("command")):
                    yield event, group.get("matcher") or "", hook


def is_our_command(command: object) -> bool:
    """Whether `setup` wrote this hook command."""
    return isinstance(command, str) and bool(_OUR_HOOK.search(command))


def add_hooks(home: Home, host: Host, settings: Settings) -> None:
    """Leave one hook of ours for each pair. New ones go last, since Codex trusts hooks by position."""
    if host.flat_hooks:
        settings.setdefault("version", 1)
    missing, surplus = _paired(host, settings)
    for event, hook in surplus:
        _drop_hook(settings, event, hook)
    for event, hook in our_hooks(settings):
        # Any change to a command makes Codex withdraw its trust.
        if not (host.trust_step and is_current(home, host.name, event, hook["command"])):
            hook["command"] = hook_command(home, host.name, event)
    for event, matcher in missing:
        group = _hook_group(home, host, event, matcher)
        member(member(settings, "hooks", dict), event, list).append(group)


def remove_hooks(host: Host, settings: Settings) -> None:
    """Take our hooks out, with any group or list that held nothing else."""
    for event, hook in list(our_hooks(settings)):
        _drop_hook(settings, event, hook)
        if host.flat_hooks and settings == {"version": 1}:
            settings.clear()


def server_entry(client: Client, settings: Settings) -> object:
    """What is registered under our MCP server's name, if anything."""
    servers = settings.get(client.servers_key)
    return servers.get(SERVER_NAME) if isinstance(servers, dict) else None


def add_server(home: Home, client: Client, settings: Settings) -> None:
    """Register `afterword mcp`. Another server under that name, such as a team's, is left alone."""
    entry = member(member(settings, client.servers_key, dict), SERVER_NAME, dict)
    if not entry or _is_our_server(entry):
        client.fill_server(entry, str(home.root / "bin" / "afterword"))


def remove_server(client: Client, settings: Settings) -> None:
    """Take `afterword mcp` out."""
    if _is_our_server(server_entry(client, settings)):
        key = client.servers_key
        del settings[key][SERVER_NAME]
        if not settings[key]:
            del settings[key]


def _is_our_server(entry: object) -> bool:
    command = entry.get("command") if isinstance(entry, dict) else None
    return str(command[0] if command and isinstance(command, list) else command).endswith("/bin/afterword")


def _hook_group(home: Home, host: Host, event: str, matcher: str) -> Settings:
    group: Settings = {"matcher": matcher} if matcher else {}
    entry = host.hook_entry(event, hook_command(home, host.name, event))
    return group | (entry if host.flat_hooks else {"hooks": [entry]})


def _drop_hook(settings: Settings, event: str, hook: Settings) -> None:
    groups = settings["hooks"][event]
    for position, group in enumerate(groups):
        hooks = group.get("hooks", [group]) if isinstance(group, dict) else None
        if isinstance(hooks, list) and any(other is hook for other in hooks):
            group["hooks"] = [other for other in hooks if other is not hook]
            if not group["hooks"]:
                del groups[position]
            break
    if not groups:
        del settings["hooks"][event]
    if not settings["hooks"]:
        del settings["hooks"]
