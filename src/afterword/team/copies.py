"""Copies of team notes in the vault, where their rules and guards apply.

A note is copied once it is approved, if it comes from a trusted group, or if it is the person's own from
another machine. The copy goes when the note is withdrawn.
"""

from contextlib import suppress

from afterword.home import Home
from afterword.home.errors import AfterwordError, NotFoundError
from afterword.home.marks import get_mark
from afterword.home.notices import announce
from afterword.store.store import Store
from afterword.store.vault import journal, ledger, mount
from afterword.store.vault.changes import Erase, Outcome, Put, Remove
from afterword.store.vault.compose import slug
from afterword.store.vault.note import OPT_OUT, Note
from afterword.store.vault.parse import parse_note
from afterword.team.connection import TRUSTED
from afterword.team.markdown import content_of, to_markdown
from afterword.team.offers import Offer, offers
from afterword.team.protocol import ME
from afterword.text.plain import plural

_ACTOR = "sync"
_VERB = "approve"


def write_copy(store: Store, offer: Offer, shared: Note, *, actor: str, by_person: bool) -> Outcome:
    """Put a team note into the vault under the same id. The copy is private, and keeps its pin or mute."""
    home, content = store.home, content_of(shared)
    old = store.vault.get(offer.id) if ledger.known(home, offer.id) else None
    if by_person or not offer.is_wholly_own:
        content = content.model_copy(update={"origin": "agent", "approved": True, "pinned": False})
    if old and old.pinned and not offer.is_wholly_own:
        content = content.model_copy(update={"pinned": True})
    fields = {"status": "active", "author": shared.author, OPT_OUT: "false", "muted": old and old.muted}
    text = to_markdown(content, offer.id, "", **fields, sources=[{"session": f"team/{offer.author}"}])
    path = old.path.relative_to(home.vault).as_posix() if old else f"{slug(shared.title)}-{offer.id}.md"
    with home.transaction() as db:  # first, so that no kill leaves a copy that a withdrawal would miss
        db.execute("INSERT OR REPLACE INTO team_copies VALUES (?, ?, ?, '')", (offer.id, *offer.parts[0]))
    outcome = store.write(Put(path, text, verb=_VERB), actor=actor)
    home.db.execute("UPDATE team_copies SET digest = ? WHERE note = ?", (offer.digest, offer.id))
    return outcome


def copied(home: Home) -> dict[str, str]:
    """The digest of what each copy was made from, by its id."""
    return dict(home.db.execute("SELECT note, digest FROM team_copies"))


def is_original_here(home: Home, offer: Offer) -> bool:
    """Whether the note was written on this machine, or came with its vault."""
    query = "SELECT 1 FROM {} WHERE note = ?"
    was_sent, is_copy = (
        home.db.execute(query.format(table), (offer.id,)).fetchone() for table in ("team_sent", "team_copies")
    )
    return not is_copy and bool(was_sent or ledger.known(home, offer.id))


def is_trusted(home: Home, offer: Offer) -> bool:
    """Whether it was shared with a group whose rules the person takes unasked."""
    return not set(get_mark(home, TRUSTED, [])).isdisjoint(offer.audience.split(","))


def follow_mirror(store: Store) -> None:
    """Make, update and remove copies, so that they match a mirror that is up to date."""
    home = store.home
    if mount.is_away(home):
        return
    mirrored = [offer for offer in offers(home) if not offer.is_skill]
    live = {part for offer in mirrored for part in offer.parts}
    live |= {(offer.author, offer.id) for offer in mirrored}
    rows = home.db.execute("SELECT note, author, source FROM team_copies").fetchall()
    _remove(store, [note for note, *original in rows if tuple(original) not in live])
    have, buried, taken = copied(home), ledger.tombstones(home), 0
    with store.batch(index_at_end=True):
        for offer in mirrored:
            if have.get(offer.id) != offer.digest and offer.id not in buried and _is_wanted(home, offer):
                with suppress(AfterwordError, OSError):  # it is tried again at the next sync
                    taken += _take(store, offer) and offer.acts
    if taken:
        message = (
            f"{plural(taken, 'rule')} or guard from your other machines or a trusted group now apply here"
        )
        announce(home, "team/copied", f"{message}; `afterword log` shows them.")


def _is_wanted(home: Home, offer: Offer) -> bool:
    if offer.is_wholly_own:
        is_wanted = offer.acts or offer.audience == ME
    else:
        is_vetted = offer.acts and not offer.is_disputed and is_trusted(home, offer)
        is_wanted = offer.answer == "approved" or (is_vetted and not offer.answer)
    return is_wanted and not is_original_here(home, offer)


def _take(store: Store, offer: Offer) -> bool:
    shared = offer.note()
    is_unread_outside_text = shared.origin == "external" and not (offer.is_wholly_own and shared.vouched)
    if (is_unread_outside_text and offer.answer != "approved") or _was_edited(store, offer.id):
        return False
    write_copy(store, offer, shared, actor=_ACTOR, by_person=False)
    return True


def _was_edited(store: Store, note_id: str) -> bool:
    """Whether the copy has words that the original never had."""
    made = next((entry for entry in journal.entries(store.home, note=note_id) if entry.move == _VERB), None)
    if made is None or not ledger.known(store.home, note_id):
        return False
    now = store.vault.get(note_id)
    return now.body != parse_note(made.after or "", now.path).body


def _remove(store: Store, note_ids: list[str]) -> None:
    """A copy is erased, since a withdrawal may be for a secret. One with the person's edits can be undone."""
    home = store.home
    for note_id in note_ids:
        with suppress(NotFoundError):
            if _was_edited(store, note_id):
                entry = store.write(Remove(note_id, "withdraw"), actor=_ACTOR).entry
                message = f"A team note that you had edited was withdrawn; `afterword undo {entry}` keeps it."
                announce(home, f"team/withdrawn/{note_id}", message)
            else:
                was_buried = not ledger.known(home, note_id)
                store.write(Erase(note_id), actor=_ACTOR)
                store.index.erase(note_id)
                if not was_buried:
                    ledger.drop_tombstone(home, note_id)  # it may be shared again
        home.db.execute("DELETE FROM team_copies WHERE note = ?", (note_id,))
