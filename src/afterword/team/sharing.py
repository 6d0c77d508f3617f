"""Giving a note or a skill an audience, or taking it away."""

from collections.abc import Sequence

from afterword.home import Home
from afterword.home.errors import InputError
from afterword.home.marks import set_mark
from afterword.store.skills import library
from afterword.store.store import Store
from afterword.store.vault.changes import Outcome, SetFields
from afterword.store.vault.note import OPT_OUT
from afterword.team.connection import DUE, membership
from afterword.team.protocol import EVERYONE, ME, PERSONAL_TYPES, audience_name, groups_in, normal_name


def audiences(home: Home) -> list[str]:
    """What this person may share with, as of the last sync. Empty if no team was joined."""
    joined = membership(home)
    return [ME, EVERYONE, *joined.groups] if joined and not joined.read_only else []


def share(store: Store, note: str, groups: Sequence[str], *, actor: str) -> Outcome:
    """Set a note's audience. With no groups it is private, whatever its project's rule says."""
    home, vault = store.home, store.vault
    found, audience = vault.get(note), checked_audience(home, groups)
    if normal_name(found.type) in PERSONAL_TYPES and audience not in ("", ME):
        raise InputError(
            f"A {found.type} note is about you, so it can go only to your own machines; share it with {ME!r}."
        )
    if audience and found.status != "active":
        raise InputError(
            f"Only active notes are shared, and this one is {found.status}; see `afterword review`."
        )
    fields = {"audience": groups_in(audience) or None, OPT_OUT: None if audience else False}
    outcome = store.write(SetFields(found.id, fields, verb="share", revision=found.revision), actor=actor)
    set_mark(home, DUE, True)
    return outcome


def share_skill(home: Home, name: str, groups: Sequence[str]) -> None:
    """Set a skill's audience. It is sent only while it is approved."""
    library.set_metadata(home, name, "audience", checked_audience(home, groups) or None)
    set_mark(home, DUE, True)


def checked_audience(home: Home, groups: Sequence[str]) -> str:
    """The audience of these groups, if this person is in each of them."""
    audience = audience_name(groups)
    if not audience:
        return ""
    if not (choices := audiences(home)):
        raise InputError("Sharing needs a team, and a token that may write; run `afterword team join URL`.")
    for group in audience.split(","):
        if group not in choices:
            raise InputError(
                f"You are in no group named {group!r}; choose from {', '.join(choices)}, "
                "or run `afterword team sync` if you were just added."
            )
    return audience
