"""Opens the home's notes for a command. It is apart from `common`, which light commands import too."""

import os

from afterword.home import Home
from afterword.recall.opening import open_recaller
from afterword.recall.ranking.recaller import Recaller
from afterword.runtime.remote import share_encoder
from afterword.store.store import Store
from afterword.store.vault import forgotten


def open_memory(*, vectors: bool = True) -> Recaller:
    """The home's recaller, with an index that matches the files wherever it can be written."""
    recaller = share_encoder(open_recaller(Home(), vectors=vectors))
    recaller.store.refresh()
    recaller.store.follow(os.curdir)
    forget_as_elsewhere(recaller.store)
    return recaller


def forget_as_elsewhere(store: Store) -> None:
    """Carry out what was forgotten in another home that shares the vault."""
    if (store.home.vault / forgotten.FOLDER).exists():
        from afterword.manage.forget.elsewhere import catch_up  # slow to import, and most vaults have none

        catch_up(store)
