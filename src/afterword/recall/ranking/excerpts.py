"""The part of a note that matched."""

import re
from collections.abc import Mapping

from afterword.store.vault.note import Note
from afterword.text.terms import terms

EXCERPT_BYTES = 1100


def excerpt(note: Note, start: int, end: int) -> str:
    """A passage of a note, with marks where text is left out."""
    body = note.body
    if size(body[: EXCERPT_BYTES + 1]) <= EXCERPT_BYTES or start == end:
        return clip(body or note.description, EXCERPT_BYTES)
    text = re.sub(r"\n{3,}", "\n\n", body[start:end].strip())
    return clip(f"{'… ' if start else ''}{text}{' …' if end < len(body) else ''}", EXCERPT_BYTES)


def history_excerpt(note: Note, weights: Mapping[str, float]) -> str:
    """The line of a note's History with the most of the terms."""
    lines = note.history.splitlines()[:1000] or [""]
    best = max(lines, key=lambda line: sum(weights.get(term, 0) for term in set(terms(line))))
    return clip(f"History: {best.lstrip('- ')}", EXCERPT_BYTES)


def size(text: str) -> int:
    """The bytes of a text in UTF-8."""
    return len(text.encode(errors="replace"))


def clip(text: str, limit: int) -> str:
    """At most `limit` bytes, cut at a line or a word where one is near, with an ellipsis."""
    text = text.strip()
    data = text[: max(limit, 0) + 1].encode(errors="replace")
    if len(data) <= limit:
        return text
    if limit < len(" …".encode()):
        return ""
    kept = data[: limit - len(" …".encode())].decode(errors="ignore")
    cut = next((at for mark in "\n " if (at := kept.rfind(mark)) > 0.8 * len(kept)), len(kept))
    return f"{kept[:cut].rstrip()} …"
