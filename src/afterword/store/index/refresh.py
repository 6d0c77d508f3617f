"""Bringing the index into line with the files. Files are only ever read."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from afterword.home import Home
from afterword.home.errors import AfterwordError
from afterword.home.files import read_text, stamp
from afterword.home.notices import announce, withdraw
from afterword.store.index import keywords, records
from afterword.store.index.database import Database, get_meta, set_meta, tick
from afterword.store.index.records import Record
from afterword.store.index.selection import under
from afterword.store.repository.files import note_paths
from afterword.store.repository.reading import RepositoryRoot
from afterword.store.repository.reading import roots as repository_roots
from afterword.store.vault import ledger, mount
from afterword.store.vault.conflicts import UnmergedError, require_merged
from afterword.store.vault.files import Root, is_note_path, note_file_names
from afterword.store.vault.folders import roots
from afterword.store.vault.note import MAX_NOTE_BYTES, Note
from afterword.store.vault.parse import parse_note
from afterword.text.plain import well_formed

Progress = Callable[[int, int], None]

_READING = "2"
"""Raised when the same file is to be read differently, so that an older index is brought up to date."""
_ADDED_INDEX = (
    "CREATE INDEX IF NOT EXISTS notes_by_project ON notes (project, place, status, updated, modified)"
)
"""Release 0.1.0 made none. Raising the format instead would embed everything again."""
_COMPARED_FILES = 500
_BATCH_FILES = 1000
_BATCH_CHARACTERS = 4_000_000


@dataclass
class _Plan:
    """What differs between the files and the index."""

    generation: int
    copies: dict[str, tuple[str, str]]
    """For each file whose header has another note's id: that id, and its own."""
    read: dict[str, Root] = field(default_factory=dict)
    drop: set[Path] = field(default_factory=set)
    problems: dict[Path, str] = field(default_factory=dict)
    unmerged: set[Path] = field(default_factory=set)
    looked_at: list[Path] = field(default_factory=list)


def refresh(database: Database, paths: Iterable[Path] | None, progress: Progress | None) -> tuple[int, int]:
    """Index what has changed under `paths`, or everywhere. Gives the numbers changed and removed."""
    trees = roots(database.home)
    with database.reading() as db:
        plan = _plan(database.home, db, trees, paths)
    changed = done = 0
    for batch in _batches(plan):
        changed += _commit(database, plan, batch, ())[0]
        done += len(batch)
        if progress:
            progress(done, len(plan.read))
    removed = _commit(database, plan, [], plan.drop)[1] if plan.drop else 0
    _announce_unmerged(database, plan)
    # Not straight after a removal: the files may be on their way to another folder.
    _finish(database, plan, trees, tidy=bool(changed))
    return changed, removed


def is_away(home: Home, db: sqlite3.Connection, root: Root) -> bool:
    """Whether a tree has vanished or is unmounted. Its notes then stay as they were last seen."""
    if root.place == "vault" and mount.is_away(home):
        return True
    if root.path.is_relative_to(home.root) and not root.path.is_symlink():
        return False
    try:
        with os.scandir(root.path) as entries:
            if next(entries, None):
                return False
        # An unmounted disk leaves an empty folder, on another device.
        device = str(root.path.stat().st_dev)
        return bool(device != json.loads(get_meta(db, "devices", "{}")).get(str(root.path), device))
    except OSError:
        return True


