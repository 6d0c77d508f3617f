"""Refusing an edit that would switch something off without saying so. Only what changed is checked."""

from difflib import get_close_matches

from afterword.home.errors import InputError
from afterword.store.vault.header import read_fields, split_header
from afterword.store.vault.note import Note
from afterword.store.vault.parse import KNOWN_FIELDS
from afterword.store.vault.triggers import MAX_RULE, parse_check, parse_trigger
from afterword.text.plain import one_line

_CHOICES = {
    "status": ("active", "proposed", "superseded"),
    "origin": ("user", "agent", "external"),
    **dict.fromkeys(("pinned", "muted", "approved"), ("true", "false", "yes", "no", "on", "off")),
}


def check_header(before: str, after: str) -> None:
    """Raise `InputError` if the header was lost, or has gained a misspelt key or value."""
    old, new = read_fields(before), read_fields(after)
    header, below = split_header(after)
    # With its closing line gone, a header runs on to the next horizontal rule.
    lines_below = set(split_header(before)[1].split("\n")) - set(below.split("\n"))
    has_run_on = any(line.startswith("# ") and line in lines_below for line in (header or "").split("\n"))
    if old and (header is None or has_run_on):
        raise InputError(
            "The header needs a `---` line above and below it, or its fields stop working; put the line back."
        )
    for key, value in new.items():
        if value == old.get(key):
            continue
        if key not in {*KNOWN_FIELDS, *old} and (
            meant := get_close_matches(key.lower(), KNOWN_FIELDS, 1, 0.85)
        ):
            raise InputError(f"The header's `{key}` would do nothing; write `{meant[0]}`.")
        if key in _CHOICES and value and str(value).lower() not in _CHOICES[key]:
            raise InputError(
                f"`{key}` cannot be {one_line(str(value), 40)!r}; use {' or '.join(_CHOICES[key][:3])}."
            )
    for line in set((header or "").splitlines()) - set(before.splitlines()):
        key, colon, value = line.partition(":")
        if key in KNOWN_FIELDS and colon and value[:1].strip():
            raise InputError(
                f"The header's `{one_line(line, 40)}` would do nothing; put a space after the colon."
            )


def check_actions(before: Note | None, after: Note) -> None:
    """Raise `InputError` for a new guard, trigger, check or rule that could never work."""
    for name, parse in (("guard", str), ("triggers", parse_trigger), ("checks", parse_check)):
        for line in getattr(after, name):
            if before and line in getattr(before, name):
                continue
            if line.startswith("[") or (", " in line and not {"'", '"'}.intersection(line)):
                raise InputError(
                    f"`{one_line(line, 80)}` would be read as one, and never match; give each a line of its "
                    f"own, or in the file write `{name}: [one, other]`."
                )
            parse(line)
    if len(after.rule) > MAX_RULE and after.rule != (before and before.rule):
        raise InputError(f"A rule may have {MAX_RULE} characters; shorten it, and put the rest in the text.")
