"""Who may read what. Every query for a member's notes starts from `readable`."""

from dataclasses import dataclass

import sqlalchemy as sa

from afterword.team.protocol import EVERYONE, ME, Identity
from afterword.team.server.database import insert_new
from afterword.team.server.tables import audience_groups, audiences, work_claims


@dataclass(frozen=True)
class Audience:
    """A set of groups, any of which may read."""

    id: int
    name: str
    position: int
    indexed: bool


def readable(db: sa.Connection, identity: Identity) -> list[Audience]:
    """The audiences that a member is in, under the names that the member knows them by."""
    groups = [EVERYONE, stored_name(ME, identity.user), *identity.groups]
    theirs = sa.select(audience_groups.c.audience).where(audience_groups.c.group_name.in_(groups))
    rows = db.execute(sa.select(audiences).where(audiences.c.id.in_(theirs)).order_by(audiences.c.id))
    return [Audience(r.id, ME if r.name.startswith("@") else r.name, r.position, r.indexed) for r in rows]


def stored_name(audience: str, user: str) -> str:
    """The name that an audience is stored under: `me` becomes `@member`, which no group can be."""
    return f"@{user}" if audience == ME else audience


def get(db: sa.Connection, audience_id: int) -> Audience:
    """One audience, under its stored name."""
    return Audience(*db.execute(sa.select(audiences).where(audiences.c.id == audience_id)).one())


def ensure(db: sa.Connection, name: str) -> int:
    """The id of the audience with this stored name, which is created on first use."""
    find = sa.select(audiences.c.id).where(audiences.c.name == name)
    if (found := db.scalar(find)) is not None:
        return int(found)
    db.execute(insert_new(db, audiences).values(name=name, position=0, indexed=False))
    number: int = db.execute(find).scalar_one()
    db.execute(
        insert_new(db, audience_groups), [{"group_name": g, "audience": number} for g in name.split(",")]
    )
    db.execute(insert_new(db, work_claims).values(audience=number))
    return number


def lock(db: sa.Connection, *audience_ids: int) -> None:
    """Exclude other writers of these audiences until the transaction ends. The order prevents deadlock."""
    rows = sa.select(audiences.c.id).where(audiences.c.id.in_(audience_ids)).order_by(audiences.c.id)
    db.execute(rows.with_for_update(key_share=True)).all()


def advance(db: sa.Connection, audience_id: int, steps: int = 1) -> range:
    """Take the next positions of an audience."""
    update = audiences.update().where(audiences.c.id == audience_id)
    last = db.execute(update.values(position=audiences.c.position + steps).returning(audiences.c.position))
    end: int = last.scalar_one()
    return range(end - steps + 1, end + 1)
