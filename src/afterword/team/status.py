"""Where this machine stands with its team, from local state alone."""

from dataclasses import dataclass
from typing import Literal

from afterword.home import Home
from afterword.home.marks import get_mark
from afterword.team.connection import TRUSTED, Membership
from afterword.team.outbox import Held, Outgoing, plan
from afterword.team.project_audiences import rules
from afterword.team.protocol import Identity

Step = Literal["send", "ask", "withdraw"]


@dataclass(frozen=True)
class Waiting:
    """What the next sync would do with one note."""

    id: str
    step: Step
    audience: str = ""
    title: str = ""


@dataclass(frozen=True)
class TeamStatus:
    """The team, its rules and what waits to be sent. Groups are as of the last sync."""

    url: str
    user: str
    groups: tuple[str, ...]
    read_only: bool
    last_sync: float | None
    shared: int
    mirrored: int
    rules: dict[str, str]
    trusted: list[str]
    waiting: list[Waiting]
    held: list[Held]


def team_status(home: Home, joined: Membership) -> TeamStatus:
    """Read the vault and the mirror's records."""
    identity = Identity(user=joined.user, groups=joined.groups, read_only=joined.read_only)
    outbox = plan(home, identity)
    return TeamStatus(
        url=joined.url,
        **identity.model_dump(),
        last_sync=joined.last_sync,
        shared=home.db.execute("SELECT count(*) FROM team_sent WHERE audience != ''").fetchone()[0],
        mirrored=home.db.execute("SELECT count(*) FROM team_mirror").fetchone()[0],
        rules=rules(home),
        trusted=get_mark(home, TRUSTED, []),
        waiting=[
            *(Waiting(note_id, "withdraw") for note_id in outbox.withdraw),
            *(_waiting(item, "send") for item in outbox.ready),
            *(_waiting(item, "ask") for item in outbox.unconfirmed),
        ],
        held=outbox.held,
    )


def _waiting(item: Outgoing, step: Step) -> Waiting:
    return Waiting(item.push.id, step, item.audience, item.push.content.title)
