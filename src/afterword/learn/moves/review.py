"""The inbox: what waits for a person, and what each answer does. The terminal and the web app share it."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import Literal

from afterword.home import Home
from afterword.home.clock import settled_time
from afterword.home.errors import ChangedError, InputError
from afterword.store.flags import DOUBTED_BY, MERGED, NO_DOUBT, OUTDATED, RETIRED, ids_in
from afterword.store.repository import offers
from afterword.store.store import Store
from afterword.store.vault import compose, journal, ledger
from afterword.store.vault.changes import Change, Outcome, Remove, Rewrite, SetFields
from afterword.store.vault.header import set_fields
from afterword.store.vault.note import Note

Kind = Literal["proposal", "conflict", "stale", "repository", "team", "dispute"]

LABELS = {
    "approve": "Approve",
    "reject": "Reject",
    "use_new": "Use the new one",
    "keep_old": "Keep the old one",
    "keep_both": "Keep both",
    "still_true": "Still true",
    "retire": "Retire",
    "update": "Change the repository's file",
    "keep_private": "Keep it private",
}
_ANSWERS: dict[Kind, tuple[str, ...]] = {
    "conflict": ("use_new", "keep_old", "keep_both"),
    "proposal": ("approve", "reject"),
    "stale": ("still_true", "retire"),
    "repository": ("update", "keep_private"),
}
_OF_THE_REJECTED = ("guard", "triggers", "checks", "errors")
"""The fields by which a note acts. They go with the text that the person turned down."""


@dataclass(frozen=True)
class Item:
    """One question. In a conflict `other` is the note that stands; for a stale note, what casts doubt."""

    kind: Kind
    note: Note
    other: Note | None
    reason: str
    expires: str
    answers: tuple[str, ...]

    @property
    def revision(self) -> str:
        """Names all the text that is shown, for `resolve`."""
        return f"{self.note.revision}+{self.other.revision}" if self.other else self.note.revision


def inbox(store: Store) -> list[Item]:
    """What waits: conflicts, then proposals, stale notes, and changes to repositories' notes."""
    proposals = [note for note in store.index.proposals() if not has_expired(store.home, note)]
    asked_already = {note.id for note in proposals}
    stale = [
        note
        for note in store.index.notes(having="stale")
        if note.place == "vault"
        and note.stale != OUTDATED  # the next dream sees to it
        and not asked_already.intersection(ids_in(note, DOUBTED_BY))
    ]
    items = [*(_item(store, note) for note in (*proposals, *stale)), *map(_offered, offers.offers(store))]
    return sorted(items, key=lambda item: list(_ANSWERS).index(item.kind))


def resolve(store: Store, note_id: str, answer: str, *, revision: str, actor: str) -> Outcome:
    """Carry out a person's answer. The caller must have made sure that it is a person's.

    Raises `ChangedError` if what they saw has changed. `revision` is the item's, or its note's alone.
    """
    home = store.home
    note = store.vault.get(note_id)
    if note.revision != revision.partition("+")[0]:
        raise ChangedError(f"{note.path.name} has changed since it was shown; look at it again.")
    if answer in _ANSWERS["repository"]:
        return _resolve_offer(store, note, answer, revision, actor)
    if note.status != "proposed" and not note.stale:
        raise InputError(f"{note.path.name} is not waiting for review; `afterword review` lists what is.")
    item = _item(store, note)
    if "+" in revision and item.other:
        store.refresh([item.other.path])
        item = _item(store, note)
    if "+" in revision and revision != item.revision:
        raise ChangedError(
            f"The note beside {note.path.name} has changed since it was shown; look at it again."
        )
    if answer not in item.answers:
        raise InputError(f"The answer to a {item.kind} item is one of {', '.join(item.answers)}.")
    batch = f"review-{os.urandom(3).hex()}"
    with store.batch():
        outcomes = [store.write(change, actor=actor, batch=batch) for change in _changes(store, item, answer)]
    if answer in ("reject", "keep_old"):
        ledger.bury_turns(home, note.id, note.sources)  # or rereading the session would propose it again
    return outcomes[0]


def _offered(offer: offers.Offer) -> Item:
    reason = f"a session learned more about {offer.target.path}"
    return Item("repository", offer.note, offer.target, reason, "", _ANSWERS["repository"])


def _resolve_offer(store: Store, note: Note, answer: str, revision: str, actor: str) -> Outcome:
    offer = next((offer for offer in offers.offers(store) if offer.note.id == note.id), None)
    if offer is None or revision not in (note.revision, _offered(offer).revision):
        raise ChangedError(
            f"The note beside {note.path.name} has changed since it was shown; look at it again."
        )
    return (offers.accept if answer == "update" else offers.decline)(store, offer, actor=actor)


