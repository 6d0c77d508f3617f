"""Wikilinks and Markdown links between notes."""

import re
from urllib.parse import quote

from afterword.text.patterns import lazy_pattern

WIKILINK = lazy_pattern(
    r"\[\[(?P<target>(?:[^\[\]|#\n\\]|\\(?!\|)){0,300}+)(?P<heading>#(?:[^\[\]|\n\\]|\\(?!\|)){0,300}+)?"
    r"(?:\\?\|(?P<alias>[^\[\]\n]{0,300}+))?(?<!\[)\]\]"
)
"""`[[folder/name.md#heading|alias]]`. A table escapes the bar, and a link within a note has no target."""


def name_in(link: re.Match[str]) -> str:
    """The file name that a wikilink points to, in lower case and without its folder or ending."""
    return link["target"].strip().rpartition("/")[2].removesuffix(".md").strip().lower()


def linked_names(text: str) -> list[str]:
    """The names of the files that a text's wikilinks point to."""
    return list(filter(None, map(name_in, WIKILINK.finditer(text))))


def without_links(text: str) -> str:
    """The text with its wikilinks left out."""
    return WIKILINK.sub("", text)


def repointed(text: str, old: str, new: str, *, is_self: bool = False) -> str:
    """The text with links to the note `old` leading to `new`. In `new` itself, "See also" goes."""
    if is_self:
        text = re.sub(rf"\s{{0,4}}See also \[\[(?:{re.escape(old)}|{re.escape(new)})\]\]\.", "", text)

    def point(match: re.Match[str]) -> str:
        return (
            f"[[{new}{text[match.end('target') : match.end()]}" if name_in(match) == old.lower() else match[0]
        )

    sibling = re.compile(rf"\]\((?:\./)?{re.escape(quote(old))}\.md(?=[)#])")
    return sibling.sub(lambda _: f"]({quote(new)}.md", WIKILINK.sub(point, text))


def unlinked(text: str, name: str) -> str:
    """The text with no trace of its links to a note, whose file name may say what the note said."""
    text = re.sub(rf"\s{{0,4}}See also \[\[{re.escape(name)}\]\]\.", "", text)
    text = WIKILINK.sub(lambda m: "[forgotten]" if name_in(m) == name.lower() else m[0], text)
    return re.sub(
        rf"\[[^\[\]\n]*\]\([^()\n]*?(?<![^/(]){re.escape(quote(name))}\.md[^()\n]*\)", "[forgotten]", text
    )
