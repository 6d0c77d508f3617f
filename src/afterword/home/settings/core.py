"""Settings of the vault, repositories and the background processes."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class VaultSettings:
    """`[vault]`"""

    path: str = "vault"
    """Where notes are written: absolute, or relative to the home."""
    folders: dict[str, str] = field(default_factory=dict)
    """Markdown trees that are indexed in place, each with its project, or "" for everywhere."""


@dataclass(frozen=True)
class RepositorySettings:
    """`[repository]`"""

    trusted: tuple[str, ...] = ()
    """Projects or folders, as globs, whose own rules apply with no `repo trust`: `github.com/acme/*`."""


@dataclass(frozen=True)
class ServiceSettings:
    """`[service]`"""

    idle_minutes: float = 30.0
    """The service exits after this long without a request."""
    pass_env: tuple[str, ...] = ()
    """Names of further environment variables that the service and the worker may inherit."""
