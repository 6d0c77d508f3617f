"""Working out what forgetting would erase, so that a person can see it first. Nothing is erased here."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from afterword.home import Home
from afterword.home.errors import InputError, LimitError, NotFoundError
from afterword.learn.dream.provenance import find_even_if_gone, last_version
from afterword.learn.moves.commit import COVERS, MERGED, ids_in
from afterword.manage.forget.echoes import Echoes
from afterword.recall.moments import log
from afterword.store.archive import Archive
from afterword.store.vault import journal, ledger
from afterword.store.vault.header import split_header
from afterword.store.vault.note import Note
from afterword.store.vault.parse import parse_note
from afterword.store.vault.plan import text_at
from afterword.store.vault.store import Vault
from afterword.text.links import without_links
from afterword.text.plain import plural, well_formed

if TYPE_CHECKING:
    from afterword.recall.ranking.recaller import Recaller


@dataclass(frozen=True)
class Plan:
    """What will go. It holds the notes' text, so it is never stored."""

    notes: list[Note]
    """The last version of each note, those that were merged into it included."""
    pages: list[Note] = field(default_factory=list)
    """Pages that cite one of the notes, or once did. The next dream writes them again without it."""
    turns: dict[str, list[int]] = field(default_factory=dict)
    session: str | None = None
    trimmed: list[Note] = field(default_factory=list)
    """Notes that cite the session among others, and lose only what it gave them."""
    leftover: str | None = None
    """The id of a note that is already forgotten. Forgetting it again finishes an interrupted run."""
    mentions: list[str] = field(default_factory=list)
    """Unrelated sessions that have one of the notes' codes. They stay, and the person is told."""
    echoes: Echoes = field(default_factory=lambda: Echoes([]))

    def lines(self) -> list[str]:
        """The plan for a person to read."""
        return [
            *([f"the session {self.session}"] if self.session else []),
            *(f"the note {note.id}: {note.title}" for note in self.notes),
            *(f"the page {page.id}: {page.title}" for page in self.pages),
            *(f"{plural(len(numbers), 'turn')} of {key}" for key, numbers in self.turns.items()),
            *(f"what the session gave to {note.id}: {note.title}" for note in self.trimmed),
            *([f"any trace that is left of {self.leftover}"] if self.leftover else []),
        ]


def plan_note(recaller: Recaller, name: str) -> Plan:
    """What forgetting a note comes to."""
    home = recaller.home
    Vault(home).reconcile()
    if ledger.tombstones(home).get(name) == "forgotten" and not ledger.known(home, name):
        return Plan([], leftover=name)
    note, _ = find_even_if_gone(recaller, name)
    if note.place == "folder":
        raise InputError(
            f"{note.path} is in a folder, which Afterword never writes to; "
            "delete the file and run `afterword index --rebuild`."
        )
    return _plan_for(home, [note])


def plan_session(recaller: Recaller, name: str) -> Plan:
    """What forgetting a session comes to."""
    home, name = recaller.home, well_formed(name).strip()
    Vault(home).reconcile()
    try:
        key = Archive(home).session(name).key
    except NotFoundError:
        if not _citing(home, name):  # its transcript may have expired, and its notes not
            raise
        key = name
    citing = _citing(home, key)
    alone = [note for note in citing if _rests_alone_on(home, note, key)]
    plan = _plan_for(home, alone)
    erased = {note.id for note in plan.notes}
    trimmed = [note for note in citing if note.id not in erased]
    return replace(
        plan,
        session=key,
        turns={session: numbers for session, numbers in plan.turns.items() if session != key},
        trimmed=trimmed,
        pages=pages_citing(home, [*plan.notes, *trimmed]),
        mentions=[session for session in plan.mentions if session != key],
    )


