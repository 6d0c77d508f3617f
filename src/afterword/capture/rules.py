"""Running the rules, and finding the notes of theirs that the model may still improve on."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from afterword.archive import Archive, Session
from afterword.archive.evidence import Evidence
from afterword.capture import backlog
from afterword.capture.fixes import LOOK_BACK, fixed_failures
from afterword.capture.statements import stated
from afterword.compound.settle import settle
from afterword.home import Home
from afterword.home.errors import NotFoundError
from afterword.home.projects import Scope, scope_at
from afterword.vault import journal
from afterword.vault.changes import Outcome
from afterword.vault.note import Draft, Note
from afterword.vault.store import Vault

if TYPE_CHECKING:
    from afterword.recall.recaller import Recaller

ACTOR = "rules"


def apply_rules(recaller: Recaller, session: Session) -> list[Outcome]:
    """Save what the rules find in the turns that they have not seen. Saving twice makes one note."""
    home = recaller.home
    after = backlog.progress(home, session.key).ruled
    if session.turns <= after:
        return []
    scope = scope_of(home, session)
    outcomes = [
        settle(recaller, draft, actor=ACTOR, scope=scope, batch=session.key)
        for draft in list(_drafts(home, session, after))
    ]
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


def _drafts(home: Home, session: Session, after: int) -> Iterator[Draft]:
    archive = Archive(home)
    for turn in archive.turns(session.key, after, session.turns):
        if turn.role == "user":
            is_script = session.headless and turn.origin != "user"
            yield from stated(turn, session.key, session.project, headless=is_script)
    recent = archive.turns(session.key, after - LOOK_BACK, session.turns)
    for number, draft in fixed_failures(recent, session.key, session.project):
        if number > after:
            # The fix may have come from a page that was read before the failure.
            quotes = [(source.turn, source.quote) for source in draft.sources]
            traced = Evidence(home, session.key).trace(quotes, draft.body)
            yield replace(draft, origin="external") if traced and traced.origin == "external" else draft
