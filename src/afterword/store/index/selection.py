"""Which notes a reader may see. Every read path takes its condition from here."""

import json
import os
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from afterword.home.projects import Scope

_MANY = 20_000
_IN_PROJECTS = "(project IS NULL OR project IN (SELECT value FROM json_each(:projects)))"
# Every note that `Selection.condition` may refuse, other than for its place or type. Each line reads an
# index, so that a folder's million plain notes are never looked at.
_UNUSUAL = """
    WITH RECURSIVE projects(name) AS (
        SELECT min(project) FROM notes UNION ALL
        SELECT (SELECT min(project) FROM notes WHERE project > name) FROM projects WHERE name NOTNULL
    )
    SELECT key FROM projects CROSS JOIN notes ON project = name
        WHERE NOT :everywhere AND name NOT IN (SELECT value FROM json_each(:projects))
    UNION ALL SELECT key FROM notes WHERE place < 'folder' OR place > 'folder'
    UNION ALL SELECT key FROM notes WHERE place = 'folder' AND status < 'active'
    UNION ALL SELECT key FROM notes WHERE place = 'folder' AND status > 'active'
    UNION ALL SELECT notes.key FROM labels CROSS JOIN notes ON path = value WHERE kind = 'supersedes'
"""


class AllBut:
    """The keys of all `total` notes except a few."""

    def __init__(self, kept: frozenset[int], total: int) -> None:
        self.kept, self._size = kept, total - len(kept)

    def __contains__(self, key: object) -> bool:
        return key not in self.kept

    def __len__(self) -> int:
        return self._size

    def __rsub__(self, keys: Iterable[int]) -> set[int]:
        return {key for key in keys if key in self.kept}


LeftOut = frozenset[int] | AllBut
"""The keys of the notes that are indexed and not selected."""


