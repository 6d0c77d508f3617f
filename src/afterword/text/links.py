"""Wikilinks and Markdown links between notes."""

import re
from urllib.parse import quote

_WIKILINK = re.compile(r"\[\[(?:[^\[\]|#\n]*/)?([^\[\]|#/\n]+?)(?:\.md)?\s*([#|][^\[\]\n]*)?\]\]")


def linked_names(text: str) -> list[str]:
    """The file names, in lower case and without an ending, that a text's wikilinks point to."""
    return [match[1].strip().lower() for match in _WIKILINK.finditer(text)]


def without_links(text: str) -> str:
    """The text with its wikilinks left out."""
    return _WIKILINK.sub("", text)


def repointed(text: str, old: str, new: str, *, is_self: bool = False) -> str:
    """The text with links to the note `old` leading to `new`. In `new` itself, "See also" goes."""
    if is_self:
        text = re.sub(rf"\s{{0,4}}See also \[\[(?:{re.escape(old)}|{re.escape(new)})\]\]\.", "", text)

    def point(match: re.Match[str]) -> str:
        return f"[[{new}{match[2] or ''}]]" if match[1].strip().lower() == old.lower() else match[0]

    sibling = re.compile(rf"\]\((?:\./)?{re.escape(quote(old))}\.md(?=[)#])")
    return sibling.sub(lambda _: f"]({quote(new)}.md", _WIKILINK.sub(point, text))


def unlinked(text: str, name: str) -> str:
    """The text with no trace of its links to a note, whose file name may say what the note said."""
    text = re.sub(rf"\s{{0,4}}See also \[\[{re.escape(name)}\]\]\.", "", text)
    text = _WIKILINK.sub(lambda m: "[forgotten]" if m[1].strip().lower() == name.lower() else m[0], text)
    return re.sub(
        rf"\[[^\[\]\n]*\]\([^()\n]*?(?<![^/(]){re.escape(quote(name))}\.md[^()\n]*\)", "[forgotten]", text
    )
