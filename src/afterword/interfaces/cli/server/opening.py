"""What the server's commands start with."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from sqlalchemy import Connection

from afterword.home import Home
from afterword.home.errors import needs_extra
from afterword.interfaces.cli.common import warn
from afterword.models.encoder.models import ModelError
from afterword.team.server.context import Server


@contextmanager
def opened(*, check: bool = True) -> Iterator[Server]:
    """This home's server. A missing database driver is reported as the missing extra."""
    with needs_extra("server"):
        server = Server.of(Home())
        with closing(server.database):
            if check:
                server.database.check()
            yield server


@contextmanager
def transaction() -> Iterator[Connection]:
    """One transaction on this home's server."""
    with opened() as server, server.database.write() as db:
        yield db


def try_encoder(server: Server) -> None:
    """Load the encoder, or say why the work goes on without it."""
    try:
        server.load_encoder()
    except ModelError as error:
        warn(f"{error} Until then, notes are compared by keywords alone.")


def as_utc(seconds: float) -> str:
    """A time as logs show it."""
    return time.strftime("%Y-%m-%d %H:%M:%SZ", time.gmtime(seconds))
