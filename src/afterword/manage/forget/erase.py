"""Carrying out a plan. The note itself goes late, so that a run that is killed can be repeated."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from afterword.home import Home
from afterword.home.errors import NotFoundError
from afterword.learn.dream.backlog import Backlog
from afterword.learn.moves.commit import COVERS, DOUBTED_BY, NO_DOUBT, ids_in
from afterword.manage.forget import reach, stores
from afterword.manage.forget.plan import Plan, pages_citing, versions
from afterword.manage.forget.trim import ACTOR, trim
from afterword.recall.moments.overview import write_overviews
from afterword.store import archive
from afterword.store.vault import journal
from afterword.store.vault.changes import Erase, Rewrite
from afterword.store.vault.header import read_fields, set_fields
from afterword.store.vault.note import Note
from afterword.store.vault.parse import revision_of
from afterword.store.vault.plan import text_at
from afterword.store.vault.store import Vault
from afterword.text.links import unlinked

if TYPE_CHECKING:
    from afterword.recall.ranking.recaller import Recaller


@dataclass(frozen=True)
class Forgotten:
    """What was erased, by id only, and a sentence for each place that may still hold it."""

    notes: list[str]
    sessions: list[str]
    turns: int
    unreached: list[str]


def carry_out(recaller: Recaller, plan: Plan) -> Forgotten:
    """Erase all that a plan names from every store."""
    home = recaller.home
    sessions = [plan.session] if plan.session else []
    unreached = list(reach.hosts_copies(home, plan))
    turns = sum(archive.erase_turns(home, key, numbers) for key, numbers in plan.turns.items())
    for key in sessions:
        stores.erase_session_records(home, key)
    stores.erase_words(home, plan.echoes, plan.turns)
    for note in plan.notes:
        stores.erase_note_records(home, note.id)
    with home.lock("vault", timeout=60):
        pages = pages_citing(home, [*plan.notes, *plan.trimmed])  # a dream may have run since the plan
        unreached += _erase_from_vault(home, replace(plan, pages=pages))
    for key in sessions:
        archive.erase_session(home, key)
    ids = [*(note.id for note in (*plan.notes, *pages)), *filter(None, [plan.leftover])]
    recaller.index.refresh()
    for note_id in ids:
        recaller.index.erase(note_id)
        stores.erase_note_records(home, note_id)  # again: a hook or the map may have read it meanwhile
    if plan.trimmed:
        recaller.index.purge()
    Backlog(home).add("page", {id for page in pages for id in ids_in(page, COVERS)}.difference(ids))
    write_overviews(recaller)
    unreached += [*reach.other_copies(recaller, plan), *stores.scrub(home)]
    return Forgotten(ids, sessions, turns, unreached)


def _erase_from_vault(home: Home, plan: Plan) -> Iterator[str]:
    for note in plan.trimmed:
        if not trim(home, note.id, str(plan.session)):
            yield f"The note {note.id} keeps text from that session, since other sources rest on it too."
    for note_id in _clear_other_notes(home, plan):
        yield f"The note {note_id} has some of the same words; forget it too if you wish."
    for note in (*plan.pages, *reversed(plan.notes)):
        _erase_files(home, note)


def _erase_files(home: Home, note: Note) -> None:
    vault = Vault(home)
    with suppress(NotFoundError):  # a teammate's note has no file here
        vault.apply(Erase(note.id), actor=ACTOR)
        while True:  # a copy of the file carries the same id
            vault.apply(Erase(str(vault.get(note.id).path)), actor=ACTOR)


def _clear_other_notes(home: Home, plan: Plan) -> list[str]:
    """Take the notes' names out of links and their words out of the journal. Returns notes that have them."""
    vault = Vault(home)
    every_version = versions(home, plan.notes)
    echoes, doomed = plan.echoes, {note.id for note in (*plan.notes, *plan.pages)}
    paths = {note.path for note in (*every_version, *plan.pages) if _is_its_own(home, note.path, doomed)}
    holders = []
    for note_id, path in home.db.execute("SELECT id, path FROM known_notes").fetchall():
        text = (note_id not in doomed and text_at(home.vault / path)) or ""
        scrubbed = _without_names(text, paths)
        if DOUBTED_BY in text and str(read_fields(text).get(DOUBTED_BY)) in doomed:
            scrubbed = set_fields(scrubbed, NO_DOUBT)
        if scrubbed != text:
            vault.apply(Rewrite(note_id, scrubbed, revision_of(text), "relink"), actor=ACTOR)
        if echoes.stand_in(scrubbed):
            holders.append(note_id)
    amended, dropped = [], []
    for entry in journal.scan(home):
        if entry.note in doomed:
            continue
        before, after = (text and _without_names(text, paths) for text in (entry.before, entry.after))
        reason = "" if entry.reason and echoes.are_told_in(entry.reason) else entry.reason
        if entry.note not in holders and echoes.stand_in(f"{before}\n{after}"):
            dropped.append(entry.id)
        elif (before, after, reason) != (entry.before, entry.after, entry.reason):
            amended.append(replace(entry, before=before, after=after, reason=reason))
    journal.erase(home, dropped)
    for entry in amended:
        journal.amend(home, entry)
    return holders


def _is_its_own(home: Home, path: Path, doomed: set[str]) -> bool:
    """A name that the note once had may be another note's by now."""
    if not path.is_relative_to(home.vault):
        return True
    query = "SELECT id FROM known_notes WHERE path = ?"
    owner = home.db.execute(query, (path.relative_to(home.vault).as_posix(),)).fetchone()
    return owner is None or owner["id"] in doomed


def _without_names(text: str, paths: set[Path]) -> str:
    for path in paths:
        if "](" in text or path.stem.lower() in text.lower():
            text = unlinked(text, path.stem).replace(str(path), "forgotten")
    return text
