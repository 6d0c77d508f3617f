"""What trust and audience allow. A move that they forbid becomes the nearest one that loses nothing."""

from dataclasses import replace

from afterword.store.vault.changes import Add, Confirm, Conflict, Extend, Move, Revise
from afterword.store.vault.compose import wikilink
from afterword.store.vault.note import ORIGINS, STANDING_TYPES, Draft, Note


def permitted(move: Confirm | Extend | Revise, target: Note) -> Move:
    """The move to make in place of the one proposed, which is usually the same."""
    draft = move.draft
    if isinstance(move, Extend) and _says(target, draft.body):
        move = Confirm(move.target, draft, move.revision)
    crosses_audience = set(draft.audience) != set(target.audience)
    if isinstance(move, Confirm):
        # Repetition revives nothing, but the person's own word stands by itself.
        if target.status != "active" and draft.origin == "user":
            return Add(draft)
        return _linked(draft, target) if draft.audience and crosses_audience else move
    if target.status == "superseded" or (target.status == "proposed" and draft.origin != "external"):
        return Add(draft)
    if isinstance(move, Revise):
        if _is_outranked(draft, target):
            return Conflict(target.id, draft, f"text of origin {draft.origin} cannot overrule this note")
        if crosses_audience:
            return _linked(replace(draft, supersedes=(*draft.supersedes, str(target.path))), target)
        return move
    # Appending would demote a standing fact, or make text from outside active.
    is_protected = draft.origin == "external" or target.pinned or target.type in STANDING_TYPES
    if crosses_audience or (is_protected and _is_outranked(draft, target)):
        return _linked(draft, target)
    return move


def is_repeat(draft: Draft, note: Note) -> bool:
    """Whether the note is this very draft, saved before."""
    return (note.title, note.body, note.project) == (draft.title, draft.body, draft.project) and set(
        note.audience
    ) == set(draft.audience)


def _says(note: Note, text: str) -> bool:
    return bool(text) and f"\n{text}\n" in f"\n{note.body}\n"


def _is_outranked(draft: Draft, target: Note) -> bool:
    if draft.origin == "external":
        return target.status == "active" or target.origin != "external"
    return ORIGINS.index(draft.origin) < ORIGINS.index("user" if target.vouched else target.origin)


def _linked(draft: Draft, target: Note) -> Add:
    if draft.audience and not set(draft.audience) <= set(target.audience):
        return Add(draft)  # the link would show a title to people who may not read it
    return Add(replace(draft, body=f"{draft.body}\n\nSee also {wikilink(target)}.".lstrip()))
