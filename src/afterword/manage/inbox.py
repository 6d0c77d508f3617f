"""Every question that waits for a person: the vault's, and the team's."""

from afterword.learn.moves import review
from afterword.learn.moves.review import Item
from afterword.store.store import Store
from afterword.store.vault.changes import Outcome
from afterword.team import questions
from afterword.team.connection import membership_file

_TEAM_LABELS = {
    "take": "Approve",
    "decline": "Decline",
    "withdraw": "Withdraw mine",
    "stand": "Let both stand",
}
LABELS = review.LABELS | _TEAM_LABELS


def inbox(store: Store) -> list[Item]:
    """What waits."""
    has_team = membership_file(store.home).exists()
    return review.inbox(store) + (questions.waiting(store.home) if has_team else [])


def resolve(store: Store, note_id: str, answer: str, *, revision: str, actor: str) -> Outcome:
    """Carry out a person's answer to the item whose `revision` they saw."""
    carry_out = questions.resolve if answer in _TEAM_LABELS else review.resolve
    return carry_out(store, note_id, answer, revision=revision, actor=actor)
