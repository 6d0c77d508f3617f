"""Claude Code's settings, which may stand in the organisation's, the project's or the user's files."""

import sys
from pathlib import Path

from afterword.hosts.reading import json_file, up_to_repository

MANAGED = Path("/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code")


def managed_files(folder: Path) -> list[Path]:
    """The organisation's files, strongest first. `folder` holds the copy of what its server sets."""
    drop_ins = sorted((MANAGED / "managed-settings.d").glob("*.json"), reverse=True)
    return [folder / "remote-settings.json", *drop_ins, MANAGED / "managed-settings.json"]


def files_at(folder: Path, cwd: str) -> list[Path]:
    """The files that apply in `cwd`, strongest first."""
    local = up_to_repository(Path(cwd)) if cwd else []
    project = [each / ".claude" / name for name in ("settings.local.json", "settings.json") for each in local]
    return [*managed_files(folder), *project, folder / "settings.json"]


def setting(files: list[Path], key: str) -> tuple[object, Path | None]:
    """The value in the first file that has the key, and that file."""
    return next(((found[key], path) for path in files if key in (found := json_file(path))), (None, None))