def versions(home: Home, notes: Iterable[Note]) -> list[Note]:
    """The notes, and each text that the journal has of them, the earliest last."""
    found = []
    for note in notes:
        texts = {
            text: home.vault / (entry.path or "")
            for entry in reversed(journal.entries(home, note=note.id))
            for text in (entry.before, entry.after)
            if text
        }
        found += [note, *(parse_note(text, path) for text, path in reversed(texts.items()))]
    return found


def pages_citing(home: Home, notes: Iterable[Note]) -> list[Note]:
    """The pages that cover one of the notes, or once did."""
    query = (
        "SELECT DISTINCT note FROM journal WHERE note != :id AND "
        "(instr(before, :field) AND instr(before, :id) OR instr(after, :field) AND instr(after, :id))"
    )
    ids = {note.id for note in notes}
    found = {page for id in ids for (page,) in home.db.execute(query, {"id": id, "field": f"\n{COVERS}:"})}
    pages = filter(None, (_last(home, page) for page in sorted(found - ids)))
    return [
        page for page in pages if any(ids.intersection(ids_in(v, COVERS)) for v in versions(home, [page]))
    ]


def _plan_for(home: Home, asked: list[Note]) -> Plan:
    notes = {note.id: note for note in asked}
    merged = (note_id for note in versions(home, asked) for note_id in ids_in(note, MERGED))
    notes |= _removed(home, merged)
    pages, every_version = pages_citing(home, notes.values()), versions(home, notes.values())
    echoes = Echoes(every_version, _other_texts(home, {*notes, *(page.id for page in pages)}))
    turns: dict[str, list[int]] = defaultdict(list)
    mentions: dict[str, None] = {}
    for session, number, is_sure in echoes.turns(home, _sessions_near(home, every_version)):
        if is_sure:
            turns[session].append(number)
        else:
            mentions[session] = None
    return Plan([*notes.values()], pages, dict(turns), mentions=[*mentions], echoes=echoes)


def _other_texts(home: Home, doomed: set[str]) -> Iterator[str]:
    for note_id, path in home.db.execute("SELECT id, path FROM known_notes").fetchall():
        with suppress(OSError, LimitError):
            if note_id not in doomed:
                yield without_links(split_header(text_at(home.vault / path) or "")[1])


def _sessions_near(home: Home, notes: list[Note]) -> dict[str, set[int]]:
    """The sessions that wrote the notes or were given them, each with its cited turns."""
    given = (log.entries(home, note_id=note_id, limit=None) for note_id in {note.id for note in notes})
    near: dict[str, set[int]] = {entry.session: set() for entries in given for entry in entries}
    for source in {source for note in notes for source in note.sources}:
        if source.turn is not None:
            near.setdefault(source.session, set()).add(source.turn)
    return near


def _rests_alone_on(home: Home, note: Note, session: str) -> bool:
    """A note that was there before the session rests on more, even if it names no source."""
    first = versions(home, [note])[-1]
    return {source.session for source in (*first.sources, *note.sources)} == {session} and bool(first.sources)


def _citing(home: Home, session: str) -> list[Note]:
    """The notes that cite a session, or once did."""
    ids = home.db.execute(
        "SELECT id FROM known_notes WHERE instr(turns, :key) UNION "
        "SELECT note FROM journal WHERE instr(before, :key) OR instr(after, :key)",
        {"key": session},
    ).fetchall()
    notes = filter(None, (_last(home, note_id) for (note_id,) in ids))
    return [
        note
        for note in notes
        if any(source.session == session for version in versions(home, [note]) for source in version.sources)
    ]


def _removed(home: Home, ids: Iterable[str]) -> dict[str, Note]:
    """Those of these notes that have no file. One that was brought back stands by itself."""
    notes = (_last(home, note_id) for note_id in ids if not ledger.known(home, note_id))
    return {note.id: note for note in notes if note}


def _last(home: Home, note_id: str) -> Note | None:
    if ledger.known(home, note_id):
        with suppress(NotFoundError):
            return Vault(home).get(note_id)
    return last_version(home, note_id)
