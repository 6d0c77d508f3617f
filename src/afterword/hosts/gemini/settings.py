"""What in Gemini CLI's settings keeps our hooks from running, as its `HookRegistry` decides that."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any

from afterword.hosts import json_edit
from afterword.hosts.host import Obstacle
from afterword.hosts.reading import file_start

_SYSTEM = "/Library/Application Support/GeminiCli" if sys.platform == "darwin" else "/etc/gemini-cli"


def obstacles(folder: Path, cwd: Path, hook_name: str) -> Iterator[Obstacle]:
    """`folder` holds the user's settings."""
    system = Path(os.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or f"{_SYSTEM}/settings.json")
    defaults = os.environ.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH") or system.with_name("system-defaults.json")
    own = [system, folder / "settings.json", Path(defaults)]
    files = list(dict.fromkeys([system, cwd / ".gemini" / "settings.json", *own]))
    enabled, where = _setting(files, "hooksConfig", "enabled")
    if enabled is False:
        yield Obstacle(f"hooksConfig.enabled in {where} switches all hooks off; remove that setting.")
    for path in files:  # the lists of all files are joined
        disabled, _ = _setting([path], "hooksConfig", "disabled")
        if isinstance(disabled, list) and hook_name in disabled:
            yield Obstacle(f"hooksConfig.disabled in {path} names our hooks; take {hook_name!r} out of it.")
    trusted = _is_trusted(folder, cwd, _setting(own, "security", "folderTrust", "enabled")[0] is not False)
    if not trusted:
        sentence = (
            f"Gemini CLI runs no hook in {cwd}, which it does not trust; trust it with /permissions there."
        )
        yield Obstacle(sentence, is_certain=trusted is False)


def _is_trusted(folder: Path, cwd: Path, is_asked: bool) -> bool | None:
    """None for a folder that it has yet to ask about."""
    forced = os.environ.get("GEMINI_CLI_TRUST_WORKSPACE")
    if forced == "false" or os.environ.get("GEMINI_RESTRICTED_MODE") == "true":
        return False
    if forced == "true" or not is_asked:
        return True
    rules = _read(Path(os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or folder / "trustedFolders.json"))
    for path in sorted(rules, key=len, reverse=True):
        covered = os.path.dirname(path) if rules[path] == "TRUST_PARENT" else path
        if cwd.resolve().is_relative_to(os.path.realpath(covered)):
            return bool(rules[path] != "DO_NOT_TRUST")
    return None


def _setting(files: list[Path], *keys: str) -> tuple[Any, Path | None]:
    for path in files:
        found: Any = _read(path)
        value = reduce(lambda table, key: table.get(key) if isinstance(table, dict) else None, keys, found)
        if value is not None:
            return value, path
    return None, None


def _read(path: Path) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(value := json_edit.loads(file_start(path), comments=True, last_commas=True), dict):
            return value
    return {}
