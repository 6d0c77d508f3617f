"""Other Markdown trees, indexed in place and never written to."""

import os
from pathlib import Path

from afterword.home import Home
from afterword.home.config import set_config
from afterword.home.errors import InputError, NotFoundError
from afterword.home.projects import scope_at
from afterword.store.vault.files import Root, is_note_path


def roots(home: Home) -> list[Root]:
    """Every tree that holds notes: the vault, the team mirror, then the folders."""
    folders = [
        Root(_absolute(path), "folder", project or None)
        for path, project in home.config.vault.folders.items()
    ]
    return [Root(home.vault, "vault"), Root(home.team, "team"), *folders]


def add_folder(home: Home, path: str | Path, project: str | None = None) -> Root:
    """Start indexing a tree. It belongs to the repository that holds it, unless `project` is given.

    A `project` of "" makes it apply everywhere. Adding a folder again only changes its project.
    """
    folder = _absolute(path)
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder; give the path of a folder of Markdown files.")
    if project is None:
        project = scope_at(home, folder).project
    added = Root(folder, "folder", project or None)
    with home.lock("config"):
        for root in roots(home):
            if (root.path != folder or root.place != "folder") and _overlap(root, added):
                raise InputError(
                    f"{folder} overlaps {root.path}, which is already indexed; choose another folder."
                )
        _store(home, {**_others(home, folder), str(folder): project or ""})
    return added


def remove_folder(home: Home, path: str | Path) -> None:
    """Stop indexing a tree. Its files stay as they are."""
    folder = _absolute(path)
    with home.lock("config"):
        others = _others(home, folder)
        if len(others) == len(home.config.vault.folders):
            raise NotFoundError(f"{folder} was never added; `afterword folders list` shows those that were.")
        _store(home, others)


def _absolute(path: str | Path) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))


def _overlap(first: Root, second: Root) -> bool:
    return is_note_path(first, second.path / "a.md") or is_note_path(second, first.path / "a.md")


def _others(home: Home, folder: Path) -> dict[str, str]:
    return {path: project for path, project in home.config.vault.folders.items() if _absolute(path) != folder}


def _store(home: Home, folders: dict[str, str]) -> None:
    set_config(home.config_file, "vault.folders", folders)
