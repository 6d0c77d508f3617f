"""Which private notes would help colleagues."""

from __future__ import annotations

from typing import TYPE_CHECKING

from afterword.home.projects import Scope
from afterword.store import recall_log
from afterword.store.repository import editing, records
from afterword.store.vault.note import OFFERED_TO, Note, is_opted_out

if TYPE_CHECKING:
    from afterword.store.store import Store

_OF_ONE_MACHINE = ("program",)
"""Kinds of recurrence that say what is installed here."""


def worth_adding(store: Store, scope: Scope) -> list[Note]:
    """The projects' notes in a scope that have proved themselves and are in no repository, best first.

    A note has proved itself if two sessions needed it, if it was marked helpful, or if it is a rule, guard
    or decision that a person stands behind. One that was ever added, or taken out again, is not suggested.
    """
    added = {edit.note for edit in records.edits(store.home).values()} | store.index.copied_ids()
    uses = recall_log.use_counts(store.home, 0)
    worth = {}
    notes = [n for n in store.index.notes(scope, places=["vault"]) if n.id not in added and _may_go(n)]
    for note in notes:
        sessions = len({source.session for source in note.sources if source.turn is not None})
        is_laid_down = note.vouched and (note.type in ("feedback", "decision") or note.rule or note.guard)
        helped = use.helpful - use.wrong if (use := uses.get(note.id)) else 0
        worth[note.id] = max(sessions - 1, 0) + bool(is_laid_down) + helped
    return sorted((note for note in notes if worth[note.id] > 0), key=lambda note: -worth[note.id])


def _may_go(note: Note) -> bool:
    is_held = note.muted or note.stale or is_opted_out(note) or OFFERED_TO in note.extra
    is_local = note.extra.get("recurrence") in _OF_ONE_MACHINE
    return bool(note.project) and not (is_held or is_local or editing.refusal(note))
