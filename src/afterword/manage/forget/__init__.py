"""Erasing a note or a session from every store, down to the bytes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from afterword.manage.forget.erase import Forgotten, carry_out
from afterword.manage.forget.plan import Plan, plan_note, plan_session

if TYPE_CHECKING:
    from afterword.recall.ranking.recaller import Recaller

__all__ = ["Forgotten", "Plan", "carry_out", "forget_note", "forget_session", "plan_note", "plan_session"]


def forget_note(recaller: Recaller, name: str) -> Forgotten:
    """Erase a note, the turns that it cites and all that was derived from it. This cannot be undone."""
    return carry_out(recaller, plan_note(recaller, name))


def forget_session(recaller: Recaller, session: str) -> Forgotten:
    """Erase a session's transcript and whatever rests on it alone. This cannot be undone."""
    return carry_out(recaller, plan_session(recaller, session))
