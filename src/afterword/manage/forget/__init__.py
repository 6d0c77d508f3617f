"""Erasing a note or a session from every store, down to the bytes."""

from afterword.manage.forget.erase import Forgotten, carry_out, preview
from afterword.manage.forget.plan import Plan, plan_note, plan_session
from afterword.store.store import Store

__all__ = [
    "Forgotten",
    "Plan",
    "carry_out",
    "forget_note",
    "forget_session",
    "plan_note",
    "plan_session",
    "preview",
]


def forget_note(store: Store, name: str) -> Forgotten:
    """Erase a note, the turns that it cites and all that was derived from it. This cannot be undone."""
    return carry_out(store, plan_note(store, name))


def forget_session(store: Store, session: str) -> Forgotten:
    """Erase a session's transcript and whatever rests on it alone. This cannot be undone."""
    return carry_out(store, plan_session(store, session))
