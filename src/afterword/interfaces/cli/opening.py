"""Opens the home's notes for a command. It is apart from `common`, which light commands import too."""

from afterword.home import Home
from afterword.recall.opening import open_recaller
from afterword.recall.ranking.recaller import Recaller


def open_memory(*, vectors: bool = True) -> Recaller:
    """The home's recaller, with an index that matches the files wherever it can be written."""
    recaller = open_recaller(Home(), vectors=vectors)
    recaller.store.refresh()
    return recaller
