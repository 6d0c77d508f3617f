"""Letting OpenCode read the vault. It has one permission for a folder outside the project, for every tool."""

from pathlib import Path

from afterword.hosts.client import Settings, ShapeError


def allow_reading(vault: Path, settings: Settings) -> None:
    """Open the folder, and have it still ask before an edit there. The last rule that matches wins."""
    rules = _spelled_out(settings, "permission")
    if rules.get("edit", rules.get("*", "allow")) not in ("ask", "deny"):
        edits = _spelled_out(rules, "edit")
        if edits.get("*") != "deny":
            edits.setdefault(_edit_pattern(vault), "ask")
    _spelled_out(rules, "external_directory").setdefault(f"{vault}/**", "allow")


def disallow_reading(vault: Path, settings: Settings) -> None:
    """Take both rules out, with any table that held nothing else."""
    rules = settings.get("permission")
    ours = (("edit", _edit_pattern(vault), "ask"), ("external_directory", f"{vault}/**", "allow"))
    for key, pattern, action in ours:
        if isinstance(rules, dict) and isinstance(rules.get(key), dict) and rules[key].get(pattern) == action:
            del rules[key][pattern]
            if not rules[key]:
                del rules[key]
            if not rules:
                del settings["permission"]


def _edit_pattern(vault: Path) -> str:
    """Edits are matched by their path from the project, which may begin with any number of `..`."""
    return f"*{vault.relative_to(Path.home() if vault.is_relative_to(Path.home()) else vault.parent)}/*"


def _spelled_out(parent: Settings, key: str) -> Settings:
    """A table of rules, in place of the one word that may stand for `{"*": word}`."""
    value = parent.get(key, {})
    table = parent[key] = {"*": value} if isinstance(value, str) else value
    if not isinstance(table, dict):
        raise ShapeError(f"{key!r} should be an object or a word")
    return table
