"""The projects that a home knows."""

from collections.abc import Iterable

from afterword.home.project_names import scope_named
from afterword.home.projects import Scope
from afterword.store.store import Store


def project_named(store: Store, name: str, more: Iterable[str | None] = ()) -> Scope:
    """The project that a person means, among those with notes or sessions and `more`."""
    known = {*(line.project for line in store.index.listing()), *store.archive.projects(), *more}
    return scope_named(store.home, name, known)
