"""What OAuth keeps in the database: clients, and the hashes of requests, codes and tokens."""

import time
from typing import Literal

import sqlalchemy as sa

from afterword.team.server import accounts
from afterword.team.server.tables import Row, oauth_clients, oauth_secrets, tokens

Kind = Literal["request", "code", "access", "refresh", "grace"]

LIFETIMES: dict[Kind, int] = {"request": 900, "code": 120, "access": 3600, "refresh": 60 * 86_400}
REFRESH_GRACE_SECONDS = 30
"""Several sessions of one assistant share a refresh token, and all renew it when the access token expires."""
UNUSED_CLIENT_SECONDS = 86_400


def issue(db: sa.Connection, kind: Kind, client: str, grant_id: int | None, details: str) -> str:
    """Store a new secret, and return the only copy of it."""
    secret = accounts.new_secret()
    row = {"kind": kind, "client": client, "grant_id": grant_id, "details": details, "spent": False}
    db.execute(
        oauth_secrets.insert().values(
            **row, hash=accounts.hashed(secret), expires=time.time() + LIFETIMES[kind]
        )
    )
    return secret


def find(db: sa.Connection, kind: Kind, secret: str) -> Row | None:
    """A secret's row, if it has not expired. It may be spent."""
    return db.execute(sa.select(oauth_secrets).where(_live(kind, secret))).first()


def spend(db: sa.Connection, kind: Kind, secret: str, grace: float = 0) -> Row | None:
    """Use up a secret. With `grace`, it can be used again for that many seconds.

    Any later use means that two parties hold it, and ends the whole grant.
    """
    unspent = oauth_secrets.update().where(_live(kind, secret), ~oauth_secrets.c.spent).values(spent=True)
    if row := db.execute(unspent.returning(oauth_secrets)).first():
        if grace:
            again = {
                "kind": "grace",
                "hash": accounts.hashed(f"again {secret}"),
                "expires": time.time() + grace,
            }
            db.execute(oauth_secrets.insert().values(row._asdict() | again))
        return row
    reused = find(db, kind, secret)
    if reused and grace and find(db, "grace", f"again {secret}"):
        return reused
    if reused:
        revoke(db, reused)
    return None


def revoke(db: sa.Connection, secret: Row) -> None:
    """End the grant that a secret belongs to."""
    if secret.grant_id and (caller := accounts.caller_of(db, secret.grant_id)):
        accounts.revoke_token(db, secret.grant_id, caller)


def drop_expired(db: sa.Connection) -> None:
    """Delete old secrets, grants that have none left, and clients that nobody consented to."""
    now = time.time()
    db.execute(oauth_secrets.delete().where(oauth_secrets.c.expires < now))
    db.execute(oauth_clients.delete().where(oauth_clients.c.expires < now))
    in_use = sa.exists().where(oauth_secrets.c.grant_id == tokens.c.id)
    db.execute(tokens.delete().where(tokens.c.parent.is_not(None), ~in_use))


def _live(kind: Kind, secret: str) -> sa.ColumnElement[bool]:
    columns = oauth_secrets.c
    return (
        (columns.hash == accounts.hashed(secret)) & (columns.kind == kind) & (columns.expires > time.time())
    )
