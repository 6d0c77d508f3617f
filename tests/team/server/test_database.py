"""Schema, migrations and settings."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from afterword.home.errors import ConfigError, NewerFormatError, StorageError
from afterword.team.server.context import Server
from afterword.team.server.database import Database, get_fact
from afterword.team.server.tables import metadata


def test_the_migrations_build_the_declared_schema(server):
    def is_plain(_item, name, *_):
        return not (server.database.file and (name or "").startswith("note_terms"))  # FTS5's own tables

    with server.database.read() as db:
        context = MigrationContext.configure(db, opts={"include_object": is_plain})
        assert compare_metadata(context, metadata) == []


def test_a_database_that_is_not_set_up_says_so(new_database):
    with closing(Database(new_database(migrated=False))) as database:
        with pytest.raises(StorageError, match="afterword server init"):
            database.check()
        assert not (database.file and database.file.exists())


def test_replicas_may_run_init_at_once_and_again(new_database, cli, monkeypatch):
    monkeypatch.setenv("AFTERWORD_SERVER_DATABASE_URL", url := new_database(migrated=False))
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: cli("server", "init"), range(2)))
    with closing(Database(url)) as database:
        with database.read() as db:
            epoch = get_fact(db, "epoch")
        database.migrate()
        with database.read() as db:
            assert get_fact(db, "epoch") == epoch != ""


def test_a_newer_schema_is_refused_even_by_a_running_replica(team):
    team.push("ann", "a", "Kept as it is.")
    caller, before = team.caller("ann"), team.everything_stored()
    team.do(lambda db: db.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'"))
    team.caller = lambda name: caller
    database = team.server.database
    for attempt in (database.check, database.migrate, team.merge, lambda: team.push("ann", "b", "New.")):
        with pytest.raises(NewerFormatError, match="newer Afterword; upgrade"):
            attempt()
    assert team.everything_stored() == before


def test_an_unreachable_database_is_named_without_its_password(tmp_path):
    with closing(Database(f"postgresql://app:hunter2@/team?host={tmp_path}")) as database:
        with pytest.raises(StorageError, match="Cannot use postgresql://app") as raised:
            database.check()
        assert "hunter2" not in str(raised.value)


def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    (file := tmp_path / "team.db").write_text("a shopping list\n" * 100)
    with (
        closing(Database(f"sqlite:///{file}")) as database,
        pytest.raises(StorageError, match="not a database"),
    ):
        database.migrate()
    assert file.read_text() == "a shopping list\n" * 100


@pytest.mark.parametrize(
    ("setting", "value", "named"),
    [
        ("DATABASE_URL", "mysql://db/team", "postgresql://"),
        ("DATABASE_URL", "sqlite://", "sqlite:////path"),
        ("MERGE_AT", "25:00", "server.merge_at"),
        ("PUBLIC_URL", "http://memory.example.com", "server.public_url"),
        ("PUBLIC_URL", "https://example.com/memory", "no path"),
        ("REQUESTS_PER_MINUTE", "many", "whole number"),
    ],
)
def test_a_bad_setting_is_named(home, monkeypatch, setting, value, named):
    monkeypatch.setenv(f"AFTERWORD_SERVER_{setting}", value)
    with pytest.raises(ConfigError, match=named):
        Server.of(home)
