"""Pinning and muting: a person's ways to put a note into every brief, or keep it out of all."""

from pathlib import Path

from afterword.home import Home
from afterword.home.config import set_config
from afterword.home.errors import InputError
from afterword.store.store import Store
from afterword.store.vault.changes import Outcome, SetFields


def set_pinned(store: Store, note: str, pinned: bool, *, actor: str = "cli") -> Outcome:
    """Pin or unpin a note of the vault. A pin vouches for the text, so it must be a person who asks."""
    found = store.vault.get(note)
    if pinned and found.status != "active":
        step = (
            "approve it with `afterword review` first" if found.status == "proposed" else "pin its successor"
        )
        raise InputError(f"“{found.title}” is {found.status}, so it cannot be in the brief; {step}.")
    fields = {"pinned": True, "muted": None} if pinned else {"pinned": None}
    return store.write(SetFields(found.id, fields, "pin" if pinned else "unpin", found.revision), actor=actor)


def set_muted_in_config(home: Home, path: Path, muted: bool) -> None:
    """Mute or unmute a note of a folder or the team, whose file is not ours to write."""
    with home.lock("config"):
        others = [name for name in home.config.recall.muted if name != str(path)]
        set_config(home.config_file, "recall.muted", [*others, str(path)] if muted else others)
