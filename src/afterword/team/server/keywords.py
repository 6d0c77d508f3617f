"""The keyword index: a GIN index in PostgreSQL, FTS5 in SQLite.

Each audience has its own copy of each term. So a search reads only the caller's entries, and a term's
weight says nothing about notes that the caller cannot see, as a shared BM25 score would.
"""

import math
import zlib
from collections import defaultdict
from collections.abc import Sequence

import sqlalchemy as sa

from afterword.team.protocol import Content
from afterword.team.server.database import is_sqlite
from afterword.team.server.tables import note_terms
from afterword.text.terms import terms

MAX_TERMS = 24
"""Of one query."""
MAX_MATCHES = 400
"""A term in more notes than this is a common word. Reading no more keeps a search's cost flat."""
_HEADLINE = "\0"  # marks the second entry of a term that is in a title or a description


def add(db: sa.Connection, entries: Sequence[tuple[int, int, Content]]) -> None:
    """Index notes, each given as its id, its audience and its content."""
    rows = []
    for note_id, audience, content in entries:
        codes = codes_of(audience, content)
        rows.append({"rowid": note_id, "terms": " ".join(map(str, codes)) if is_sqlite(db) else codes})
    if rows:
        db.execute(note_terms.insert(), rows)


def codes_of(audience: int, content: Content) -> list[int]:
    """A note's entries in the index."""
    headline = set(terms("\n".join([content.title, content.description, *content.asked_as])))
    found = headline.union(terms("\n".join([content.body, *content.errors, *content.tags])))
    return sorted(_code(audience, term) for term in [*found, *(_HEADLINE + term for term in headline)])


def remove(db: sa.Connection, note_id: int) -> None:
    """Take a note out of the index."""
    db.execute(note_terms.delete().where(note_terms.c.rowid == note_id))


def compact(db: sa.Connection) -> None:
    """Drop the entries of removed notes. PostgreSQL's vacuum does that by itself."""
    if is_sqlite(db):
        db.exec_driver_sql("INSERT INTO note_terms (note_terms) VALUES ('optimize')")


def matches(db: sa.Connection, text: str, audience_ids: Sequence[int]) -> dict[int, float]:
    """Notes that share terms with the text, each with the summed weight of those terms."""
    words = list(dict.fromkeys(terms(text)))[:MAX_TERMS]
    if not words or not audience_ids:
        return {}
    lookups = [*words, *(_HEADLINE + word for word in words)]
    found = _look_up(db, [[_code(audience, term) for audience in audience_ids] for term in lookups])
    scores: dict[int, float] = defaultdict(float)
    for note_ids in found.values():
        # Which notes a cut-off list holds is arbitrary, so it only breaks ties.
        weight = math.log(10 * MAX_MATCHES / len(note_ids)) if len(note_ids) < MAX_MATCHES else 0.1
        for note_id in note_ids:
            scores[note_id] += weight
    return scores


def _code(audience: int, term: str) -> int:
    return audience << 32 | zlib.crc32(term.encode(errors="replace"))


def _look_up(db: sa.Connection, lookups: list[list[int]]) -> dict[int, list[int]]:
    """For each list of codes, by its number, the notes that have any of them."""
    if is_sqlite(db):
        query = f"SELECT rowid FROM note_terms WHERE note_terms MATCH ? LIMIT {MAX_MATCHES}"
        pairs = [
            (number, row.rowid)
            for number, codes in enumerate(lookups)
            for row in db.exec_driver_sql(query, (" OR ".join(map(str, codes)),))
        ]
    else:
        db.exec_driver_sql("SET LOCAL enable_seqscan = off")  # LIMIT tempts the planner to skip the index
        query = f"""
            SELECT lookup.number, hit.rowid
            FROM unnest(%s::text[]) WITH ORDINALITY AS lookup (codes, number), LATERAL (
                SELECT rowid FROM note_terms WHERE terms && lookup.codes::bigint[] LIMIT {MAX_MATCHES}
            ) AS hit
        """
        arrays = ["{" + ",".join(map(str, codes)) + "}" for codes in lookups]
        pairs = [(number, rowid) for number, rowid in db.exec_driver_sql(query, (arrays,))]
    found = defaultdict(list)
    for number, note_id in pairs:
        found[number].append(note_id)
    return found
