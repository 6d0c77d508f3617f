"""The notes that a clone's default branch has.

The clone may be a stranger's, with settings that name programs. Only `cat-file` and `ls-tree` are run,
which use no hook, filter or pager, and with every way to fetch a missing object shut.
"""

import io
import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from afterword.home.errors import StorageError
from afterword.home.files import read_text, stamp
from afterword.home.projects import Project
from afterword.store.repository.files import FOLDER, MAX_BYTES, MAX_NOTES, is_note_name
from afterword.text.plain import decode

_SECONDS = 10
_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_CONFIG_NOSYSTEM": "1",
    "LC_ALL": "C",
}


class GitError(StorageError):
    """git is missing, or could not read the clone."""


def state(project: Project) -> list[object]:
    """Something that changes whenever the default branch may have moved. It starts no process."""
    names = [*_candidates(project), "packed-refs", "reftable/tables.list"]
    with suppress(OSError):
        names.append(read_text(project.git / names[0]).removeprefix("ref:").strip().replace("\0", ""))
    return [(name, stamp(project.git / name)) for name in names]


def notes(project: Project) -> dict[str, str] | None:
    """The text of each note by its file name, or None if the clone has no default branch."""
    if not (project.git / "HEAD").is_file():
        return None
    wanted = "".join(f"{name}^{{commit}}\n" for name in _candidates(project))
    answers = (line.split() for line in _git(project, wanted, "cat-file", "--batch-check").splitlines())
    commit = next((answer[0].decode() for answer in answers if answer[1] == b"commit"), None)
    if commit is None:
        return None
    blobs: dict[str, str] = {}
    for entry in _git(project, "", "ls-tree", "-z", "-l", "--full-tree", commit, f"{FOLDER}/").split(b"\0")[
        :-1
    ]:
        about, _, path = os.fsdecode(entry).partition("\t")
        (mode, _, blob, size), name = about.split(), path.removeprefix(f"{FOLDER}/")
        is_file = mode.startswith("100") and size.isdecimal() and int(size) <= MAX_BYTES
        if is_file and is_note_name(name) and "/" not in name and len(blobs) < MAX_NOTES:
            blobs[name] = blob
    output = io.BytesIO(_git(project, "".join(f"{blob}\n" for blob in blobs.values()), "cat-file", "--batch"))
    return {name: decode(output.read(int(output.readline().split()[2]) + 1)[:-1]) for name in blobs}


def _candidates(project: Project) -> list[str]:
    """Git records the remote's default branch when it clones, and not when a remote is added."""
    if not project.remotes:
        return ["refs/heads/main", "refs/heads/master"]
    remote = "origin" if "origin" in project.remotes else project.remotes[0]
    return [f"refs/remotes/{remote}/{name}" for name in ("HEAD", "main", "master")]


def _git(project: Project, given: str, *arguments: str) -> bytes:
    folders = map(Path, os.get_exec_path())
    inside = (project.worktree, project.root)  # as a virtual environment or node_modules/.bin may be
    outside = [f for f in folders if f.is_absolute() and not any(map(f.resolve().is_relative_to, inside))]
    if not (program := shutil.which("git", path=os.pathsep.join(map(str, outside)))):
        raise GitError("git is not on PATH")
    command = [program, "--no-pager", f"--git-dir={project.git}", "-c", "core.fsmonitor=false", *arguments]
    try:
        done = subprocess.run(
            command,
            input=os.fsencode(given),
            capture_output=True,
            cwd="/",
            env=_ENVIRONMENT,
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise GitError(f"git took over {_SECONDS} seconds") from None
    if done.returncode:
        raise GitError(decode(done.stderr).strip().rpartition("\n")[2] or "git failed")
    return done.stdout
