"""Looking notes up without reading a file. Only what `Selection` admits is ever given, but for proposals."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from afterword.home import Home
from afterword.home.projects import EVERYWHERE, Scope
from afterword.store.index.database import Database, get_meta
from afterword.store.index.records import NOTE_COLUMNS, link_name, note_with_key, to_note
from afterword.store.index.selection import Selection, under
from afterword.store.vault.note import Note, Place
from afterword.text.plain import well_formed

_NEWEST_FIRST = "ORDER BY notes.updated DESC, notes.modified DESC, notes.key DESC"
_VAULT_FIRST = "ORDER BY notes.place != 'vault', notes.key"
_LABELLED = (
    "notes.key IN (SELECT key FROM labels WHERE kind = :kind "
    "AND value IN (SELECT value FROM json_each(:values)))"
)


class Listing(NamedTuple):
    """What a list or a map shows of a note. `modified` is the file's time, in seconds."""

    id: str
    path: str
    title: str
    type: str
    project: str | None
    place: Place
    updated: str
    modified: float
    pinned: bool
    audience: tuple[str, ...]


class Catalogue:
    """The reading half of `Index`. With no index yet, every answer is empty."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.database = Database(home)

    @property
    def generation(self) -> int:
        """A number that grows whenever a note is added, edited or removed."""
        with self.database.reading() as db:
            return int(get_meta(db, "generation", 0))

    def notes(
        self,
        scope: Scope = EVERYWHERE,
        *,
        places: Iterable[str] | None = None,
        types: Iterable[str] | None = None,
        pinned: bool | None = None,
        having: Literal["errors", "files", "stale", "triggers", "checks", "offered_to"] | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[Note]:
        """The notes that apply in a scope, newest first. `having` names a field that must be set."""
        clauses = ["(:pinned IS NULL OR notes.pinned = :pinned)", *([_LABELLED] if having else [])]
        return self._find(
            Selection.of(scope, places, types),
            " AND ".join(clauses),
            {"pinned": pinned, "kind": "field", "values": json.dumps([having])},
            limit=limit,
            offset=offset,
        )

    def in_project_folders(self, scope: Scope, limit: int) -> list[Note]:
        """The newest notes of folders that apply in the scope and not everywhere."""
        which = "notes.project NOTNULL" if scope.everywhere else "notes.project = :name"
        condition, names = f"{which} AND notes.place = 'folder'", [""] if scope.everywhere else scope.names
        found = (self._find(Selection(scope), condition, {"name": n}, limit=limit) for n in sorted(names))
        return [note for notes in found for note in notes][:limit]

    def listing(self, scope: Scope = EVERYWHERE, *, places: Iterable[str] | None = None) -> list[Listing]:
        """A line about each note, newest first. Ten times as quick as `notes`."""
        selection = Selection.of(scope, places, None)
        shared = "SELECT json_extract(fields, '$.audience') FROM texts WHERE texts.key = notes.key"
        with self.database.reading() as db:
            rows = db.execute(
                "SELECT id, path, title, type, project, place, updated, modified, pinned, "
                f"CASE WHEN place = 'vault' THEN ({shared}) END "
                f"FROM notes WHERE {selection.condition} {_NEWEST_FIRST}",
                selection.parameters,
            ).fetchall()
        return [
            Listing._make(
                (r[0], os.fsdecode(r[1]), *r[2:8], bool(r[8]), tuple(json.loads(r[9])) if r[9] else ())
            )
            for r in rows
        ]

    def count(self, scope: Scope = EVERYWHERE, *, places: Iterable[str] | None = None) -> int:
        """How many notes apply in a scope."""
        with self.database.reading() as db:
            return Selection.of(scope, places, None).count(db)

    def count_under(self, folder: Path) -> int:
        """How many files of a folder are indexed, whatever their status."""
        condition, bounds = under(folder)
        with self.database.reading() as db:
            return int(db.execute(f"SELECT count(*) FROM notes WHERE {condition}", bounds).fetchone()[0])

    def copied_ids(self) -> set[str]:
        """The ids of the notes of which some repository has a copy."""
        query = "SELECT value FROM labels WHERE kind IN ('copy_of', 'ahead_of', 'replaces')"
        with self.database.reading() as db:
            return {note_id for (note_id,) in db.execute(query)}

    def unreadable(self) -> dict[str, str]:
        """Each file or folder that could not be read, with the reason."""
        with self.database.reading() as db:
            return {
                os.fsdecode(path): why for path, why in db.execute("SELECT * FROM problems ORDER BY path")
            }

    def changed_since(
        self, generation: int, scope: Scope = EVERYWHERE, *, places: Iterable[str] | None = None
    ) -> list[Note]:
        """The notes added or edited after a generation."""
        return self._find(
            Selection.of(scope, places, None), "notes.generation > :since", {"since": generation}
        )

    def get(self, note_id: str, scope: Scope = EVERYWHERE) -> Note | None:
        """The note with an id."""
        return self._first(scope, "notes.id = :id", {"id": well_formed(note_id)})

    def ids_of(self, keys: Iterable[int]) -> list[str]:
        """The ids of the notes with these keys."""
        query = "SELECT id FROM notes WHERE key IN (SELECT value FROM json_each(?))"
        with self.database.reading() as db:
            return [note_id for (note_id,) in db.execute(query, (json.dumps(list(keys)),))]

    def at(self, path: str | Path, scope: Scope = EVERYWHERE) -> Note | None:
        """The note at a path."""
        return self._first(scope, "notes.path = :path", {"path": os.fsencode(os.path.abspath(path))})

    def named(self, name: str, scope: Scope = EVERYWHERE) -> Note | None:
        """The note that `[[name]]` points to, by file name, title or alias. The vault's own come first."""
        for spelling in dict.fromkeys([name, name.rpartition("/")[2]]):
            if note := self._first(scope, _LABELLED, _labels("name", [link_name(spelling)])):
                return note
        return None

    def backlinks(self, note: Note, scope: Scope = EVERYWHERE) -> list[Note]:
        """The notes with a wikilink to this one's file name, title or an alias."""
        names = [link_name(name) for name in (note.path.stem, note.title, *note.aliases)]
        linking = self._find(Selection(scope), _LABELLED, _labels("link", names))
        return [other for other in linking if other.path != note.path]

    def guards(self, scope: Scope) -> list[tuple[str, str]]:
        """Each guarded command, with the id of its note."""
        selection = Selection(scope)
        query = (
            "SELECT value, id FROM labels CROSS JOIN notes USING (key) "
            f"WHERE kind = 'guard' AND {selection.condition}"
        )
        with self.database.reading() as db:
            return [(guard, note_id) for guard, note_id in db.execute(query, selection.parameters)]

    def listed(self, field: Literal["files", "triggers", "checks"], scope: Scope) -> list[tuple[str, str]]:
        """Each entry of a header list, with the id of its note."""
        selection = Selection(scope)
        query = (
            "SELECT entry.value, notes.id FROM labels CROSS JOIN notes USING (key) JOIN texts USING (key), "
            "json_each(texts.fields, '$.' || :field) AS entry "
            f"WHERE labels.kind = 'field' AND labels.value = :field AND {selection.condition}"
        )
        with self.database.reading() as db:
            return [(value, id_) for value, id_ in db.execute(query, selection.parameters | {"field": field})]

    def explaining(self, codes: Iterable[str], scope: Scope) -> list[Note]:
        """The notes that list one of these under `errors`, in any case."""
        return self._find(Selection(scope), _LABELLED, _labels("error", [code.casefold() for code in codes]))

    def proposals(self) -> list[Note]:
        """The vault's notes that wait for review, newest first. They are for a person, never for an agent."""
        query = (
            f"SELECT {NOTE_COLUMNS} FROM notes JOIN texts USING (key) "
            "WHERE place = 'vault' AND status = 'proposed'"
        )
        with self.database.reading() as db:
            return [to_note(row) for row in db.execute(f"{query} {_NEWEST_FIRST}")]

    def _first(self, scope: Scope, condition: str, values: dict[str, object]) -> Note | None:
        return next(iter(self._find(Selection(scope), condition, values, order=_VAULT_FIRST, limit=1)), None)

    def _find(
        self,
        selection: Selection,
        condition: str,
        values: dict[str, object],
        *,
        order: str = _NEWEST_FIRST,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[Note]:
        # Keys are chosen first, so that the sort does not carry the texts.
        keys = (
            f"SELECT key FROM notes WHERE {condition} AND {selection.condition} "
            f"{order} LIMIT :limit OFFSET :offset"
        )
        bounds = {"limit": -1 if limit is None else limit, "offset": offset}
        with self.database.reading() as db:
            chosen = db.execute(keys, selection.parameters | values | bounds).fetchall()
            return [note_with_key(db, key) for (key,) in chosen]


def _labels(kind: str, values: list[str]) -> dict[str, object]:
    return {"kind": kind, "values": json.dumps([well_formed(value) for value in values])}
