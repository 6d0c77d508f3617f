"""Reading and writing the tables of incidents and recurrences."""

import json
import sqlite3
from collections.abc import Iterable, Set
from dataclasses import asdict, dataclass, fields
from pathlib import PurePosixPath

from afterword.home import Home
from afterword.home.projects import EVERYWHERE, Scope

_SAME_KIND = "project = :project AND kind = :kind AND key = :key"
_IN_SCOPE = "(:everywhere OR project IN (SELECT value FROM json_each(:names)))"


@dataclass(frozen=True, kw_only=True)
class Incident:
    """One failure, diagnostic or request. Its kind says what `subject`, `detail` and `example` hold."""

    kind: str
    key: str
    """What is the same each time that it happens."""
    turn: int
    subject: str
    """The rule, path, command, tool or request."""
    detail: str = ""
    """The error or the person's sentence."""
    example: str = ""
    fix: str = ""
    """What worked next, taken from the agent's own calls."""
    fix_turn: int | None = None
    external: bool = False
    """`detail` came from outside the machine."""
    session: str = ""
    time: str = ""


@dataclass(frozen=True, kw_only=True)
class Recurrence:
    """The incidents of one kind in one project."""

    project: str
    kind: str
    key: str
    sessions: int
    last: str
    """When it last happened, in ISO 8601."""
    title: str
    """The lesson if there is one, and else what happens."""
    note: str | None = None
    """The id of its note, which may have been deleted since."""
    asked: int = 0


def recurrences(
    home: Home, scope: Scope = EVERYWHERE, *, since: str = "", limit: int | None = None
) -> list[Recurrence]:
    """What has happened in two or more sessions and again since a date, the most frequent first."""
    values = {**_scope_values(scope), "since": since, "limit": -1 if limit is None else limit}
    condition = f"sessions > 1 AND last >= :since AND {_IN_SCOPE}"
    return _select(home, f"{condition} ORDER BY sessions DESC, last DESC LIMIT :limit", values)


def occurrences(home: Home, recurrence: Recurrence, limit: int = 100) -> list[Incident]:
    """One incident for each session in which it happened, the latest first."""
    query = f"SELECT * FROM incidents WHERE {_SAME_KIND} ORDER BY time DESC, rowid DESC LIMIT :limit"
    return [_incident(row) for row in home.db.execute(query, {**asdict(recurrence), "limit": limit})]


def of_note(home: Home, note_id: str) -> list[Recurrence]:
    """The recurrences that a note was written for."""
    return _select(home, "note = :note", {"note": note_id})


def of_session(home: Home, session: str, after: int = 0) -> list[tuple[Incident, Recurrence]]:
    """A session's incidents in the turns above `after`, each with its recurrence."""
    query = "SELECT * FROM incidents WHERE session = ? AND turn > ? ORDER BY turn"
    rows = home.db.execute(query, (session, after)).fetchall()
    return [(_incident(row), found) for row in rows for found in _select(home, _SAME_KIND, dict(row))]


def path_that_worked(home: Home, scope: Scope, missing: str) -> str:
    """The file that agents wanted when they tried a path that is not there, or "". Both start at the root.

    The file that one session opened next may have nothing to do with it, unless their names are alike.
    """
    starts = ["/".join(missing.split("/")[:end]) for end in range(1, missing.count("/") + 2)]
    rows = home.db.execute(
        "SELECT fix, count(*) FROM incidents WHERE project IN (SELECT value FROM json_each(?)) "
        "AND kind = 'path' AND key IN (SELECT value FROM json_each(?)) AND detail = ? AND fix != '' "
        "GROUP BY fix ORDER BY count(*) DESC, max(time) DESC",
        (json.dumps(sorted(scope.names)), json.dumps(starts[:50]), missing),
    )
    return next((str(fix) for fix, sessions in rows if sessions > 1 or _is_named_alike(missing, fix)), "")


def _is_named_alike(one: str, other: str) -> bool:
    """Whether the names start alike, or one holds the other."""
    short, long = sorted((PurePosixPath(path).stem.lower() for path in (one, other)), key=len)
    return short in long or short[:4] == long[:4]


