"""Finding the project that a person means by a short name, a remote or a folder."""

import os
from collections import Counter
from collections.abc import Iterable

from afterword.home.errors import InputError
from afterword.home.paths import Home
from afterword.home.projects import Scope, normalise_remote, scope_at
from afterword.text.plain import one_line

_MOST_NAMED = 5


def scope_named(home: Home, name: str, known: Iterable[str | None]) -> Scope:
    """The scope of a project, given as one of `known`, the end of one (`shop`), its remote or a clone."""
    projects = sorted(set(filter(None, known)))
    wanted = normalise_remote(name) or name.strip().rstrip("/").lower()
    matches = [project for project in projects if project == name] or [
        project for project in projects if f"/{project.lower()}".endswith(f"/{wanted}")
    ]
    if len(matches) == 1:
        return Scope.of(matches[0])
    folder = os.path.expanduser(name)
    if not matches and os.path.isdir(folder) and (scope := scope_at(home, folder)).project:
        return scope
    shown = one_line(name, 60)
    if matches:
        raise InputError(f"More than one project is called {shown!r}; choose from {_listed(matches)}.")
    choices = f"choose from {_listed(projects)}, or " if projects else ""
    raise InputError(f"No project is called {shown!r}; {choices}give the folder of a repository.")


def short_names(known: Iterable[str | None]) -> dict[str, str]:
    """For each project, the shortest end of its name that no other has."""
    ends = {name: _ends(name) for name in filter(None, known)}
    uses = Counter(end for each in ends.values() for end in each)
    return {name: next((end for end in each if end and uses[end] == 1), name) for name, each in ends.items()}


def _ends(name: str) -> list[str]:
    parts = name.split("/")
    return ["/".join(parts[start:]) for start in reversed(range(len(parts)))]


def _listed(projects: list[str]) -> str:
    return ", ".join(projects[:_MOST_NAMED]) + (" and others" if len(projects) > _MOST_NAMED else "")
