"""Noticing clones, checkouts and pulls. This runs at every hook, so git is started only after a change."""

import os
import shutil
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from afterword.home import Home
from afterword.home.files import stamp
from afterword.home.notices import clear_fault
from afterword.home.projects import Project, project_at
from afterword.store.repository import files, records
from afterword.text.plain import digest, well_formed

Reindex = Callable[[list[Path]], object]
_RETRY_SECONDS = 60


def follow(home: Home, folder: str | Path, reindex: Reindex) -> None:
    """Bring what is known of the working tree that holds `folder` up to date, if it has changed."""
    project = project_at(folder)
    if project is None or well_formed(path := str(project.worktree)) != path:
        return
    known, is_trusted = records.stamp_of(home, path), records.is_trusted(home, project)
    if known is None and not is_trusted and not os.path.isdir(project.worktree / files.FOLDER):
        return
    seen = _seen(project, is_trusted)
    if known in (_stamp(home, path, seen), _stamp(home, path, seen, failed=True)) or not home.is_writable():
        return
    from afterword.store.repository.updating import update  # loads YAML, which a quiet hook has no time for

    with home.lock("repository", timeout=5):
        tree, worked = update(home, project, is_trusted)
        reindex([tree.folder, records.stand_ins(home, path)])
        records.save(home, replace(tree, stamp=_stamp(home, path, seen, failed=not worked)))


def prune(home: Home, reindex: Reindex) -> None:
    """Drop the notes of working trees that have gone. One that comes back is found again."""
    for tree in records.worktrees(home):
        if (project := project_at(tree.path)) is None or str(project.worktree) != tree.path:
            stand_ins = records.stand_ins(home, tree.path)
            shutil.rmtree(stand_ins, ignore_errors=True)
            records.drop(home, tree.path)
            clear_fault(home, "repository")  # one that is still broken reports itself again
            reindex([tree.folder, stand_ins])


def _seen(project: Project, is_trusted: bool) -> str:
    """Taken before anything is read, so that a change meanwhile is seen next time."""
    from afterword.store.repository import default_branch  # most folders never get this far

    notes = files.state(project.worktree / files.FOLDER)
    return repr((project.name, project.checkout, is_trusted, default_branch.state(project), notes))


def _stamp(home: Home, path: str, seen: str, *, failed: bool = False) -> str:
    retry = str(time.time() // _RETRY_SECONDS) if failed else ""
    return digest(seen, str(stamp(records.stand_ins(home, path))), retry)
