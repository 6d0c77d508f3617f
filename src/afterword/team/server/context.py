"""What a replica or a merge worker holds: settings, the database, and the encoder once it is loaded."""

import os
from dataclasses import dataclass, fields, replace
from datetime import time
from typing import Any, Self
from urllib.parse import urlsplit

from afterword.home import Home
from afterword.home.errors import ConfigError
from afterword.home.settings.team import ServerSettings
from afterword.models.encoder.encoder import Encoder, load_encoder
from afterword.models.encoder.models import NO_MODEL
from afterword.models.encoder.prepare import prepare_encoder
from afterword.team.connection import is_loopback
from afterword.team.server.database import Database, get_fact, insert_new
from afterword.team.server.tables import facts


@dataclass
class Server:
    """One replica. All state is in the database; the home gives only settings and the model's cap."""

    home: Home
    settings: ServerSettings
    database: Database
    encoder: Encoder | None = None

    @classmethod
    def of(cls, home: Home) -> Self:
        """The server that a home's config and the environment describe. Nothing is opened yet."""
        settings = _checked(replace(home.config.server, **_from_environment()))
        return cls(home, settings, Database(settings.database_url or f"sqlite:///{home.root}/server/team.db"))

    def load_encoder(self) -> None:
        """Load the encoder, downloading it if need be. Until then, search and merge use keywords."""
        if self.home.config.encoder.model != NO_MODEL:
            prepare_encoder(self.home.config.encoder)
            self.use_encoder(load_encoder(self.home.config.encoder))

    def has_vectors_of_encoder(self) -> bool:
        """Whether the stored vectors, if there are any, come from the configured encoder."""
        chosen = self.home.config.encoder
        wanted = "" if chosen.model == NO_MODEL else prepare_encoder(chosen).id
        with self.database.read() as db:
            return get_fact(db, "encoder") in ("", wanted)

    def use_encoder(self, encoder: Encoder) -> None:
        """Adopt an encoder, unless the stored vectors come from another."""
        with self.database.write() as db:
            db.execute(insert_new(db, facts).values(name="encoder", value=encoder.id))
            stored = get_fact(db, "encoder")
        if stored != encoder.id:
            raise ConfigError(
                f"The stored vectors are from {stored}, not {encoder.id}; "
                "restore encoder.model or run `afterword server reindex`."
            )
        self.encoder = encoder


def _from_environment() -> dict[str, Any]:
    values: dict[str, Any] = {}
    for setting in fields(ServerSettings):
        name = f"AFTERWORD_SERVER_{setting.name.upper()}"
        if (text := os.environ.get(name)) is None:
            continue
        if setting.type is int and not text.strip().isdecimal():
            raise ConfigError(f"{name} must be a whole number, not {text!r}; correct it.")
        values[setting.name] = int(text) if setting.type is int else text.strip()
    return values


def _checked(settings: ServerSettings) -> ServerSettings:
    try:
        merge_at = settings.merge_at and f"{time.fromisoformat(settings.merge_at.zfill(5)):%H:%M}"
    except ValueError:
        raise ConfigError(
            f"server.merge_at must look like 02:00, not {settings.merge_at!r}; correct it."
        ) from None
    public_url = settings.public_url.rstrip("/")
    if public_url and not _is_origin(public_url):
        raise ConfigError(
            f"server.public_url must be like https://memory.example.com, with no path, not {public_url!r}; "
            "correct it."
        )
    return replace(settings, merge_at=merge_at, public_url=public_url)


def _is_origin(text: str) -> bool:
    try:
        url = urlsplit(text)
    except ValueError:
        return False
    is_safe = url.scheme == "https" or (url.scheme == "http" and is_loopback(url.hostname or ""))
    return is_safe and bool(url.hostname) and not (url.path or url.query or url.fragment or url.username)