@dataclass(frozen=True)
class Selection:
    """Active notes in a scope that no other note supersedes, a note and its team copy once."""

    scope: Scope
    places: tuple[str, ...] | None = None
    types: tuple[str, ...] | None = None
    searching: bool = False
    """In search, a team copy that a colleague has built on stands in for the vault's own note."""

    @classmethod
    def of(
        cls,
        scope: Scope,
        places: Iterable[str] | None,
        types: Iterable[str] | None,
        *,
        searching: bool = False,
    ) -> "Selection":
        """A selection from arguments that may be any collection, a single name, or None for all."""
        return cls(scope, _names(places), _names(types), searching)

    @property
    def condition(self) -> str:
        """SQL on a row of `notes`, with named `parameters`."""
        clauses = [
            self._applies("notes"),
            "NOT notes.outranked" if self.searching else "NOT notes.shadowed",
            "notes.path NOT IN (SELECT value FROM labels CROSS JOIN notes AS newer USING (key) "
            f"WHERE kind = 'supersedes' AND {self._applies('newer')})",
        ]
        if self.scope.everywhere:  # one project's correction must not hide a note from the others
            clauses[-1] = (
                "NOT EXISTS (SELECT 1 FROM labels CROSS JOIN notes AS newer USING (key) "
                "WHERE kind = 'supersedes' AND value = notes.path AND newer.status = 'active' "
                "AND (newer.project IS NULL OR newer.project IS notes.project))"
            )
        clauses += [self._not_corrected(), *self._one_of_each_copy()]
        if self.places is not None:
            clauses.append("notes.place IN (SELECT value FROM json_each(:places))")
        if self.types is not None:
            clauses.append("notes.type IN (SELECT value FROM json_each(:types))")
        return " AND ".join(clauses)

    @property
    def parameters(self) -> dict[str, object]:
        """The values that `condition` names."""
        lists = {"projects": sorted(self.scope.names), "places": self.places, "types": self.types}
        return {name: json.dumps(values) for name, values in lists.items()} | {
            "worktree": self.scope.worktree
        }

    def left_out(self, db: sqlite3.Connection) -> LeftOut:
        """What is not selected. It is quick if either that or the rest is little."""
        values = self.parameters | {"everywhere": self.scope.everywhere}
        doubtful = _UNUSUAL if self.places is None and self.types is None else "SELECT key FROM notes"
        if db.execute(f"SELECT 1 FROM ({doubtful}) LIMIT 1 OFFSET {_MANY}", values).fetchone():
            few = "1" if self.scope.everywhere or self.places is not None else _IN_PROJECTS
            query = f"SELECT key FROM notes WHERE {few} AND {self.condition} LIMIT {_MANY}"
            kept = db.execute(query, values).fetchall()
            if len(kept) < _MANY:
                (total,) = db.execute("SELECT count(*) FROM notes").fetchone()
                return AllBut(frozenset(key for (key,) in kept), total)
        rows = db.execute(
            f"SELECT key FROM notes WHERE key IN ({doubtful}) AND NOT ({self.condition})", values
        )
        return frozenset(key for (key,) in rows)

    def count(self, db: sqlite3.Connection, *, in_vault: bool = False) -> int:
        """How many notes are selected, or how many of those are in the vault."""
        place = "place = 'vault' AND " if in_vault else ""
        query = f"SELECT count(*) FROM notes WHERE {place}{self.condition}"
        return int(db.execute(query, self.parameters).fetchone()[0])

    def _applies(self, row: str) -> str:
        active = f"{row}.status = 'active'"
        if self.scope.everywhere:
            return active
        # The plus keeps SQLite from the index of projects, since one may hold nearly all notes.
        named = f"+{row}.project IN (SELECT value FROM json_each(:projects))"
        here = f"{row}.key IN (SELECT key FROM labels WHERE kind = 'worktree' AND value = :worktree)"
        in_worktree = f" AND ({row}.place != 'repository' OR {here})" if self.scope.worktree else ""
        return f"{active} AND (+{row}.project IS NULL OR {named}){in_worktree}"

    def _not_corrected(self) -> str:
        """A correction names one worktree's file, and hides that note in every worktree of its project."""
        of_project = "(SELECT project FROM notes AS old WHERE old.key = file.key)"
        same = f"= {of_project}" if self.scope.everywhere else "IS NOT NULL"
        return (
            "notes.key NOT IN (SELECT file.key FROM labels CROSS JOIN notes AS newer USING (key) "
            "CROSS JOIN labels AS file ON file.kind = 'repository_file' AND file.value = labels.value "
            f"WHERE labels.kind = 'corrects' AND {self._applies('newer')} AND newer.project {same})"
        )

    def _one_of_each_copy(self) -> list[str]:
        """A note and its copy in a repository take one place.

        A copy that colleagues have changed is the one that search finds, but until it is approved the
        original keeps its rules and guards. An original is never hidden from those who see every project.
        """
        original = "labels CROSS JOIN notes AS original ON original.id = value AND original.place = 'vault'"
        copies = f"SELECT labels.key FROM {original} WHERE kind = 'copy_of' AND {self._applies('original')}"
        if self.scope.everywhere:
            project = "SELECT project FROM notes AS copy WHERE copy.key = labels.key"
            return [f"notes.key NOT IN ({copies} AND coalesce(original.project = ({project}), 1))"]
        kinds = "IN ('replaces', 'ahead_of') AND NOT copy.outranked" if self.searching else "= 'replaces'"
        replaced = f"SELECT value FROM labels CROSS JOIN notes AS copy USING (key) WHERE kind {kinds}"
        return [
            f"notes.key NOT IN ({copies})",
            f"(notes.place != 'vault' OR notes.id NOT IN ({replaced} AND {self._applies('copy')}))",
        ]


def under(start: Path) -> tuple[str, tuple[bytes, bytes, bytes]]:
    """SQL for a `path` at or below `start`, with its values."""
    exact = os.fsencode(start).rstrip(b"/")
    return "(path = ? OR path BETWEEN ? AND ?)", (exact, exact + b"/", exact + b"/\xff\xff")


def _names(given: Iterable[str] | None) -> tuple[str, ...] | None:
    if given is None:
        return None
    return (given,) if isinstance(given, str) else tuple(given)
