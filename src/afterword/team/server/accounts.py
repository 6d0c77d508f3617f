"""Members, their groups and their tokens."""

import hashlib
import re
import secrets
import time
from collections.abc import Iterable
from dataclasses import dataclass

import sqlalchemy as sa

from afterword.home.errors import InputError, NotFoundError
from afterword.team.protocol import EVERYONE, ME, normal_name
from afterword.team.server import audit
from afterword.team.server.caller import Caller
from afterword.team.server.database import insert_new
from afterword.team.server.tables import members, memberships, tokens
from afterword.text.plain import one_line, visible, well_formed

_NAME = re.compile(r"\w[^,/\\<>]{0,63}")


@dataclass(frozen=True)
class TokenInfo:
    """What can be told about a token. The token itself is not stored."""

    id: int
    user: str
    label: str
    read_only: bool
    created: float
    oauth: bool


def add_member(db: sa.Connection, name: str, groups: Iterable[str] = ()) -> str:
    """Add a member, or bring back one who was removed, and return the name as it is stored."""
    name = _checked(name)
    if db.scalar(sa.select(members.c.active).where(members.c.name == name)):
        raise InputError(f"{name} is already a member; `afterword server token add` gives them a new token.")
    db.execute(insert_new(db, members).values(name=name, active=True))
    db.execute(members.update().where(members.c.name == name).values(active=True))
    audit.record(db, audit.OPERATOR, "user add", name)
    for group in groups:
        for part in group.split(","):
            join_group(db, name, part)
    return name


def remove_member(db: sa.Connection, name: str) -> str:
    """End a member's access. What they shared is not touched."""
    name = find_member(db, name)
    db.execute(members.update().where(members.c.name == name).values(active=False))
    db.execute(tokens.delete().where(tokens.c.member == name))
    db.execute(memberships.delete().where(memberships.c.member == name))
    audit.record(db, audit.OPERATOR, "user remove", name)
    return name


def find_member(db: sa.Connection, name: str) -> str:
    """The stored name of a current member."""
    if not db.scalar(sa.select(members.c.active).where(members.c.name == normal_name(name))):
        raise NotFoundError(f"There is no member {name!r}; `afterword server user list` shows them all.")
    return normal_name(name)


def list_members(db: sa.Connection) -> dict[str, list[str]]:
    """Each member's groups."""
    query = sa.select(members.c.name, memberships.c.group_name).outerjoin(memberships).where(members.c.active)
    found: dict[str, list[str]] = {}
    for name, group in db.execute(query.order_by(members.c.name, memberships.c.group_name)):
        found.setdefault(name, []).extend([group] if group else [])
    return found


def groups_of(db: sa.Connection, name: str) -> tuple[str, ...]:
    """The named groups that a member is in now."""
    return tuple(sorted(db.scalars(sa.select(memberships.c.group_name).where(memberships.c.member == name))))


def join_group(db: sa.Connection, name: str, group: str) -> None:
    """Put a member in a group. A group exists by being named."""
    name, group = find_member(db, name), _checked(group)
    if group == ME:
        raise InputError(f"{ME!r} is each member's own audience; choose another name for the group.")
    if group != EVERYONE:
        db.execute(insert_new(db, memberships).values(member=name, group_name=group))
        audit.record(db, audit.OPERATOR, "group add", f"{group}: {name}")


def leave_group(db: sa.Connection, name: str, group: str) -> None:
    """Take a member out of a group."""
    name, group = find_member(db, name), normal_name(group)
    row = (memberships.c.member == name) & (memberships.c.group_name == group)
    if not db.execute(memberships.delete().where(row)).rowcount:
        raise NotFoundError(f"{name} was not added to {group!r}; `afterword server user list` shows groups.")
    audit.record(db, audit.OPERATOR, "group remove", f"{group}: {name}")


def new_secret() -> str:
    """256 random bits, with the prefix that the secret scanner knows."""
    return "afw_" + secrets.token_hex(32)


def hashed(secret: str) -> str:
    """What is stored of a secret. It is random, so a slow hash would add nothing."""
    return hashlib.sha256(well_formed(secret).encode()).hexdigest()


def issue_token(
    db: sa.Connection, name: str, *, label: str = "", read_only: bool = False, parent: int | None = None
) -> tuple[int, str]:
    """Make a token, and return its number and the only copy of it."""
    name, secret = find_member(db, name), new_secret()
    row = {"hash": hashed(secret), "member": name, "label": one_line(visible(label), 60), "parent": parent}
    insert = tokens.insert().values(**row, read_only=read_only, created=time.time())
    number: int = db.execute(insert.returning(tokens.c.id)).scalar_one()
    audit.record(db, name if parent else audit.OPERATOR, "token add", f"{number} for {name}")
    return number, secret


def revoke_token(db: sa.Connection, number: int, actor: Caller | str = audit.OPERATOR) -> None:
    """Revoke a token, and every OAuth grant that was made with it."""
    if not db.execute(tokens.delete().where(tokens.c.id == number)).rowcount:
        raise NotFoundError(f"There is no token {number}; `afterword server token list` shows them all.")
    audit.record(db, actor, "token revoke", str(number))


def list_tokens(db: sa.Connection) -> list[TokenInfo]:
    """All live tokens and OAuth grants."""
    rows = db.execute(sa.select(tokens).order_by(tokens.c.member, tokens.c.id))
    return [TokenInfo(r.id, r.member, r.label, r.read_only, r.created, r.parent is not None) for r in rows]


def authenticate(db: sa.Connection, secret: str) -> Caller | None:
    """Whom a personal token stands for, if anyone."""
    return _caller(db, tokens.c.hash == hashed(secret))


def caller_of(db: sa.Connection, token_id: int) -> Caller | None:
    """Whom a token or a grant stands for now, if anyone."""
    return _caller(db, tokens.c.id == token_id)


def _caller(db: sa.Connection, condition: sa.ColumnElement[bool]) -> Caller | None:
    row = db.execute(sa.select(tokens).join(members).where(condition, members.c.active)).first()
    if row is None:
        return None
    return Caller(
        user=row.member,
        groups=groups_of(db, row.member),
        read_only=row.read_only,
        token_id=row.id,
    )


def _checked(name: str) -> str:
    if not _NAME.fullmatch(normal_name(name)):
        raise InputError(
            f"{one_line(name, 80)!r} cannot be a name; use up to 64 characters, starting with a letter "
            "or a digit, without commas, slashes or angle brackets."
        )
    return normal_name(name)
