"""Cutting a note into passages, each about one thought long. Matching and excerpts work on these."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass

from afterword.store.vault.note import Draft
from afterword.text.patterns import lazy_pattern

# Sizes are in UTF-8 bytes, which track the number of tokens across scripts better than characters do.
_FULL = 1000
_ENOUGH = 400
_SCRAP = 200
_LONGEST_LINE = 600  # characters

_LINE = lazy_pattern(
    rf"[^\n]{{1,{_LONGEST_LINE}}}(?:\n|\Z)|[^\n]{{1,{_LONGEST_LINE}}}(?:[.!?] |[。！？])|"
    rf"[^\n]{{1,{_LONGEST_LINE}}} |[^\n]{{1,{_LONGEST_LINE}}}|\n"
)
_HEADING = lazy_pattern(r"#{1,6}[ \t]+(\S.*)")
_MARKUP = (
    (re.compile(r"!?\[([^\[\]]{0,300})\]\([^()\s]{0,2000}(?: \"[^\"\n]{0,200}\")?\)"), r"\1"),
    (re.compile(r"^\[[^\]\n]{1,100}\]: \S+.*$", re.MULTILINE), ""),
    (re.compile(r"</?(?:a|br|details|div|img|li|p|span|summary|table|td|th|tr|ul)\b[^<>]{0,1000}>"), " "),
    (re.compile(r"^ ?(?:#{1,6} |> |```|~~~)|\[\[|\]\]|\*\*|\{\{|\}\}", re.MULTILINE), ""),
    (re.compile(r"[-=_|: ]{8,}|(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{80,}+|[ \t]{2,}"), " "),
    (re.compile(r" ?\n\s*"), "\n"),
)


@dataclass(frozen=True)
class Passage:
    """`text` is what the encoder reads: title, section heading, and `body[start:end]` without markup."""

    text: str
    start: int
    end: int

    @property
    def digest(self) -> str:
        """Names the text, so that its vector outlives moves, rebuilds and edits elsewhere in the note."""
        return hashlib.blake2b(self.text.encode(errors="replace"), digest_size=12).hexdigest()


def passages(note: Draft) -> list[Passage]:
    """At least one. A note with `asked_as` ends with an empty span that holds those questions."""
    found = []
    for start, end, heading in _spans(note.body):
        context = note.description[:_FULL] if start == 0 else heading
        parts = (note.title, context, plain(note.body[start:end]))
        found.append(Passage("\n".join(filter(None, parts)), start, end))
    if note.asked_as:
        found.append(Passage("\n".join([note.title, *note.asked_as])[: 2 * _FULL], 0, 0))
    return found


def plain(markdown: str) -> str:
    """The words of some Markdown, without link targets, rules and other markup that only costs tokens."""
    for pattern, replacement in _MARKUP:
        markdown = pattern.sub(replacement, markdown)
    return markdown.strip()


def _spans(body: str) -> list[tuple[int, int, str]]:
    """Runs of whole blocks that cover the body, each with the heading that it continues."""
    spans: list[tuple[int, int, str]] = []
    start, size, continues, section = 0, 0, "", ""
    for offset, block_size, heading in _blocks(body):
        if size >= _SCRAP and (size + block_size > _FULL or (heading and size >= _ENOUGH)):
            spans.append((start, offset, continues))
            start, size, continues = offset, 0, "" if heading else section
        size += block_size
        section = heading or section
    if spans and size < _SCRAP:
        start, _, continues = spans.pop()
    return [*spans, (start, len(body), continues)]


def _blocks(body: str) -> Iterator[tuple[int, int, str]]:
    """Paragraphs and code blocks, as offset, size and opening heading. A long one is cut between lines."""
    start, size, heading, fenced, after_blank = 0, 0, "", False, False
    for match in _LINE.finditer(body):
        line = match[0]
        opens = None if fenced else _HEADING.match(line)
        weight = len((plain(line) if "](" in line else line.strip()).encode(errors="replace"))
        only_heading = bool(heading) and size <= len(heading.encode(errors="replace")) + 7
        if size and weight and (opens or (after_blank and not only_heading) or size + weight > _FULL):
            yield start, size, heading
            start, size, heading = match.start(), 0, ""
        if opens:
            heading = plain(opens[1])[:_SCRAP]
        if line.lstrip().startswith(("```", "~~~")):
            fenced = not fenced
        size += weight
        after_blank = not weight and not fenced
    yield start, size, heading
