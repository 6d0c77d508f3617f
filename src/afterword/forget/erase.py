"""Carrying out a plan. The note itself goes late, so that a run that is killed can be repeated."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from afterword import archive
from afterword.compound.commit import COVERS, ids_in
from afterword.compound.links import unlinked
from afterword.dream.backlog import Backlog
from afterword.forget import stores
from afterword.forget.echoes import Echoes
from afterword.forget.plan import Plan, versions
from afterword.home import Home
from afterword.home.errors import ChangedError, NotFoundError
from afterword.moments.overview import write_overviews
from afterword.team.connection import membership
from afterword.vault import compose, journal, ledger
from afterword.vault.changes import Erase, Rewrite, Undo
from afterword.vault.note import Note
from afterword.vault.parse import revision_of
from afterword.vault.plan import text_at
from afterword.vault.store import Vault

if TYPE_CHECKING:
    from afterword.recall.recaller import Recaller

_ACTOR = "forget"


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
    doomed = [*plan.pages, *reversed(plan.notes)]
    ids = [*(note.id for note in doomed), *filter(None, [plan.leftover])]
    unreached = list(_out_of_reach(home, plan))
    turns = sum(archive.erase_turns(home, key, numbers) for key, numbers in plan.turns.items())
    for key in [*plan.turns, *sessions]:
        stores.erase_session_records(home, key)
    with home.lock("vault", timeout=60):
        unreached += [problem for note in plan.trimmed for problem in _trim(home, note, str(plan.session))]
        holders = _clear_other_notes(home, plan)
        for note in doomed:
            stores.erase_note_records(home, note.id)
            _erase_files(home, note)
    for key in sessions:
        archive.erase_session(home, key)
    recaller.index.refresh()
    for note_id in ids:
        recaller.index.erase(note_id)
        stores.erase_note_records(home, note_id)  # again: a hook or the map may have read it meanwhile
    if not ids:
        recaller.index.rebuild()  # only this purges the old text of the notes that were trimmed
    Backlog(home).add("page", {id for page in plan.pages for id in ids_in(page, COVERS)}.difference(ids))
    write_overviews(recaller)
    unreached += [f"The note {id} has some of the same words; forget it too if you wish." for id in holders]
    unreached += stores.scrub(home)
    return Forgotten(ids[::-1], sessions, turns, unreached)


def _erase_files(home: Home, note: Note) -> None:
    vault = Vault(home)
    with suppress(NotFoundError):  # a teammate's note has no file here
        vault.apply(Erase(note.id), actor=_ACTOR)
        while True:  # a copy of the file carries the same id
            vault.apply(Erase(str(vault.get(note.id).path)), actor=_ACTOR)


def _clear_other_notes(home: Home, plan: Plan) -> list[str]:
    """Take the notes' names out of links and their words out of the journal. Returns notes that have them."""
    vault = Vault(home)
    every_version = versions(home, plan.notes)
    echoes, doomed = Echoes(every_version), {note.id for note in (*plan.notes, *plan.pages)}
    paths = {note.path for note in (*every_version, *plan.pages) if _is_its_own(home, note.path, doomed)}
    holders = []
    for note_id, path in home.db.execute("SELECT id, path FROM known_notes").fetchall():
        text = (note_id not in doomed and text_at(home.vault / path)) or ""
        if (scrubbed := _without_names(text, paths)) != text:
            vault.apply(Rewrite(note_id, scrubbed, revision_of(text), "relink"), actor=_ACTOR)
        if echoes.stand_in(scrubbed):
            holders.append(note_id)
    amended, dropped = [], []
    for entry in journal.scan(home):
        if entry.note in doomed:
            continue
        before, after = (text and _without_names(text, paths) for text in (entry.before, entry.after))
        if entry.note not in holders and echoes.stand_in(f"{before}\n{after}\n{entry.reason}"):
            dropped.append(entry.id)
        elif (before, after) != (entry.before, entry.after):
            amended.append(replace(entry, before=before, after=after))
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


def _trim(home: Home, note: Note, session: str) -> Iterator[str]:
    """Take a session's quotes and additions out of a note that has other sources too."""
    vault = Vault(home)
    entries = journal.entries(home, note=note.id)
    own = [entry for entry in entries if _brought_in(entry, session)]
    additions = [entry for entry in own if entry.move in ("extend", "revise") and entry.undone_by is None]
    keeps_text = any(entry.before is None for entry in own)
    if ledger.known(home, note.id):
        for entry in () if keeps_text else additions:
            try:
                vault.apply(Undo(entry.id), actor=_ACTOR)
            except ChangedError:
                keeps_text = True
        text = vault.text(note.id)
        trimmed = compose.without_session(text, session)
        vault.apply(Rewrite(note.id, trimmed, revision_of(text), "trim"), actor=_ACTOR)
    if keeps_text:
        yield f"The note {note.id} keeps text from that session, since other sources rest on it too."
    for entry in journal.entries(home, note=note.id):
        if not keeps_text and additions and entry.id >= additions[-1].id:
            journal.erase(home, [entry.id])
        else:
            before, after = (t and compose.without_session(t, session) for t in (entry.before, entry.after))
            journal.amend(home, replace(entry, before=before, after=after))


def _brought_in(entry: journal.Entry, session: str) -> bool:
    return (entry.after or "").count(session) > (entry.before or "").count(session) or entry.batch == session


def _out_of_reach(home: Home, plan: Plan) -> Iterator[str]:
    for key in [*filter(None, [plan.session]), *plan.turns]:
        with suppress(NotFoundError):
            if transcript := archive.Archive(home).session(key).transcript:
                yield f"The host keeps its own transcript, {transcript}; delete that yourself."
    if plan.turns:
        yield "Other turns of those sessions may allude to it; `forget --session` erases a whole session."
    if any((folder / ".git").exists() for folder in (home.vault, *home.vault.parents)):
        yield "The vault is in a git repository, whose history keeps whatever was committed."
    if any(home.root.glob("latent/*.safetensors")):
        yield "The latent memory was trained before now; `afterword latent train` makes one without it."
    if membership(home):
        yield "A shared copy leaves the team server at the next sync, and teammates' machines at theirs."
    yield "Backups, exports and what was sent to a model provider are beyond Afterword's reach."