def subjects(home: Home, project: str, kind: str, limit: int) -> list[tuple[str, str]]:
    """The key and the first subject of a kind's latest recurrences, and of its latest single incidents."""
    latest = "SELECT key, subject FROM recurrences WHERE project = ?1 AND kind = ?2 AND (sessions > 1) = ?3"
    query = f"{latest} ORDER BY last DESC LIMIT ?4"
    found = (home.db.execute(query, (project, kind, repeats, limit // 2)) for repeats in (True, False))
    return [(key, subject) for rows in found for key, subject in rows]


def scanned(home: Home, session: str) -> int:
    """The last turn of a session that has been searched for incidents."""
    row = home.db.execute("SELECT turn FROM incident_scans WHERE session = ?", (session,)).fetchone()
    return int(row["turn"]) if row else 0


def record(home: Home, session: str, found: Iterable[tuple[str, Incident]], until: int) -> None:
    """Keep a session's first incident of each kind, or the first with a fix. Each comes with its project."""
    with home.transaction() as db:
        for project, incident in found:
            values = {**asdict(incident), "project": project, "session": session}
            query = "SELECT * FROM incidents WHERE session = :session AND kind = :kind AND key = :key"
            known = db.execute(query, values).fetchone()
            if known is None or _says_more(incident, _incident(known)):
                _put(db, values | ({"project": known["project"]} if known else {}), is_new=known is None)
        db.execute("INSERT OR REPLACE INTO incident_scans VALUES (?, ?)", (session, until))


def changed(home: Home) -> list[Recurrence]:
    """Those that have happened again, or whose incident has gained a fix, since their note was written."""
    return _select(home, "changed", {})


def to_word(home: Home, limit: int) -> list[Recurrence]:
    """Those that the model has not seen, or that have happened twice as often since, most frequent first."""
    condition = "sessions >= 2 AND sessions >= 2 * asked ORDER BY sessions DESC LIMIT :limit"
    return _select(home, condition, {"limit": limit})


def update(home: Home, recurrence: Recurrence, **values: object) -> None:
    """Set a recurrence's `title`, `note`, `changed` or `asked`."""
    assignments = ", ".join(f"{name} = :{name}" for name in values)
    with home.transaction() as db:
        db.execute(f"UPDATE recurrences SET {assignments} WHERE {_SAME_KIND}", asdict(recurrence) | values)


def drop(home: Home, session: str, turns: Set[int] | None = None) -> None:
    """Delete what was found in some turns of a session, or in all."""
    with home.transaction() as db:
        rows = db.execute("SELECT * FROM incidents WHERE session = ?", (session,)).fetchall()
        delete(home, [row for row in rows if turns is None or turns & {row["turn"], row["fix_turn"]}])
        if turns is None:
            db.execute("DELETE FROM incident_scans WHERE session = ?", (session,))


def _says_more(new: Incident, old: Incident) -> bool:
    is_first_fix = (bool(new.fix), bool(new.fix_turn)) > (bool(old.fix), bool(old.fix_turn))
    return is_first_fix or (new.turn == old.turn and (new.fix, new.example) != (old.fix, old.example))


def _put(db: sqlite3.Connection, values: dict[str, object], *, is_new: bool) -> None:
    names = ", ".join(values)
    db.execute(f"INSERT OR REPLACE INTO incidents ({names}) VALUES (:{', :'.join(values)})", values)
    db.execute(
        "INSERT INTO recurrences (project, kind, key, sessions, last, title, subject, changed) "
        "VALUES (:project, :kind, :key, 1, :time, :subject, :subject, 0) "
        "ON CONFLICT DO UPDATE SET sessions = sessions + :more, last = max(last, :time), "
        "changed = sessions + :more > 1 OR note IS NOT NULL",
        {**values, "more": int(is_new)},
    )


def delete(home: Home, rows: Iterable[sqlite3.Row]) -> None:
    """Delete these rows of `incidents`, and count their recurrences down."""
    with home.transaction() as db:
        for values in map(dict, rows):
            query = "DELETE FROM incidents WHERE session = :session AND kind = :kind AND key = :key"
            if db.execute(query, values).rowcount:
                db.execute(f"DELETE FROM recurrences WHERE {_SAME_KIND} AND sessions = 1", values)
                # The title may be made of the words that have gone.
                title = f"(SELECT subject FROM incidents WHERE {_SAME_KIND})"
                change = f"sessions = sessions - 1, title = {title}, subject = {title}"
                db.execute(f"UPDATE recurrences SET {change} WHERE {_SAME_KIND}", values)


def _select(home: Home, condition: str, values: dict[str, object]) -> list[Recurrence]:
    rows = home.db.execute(f"SELECT * FROM recurrences WHERE {condition}", values)
    return [Recurrence(**{field.name: row[field.name] for field in fields(Recurrence)}) for row in rows]


def _incident(row: sqlite3.Row) -> Incident:
    values = {field.name: row[field.name] for field in fields(Incident)}
    return Incident(**{**values, "external": bool(row["external"])})


def _scope_values(scope: Scope) -> dict[str, object]:
    return {"everywhere": scope.everywhere, "names": json.dumps(sorted(scope.names))}
