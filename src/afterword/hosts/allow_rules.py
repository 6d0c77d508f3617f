"""What `setup` offers to let an agent do without a permission prompt."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from afterword.hosts.client import Settings, member

READING_TOOLS = ("recall", "search", "fetch", "search_sessions", "handover", "skills")
"""The MCP tools that change nothing and cost nothing."""
READING_COMMANDS = ("search", "handover", "sessions")
"""The read-only commands that injected text sends an agent to."""


class AllowRules(NamedTuple):
    """How rules that spare permission prompts get into a settings file, and out again."""

    file: Path
    holds: str
    add: Callable[[Settings], None]
    remove: Callable[[Settings], None]


def listed_rules(file: Path, rules: Sequence[str]) -> AllowRules:
    """For a host that keeps its rules as a list of strings in `permissions.allow`."""

    def add(settings: Settings) -> None:
        allowed = member(member(settings, "permissions", dict), "allow", list)
        allowed += [rule for rule in rules if rule not in allowed]

    def remove(settings: Settings) -> None:
        permissions = settings.get("permissions")
        allowed = permissions.get("allow") if isinstance(permissions, dict) else None
        if isinstance(allowed, list) and any(rule in allowed for rule in rules):
            allowed[:] = [rule for rule in allowed if rule not in rules]
            if permissions == {"allow": []}:
                del settings["permissions"]

    return AllowRules(file, "rules that allow our read-only tools and reading the vault", add, remove)
