"""Sharing out work between replicas and workers, one audience at a time.

Notes of one audience are merged in order, so that two copies of a lesson always meet. A claim is a lock
that dies with its process: after a crash there is no lease to wait for.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from afterword.home.system import exclusive_lock
from afterword.team.server.database import Database
from afterword.team.server.tables import notes, work_claims

_POLL_SECONDS = 0.2


def count(database: Database, due: sa.ColumnElement[bool]) -> int:
    """How many notes are due, in all audiences."""
    with database.read() as db:
        return db.execute(sa.select(sa.func.count()).select_from(notes).where(due)).scalar_one()


def work_through(database: Database, due: sa.ColumnElement[bool], step: Callable[[int], bool]) -> None:
    """Call `step` with each audience that has `due` notes, while it returns True, which means "more".

    An audience that another worker holds is skipped, and waited for last.
    """
    finished: list[int] = []
    while True:
        with database.read() as db:
            has_work = sa.exists().where(notes.c.audience == work_claims.c.audience, due)
            waiting = list(
                db.scalars(sa.select(work_claims).where(has_work, work_claims.c.audience.not_in(finished)))
            )
        if not waiting:
            return
        with _claim(database, waiting) as audience:
            if audience is not None and not step(audience):
                finished.append(audience)
        if audience is None:
            time.sleep(_POLL_SECONDS)


@contextmanager
def _claim(database: Database, audience_ids: list[int]) -> Iterator[int | None]:
    if database.file:
        with exclusive_lock(database.file.with_suffix(".lock"), 0) as acquired:
            yield audience_ids[0] if acquired else None
        return
    free = (
        sa.select(work_claims)
        .where(work_claims.c.audience.in_(audience_ids))
        .with_for_update(skip_locked=True)
    )
    with database.read() as db:
        db.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
        yield db.scalar(free.limit(1))
