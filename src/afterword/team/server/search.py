"""Hybrid search. Only the audiences that are passed in are read, by either method."""

import heapq
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from afterword.models.encoder.embedding import Floats
from afterword.team.protocol import TeamNote
from afterword.team.server import audiences, audit, feed, keywords, vectors
from afterword.team.server.audiences import Audience
from afterword.team.server.caller import Caller
from afterword.team.server.context import Server
from afterword.team.server.store import VISIBLE
from afterword.team.server.tables import Row, notes

MAX_QUERY = 2000
MAX_RESULTS = 50
_CANDIDATES = 20
"""From each method."""
_KEYWORD_WEIGHT = 2.5


@dataclass(frozen=True)
class Found:
    """A stored note, and its cosine to the query if both have vectors."""

    row: Row
    cosine: float | None


def search(
    server: Server, caller: Caller, query: str, *, limit: int = 10, project: str | None = None
) -> list[TeamNote]:
    """The best notes that a member may read. With a `project`, other projects' notes are left out."""
    vector = server.encoder.encode([query], query=True)[0] if server.encoder else None
    only = notes.c.project.in_(["", project]) if project else None
    with server.database.read() as db:
        readable = audiences.readable(db, caller)
        found = ranked(db, query, vector, readable, only, limit)
        results = feed.team_notes(db, [hit.row for hit in found], readable)
    with server.database.write() as db:
        audit.record(db, caller, "search", " ".join(note.key for note in results))
    return results


def ranked(
    db: sa.Connection,
    text: str,
    vector: Floats | None,
    among: Sequence[Audience],
    only: sa.ColumnElement[bool] | None,
    limit: int,
) -> list[Found]:
    """The notes most like a text, best first. `only` is a further condition on `notes`."""
    allowed = [
        notes.c.audience.in_([audience.id for audience in among]),
        notes.c.state.in_(VISIBLE),
        sa.true() if only is None else only,
    ]
    width = max(limit, _CANDIDATES)
    weights = keywords.matches(db, text, [audience.id for audience in among])
    shortlist = heapq.nlargest(10 * width, weights, key=weights.__getitem__)
    kept = set(db.scalars(sa.select(notes.c.id).where(notes.c.id.in_(shortlist), *allowed)))
    by_keywords = [number for number in shortlist if number in kept][:width]
    cosines = {}
    if vector is not None:
        cosines = vectors.nearest(db, vector, among, only, width)
        cosines |= vectors.cosines(db, vector, [number for number in by_keywords if number not in cosines])
    scores = _fused({number: weights.get(number, 0) for number in (*by_keywords, *cosines)}, cosines)
    best = heapq.nlargest(limit, scores, key=scores.__getitem__)
    rows = {row.id: row for row in db.execute(sa.select(notes).where(notes.c.id.in_(best), *allowed))}
    return [Found(rows[number], cosines.get(number)) for number in best if number in rows]


def _fused(weights: dict[int, float], cosines: dict[int, float]) -> dict[int, float]:
    """Standardised cosine plus keyword weight. A note that awaits its vector counts as average."""
    top = max(weights.values(), default=0) or 1
    mean = statistics.fmean(cosines.values()) if cosines else 0
    spread = (statistics.fmean((c - mean) ** 2 for c in cosines.values()) ** 0.5 if cosines else 0) or 1
    return {
        number: (cosines.get(number, mean) - mean) / spread + _KEYWORD_WEIGHT * weight / top
        for number, weight in weights.items()
    }
