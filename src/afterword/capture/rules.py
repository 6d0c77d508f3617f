"""Running the rules, and finding the notes of theirs that the model may still improve on."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from afterword.archive import Archive, Session
from afterword.archive.evidence import Evidence
from afterword.capture import backlog
from afterword.capture.fixes import LOOK_BACK, fixed_failures, has_the_fix
from afterword.capture.statements import stated
from afterword.compound.commit import commit
from afterword.compound.settle import related, settle
from afterword.home import Home
from afterword.home.errors import NotFoundError
from afterword.home.projects import Scope, scope_at
from afterword.vault import journal
from afterword.vault.changes import Confirm, Outcome
from afterword.vault.note import Draft, Note
from afterword.vault.store import Vault

if TYPE_CHECKING:
    from afterword.recall.recaller import Recaller

ACTOR = "rules"
MOST_DRAFTS = 40
"""For each rule, in one reading of a session."""


def apply_rules(recaller: Recaller, session: Session) -> list[Outcome]:
    """Save what the rules find in the turns that they have not seen. Saving twice makes one note."""
    home = recaller.home
    after = backlog.progress(home, session.key).ruled
    if session.turns <= after:
        return []
    scope = scope_of(home, session)
    drafts = [*_statements(home, session, after), *_fixes(home, session, after)]
    outcomes = [_save(recaller, draft, scope, session.key) for draft in drafts]
    backlog.update(home, session.key, ruled=session.turns)
    return outcomes


def placeholders(home: Home, key: str) -> list[Note]:
    """The notes that rules made from this session, and that nobody and nothing else has touched since."""
    vault, found = Vault(home), []
    for note_id in dict.fromkeys(
        e.note for e in journal.entries(home, batch=key) if e.actor == ACTOR and e.note
    ):
        entries = journal.entries(home, note=note_id)
        is_ours = all((entry.actor, entry.batch) == (ACTOR, key) for entry in entries)
        with suppress(NotFoundError):
            if is_ours and entries[-1].move == "add" and vault.text(note_id) == entries[0].after:
                found.append(vault.get(note_id))
    return found


def scope_of(home: Home, session: Session) -> Scope:
    """The notes that applied in a session, even if its folder has since gone."""
    here = scope_at(home, session.cwd)
    return here if here.admits(session.project) and session.project else Scope.of(session.project)


def _statements(home: Home, session: Session, after: int) -> list[Draft]:
    return _latest(
        draft
        for turn in Archive(home).turns(session.key, after, session.turns)
        if turn.role == "user"
        for draft in stated(
            turn, session.key, session.project, headless=session.headless and turn.origin != "user"
        )
    )


def _fixes(home: Home, session: Session, after: int) -> list[Draft]:
    recent = Archive(home).turns(session.key, after - LOOK_BACK, session.turns)
    found = fixed_failures(recent, session.key, session.project)
    drafts = _latest(draft for number, draft in found if number > after)
    # The fix may have come from a page that was read before the failure.
    claims = [([(source.turn, source.quote) for source in draft.sources], draft.body) for draft in drafts]
    return [
        replace(draft, origin="external") if traced and traced.origin == "external" else draft
        for draft, traced in zip(drafts, Evidence(home, session.key).trace_all(claims), strict=True)
    ]


def _latest(drafts: Iterable[Draft]) -> list[Draft]:
    """Each lesson once. A huge transcript that is read in one go must not flood the vault."""
    return list({draft.body: draft for draft in drafts}.values())[-MOST_DRAFTS:]


def _save(recaller: Recaller, draft: Draft, scope: Scope, key: str) -> Outcome:
    for note in related(recaller, draft, scope):
        if _is_reworded(note, draft):
            return commit(recaller, Confirm(note.id, draft), actor=ACTOR, batch=key)
    return settle(recaller, draft, actor=ACTOR, scope=scope, batch=key)


def _is_reworded(note: Note, draft: Draft) -> bool:
    """Whether the note is what a model made of the same words, or the same failure and fix, before."""
    if note.place != "vault" or note.history or note.audience or note.origin != draft.origin:
        return False
    if draft.type == "gotcha" and not has_the_fix(note.body, draft):
        return False
    return any(source.quote == draft.sources[0].quote for source in note.sources)
