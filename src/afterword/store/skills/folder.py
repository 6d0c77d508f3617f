"""A skill folder in memory: read, validated and written."""

import hashlib
import os
import re
import shutil
import stat
import tempfile
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from afterword.home.errors import InputError
from afterword.store.vault.header import read_fields
from afterword.text.plain import one_line, visible

MAIN_FILE = "SKILL.md"
MAX_FILES = 1_000
MAX_BYTES = 25 * 2**20
MAX_MAIN_BYTES = 200_000
NAME = re.compile(r"(?=.{1,64}\Z)[a-z0-9]+(?:-[a-z0-9]+)*\Z")
_LITTER = (".git", ".DS_Store", "__pycache__")
_TAG = re.compile(r"</[A-Za-z][\w-]*>|<[A-Za-z][\w-]*\s*/>")


class SkillError(InputError):
    """A skill breaks the Agent Skills format or one of our limits."""


@dataclass(frozen=True, order=True)
class SkillFile:
    """One file, by its path inside the skill with `/` between folders."""

    path: str
    data: bytes = field(repr=False)
    executable: bool = False


@dataclass(frozen=True)
class Skill:
    """A valid skill. `make_skill` and `read_skill` are the ways to get one."""

    name: str
    description: str
    metadata: dict[str, str] = field(hash=False)
    files: tuple[SkillFile, ...]
    """SKILL.md first."""

    @property
    def text(self) -> str:
        """SKILL.md."""
        return self.files[0].data.decode("utf-8-sig")

    @cached_property
    def digest(self) -> str:
        """Changes with any file's name, content or right to run."""
        return digest_of(self.files)


def read_skill(folder: Path) -> Skill:
    """Read and validate a skill's folder."""
    skill = make_skill(read_files(folder))
    if skill.name != folder.name:
        raise SkillError(f"The skill in {folder} is named {skill.name!r}; give its folder the same name.")
    return skill


def make_skill(files: Iterable[SkillFile]) -> Skill:
    """Validate files from any source."""
    ordered = tuple(sorted(_checked(files), key=lambda file: (file.path != MAIN_FILE, file.path)))
    if not ordered or ordered[0].path != MAIN_FILE:
        raise SkillError(f"The skill has no {MAIN_FILE}; give the folder that holds one.")
    if len(ordered[0].data) > MAX_MAIN_BYTES:
        raise SkillError(f"{MAIN_FILE} is over {MAX_MAIN_BYTES:,} bytes; move detail into references/.")
    try:
        fields = read_fields(ordered[0].data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise SkillError(f"{MAIN_FILE} is not UTF-8, so hosts cannot read it; save it as UTF-8.") from None
    if problem := next(_header_problems(fields), None):
        raise SkillError(f"In the header of {MAIN_FILE}, {problem}; correct it.")
    return Skill(fields["name"], fields["description"].strip(), fields.get("metadata") or {}, ordered)


def read_files(folder: Path) -> list[SkillFile]:
    """Every file under a folder, within the limits."""
    if not folder.is_dir():
        raise SkillError(f"{folder} is not a folder; give the folder that holds {MAIN_FILE}.")
    return list(_checked(_walk(folder)))


def digest_of(files: Iterable[SkillFile]) -> str:
    """A hash of these files, in any order."""
    digest = hashlib.sha256()
    for file in sorted(files):
        digest.update(f"{file.path}\0{file.executable:d}\0{len(file.data)}\0".encode() + file.data)
    return digest.hexdigest()


def write_skill(skill: Skill, folder: Path) -> None:
    """Make `folder` hold exactly this skill. A host never sees half of one."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".afterword-", dir=folder.parent) as staging:
        new = Path(staging, "new")
        for file in skill.files:
            (new / file.path).parent.mkdir(parents=True, exist_ok=True)
            (new / file.path).write_bytes(file.data)
            (new / file.path).chmod(0o755 if file.executable else 0o644)
        if os.path.lexists(folder):
            folder.rename(Path(staging, "old"))
        new.rename(folder)


def delete_folder(folder: Path) -> None:
    """Remove a skill's folder. A link goes, and what it points to stays."""
    if folder.is_symlink():
        folder.unlink()
    elif folder.exists():
        shutil.rmtree(folder)


def _walk(root: Path) -> Iterator[SkillFile]:
    folders = [root]
    while folders:
        for path in sorted(folders.pop().iterdir()):
            if path.name in _LITTER:
                continue
            mode = path.lstat().st_mode
            if stat.S_ISDIR(mode):
                folders.append(path)
            elif not stat.S_ISREG(mode):
                raise SkillError(f"{path} is a link or a special file; put a copy of its content there.")
            else:
                with path.open("rb") as file:
                    data = file.read(min(path.stat().st_size, MAX_BYTES) + 1)
                yield SkillFile(path.relative_to(root).as_posix(), data, bool(mode & stat.S_IXUSR))


def _checked(files: Iterable[SkillFile]) -> Iterator[SkillFile]:
    names: set[str] = set()
    folders: set[str] = set()
    size = 0
    for file in files:
        if not _is_plain_path(file.path):
            raise SkillError(f"{one_line(file.path)!r} cannot be a path inside a skill; rename it.")
        name = unicodedata.normalize("NFC", file.path).casefold()  # as macOS compares them
        parents = set(map(str, PurePosixPath(name).parents))
        if name in names or name in folders or parents & names:
            raise SkillError(f"{file.path} clashes with another path in the skill; rename one of them.")
        names.add(name)
        folders |= parents
        size += len(file.data)
        if len(names) > MAX_FILES or size > MAX_BYTES:
            raise SkillError(
                f"A skill may hold {MAX_FILES:,} files and {MAX_BYTES >> 20} MiB; trim this one."
            )
        yield file


def _is_plain_path(path: str) -> bool:
    if len(path) > 500 or visible(path) != path or re.search(r"[\\\n\r\t]", path):
        return False
    refused = {"", ".", "..", *map(str.lower, _LITTER)}
    return all(part.lower() not in refused and len(part.encode()) < 256 for part in path.split("/"))


def _header_problems(fields: dict[str, Any]) -> Iterator[str]:
    name, description = fields.get("name"), fields.get("description")
    if not isinstance(name, str) or not NAME.match(name):
        yield "`name` must be 1 to 64 lower-case letters, digits and single inner hyphens"
    if not isinstance(description, str) or not 0 < len(description.strip()) <= 1024:
        yield "`description` must say in 1 to 1,024 characters what the skill does and when to use it"
    elif _TAG.search(description):
        yield "`description` may not hold XML tags"
    compatibility, metadata = fields.get("compatibility") or "", fields.get("metadata") or {}
    if not isinstance(compatibility, str) or len(compatibility) > 500:
        yield "`compatibility` must be text of at most 500 characters"
    if not isinstance(metadata, dict) or not all(isinstance(value, str) for value in metadata.values()):
        yield "`metadata` must map names to text"
