"""Opening a home: the place where the store is handed the step that writes its overviews."""

from afterword.home import Home
from afterword.recall.ranking.recaller import Recaller
from afterword.store.store import Store


def open_store(home: Home) -> Store:
    """The home's store. Nothing is read or created until it is used."""
    return Store(home, _write_overviews)


def open_recaller(home: Home, *, vectors: bool = True) -> Recaller:
    """A recaller over the home's store, for code that searches."""
    return Recaller(open_store(home), vectors=vectors)


def _write_overviews(store: Store) -> None:
    from afterword.recall.moments.overview import write_overviews  # a hook writes none

    write_overviews(store)
