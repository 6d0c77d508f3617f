"""The skills in the vault, and what a person has said about each."""

import shutil
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from afterword.home import Home
from afterword.home.errors import ChangedError, NotFoundError
from afterword.home.files import write_atomic
from afterword.store.skills.copies import Step, install, installed_copies, uninstall
from afterword.store.skills.folder import Skill, SkillError, make_skill, read_skill, write_skill
from afterword.store.vault.header import set_fields
from afterword.store.vault.mount import is_away
from afterword.text.plain import one_line

Status = Literal["new", "changed", "approved", "declined", "invalid"]


@dataclass(frozen=True)
class Entry:
    """A folder under `vault/skills/`. An invalid one has a `problem` in place of a `skill`."""

    name: str
    folder: Path
    status: Status
    skill: Skill | None
    problem: str = ""

    @property
    def waiting(self) -> bool:
        """Whether a person has yet to see it as it is now."""
        return self.status in ("new", "changed")


def entries(home: Home) -> list[Entry]:
    """Every skill in the vault, by name."""
    return [_read_entry(home, folder) for folder in _folders(home).values()]


def entry(home: Home, name: str) -> Entry:
    """One skill. Raises `NotFoundError`."""
    folder = _folders(home).get(name)
    if folder is None:
        raise NotFoundError(f"There is no skill {one_line(name, 80)!r}; `afterword skills list` shows them.")
    return _read_entry(home, folder)


def add_skill(home: Home, skill: Skill) -> Entry:
    """Keep a skill in the vault, where it waits for approval. One that it replaces goes to the backups."""
    with home.lock("skills"):
        old = entry(home, skill.name) if skill.name in _folders(home) else None
        if old and old.skill == skill:
            return old
        if old:
            _move_to_backups(home, old.folder)
        write_skill(skill, home.vault / "skills" / skill.name)
        return entry(home, skill.name)


def approve(home: Home, name: str, digest: str) -> list[Step]:
    """Install the skill that a person has seen. Raises `ChangedError` if that is not what is there now."""
    with home.lock("skills"):
        skill = _as_seen(home, name, digest)
        _record(home, name, "approved", digest)
        return install(home, skill)


def decline(home: Home, name: str, digest: str) -> None:
    """Stop asking about this version. An earlier one that was approved stays installed."""
    with home.lock("skills"):
        _as_seen(home, name, digest)
        _record(home, name, "declined", digest)


def set_metadata(home: Home, name: str, key: str, value: str | None) -> Entry:
    """Set one key under `metadata`, or remove it. An approved skill stays approved."""
    with home.lock("skills"):
        old = entry(home, name)
        if old.skill is None:
            raise SkillError(old.problem)
        metadata = {k: v for k, v in {**old.skill.metadata, key: value}.items() if v is not None}
        main = replace(
            old.skill.files[0], data=set_fields(old.skill.text, {"metadata": metadata or None}).encode()
        )
        skill = make_skill([main, *old.skill.files[1:]])
        write_atomic(old.folder / main.path, main.data)
        if old.status == "approved":
            approve(home, name, skill.digest)
        return entry(home, name)


def remove_skill(home: Home, name: str) -> list[Step]:
    """Uninstall a skill, and move it from the vault to the backups."""
    with home.lock("skills"):
        _move_to_backups(home, entry(home, name).folder)
        home.db.execute("DELETE FROM skill_reviews WHERE name = ?", (name,))
        return [uninstall(home, path) for path in installed_copies(home) if path.name == name]


def sync(home: Home) -> list[Step]:
    """Install every approved skill, and uninstall those that have left the vault."""
    with home.lock("skills"):
        found = entries(home)
        steps = [s for e in found if e.skill and e.status == "approved" for s in install(home, e.skill)]
        if not home.vault.is_dir() or is_away(
            home
        ):  # an unmounted disk is not a request to remove everything
            return steps
        names = {each.name for each in found}
        return steps + [uninstall(home, path) for path in installed_copies(home) if path.name not in names]


def _folders(home: Home) -> dict[str, Path]:
    folders = sorted((home.vault / "skills").glob("[!.]*"))
    return {folder.name: folder for folder in folders if folder.is_dir()}


def _read_entry(home: Home, folder: Path) -> Entry:
    try:
        skill = read_skill(folder)
    except (SkillError, OSError) as error:
        return Entry(folder.name, folder, "invalid", None, str(error))
    query = "SELECT approved, declined FROM skill_reviews WHERE name = ?"
    approved, declined = home.db.execute(query, (skill.name,)).fetchone() or (None, None)
    answers: dict[str | None, Status] = {declined: "declined", approved: "approved"}
    return Entry(skill.name, folder, answers.get(skill.digest, "changed" if approved else "new"), skill)


def _as_seen(home: Home, name: str, digest: str) -> Skill:
    skill = entry(home, name).skill
    if skill is None or skill.digest != digest:
        raise ChangedError(f"The skill {name} changed after it was shown; look at it again.")
    return skill


def _record(home: Home, name: str, answer: Literal["approved", "declined"], digest: str) -> None:
    with home.transaction() as db:
        db.execute("INSERT OR IGNORE INTO skill_reviews (name) VALUES (?)", (name,))
        db.execute(f"UPDATE skill_reviews SET {answer} = ? WHERE name = ?", (digest, name))


def _move_to_backups(home: Home, folder: Path) -> None:
    backups = home.root / "backups" / "skills"
    backups.mkdir(parents=True, exist_ok=True)
    shutil.move(folder, backups / f"{folder.name}-{time.time_ns()}")