def _plan(home: Home, db: sqlite3.Connection, trees: list[Root], paths: Iterable[Path] | None) -> _Plan:
    copies = {str(path): (claimed, own) for (path, claimed), own in ledger.copies(home).items()}
    plan = _Plan(get_meta(db, "generation", 0), copies)
    starts = [Path("/")] if paths is None else [Path(os.path.abspath(path)) for path in paths]
    away = [root.path for root in trees if is_away(home, db, root)]
    # A repository comes last, and so wins over a folder that was added for the same files.
    present = [*(root for root in trees if root.path not in away), *repository_roots(home)]
    for start in dict.fromkeys(starts):
        files, seen = _files_under(start, present, plan), set[int]()
        while batch := list(islice(files, _COMPARED_FILES)):  # so that memory does not grow with the folder
            seen.update(_compare(db, plan, batch))
        unseen = [*away, *plan.problems]
        condition, bounds = under(start)
        known = db.execute(f"SELECT key, path FROM notes WHERE {condition}", bounds)
        gone = (Path(os.fsdecode(path)) for key, path in known if key not in seen)
        plan.drop.update(path for path in gone if not any(map(path.is_relative_to, unseen)))
        plan.looked_at.append(start)
    return plan


def _compare(db: sqlite3.Connection, plan: _Plan, files: list[tuple[Root, str]]) -> list[int]:
    """Plan to read those of the files that the index lacks or has otherwise. Gives the keys that it has."""
    paths = [os.fsencode(name) for _, name in files]
    query = f"SELECT path, key, root, stamp FROM notes WHERE path IN ({', '.join('?' * len(paths))})"
    known = {row[0]: row for row in db.execute(query, paths)}
    for (root, name), path in zip(files, paths, strict=True):
        try:
            current = stamp(name)
        except OSError:
            current = None  # reading it will say why
        if path in known and known[path][2:] == (_read_as(plan, root, name), current):
            plan.read.pop(name, None)
        else:
            plan.read[name] = root
    return [row[1] for row in known.values()]