def has_expired(home: Home, proposal: Note) -> bool:
    """Whether a proposal has waited too long."""
    expires = _expiry(home, proposal)
    return bool(expires) and expires <= date.fromtimestamp(settled_time(home)).isoformat()


def dismissal(proposal: Note, rival: Note | None, verb: str) -> Iterator[Change]:
    """The changes that remove a proposal, and the doubt that it cast on another note."""
    yield Remove(proposal.id, verb, proposal.revision)
    yield from _clearing(proposal, rival)


def day_of(value: str) -> date | None:
    """The date that a header's `created` or `updated` starts with."""
    try:
        return date.fromisoformat(value[:10])
    except ValueError:
        return None


def _expiry(home: Home, note: Note) -> str:
    """Repetition does not put it off, and what the person said themselves never expires."""
    days = min(home.config.dream.proposal_days, 36_500)
    start = day_of(note.created) or day_of(note.updated)
    if note.status != "proposed" or note.origin == "user" or not days or not start or start > date.today():
        return ""
    for entry in journal.entries(home, note=note.id):
        is_back = entry.move in ("conflict", "undo") and entry.before != entry.after and not _is_new(entry)
        # An old note, or the lesson of an old session, may have only now come here.
        if is_back or (_is_new(entry) and any(source.turn for source in note.sources)):
            start = max(start, date.fromtimestamp(entry.time))
    return (start + timedelta(days)).isoformat()


def _is_new(entry: journal.Entry) -> bool:
    return entry.before is None and entry.undoes is None


def _item(store: Store, note: Note) -> Item:
    index, expires = store.index, _expiry(store.home, note)
    if note.status != "proposed":
        later = next(filter(None, map(index.get, ids_in(note, DOUBTED_BY))), None)
        return Item("stale", note, later, note.stale, "", _ANSWERS["stale"])
    rivals = [index.get(note.conflicts_with), *(index.at(Path(path)) for path in note.supersedes)]
    if rival := next(filter(None, rivals), None):
        reasons = (entry.reason for entry in journal.entries(store.home, note=note.id))
        reason = next(filter(None, reasons), "the two notes disagree")
        return Item("conflict", note, rival, reason, expires, _ANSWERS["conflict"])
    outside = "it rests on a web page or a third-party tool"
    reason = outside if note.origin == "external" else "it waits for approval"
    return Item("proposal", note, None, reason, expires, _ANSWERS["proposal"])


def _changes(store: Store, item: Item, answer: str) -> Iterator[Change]:
    note, other = item.note, item.other
    if answer in ("reject", "keep_old"):
        yield from dismissal(note, other, "reject")
    elif answer == "retire":
        yield SetFields(note.id, RETIRED, "retire", note.revision)
    elif answer == "still_true":
        unmute = {"muted": None} if note.type == "page" else {}
        yield SetFields(note.id, {**NO_DOUBT, **unmute, "updated": date.today()}, "verify", note.revision)
    elif answer == "use_new" and other and other.id == note.conflicts_with and _may_absorb(other, note):
        yield _replacement(store, other, note)
        yield Remove(note.id, "merge", note.revision)
    else:
        fields: dict[str, object] = {"status": "active", "approved": True, "conflicts_with": None}
        if other and answer == "keep_both":
            fields["supersedes"] = None
        elif other:
            fields["supersedes"] = list(dict.fromkeys([*note.supersedes, str(other.path)]))
        yield SetFields(note.id, fields, "approve", note.revision)
        yield from _clearing(note, other)


def _may_absorb(old: Note, new: Note) -> bool:
    return set(old.audience) == set(new.audience) and new.project in (None, old.project)


def _replacement(store: Store, old: Note, new: Note) -> Rewrite:
    """A revision that the person's approval allows, whatever the origins."""
    text = compose.revised(store.vault.text(old.id), new, date.today())
    fields: dict[str, object] = {"approved": True, DOUBTED_BY: None, MERGED: [*ids_in(old, MERGED), new.id]}
    fields |= {key: getattr(new, key) or None for key in _OF_THE_REJECTED}
    return Rewrite(old.id, set_fields(text, fields), old.revision, "revise")


def _clearing(proposal: Note, rival: Note | None) -> Iterator[Change]:
    if rival and proposal.id in ids_in(rival, DOUBTED_BY):
        yield SetFields(rival.id, NO_DOUBT, "unflag")
