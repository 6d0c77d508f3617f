"""Taking one change out of a note that has changed again since."""

from datetime import date
from difflib import SequenceMatcher
from typing import Any

from afterword.home.errors import ChangedError
from afterword.store.vault.header import read_fields, set_fields, split_header


def reverted(before: str | None, after: str | None, current: str | None) -> str | None:
    """`current` without the change from `before` to `after`. None stands for no file."""
    if current == after:
        return before
    if before is None or after is None or current is None:
        raise _overlap()
    old, new, now = (split_header(text)[1] for text in (before, after, current))
    text = current[: len(current) - len(now)] + _revert_lines(old, new, now)
    return set_fields(text, _revert_fields(*map(read_fields, (before, after, current))))


def _overlap() -> ChangedError:
    return ChangedError("A later edit changed the same part of the note; undo that first, or edit the note.")


def _revert_lines(before: str, after: str, current: str) -> str:
    old, new, now = (text.splitlines(keepends=True) for text in (before, after, current))
    is_long = len(new) > 2000  # an exact comparison of many equal lines would take minutes
    kept = SequenceMatcher(None, new, now, is_long).get_matching_blocks()
    for tag, start, end, old_start, old_end in reversed(
        SequenceMatcher(None, new, old, is_long).get_opcodes()
    ):
        if tag != "equal":
            block = next((b for b in kept if b.size and b.a <= start and end <= b.a + b.size), None)
            if block is None:
                raise _overlap()
            shift = block.b - block.a
            now[start + shift : end + shift] = old[old_start:old_end]
    return "".join(now)


def _revert_fields(before: dict[str, Any], after: dict[str, Any], current: dict[str, Any]) -> dict[str, Any]:
    fields: dict[str, Any] = {"updated": date.today()}
    for key in {**before, **after}.keys() - {"id", "updated"}:
        old, new, now = before.get(key), after.get(key), current.get(key)
        if old in (new, now):
            continue
        if key == "origin" and old == "user":
            continue  # later edits may have added text that is not the person's
        if now == new:
            fields[key] = {"true": True, "false": False}.get(old, old) if isinstance(old, str) else old
        elif all(isinstance(value or [], list) for value in (old, new, now)):
            old, new, now = old or [], new or [], now or []
            kept = [item for item in now if item in old or item not in new]
            fields[key] = kept + [item for item in old if item not in new and item not in kept] or None
        else:
            raise _overlap()
    return fields
