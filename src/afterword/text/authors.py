"""Who wrote each part of a message that stands in the person's place, as far as its marks show."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from afterword.text.machine import is_machine_turn, without_added_blocks
from afterword.text.patterns import lazy_pattern

Kind = Literal["typed", "quoted", "pasted", "context"]
"""`quoted` is code, a quotation or an approved plan; `pasted` is what a host marks as pasted; `context` is
what an editor, a host or an orchestrator added."""

_EDITOR_CONTEXT = lazy_pattern(
    r"\s*# (?:Context from my IDE setup|Files mentioned by the user|Review findings|Selected text"
    r"|Diff comments|In app browser):?\n.*^#{1,2} My request(?: for \w+)?:[ \t]*$",
    re.DOTALL | re.MULTILINE,
)
_APPROVED_PLAN = lazy_pattern(r"\s*(?:Implement the following plan|PLEASE IMPLEMENT THIS PLAN):\n")
_OPENING = lazy_pattern(
    r"<(?P<paste>pasted_(?:content|text))(?P<id> [^<>\n]{0,200})?>"
    r"|^[ \t]{0,8}<(?P<tag>[A-Za-z][\w-]{0,60})(?: [^<>\n]{0,500})?>"
    r"|(?P<fence>`{3,}|^~{3,})"
    r"|^>[^\n]*"
    r"|(?P<image>\[Image(?: #\d+|: [^\]\n]{0,500})\])",
    re.MULTILINE,
)
_REQUEST_TAG = lazy_pattern(r"(?:user[-_]?)?(?:query|request|message|prompt|input|task)|user", re.IGNORECASE)
_CONTEXT_TAG = lazy_pattern(
    r"[-_]|^(?:system|context|instructions?|preamble|environment|rules)$", re.IGNORECASE
)
_MOST_UNCLOSED = 20


class Piece(NamedTuple):
    """A stretch of a message."""

    kind: Kind
    text: str


def pieces(message: str) -> list[Piece]:
    """The parts of a message in their order, less the blocks that hooks put into it."""
    message = without_added_blocks(message).replace("\r\n", "\n")
    if is_machine_turn(message):
        found = [Piece("context", message)]
    elif _APPROVED_PLAN.match(message):
        found = [Piece("quoted", message)]
    elif editor := _EDITOR_CONTEXT.match(message):
        found = [Piece("context", editor[0]), *_marked(message[editor.end() :])]
    else:
        found = list(_marked(message))
    return [piece for piece in found if piece.text.strip()]


def typed(message: str) -> str:
    """What the person typed. `store.archive.own_words` also knows the preambles that carry no mark."""
    return "\n".join(piece.text.strip() for piece in pieces(message) if piece.kind == "typed")


def _marked(text: str, *, in_request: bool = False) -> Iterator[Piece]:
    start = position = unclosed = 0
    while unclosed < _MOST_UNCLOSED and (opening := _OPENING.search(text, position)):
        end = _end_of(opening, text)
        if end is None:  # a mention of a tag, not a block
            position, unclosed = opening.end(), unclosed + 1
            continue
        yield Piece("typed", text[start : opening.start()])
        tag = opening["tag"] or ""
        if _REQUEST_TAG.fullmatch(tag) and not in_request:
            yield from _marked(text[opening.end() : end - len(f"</{tag}>")], in_request=True)
        else:
            is_context = opening["image"] or _CONTEXT_TAG.search(tag)
            kind: Kind = "pasted" if opening["paste"] else "context" if is_context else "quoted"
            yield Piece(kind, text[opening.start() : end])
        start = position = end
    yield Piece("quoted" if unclosed == _MOST_UNCLOSED else "typed", text[start:])


def _end_of(opening: re.Match[str], text: str) -> int | None:
    """Where a block ends. A paste or a fence that is never closed takes the rest of the message."""
    if name := opening["paste"]:
        # The closing tag repeats the id, so that the pasted text cannot close it.
        closings = [f"</{name}{opening['id'] or ''}>", f"</{name}>"]
    elif opening["fence"] or opening["tag"]:
        closings = [opening["fence"] or f"</{opening['tag']}>"]
    else:
        return opening.end()
    for closing in closings:
        if (found := text.find(closing, opening.end())) >= 0:
            return found + len(closing)
    return None if opening["tag"] else len(text)
