"""What the team puts into the review inbox: rules and guards to approve, and disputes for their authors."""

from collections.abc import Iterator
from contextlib import suppress

from afterword.home import Home
from afterword.home.errors import ChangedError, LimitError
from afterword.home.notices import announce, messages, withdraw
from afterword.learn.moves.review import Item
from afterword.store.store import Store
from afterword.store.vault import ledger
from afterword.store.vault.changes import Outcome
from afterword.team import copies
from afterword.team.approve import approve_offer
from afterword.team.offers import Offer, offers, record_answer
from afterword.team.sharing import share

_NOTICE = "team/dispute/"
_OFFERED = "team/offered"


def waiting(home: Home) -> list[Item]:
    """Disputes first."""
    return [item for _, _, item in _questions(home)]


def resolve(store: Store, note_id: str, answer: str, *, revision: str, actor: str) -> Outcome:
    """Carry out a person's answer to one of those."""
    home = store.home
    for offer, rival, item in _questions(home, note_id):
        if revision in (item.revision, item.note.revision) and answer in item.answers:
            if answer == "take":
                return approve_offer(store, offer, actor=actor, revision=item.note.revision)
            key, digest = _answer_key(offer, rival)
            outcome = share(store, offer.id, [], actor=actor) if answer == "withdraw" else None
            record_answer(home, key, offer.id, "stands" if rival else "declined", digest)
            return outcome or Outcome(answer, offer.id, title=item.note.title)
    raise ChangedError(f"The team's note {note_id} has changed since it was shown; look at it again.")


def announce_questions(home: Home, updated: set[str], newly_disputed: set[str]) -> None:
    """Tell the person of new questions, and take back what was said of a dispute that has ended."""
    found = list(_questions(home))
    disputes = {_NOTICE + offer.key: item.reason for offer, rival, item in found if rival}
    offered = {offer.key for offer, rival, _ in found if not rival and not offer.is_approved}
    for key in messages(home):
        if (key.startswith(_NOTICE) and key not in disputes) or (key == _OFFERED and not offered):
            withdraw(home, key)
    for key in disputes.keys() & {_NOTICE + key for key in newly_disputed}:
        announce(home, key, f"In the team, {disputes[key]}; see `afterword review`.")
    if offered & updated:
        announce(home, _OFFERED, "Teammates' rules or guards wait for you in `afterword review`.")


def _questions(home: Home, only: str | None = None) -> Iterator[tuple[Offer, Offer | None, Item]]:
    found = offers(home, "(acts OR disputed OR answer = 'approved') AND path = key || '.md'")
    disputed = {offer.key: offer for offer in found if offer.is_disputed}
    have = copies.copied(home)
    for offer in (offer for offer in disputed.values() if offer.is_own and only in (None, offer.id)):
        with suppress(OSError, LimitError):  # the next sync fetches it again
            yield from _disputes(home, offer, disputed)
    for offer in (offer for offer in found if only in (None, offer.id)):
        is_new = (offer.acts or offer.is_approved) and not offer.answer and have.get(offer.id) != offer.digest
        if is_new and not copies.is_original_here(home, offer):
            with suppress(OSError, LimitError):
                note = offer.note()
                did = (
                    "changed it since you approved it"
                    if offer.is_approved
                    else f"shared it with {offer.audience}"
                )
                yield offer, None, Item("team", note, None, f"{note.author} {did}", "", ("take", "decline"))


def _disputes(home: Home, own: Offer, disputed: dict[str, Offer]) -> Iterator[tuple[Offer, Offer, Item]]:
    mine = own.note()
    is_here = copies.is_original_here(home, own) and ledger.known(home, own.id)
    for rival in filter(None, map(disputed.get, mine.conflicts_with.split(", "))):
        query = "SELECT 1 FROM team_answers WHERE key = ? AND digest = ?"
        if not home.db.execute(query, _answer_key(own, rival)).fetchone():
            theirs = rival.note()
            reason = f"your “{mine.title}” is contradicted by {theirs.author}'s “{theirs.title}”"
            answers = ("withdraw", "stand") if is_here else ("stand",)
            yield own, rival, Item("dispute", mine, theirs, reason, "", answers)


def _answer_key(offer: Offer, rival: Offer | None) -> tuple[str, str]:
    return (f"{offer.key} {rival.key}", offer.digest + rival.digest) if rival else (offer.key, offer.digest)
