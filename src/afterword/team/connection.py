"""Which team this home belongs to. Nothing here uses the network, or is slow to import."""

import ipaddress
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from afterword.home import Home
from afterword.home.errors import InputError, NewerFormatError, StorageError
from afterword.home.files import write_atomic

FORMAT = 1
STAGE = "team"
SKILLS = ".skills"
"""The mirror's folder of skills. It is hidden, so that the index does not take their files for notes."""

CURSOR = "team.cursor"
CONSENTED = "team.consented"
CONFIRMED_RULES = "team.rules"
TRUSTED = "team.trusted"
DUE = "team.due"
RETRY_AT = "team.retry_at"
"""Names of marks in state.db."""


@dataclass(frozen=True)
class Membership:
    """A server, the token for it, and what it last said of that token."""

    url: str
    token: str = field(repr=False)
    user: str
    groups: tuple[str, ...]
    read_only: bool
    epoch: str
    last_sync: float | None = None


def membership_file(home: Home) -> Path:
    """The file with the token and its server's address, so that no setting can send it elsewhere."""
    return home.root / "team.json"


def membership(home: Home) -> Membership | None:
    """The team that was joined, if one was."""
    path = membership_file(home)
    try:
        stored = json.loads(path.read_bytes())
        if stored.pop("format") > FORMAT:
            raise NewerFormatError(path)
        return Membership(**stored | {"groups": tuple(stored["groups"])})
    except FileNotFoundError:
        return None
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise StorageError(f"{path} is damaged; delete it and run `afterword team join` again.") from error


def require_membership(home: Home) -> Membership:
    """The team that was joined."""
    if joined := membership(home):
        return joined
    raise InputError("This machine has not joined a team; run `afterword team join URL` first.")


def save_membership(home: Home, joined: Membership) -> None:
    """Store it where only this user can read it."""
    write_atomic(membership_file(home), json.dumps({"format": FORMAT, **asdict(joined)}), mode=0o600)


def is_loopback(host: str) -> bool:
    """Whether traffic to a host stays on this machine."""
    try:
        return host == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False
