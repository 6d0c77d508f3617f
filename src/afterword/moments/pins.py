"""Pinning: a person's way to put a note into every brief."""

from afterword.home.errors import InputError
from afterword.moments.overview import write_overviews
from afterword.recall.recaller import Recaller
from afterword.vault.changes import Outcome, SetFields
from afterword.vault.store import Vault


def set_pinned(recaller: Recaller, note: str, pinned: bool, *, actor: str = "user") -> Outcome:
    """Pin or unpin a note of the vault. A pin vouches for the text, so it must be a person who asks."""
    vault = Vault(recaller.home)
    found = vault.get(note)
    if pinned and found.status != "active":
        step = (
            "approve it with `afterword review` first" if found.status == "proposed" else "pin its successor"
        )
        raise InputError(f"“{found.title}” is {found.status}, so it cannot be in the brief; {step}.")
    fields = {"pinned": True, "muted": None} if pinned else {"pinned": None}
    outcome = vault.apply(
        SetFields(found.id, fields, "pin" if pinned else "unpin", found.revision), actor=actor
    )
    recaller.index.refresh([found.path])
    write_overviews(recaller)
    return outcome
