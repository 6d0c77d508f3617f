"""Opens the home's notes for a command. It is apart from `common`, which light commands import too."""

from afterword.home import Home
from afterword.recall.ranking.recaller import Recaller
from afterword.store.vault.store import Vault


def open_memory(*, vectors: bool = True) -> Recaller:
    """The home's recaller, with an index that matches the files wherever it can be written."""
    recaller = Recaller(Home(), vectors=vectors)
    if recaller.home.is_writable():
        Vault(recaller.home).reconcile()
        recaller.index.refresh()
    return recaller
