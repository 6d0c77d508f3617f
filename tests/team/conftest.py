"""Each test that takes a server runs twice: on SQLite, and under the marker `postgres` on PostgreSQL."""

import secrets
import shutil
from contextlib import closing

import pytest

from afterword.home import Home
from afterword.home.config import set_config
from afterword.team.server.context import Server
from afterword.team.server.database import Database
from tests.team import cluster
from tests.team.harness import Laptop, Team, serving


@pytest.fixture(scope="session")
def postgres():
    with cluster.running(fsync="off") as started:
        started.execute("CREATE DATABASE migrated")
        with closing(Database(started.url("migrated"))) as database:
            database.migrate()
        yield started


@pytest.fixture(scope="session")
def migrated_file(tmp_path_factory):
    with closing(Database(f"sqlite:///{tmp_path_factory.mktemp('server')}/team.db")) as database:
        database.migrate()
    return database.file


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def new_database(request, tmp_path):
    """Makes a database and gives its URL."""
    made = []

    def make(*, migrated=True):
        name = f"team_{secrets.token_hex(4)}"
        if request.param == "sqlite":
            if migrated:
                shutil.copy(request.getfixturevalue("migrated_file"), tmp_path / f"{name}.db")
            return f"sqlite:///{tmp_path}/{name}.db"
        started = request.getfixturevalue("postgres")
        started.execute(f"CREATE DATABASE {name} TEMPLATE {'migrated' if migrated else 'template0'}")
        made.append((started, name))
        return started.url(name)

    yield make
    for started, name in made:
        started.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def server(new_database, tmp_path):
    home = Home(tmp_path / "server")
    set_config(home.config_file, "server.database_url", new_database())
    made = Server.of(home)
    with closing(made.database):
        yield made


@pytest.fixture
def team(server):
    """Ann and Bob are in eng, Cy in legal, and Di in both."""
    made = Team(server)
    for name, groups in {"ann": ["eng"], "bob": ["eng"], "cy": ["legal"], "di": ["eng", "legal"]}.items():
        made.add(name, *groups)
    return made


@pytest.fixture
def url(server):
    with serving(server) as address:
        yield address


@pytest.fixture
def laptop(team, url, tmp_path):
    def make(name, **options):
        return Laptop(tmp_path / f"{name}-{secrets.token_hex(2)}", url, team.tokens[name], **options)

    return make
