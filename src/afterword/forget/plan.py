"""Working out what forgetting would erase, so that a person can see it first. Nothing is erased here."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from afterword.archive import Archive
from afterword.compound.commit import COVERS, MERGED, ids_in
from afterword.dream.provenance import find_note, last_version
from afterword.forget.echoes import Echoes
from afterword.home import Home
from afterword.home.errors import InputError, NotFoundError
from afterword.home.text import plural, well_formed
from afterword.vault import journal, ledger
from afterword.vault.note import Note
from afterword.vault.parse import parse_note
from afterword.vault.store import Vault

if TYPE_CHECKING:
    from afterword.recall.recaller import Recaller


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
    note, _ = find_note(recaller, name)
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
    alone = [note for note in citing if all(source.session == key for source in note.sources)]
    plan = _plan_for(home, alone)
    erased = {note.id for note in plan.notes}
    return replace(
        plan,
        session=key,
        turns={session: numbers for session, numbers in plan.turns.items() if session != key},
        trimmed=[note for note in citing if note.id not in erased],
    )


def versions(home: Home, notes: Iterable[Note]) -> list[Note]:
    """The notes, and each text that the journal has of them."""
    found = []
    for note in notes:
        texts = {
            text: home.vault / (entry.path or "")
            for entry in journal.entries(home, note=note.id)
            for text in (entry.after, entry.before)
            if text
        }
        found += [note, *(parse_note(text, path) for text, path in texts.items())]
    return found


def _plan_for(home: Home, asked: list[Note]) -> Plan:
    notes = {note.id: note for note in asked}
    merged = (note_id for note in versions(home, asked) for note_id in ids_in(note, MERGED))
    notes |= _removed(home, merged)
    echoes = Echoes(versions(home, notes.values()))
    pages: set[str] = set()
    copies: set[str] = set()
    for entry in journal.scan(home):
        text = f"{entry.before}\n{entry.after}"
        if entry.note is None or entry.note in notes:
            continue
        if f"\n{COVERS}:" in text and any(note_id in text for note_id in notes):
            pages.add(entry.note)
        elif entry.after is None and echoes.stand_in(entry.before):
            copies.add(entry.note)  # such as a rejected proposal, which lives on only in the journal
    notes |= _removed(home, copies)
    cited: dict[str, set[int]] = defaultdict(set)
    for source in {source for note in versions(home, notes.values()) for source in note.sources}:
        if source.turn is not None:
            cited[source.session].add(source.turn)
    turns: dict[str, list[int]] = defaultdict(list)
    for session, number in echoes.turns(home, cited):
        turns[session].append(number)
    return Plan([*notes.values()], [*filter(None, (_last(home, id) for id in sorted(pages)))], dict(turns))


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
