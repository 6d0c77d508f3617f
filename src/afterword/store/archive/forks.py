"""Leaving out the turns that a fork copied from its parent, so that what was said once counts once."""

from collections.abc import Iterable, Iterator
from itertools import islice

from afterword.home import Home
from afterword.hosts.transcripts.turn import Turn
from afterword.text.plain import digest

_AT_A_TIME = 200


def uncopied(home: Home, key: str, turns: Iterable[tuple[str, Turn]]) -> Iterator[Turn]:
    """The turns that no other session has. Each comes with the host's id for it, which may be empty."""
    session, left = _number(key), iter(turns)
    claim = "INSERT INTO archived_turns VALUES (?, ?) ON CONFLICT DO UPDATE SET turn = turn RETURNING session"
    while batch := list(islice(left, _AT_A_TIME)):
        with home.transaction() as db:
            owners = [
                db.execute(claim, (_number(name, turn.origin, turn.command, turn.text), session)).fetchone()[
                    0
                ]
                if name
                else session
                for name, turn in batch
            ]
        yield from (turn for (_, turn), owner in zip(batch, owners, strict=True) if owner == session)


def _number(*texts: str) -> int:
    return int(digest(*texts), 16) >> 1
