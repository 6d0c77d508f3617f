"""Settings of sharing with a team, and of the team server."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class TeamSettings:
    """`[team]`"""

    rules: dict[str, str] = field(default_factory=dict)
    """Projects whose notes are shared without being marked, each with its comma-separated groups."""
    sync_hours: float = 24.0
    """The longest gap between the worker's syncs. 0 leaves all syncing to `afterword team sync`."""


@dataclass(frozen=True)
class ServerSettings:
    """`[server]`. An environment variable such as AFTERWORD_SERVER_DATABASE_URL overrides each."""

    database_url: str = ""
    """`postgresql://…` or `sqlite:///…`. By default, a SQLite file in the home."""
    public_url: str = ""
    """The HTTPS address that clients use, if the server is behind a proxy."""
    merge_at: str = "02:00"
    """When the nightly merge starts, in UTC. Empty leaves it to `afterword server merge`."""
    requests_per_minute: int = 1200
    """For each token, on each replica. 0 lifts the limit."""
    notes_per_member: int = 100_000
    """How many notes one member may share."""
    audit_days: int = 365
    """How long lines of the audit log are kept. Each merge prunes it. 0 keeps them for ever."""
