"""Settings of dreaming and review."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DreamSettings:
    """`[dream]`"""

    automatic: bool = True
    """Dream once a day, when sessions have gone quiet. `afterword dream` works either way."""
    quiet_minutes: float = 20.0
    """How long sessions must have been quiet. Keep it below `service.idle_minutes`."""
    max_calls: int = 10
    """The most model calls that an automatic dream makes, so that capture keeps a share of the cap."""
    pages: bool = True
    """Write a wiki page where five or more notes cover one subject."""
    stale_days: int = 45
    """A `project` note that nothing has confirmed for this long is flagged. 0: never."""
    proposal_days: int = 30
    """A proposal that nobody has answered for this long is removed. 0: never."""
