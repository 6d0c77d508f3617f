"""The copies of skills in hosts' folders. Only one that we wrote, and nobody changed, is ever touched."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from afterword.home import Home
from afterword.hosts.installed import found_clients
from afterword.hosts.registry import HOSTS
from afterword.store.skills.folder import Skill, SkillError, delete_folder, digest_of, read_files, write_skill


@dataclass(frozen=True)
class Step:
    """What was done with one copy. `reason` says why it was kept as it was."""

    name: str
    path: Path
    action: Literal["installed", "removed", "kept"]
    reason: str = ""

    def __str__(self) -> str:
        if self.action == "kept":
            return f"Left {self.path} as it is: {self.reason}."
        return f"{self.action.capitalize()} {self.path}."


def installed_copies(home: Home) -> list[Path]:
    """Each folder that we have installed a skill in."""
    return [Path(row["path"]) for row in home.db.execute("SELECT DISTINCT path FROM skill_copies ORDER BY 1")]


def install(home: Home, skill: Skill) -> list[Step]:
    """Put the skill where each host on this machine looks. A copy that is up to date gives no step."""
    folders = dict.fromkeys(HOSTS[name].skills_folder for name in found_clients() if name in HOSTS)
    steps = []
    for path in (folder / skill.name for folder in folders):
        present, recorded = _digest_at(path), _recorded(home, path)
        if present == skill.digest:
            continue
        if present is not None and present not in recorded:
            why = "it was edited there" if recorded else "a skill of that name is there, and it is not ours"
            steps.append(Step(skill.name, path, "kept", why))
            continue
        # Recorded first, so that a crash in between leaves a copy that we still know as ours.
        with home.transaction() as db:
            db.execute("INSERT OR IGNORE INTO skill_copies VALUES (?, ?)", (str(path), skill.digest))
        write_skill(skill, path)
        home.db.execute("DELETE FROM skill_copies WHERE path = ? AND digest != ?", (str(path), skill.digest))
        steps.append(Step(skill.name, path, "installed"))
    return steps


def uninstall(home: Home, path: Path) -> Step:
    """Remove one of `installed_copies`. One that was edited stays, and is no longer ours."""
    present = _digest_at(path)
    is_ours = present is None or present in _recorded(home, path)
    if is_ours:
        delete_folder(path)
    with home.transaction() as db:
        db.execute("DELETE FROM skill_copies WHERE path = ?", (str(path),))
    return (
        Step(path.name, path, "removed") if is_ours else Step(path.name, path, "kept", "it was edited there")
    )


def _recorded(home: Home, path: Path) -> set[str]:
    rows = home.db.execute("SELECT digest FROM skill_copies WHERE path = ?", (str(path),))
    return {row["digest"] for row in rows}


def _digest_at(path: Path) -> str | None:
    """None if nothing is there, and "" for something that we could not have written."""
    if not os.path.lexists(path):
        return None
    if path.is_symlink() or (path / ".git").exists():
        return ""
    try:
        return digest_of(read_files(path))
    except SkillError:
        return ""