def _files_under(start: Path, trees: list[Root], plan: _Plan) -> Iterator[tuple[Root, str]]:
    def report(path: Path, error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            plan.problems[path] = error.strerror or str(error)

    for root in trees:
        if isinstance(root, RepositoryRoot):
            if root.path.is_relative_to(start) or root.path == start.parent:
                yield from ((root, str(path)) for path in note_paths(root.path) if path.is_relative_to(start))
        elif root.path.is_relative_to(start):
            yield from ((root, name) for name in note_file_names(root, report))
        elif os.path.isdir(start) and is_note_path(root, start / "note.md"):
            yield from ((root, name) for name in note_file_names(Root(start, "folder"), report))
        elif is_note_path(root, start) and os.path.isfile(start):
            yield root, str(start)


def _read_as(plan: _Plan, root: Root, name: str) -> str:
    """All but its text that shapes how a file is read. When this changes, the file is read again."""
    more = [root.read_as(Path(name))] if isinstance(root, RepositoryRoot) else plan.copies.get(name, ())
    return well_formed(" ".join([_READING, root.place, root.project or "", *more]))


def _batches(plan: _Plan) -> Iterator[list[Record]]:
    batch: list[Record] = []
    size = 0
    for name in plan.read:
        if record := _read(plan, Path(name)):
            batch.append(record)
            size += len(record.note.body)
        if len(batch) >= _BATCH_FILES or size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _read(plan: _Plan, path: Path) -> Record | None:
    root = plan.read[str(path)]
    try:
        before, modified = stamp(path), path.stat().st_mtime
        note = root.read(path) if isinstance(root, RepositoryRoot) else _note_at(plan, root, path)
        return records.analyse(note, _read_as(plan, root, str(path)), before or "", modified)
    except FileNotFoundError:
        pass
    except OSError as error:
        plan.problems[path] = error.strerror or str(error)
    except AfterwordError as error:
        plan.problems[path] = str(error).removeprefix(f"{path} ")
        if isinstance(error, UnmergedError):
            plan.unmerged.add(path)
    plan.drop.add(path)
    return None


def _note_at(plan: _Plan, root: Root, path: Path) -> Note:
    text = read_text(path, MAX_NOTE_BYTES)
    require_merged(path, text)
    note = parse_note(text, path, root.place, root.project)
    claimed, own_id = plan.copies.get(str(path), ("", ""))
    return replace(note, id=own_id, copy_of=claimed) if note.id == claimed else note


def _commit(database: Database, plan: _Plan, batch: list[Record], drop: Iterable[Path]) -> tuple[int, int]:
    """Write one batch. Files were read without the lock, so each is checked again under it."""
    added, replaced, removed = list[int](), list[int](), list[int]()
    with database.writing() as db:
        generation = tick(db)
        for record in batch:
            path = record.note.path
            current = record if stamp(path) == record.stamp else _read(plan, path)
            if current and not _restamp(db, current):
                replaced += filter(None, [records.key_of(db, path)])
                added.append(records.put(db, current, generation))
        for path in drop:
            if not _has_returned(db, plan, path):
                removed += filter(None, [records.remove(db, path)])
        if added or removed:
            keywords.update(database.home, db, replaced + removed, added)
            set_meta(db, "generation", generation)
        if replaced or removed:
            set_meta(db, "residue", generation)
    return len(added), len(removed)


def _restamp(db: sqlite3.Connection, record: Record) -> bool:
    """Note the new stamp of a file that was touched and not changed."""
    same = (os.fsencode(record.note.path), record.note.revision, record.root)
    query = "UPDATE notes SET stamp = ?, modified = ? WHERE path = ? AND revision = ? AND root = ?"
    return bool(db.execute(query, (record.stamp, record.modified, *same)).rowcount)


def _has_returned(db: sqlite3.Connection, plan: _Plan, path: Path) -> bool:
    """Whether the file is back, and another writer has indexed it since this refresh began."""
    query = "SELECT 1 FROM notes WHERE path = ? AND generation > ?"
    return bool(db.execute(query, (os.fsencode(path), plan.generation)).fetchone()) and os.path.exists(path)


def _announce_unmerged(database: Database, plan: _Plan) -> None:
    """Name each conflict once, and take the notice back if it is settled before the person hears of it."""
    with database.reading() as db:
        earlier = {Path(os.fsdecode(path)) for (path,) in db.execute("SELECT path FROM problems")}
    for path in plan.unmerged - earlier:
        message = f"{path} is left out of recall: it {plan.problems[path]}"
        announce(database.home, well_formed(f"unmerged/{path}"), message)
    for path in earlier.difference(plan.problems):
        if any(map(path.is_relative_to, plan.looked_at)):
            withdraw(database.home, well_formed(f"unmerged/{path}"))


def _finish(database: Database, plan: _Plan, trees: list[Root], *, tidy: bool) -> None:
    with database.writing() as db:
        db.execute(_ADDED_INDEX)
        for start in plan.looked_at:
            condition, bounds = under(start)
            db.execute(f"DELETE FROM problems WHERE {condition}", bounds)
        problems = [(os.fsencode(path), well_formed(why)) for path, why in plan.problems.items()]
        db.executemany("INSERT OR REPLACE INTO problems VALUES (?, ?)", problems)
        _remember_devices(database.home, db, trees)
        keywords.sweep(database.home, db)
        if not keywords.is_intact(database.home, db):
            keywords.rebuild(database.home, db)
        if tidy:
            _drop_unused_vectors(db)


def _remember_devices(home: Home, db: sqlite3.Connection, trees: list[Root]) -> None:
    known = get_meta(db, "devices", "{}")
    devices = {
        path: device for path, device in json.loads(known).items() if any(str(r.path) == path for r in trees)
    }
    for root in trees:
        if os.path.isdir(root.path) and not is_away(home, db, root):
            devices[str(root.path)] = str(root.path.stat().st_dev)
    if json.dumps(devices) != known:
        set_meta(db, "devices", json.dumps(devices))


def _drop_unused_vectors(db: sqlite3.Connection) -> None:
    """Some are kept, so that a note which is moved, or restored, is not embedded again."""
    used, stored = (
        db.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in ("passages", "vectors")
    )
    if stored > used * 1.25 + 500:
        db.execute("DELETE FROM vectors WHERE digest NOT IN (SELECT digest FROM passages)")
