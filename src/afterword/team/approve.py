"""Taking a teammate's note or skill as one's own. Until then it is only recalled, and grants nothing."""

from afterword.home import Home
from afterword.home.errors import ChangedError, InputError
from afterword.home.marks import get_mark, set_mark
from afterword.store.skills import library
from afterword.store.skills.copies import Step
from afterword.store.skills.folder import Skill
from afterword.store.store import Store
from afterword.store.vault.changes import Outcome
from afterword.team import copies
from afterword.team.connection import TRUSTED, require_membership
from afterword.team.offers import Offer, find_offer, record_answer
from afterword.team.protocol import EVERYONE, normal_name


def approve(store: Store, note: str, *, actor: str, revision: str | None = None) -> Outcome:
    """Copy a team note into the vault, guards included. The caller has asked a person.

    A later change needs approval again. `revision` is of the file that they saw.
    """
    offer = find_offer(store.home, note)
    if offer.is_skill:
        raise InputError(f"{note} is a skill; run `afterword team approve {offer.key}` to review it.")
    return approve_offer(store, offer, actor=actor, revision=revision)


def approve_offer(store: Store, offer: Offer, *, actor: str, revision: str | None) -> Outcome:
    """As `approve`, for a note that was already looked up."""
    shared = offer.note()
    if revision not in (None, shared.revision):
        raise ChangedError(f"{offer.path} changed after it was shown; look at it again.")
    if offer.is_own and copies.is_original_here(store.home, offer):
        raise InputError(f"{offer.id} is your own note; change it with `afterword edit {offer.id}`.")
    outcome = copies.write_copy(store, offer, shared, actor=actor, by_person=True)
    record_answer(store.home, offer.key, offer.id, "approved", offer.digest)
    return outcome


def approve_skill(home: Home, offer: Offer, skill: Skill) -> list[Step]:
    """Install the skill that a person has just read. It is not shared on from here."""
    library.add_skill(home, skill)
    kept = library.set_metadata(home, skill.name, "audience", None).skill or skill
    record_answer(home, offer.key, offer.id, "approved", offer.digest)
    return library.approve(home, kept.name, kept.digest)


def set_trusted(store: Store, group: str, *, trusted: bool) -> None:
    """Take a group's rules and guards unasked from now on, or ask again. The caller has asked a person."""
    home, group = store.home, normal_name(group)
    groups = set(get_mark(home, TRUSTED, []))
    choices = (EVERYONE, *require_membership(home).groups) if trusted else sorted(groups)
    if group not in choices:
        known = "You are in no group" if trusted else "You trust no group"
        raise InputError(f"{known} named {group!r}; `afterword team status` shows your groups.")
    with home.lock("team"):
        set_mark(home, TRUSTED, sorted(groups | {group} if trusted else groups - {group}))
        copies.follow_mirror(store)
