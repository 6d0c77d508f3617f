"""Applying a change so that the very next prompt sees it, and all that follows from it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from afterword.store.vault.changes import Change, Conflict, Outcome, SetFields
from afterword.store.vault.note import ORIGINS, Draft, Note
from afterword.store.vault.store import Vault

if TYPE_CHECKING:
    from afterword.recall.ranking.recaller import Recaller

COVERS = "covers"
"""The header field of a page that lists the notes it was written from."""
MERGED = "merged"
"""The header field that lists the notes which were folded into this one."""
DOUBTED_BY = "doubted_by"
"""The header field that names a later note which seems to contradict this one."""
OUTDATED = "a note that it cites has changed"
NO_DOUBT = {"stale": None, DOUBTED_BY: None}


def commit(
    recaller: Recaller, change: Change, *, actor: str, batch: str | None = None, reason: str = ""
) -> Outcome:
    """Apply a change, warn readers of the notes that it calls into question, and refresh the index."""
    vault = Vault(recaller.home)
    outcome = vault.apply(change, actor=actor, batch=batch, reason=reason)
    warnings = [vault.apply(more, actor=actor, batch=batch) for more in _warnings(recaller, change, outcome)]
    if paths := [done.path for done in (outcome, *warnings) if done.path]:
        recaller.index.refresh(paths)
    return outcome


def doubt(note_id: str, later_id: str) -> SetFields:
    """The change that tells readers of a note that a later one seems to contradict it."""
    fields = {"stale": f"the later note {later_id} seems to say otherwise", DOUBTED_BY: later_id}
    return SetFields(note_id, fields, "flag")


def outranks(note: Note, draft: Draft) -> bool:
    """Whether a note is trusted more than a draft. Every note outranks text from outside."""
    standing = ORIGINS.index("user" if note.vouched else note.origin)
    return draft.origin == "external" or standing > ORIGINS.index(draft.origin)


def ids_in(note: Note, field: str) -> list[str]:
    """The note ids that a header field lists."""
    value = note.extra.get(field) or []
    return [str(note_id) for note_id in (value if isinstance(value, list) else [value])]


def _warnings(recaller: Recaller, change: Change, outcome: Outcome) -> Iterator[SetFields]:
    if isinstance(change, Conflict) and outcome.move == "conflict" and outcome.id:
        rival = Vault(recaller.home).get(change.target)
        if not outranks(rival, change.draft):
            yield doubt(rival.id, outcome.id)
    if outcome.move in ("revise", "retire", "mute"):
        # Until the next dream rebuilds it, a page would go on stating what was taken back.
        for page in recaller.index.notes(places=["vault"], types=["page"]):
            if outcome.id in ids_in(page, COVERS) and page.path.exists():
                yield SetFields(page.id, {"stale": OUTDATED, "muted": True}, "flag")
