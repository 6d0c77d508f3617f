"""Opening the server's database, migrating it, and transactions that mean the same on both engines."""

import os
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy.dialects import postgresql, sqlite

from afterword.home.errors import ConfigError, NewerFormatError, StorageError
from afterword.home.state import require_sqlite
from afterword.team.server.tables import facts
from afterword.text.plain import one_line

_MIGRATIONS = Path(__file__).with_name("migrations")
_MIGRATION_LOCK = 0x41465744  # any number that other users of the database are unlikely to lock


class Database:
    """A pool of connections to SQLite or PostgreSQL."""

    def __init__(self, url: str) -> None:
        self.url = _parse(url)
        self.file = Path(self.url.database or "") if self.url.get_backend_name() == "sqlite" else None
        if self.file:
            require_sqlite()
        elif (found := metadata.version("pgvector")).startswith(("0.3.", "0.4.")):
            raise StorageError(f"pgvector {found} is too old for the merge; run `pip install -U pgvector`.")
        # Errors are logged, and a statement's parameters hold notes.
        self.engine = sa.create_engine(
            self.url, hide_parameters=True, pool_pre_ping=not self.file, pool_size=10, max_overflow=10
        )
        sa.event.listen(self.engine, "connect", _prepare_sqlite if self.file else _prepare_postgres)

    def __str__(self) -> str:
        return str(self.file or self.url.set(drivername="postgresql", query={}))  # hides the password

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """A connection for queries."""
        with self._explained(), self.engine.connect() as db:
            yield db

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """One transaction. SQLite has no row locks, so there it excludes all other writers."""
        with self._explained(), self.engine.begin() as db:
            if self.file:
                db.exec_driver_sql("BEGIN IMMEDIATE")
            self._refuse_newer(db)
            yield db

    def migrate(self) -> None:
        """Create the schema or bring it up to date. Safe to repeat, and to run on several replicas."""
        if self.file:
            self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.file.touch(mode=0o600)
        with self._explained(), self.engine.begin() as db:
            if self.file:
                db.exec_driver_sql("PRAGMA journal_mode = WAL")
                db.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                db.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            if sa.inspect(db).has_table("alembic_version"):
                self._refuse_newer(db)
            config = Config(attributes={"connection": db})
            config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
            command.upgrade(config, "head")
            db.execute(insert_new(db, facts).values(name="epoch", value=secrets.token_hex(8)))

    def check(self) -> None:
        """Raise unless the schema is the one that this release writes."""
        if not self.file or self.file.exists():
            with self.read() as db:
                if sa.inspect(db).has_table("alembic_version") and self._refuse_newer(db) == _VERSIONS[0]:
                    return
        raise StorageError(f"{self} is not set up for this release; run `afterword server init`.")

    def scrub(self) -> None:
        """Empty SQLite's write-ahead log, which still holds the text of withdrawn notes."""
        if self.file:
            with self.read() as db:
                db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        """Close all connections."""
        self.engine.dispose()

    def _refuse_newer(self, db: sa.Connection) -> str | None:
        version: str | None = db.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
        if version and version not in _VERSIONS:
            raise NewerFormatError(self)
        return version

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
            cause = one_line(str(getattr(error, "orig", error)).partition("\n")[0])
            raise StorageError(f"Cannot use {self} ({cause}); check the database and try again.") from error


def insert_new(db: sa.Connection, table: sa.Table) -> sa.Insert:
    """An INSERT that leaves existing rows alone."""
    return (sqlite.insert(table) if is_sqlite(db) else postgresql.insert(table)).on_conflict_do_nothing()


def is_sqlite(db: sa.Connection) -> bool:
    """Which of the two engines this is."""
    return db.dialect.name == "sqlite"


def get_fact(db: sa.Connection, name: str) -> str:
    """A value that all replicas share, or an empty string."""
    return db.scalar(sa.select(facts.c.value).where(facts.c.name == name)) or ""


def set_fact(db: sa.Connection, name: str, value: str) -> None:
    """Store a value that all replicas share."""
    db.execute(insert_new(db, facts).values(name=name, value=value))
    db.execute(facts.update().where(facts.c.name == name).values(value=value))


def _parse(text: str) -> sa.URL:
    try:
        url = sa.make_url(text.strip())
    except (sa.exc.ArgumentError, ValueError):
        url = sa.URL.create("unknown")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database and url.database != ":memory:":
        return sa.URL.create("sqlite", database=os.path.abspath(os.path.expanduser(url.database)))
    raise ConfigError(
        "The database URL must look like postgresql://user@host/name or sqlite:////path/team.db; "
        "correct server.database_url."
    )


def _prepare_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # `write` begins transactions itself
    for pragma in ("busy_timeout = 30000", "foreign_keys = ON", "secure_delete = ON"):
        connection.execute(f"PRAGMA {pragma}")
    connection.create_function("cosine_distance", 2, _cosine_distance, deterministic=True)


def _cosine_distance(one: bytes, other: bytes) -> float:
    return 1 - float(np.frombuffer(one, np.float32) @ np.frombuffer(other, np.float32))  # unit vectors


def _prepare_postgres(connection: Any, _record: object) -> None:
    # Partial indexes are chosen by a parameter's value, which a prepared statement's generic plan hides.
    connection.prepare_threshold = None


_VERSIONS = [script.revision for script in ScriptDirectory(str(_MIGRATIONS)).walk_revisions()]
"""Newest first."""
