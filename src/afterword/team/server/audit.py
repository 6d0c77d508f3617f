"""Who did what, and when. Entries name notes by key, and hold no note text and no queries."""

import time
from dataclasses import dataclass

import sqlalchemy as sa

from afterword.team.protocol import normal_name
from afterword.team.server.caller import Caller
from afterword.team.server.tables import audit

OPERATOR = "(operator)"
"""Whoever runs `afterword server` commands. No member can have this name."""


@dataclass(frozen=True)
class Event:
    """One line of the audit log."""

    time: float
    actor: str
    token: int | None
    action: str
    detail: str


def record(db: sa.Connection, actor: Caller | str, action: str, detail: str = "") -> None:
    """Add a line, in the transaction of the act itself."""
    name, token = (actor, None) if isinstance(actor, str) else (actor.user, actor.token_id)
    db.execute(audit.insert().values(time=time.time(), actor=name, token=token, action=action, detail=detail))


def events(db: sa.Connection, limit: int, actor: str | None = None) -> list[Event]:
    """The latest lines, oldest first."""
    query = sa.select(audit).order_by(audit.c.id.desc()).limit(limit)
    rows = db.execute(query.where(audit.c.actor == normal_name(actor)) if actor else query).all()
    return [Event(row.time, row.actor, row.token, row.action, row.detail) for row in reversed(rows)]


def prune(db: sa.Connection, days: int) -> None:
    """Delete the lines that are older than `days`. 0 keeps all."""
    if days:
        db.execute(audit.delete().where(audit.c.time < time.time() - days * 86_400))
