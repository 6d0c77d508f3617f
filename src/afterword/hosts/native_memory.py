"""What hosts remember by themselves: instruction files, and memory folders of their own.

Where it is unsure that a host loads something, this says that it does not: repeating a preference
costs a line of the brief, and leaving it out loses it.
"""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from afterword.home.projects import project_at
from afterword.hosts.locations import config_folder, hooks_file
from afterword.text.plain import decode

_FILE_LIMIT = 200_000
_CODEX_LIMIT = 32 * 1024
_INDEX_LINES, _INDEX_CHARACTERS = 200, 25_000
_SLUG_LIMIT = 200


@dataclass(frozen=True)
class MemoryFolder:
    """A folder of Claude Code's own notes."""

    path: Path
    project: str | None
    """None for the one folder that the user has chosen for all projects."""


def loaded_text(host: str, cwd: str) -> str:
    """The instructions and the memory index that `host` loads when it starts in `cwd`."""
    if not os.path.isabs(cwd):
        return ""
    folders = [Path(cwd), *Path(cwd).parents]
    user = config_folder(host)
    if host == "claude":
        names = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
        texts = [_read(user / "CLAUDE.md"), *(_read(folder / name) for folder in folders for name in names)]
    elif host == "codex":
        project = "\n".join(map(_agents_file, reversed(_within_repository(folders))))
        texts = [_agents_file(user), project.encode()[:_CODEX_LIMIT].decode(errors="ignore")]
    else:
        texts = [_read(folder / "GEMINI.md") for folder in (user, *_within_repository(folders))]
    if memory := own_folder(host, cwd):
        lines = _read(memory / "MEMORY.md").splitlines()[:_INDEX_LINES]
        texts.append("\n".join(lines)[:_INDEX_CHARACTERS])
    return "\n".join(filter(None, texts))


def own_folder(host: str, cwd: str) -> Path | None:
    """The host's own memory folder for `cwd`, whose index it loads. None if it has none or it is off."""
    if host == "gemini":
        names = _read_json(config_folder(host) / "projects.json").get("projects")
        name = names.get(cwd) if isinstance(names, dict) else None
        return config_folder(host) / "tmp" / name / "memory" if isinstance(name, str) else None
    if host != "claude" or not cwd:
        return None
    settings = _read_json(hooks_file(host))
    if settings.get("autoMemoryEnabled") is False or os.environ.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY") == "1":
        return None
    project = project_at(cwd)
    default = config_folder(host) / "projects" / slug(str(project.root) if project else cwd) / "memory"
    return _chosen_folder(settings) or default


def claude_memory_folders() -> tuple[list[MemoryFolder], list[Path]]:
    """Claude Code's memory folders that hold notes: those with a known scope, then those of no repository."""
    placed, unplaced = [], []
    chosen = _chosen_folder(_read_json(hooks_file("claude")))
    if chosen and chosen.is_dir():
        placed.append(MemoryFolder(chosen, None))
    for memory in sorted((config_folder("claude") / "projects").glob("*/memory")):
        if not any(memory.glob("*.md")):
            continue
        if project := project_of_memory(memory):
            placed.append(MemoryFolder(memory, project))
        else:
            unplaced.append(memory)
    return placed, unplaced


def project_of_memory(memory: Path) -> str | None:
    """The project of a memory folder that stands where Claude Code puts them, if it can be found."""
    return _project_of(memory.parent) if memory.parent.parent.name == "projects" else None


def slug(path: str) -> str:
    """Claude Code's folder name for a path. It works on UTF-16 units, as JavaScript does."""
    data = path.encode("utf-16-le", "surrogatepass")
    units = [data[at] | data[at + 1] << 8 for at in range(0, len(data), 2)]
    name = re.sub("[^A-Za-z0-9]", "-", "".join(map(chr, units)))
    if len(name) <= _SLUG_LIMIT:
        return name
    number = 0
    for unit in units:
        number = (number * 31 + unit) & 0xFFFFFFFF
    number, digits = min(number, 2**32 - number), ""
    while number or not digits:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"{name[:_SLUG_LIMIT]}-{digits}"


def _project_of(folder: Path) -> str | None:
    """A slug cannot be reversed, so look for the path that makes it: in transcripts, then on the disk."""
    for candidates in (_working_folders(folder), _paths_like(folder.name[:_SLUG_LIMIT], Path("/"))):
        projects = filter(None, map(project_at, candidates))
        names = {project.name for project in projects if slug(str(project.root)) == folder.name}
        if len(names) == 1:
            return names.pop()
    return None


def _working_folders(folder: Path) -> Iterator[str]:
    for transcript in islice(folder.glob("*.jsonl"), 5):
        if match := re.search(r'"cwd": ?("(?:[^"\\\n]|\\["\\/]|\\u[0-9a-fA-F]{4})*")', _read(transcript)):
            yield json.loads(match[1], strict=False)


def _paths_like(start: str, folder: Path) -> Iterator[Path]:
    try:
        children = [child for child in folder.iterdir() if not child.is_symlink()]
    except OSError:
        return
    for child in children:
        name = slug(str(child))[:_SLUG_LIMIT]
        if name == start:
            yield child
        if f"{start}-".startswith(f"{name}-"):
            yield from _paths_like(start, child)


def _chosen_folder(settings: dict[str, Any]) -> Path | None:
    chosen = settings.get("autoMemoryDirectory")
    return Path(os.path.expanduser(chosen)) if chosen and isinstance(chosen, str) else None


def _within_repository(folders: list[Path]) -> list[Path]:
    for depth, folder in enumerate(folders):
        if os.path.exists(folder / ".git"):
            return folders[: depth + 1]
    return folders[:1]


def _agents_file(folder: Path) -> str:
    return _read(folder / "AGENTS.override.md") or _read(folder / "AGENTS.md")


def _read(path: Path) -> str:
    if not os.path.isfile(path):
        return ""
    try:
        with path.open("rb") as file:
            return decode(file.read(_FILE_LIMIT))
    except OSError:
        return ""


def _read_json(path: Path) -> dict[str, Any]:
    try:
        value = json.loads(_read(path))
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
