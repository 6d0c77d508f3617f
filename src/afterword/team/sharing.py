"""Giving a note or a skill an audience, or taking it away."""

import os
from collections.abc import Sequence

from afterword.home import Home
from afterword.home.errors import InputError
from afterword.home.marks import set_mark
from afterword.store.skills import library
from afterword.store.store import Store
from afterword.store.vault.changes import Outcome, SetFields
from afterword.store.vault.note import OPT_OUT, Note
from afterword.team.connection import DUE, membership
from afterword.team.markdown import content_of
from afterword.team.protocol import (
    EVERYONE,
    ME,
    Identity,
    Push,
    audience_name,
    groups_in,
    normal_name,
    refusal,
)


def audiences(home: Home) -> list[str]:
    """What this person may share with, as of the last sync. Empty if no team was joined."""
    joined = membership(home)
    return [ME, EVERYONE, *joined.groups] if joined and not joined.read_only else []


def share(store: Store, note: str, groups: Sequence[str], *, actor: str) -> Outcome:
    """Set a note's audience. With no groups it is private, whatever its project's rule says."""
    home, vault = store.home, store.vault
    found, audience = vault.get(note), checked_audience(home, groups)
    if content_of(found).is_personal() and audience not in ("", ME):
        which = "user note" if normal_name(found.type) == "user" else "feedback note with no project"
        raise InputError(
            f"A {which} is about you, so it can go only to your own machines; share it with {ME!r}."
        )
    if audience and found.status != "active":
        raise InputError(
            f"Only active notes are shared, and this one is {found.status}; see `afterword review`."
        )
    fields = {"audience": groups_in(audience) or None, OPT_OUT: None if audience else False}
    outcome = store.write(SetFields(found.id, fields, verb="share", revision=found.revision), actor=actor)
    set_mark(home, DUE, True)
    return outcome


def obstacle(home: Home, note: Note) -> str:
    """A sentence on why the note will not reach its audience, or nothing if it will."""
    groups, joined = groups_in(audience_name(note.audience)), membership(home)
    if not groups:
        return ""
    member = Identity(user="", groups=tuple(groups), read_only=False)
    if joined:
        member = Identity(user=joined.user, groups=joined.groups, read_only=joined.read_only)
    push = Push(id=note.id, audience=tuple(group[:200] for group in groups), content=content_of(note))
    if reason := refusal(push, member):
        return f"It will not be sent, since {reason}; `afterword team share {note.id} GROUP` changes that."
    if not joined:
        return "It will not be sent until this machine joins a team; run `afterword team join URL`."
    if note.project and os.path.isabs(note.project):
        return "No other machine will recall it, since its repository has no remote; add one."
    return ""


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
