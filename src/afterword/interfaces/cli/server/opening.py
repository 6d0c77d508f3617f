"""What the server's commands start with."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from afterword.interfaces.cli.common import warn

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from afterword.team.server.context import Server


@contextmanager
def opened(*, check: bool = True) -> Iterator[Server]:
    """This home's server. Import the rest of `team.server` inside the block, which names the extra."""
    from afterword.home import Home
    from afterword.home.errors import needs_extra

    with needs_extra("server"):
        from afterword.team.server.context import Server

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
    from afterword.models.encoder.models import ModelError

    try:
        server.load_encoder()
    except ModelError as error:
        warn(f"{error} Until then, notes are compared by keywords alone.")


def as_utc(seconds: float) -> str:
    """A time as logs show it."""
    import time

    return time.strftime("%Y-%m-%d %H:%M:%SZ", time.gmtime(seconds))
