"""Settling the conflicts that need no person: two machines confirmed one note, or rebuilt one page."""

from datetime import date
from pathlib import Path

from afterword.store.vault import compose
from afterword.store.vault.changes import Change, Remove, Rewrite
from afterword.store.vault.conflicts import has_markers, sides
from afterword.store.vault.copy_names import original_of
from afterword.store.vault.header import read_fields, set_fields, split_header
from afterword.store.vault.note import Draft
from afterword.store.vault.parse import parse_note, revision_of
from afterword.store.vault.plan import text_at
from afterword.store.vault.seal import is_sealed


def mending(path: Path) -> list[Change]:
    """The changes that settle a conflict whose sides are both generated or say the same, or none."""
    text, original = text_at(path) or "", original_of(path)
    if has_markers(text):
        merged = _merged(*sides(text))
        return [Rewrite(str(path), merged, revision_of(text), "mend")] if merged else []
    if original and (ours := text_at(original)) and (merged := _merged(ours, text)):
        rewrite = [Rewrite(str(original), merged, revision_of(ours), "mend")] if merged != ours else []
        return [*rewrite, Remove(str(path), "mend", revision_of(text))]
    return []


def _merged(ours: str, theirs: str) -> str | None:
    if is_sealed(ours) and is_sealed(theirs):
        return min(ours, theirs)  # either will do, so long as both machines take the same
    if _essence(ours) != _essence(theirs):
        return None
    if ours == theirs:
        return ours
    notes = [parse_note(text, Path()) for text in (ours, theirs)]
    text = compose.confirmed(ours, Draft(title="", body="", sources=notes[1].sources), date.today())
    # Not today: both machines may do this, and must come to the same bytes.
    return set_fields(text, {"updated": max(note.updated for note in notes) or None})


def _essence(text: str) -> object:
    fields = {key: value for key, value in read_fields(text).items() if key not in ("sources", "updated")}
    return fields, split_header(text)[1]
