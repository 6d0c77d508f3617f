"""Markdown that another tool wrote: its fields, and its links to other files."""

import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

from afterword.manage.transfer.items import Page
from afterword.store.vault.compose import slug
from afterword.store.vault.header import split_header
from afterword.store.vault.note import Draft
from afterword.store.vault.parse import parse_note
from afterword.store.vault.sections import split_title
from afterword.text.links import WIKILINK

_CODE_OR_LINK = re.compile(
    r"```.*?(?:```|\Z)|`[^`\n]*`"
    rf"|{WIKILINK.pattern}"
    r"|(?<!!)\[(?P<label>[^\[\]\n]{0,300})\]\((?P<url>(?![a-z]+://)[^\s\[\]]{1,2000}?\.(?:md|csv))\)",
    re.DOTALL,
)


def foreign_page(format: str, name: str, text: str, stem: str) -> Page:
    """A file as a note. Its header can describe it or hold it back, and can grant it nothing."""
    found = parse_note(text, Path(f"{stem}.md"))
    content = split_header(text)[1]
    opening, rest = split_title(content)
    # External research in a Claude Note vault, and anything that says so itself.
    is_external = found.origin == "external" or found.type == "literature"
    extra = {"tags": list(found.tags), "aliases": list(found.aliases), "created": found.created}
    draft = Draft(
        title=found.title,
        body=rest if opening == found.title else content,
        type="reference" if found.type == "page" else found.type,  # our pages are rebuilt from other notes
        description=found.description,
        origin="external" if is_external else "agent",
        extra={key: value for key, value in extra.items() if value},
    )
    return Page(format, f"{format}/{name}", draft, proposed=found.status == "proposed")


def relinked(text: str, title_of: Callable[[str], str | None]) -> str:
    """Point links at the files that the import makes. `title_of` takes a target's name without its ending."""

    def rewrite(link: re.Match[str]) -> str:
        target = (link["target"] or unquote(link["url"] or "")).strip()
        stem = re.sub(r"\.(?:md|csv)$", "", target.rpartition("/")[2])
        title = title_of(stem) if stem else None
        if title is None or (link["target"] and slug(title) == target):
            return link[0]
        label = (link["alias"] or link["label"] or stem).replace("|", " ")
        return f"[[{slug(title)}{link['heading'] or ''}|{label}]]"

    return _CODE_OR_LINK.sub(rewrite, text)
