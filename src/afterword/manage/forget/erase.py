"""Previewing and carrying out a plan. The note itself goes late, so that a killed run can be repeated."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from afterword.home import Home
from afterword.home.errors import NotFoundError
from afterword.learn.dream.backlog import Backlog
from afterword.manage.forget import reach
from afterword.manage.forget.other_notes import OtherNotes
from afterword.manage.forget.plan import Plan, pages_citing
from afterword.manage.forget.trim import ACTOR, trim
from afterword.manage.parts import PARTS
from afterword.store import archive
from afterword.store.archive.catalogue import key_hash
from afterword.store.flags import COVERS, ids_in
from afterword.store.part import Erasure, Target
from afterword.store.store import Store
from afterword.store.vault import forgotten
from afterword.store.vault.changes import Erase
from afterword.store.vault.mount import require_present
from afterword.store.vault.parse import id_from_path
from afterword.text.plain import plural


@dataclass(frozen=True)
class Forgotten:
    """What was erased, by id only, and a sentence for each place that may still hold it."""

    notes: list[str]
    sessions: list[str]
    turns: int
    unreached: list[str]


def preview(store: Store, plan: Plan) -> list[str]:
    """All that `carry_out` would erase, for a person to read."""
    erasures = (*OtherNotes(store, plan).erasures(), *_in_parts(store.home, plan.target))
    return [
        *([f"the session {plan.session}"] if plan.session else []),
        *(f"the note {note.id}: {note.title}" for note in plan.notes),
        *(f"the page {page.id}: {page.title}" for page in plan.pages),
        *(f"{plural(len(numbers), 'turn')} of {key}" for key, numbers in plan.turns.items()),
        *(f"what the session gave to {note.id}: {note.title}" for note in plan.trimmed),
        *([f"any trace that is left of {plan.leftover}"] if plan.leftover else []),
        *(erasure.what for erasure in erasures),
    ]


def carry_out(store: Store, plan: Plan, *, record: bool = True) -> Forgotten:
    """Erase all that a plan names from every part of the home. `record` tells homes that share the vault."""
    home = store.home
    require_present(home)
    sessions = [plan.session] if plan.session else []
    unreached = [*reach.hosts_copies(home, plan), *reach.repositories_copies(store, plan)]
    turns = sum(archive.erase_turns(home, key, numbers) for key, numbers in plan.turns.items())
    _erase_from_parts(home, plan.target)
    with store.batch():
        with home.lock("vault", timeout=60):
            # A dream may have run since the plan.
            plan = replace(plan, pages=pages_citing(store, [*plan.notes, *plan.trimmed]))
            unreached += _erase_from_vault(store, plan)
        for key in sessions:
            archive.erase_session(home, key)
        ids = list(plan.target.notes)
        store.refresh()
        for note_id in ids:
            store.index.erase(note_id)
        if plan.trimmed:
            store.index.purge()
    if record:
        forgotten.add(home, _record_of(plan))
    _erase_from_parts(home, Target(ids))  # again: a hook or the map may have read the notes meanwhile
    Backlog(home).add("page", {id for page in plan.pages for id in ids_in(page, COVERS)}.difference(ids))
    unreached += reach.other_copies(store, plan)
    if home.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        unreached.append(
            "Another process kept state.db's log from being emptied; run `afterword stop`, then forget again."
        )
    return Forgotten(ids, sessions, turns, unreached)


def _record_of(plan: Plan) -> forgotten.Record:
    notes = [note for note in (*plan.notes, *plan.pages) if note.place == "vault"]
    return forgotten.Record(
        notes=(*(note.id for note in notes), *filter(None, [plan.leftover])),
        revisions=tuple(note.revision for note in notes if note.id == id_from_path(note.path)),
        sessions=(key_hash(plan.session),) if plan.session else (),
    )


def _in_parts(home: Home, target: Target) -> list[Erasure]:
    """All are found before any is run, since one part may need another's rows to find its own."""
    return [erasure for part in PARTS if part.erase for erasure in part.erase(home, target)]


def _erase_from_parts(home: Home, target: Target) -> None:
    for erasure in _in_parts(home, target):
        erasure.run()


def _erase_from_vault(store: Store, plan: Plan) -> Iterator[str]:
    for note in plan.trimmed:
        if not trim(store, note.id, str(plan.session)):
            yield f"The note {note.id} keeps text from that session, since other sources rest on it too."
    others = OtherNotes(store, plan)
    for erasure in others.erasures():
        erasure.run()
    for note_id in others.holders:
        yield f"The note {note_id} has some of the same words; forget it too if you wish."
    for note in (*plan.pages, *reversed(plan.notes)):
        with suppress(NotFoundError):  # a teammate's note has no file here
            store.write(Erase(note.id), actor=ACTOR)
