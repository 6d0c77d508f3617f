"""A move that a model has proposed and that code has yet to check."""

from dataclasses import dataclass
from typing import Literal

from afterword.home.errors import AfterwordError

MoveName = Literal["add", "confirm", "extend", "revise", "conflict", "skip"]


@dataclass(frozen=True)
class Proposal:
    """`target` is the id of a note that the model was shown; `history` is what a `revise` retires."""

    move: MoveName
    target: str = ""
    history: str = ""
    reason: str = ""
    retitle: bool = False
    """An `extend` outdates the note's title or description."""


class BadProposalError(AfterwordError):
    """A model's proposal failed a check, so nothing was changed."""
