"""Notes cut into chunks of one fact each, since a vector holds about one."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

from markdown_it import MarkdownIt

from afterword.latent.facts import Fact, titled
from afterword.store.vault.note import Note
from afterword.text.sentences import sentences as sentences_of

MAX_CHUNK_CHARACTERS = 400
MAX_CHUNKS_PER_NOTE = 256
_MAX_TITLE_CHARACTERS = 120
_FIELD_START = re.compile(r"\n(?=[\w *-]{1,40}:\**\s)")
_markdown = MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline")


@dataclass(frozen=True)
class Chunk:
    """A sentence, bullet, table row or line of code."""

    note: Note
    text: str
    before: str = ""
    """The chunk before it in its note, which often says what a line of code is for."""

    @property
    def title(self) -> str:
        """As much of the note's title as it takes to say what the chunk is about."""
        return self.note.title[:_MAX_TITLE_CHARACTERS]

    @property
    def excerpt(self) -> str:
        """The chunk with its note's title: how it is written into a prompt."""
        return titled(self.title, self.text)

    @property
    def key(self) -> str:
        """What a question is compared with."""
        return self.excerpt


Passage = Chunk | Fact
"""What a store is made of."""


def split_note(note: Note, *, sentences: bool = True) -> list[Chunk]:
    """What holds now in a note, in order and without repeats. A note with no text is its title."""
    body = note.body[: MAX_CHUNKS_PER_NOTE * MAX_CHUNK_CHARACTERS]
    pieces = (
        piece
        for block in (note.description, *_blocks(body))
        for part in (sentences_of(" ".join(block.split())) if sentences else [block])
        for piece in textwrap.wrap(" ".join(part.split()), MAX_CHUNK_CHARACTERS)
        if any(map(str.isalnum, piece))
    )
    texts = dict.fromkeys(islice(pieces, MAX_CHUNKS_PER_NOTE)) or [note.title[:MAX_CHUNK_CHARACTERS]]
    return [Chunk(note, text, before) for before, text in pairwise(["", *texts])]


def _blocks(body: str) -> Iterator[str]:
    header: list[str] = []
    cells: list[str] = []
    opened = ""
    for token in _markdown.parse(body):
        if token.type in ("fence", "code_block"):
            yield from token.content.splitlines()
        elif token.type == "table_open":
            header = []
        elif token.type == "tr_close" and cells:
            yield "; ".join(f"{name}: {cell}" for name, cell in zip(header, cells, strict=False) if cell)
            cells = []
        elif token.type == "inline" and opened in ("th_open", "td_open"):
            (header if opened == "th_open" else cells).append(token.content)
        elif token.type == "inline" and opened != "heading_open":
            yield from _FIELD_START.split(token.content)
        opened = token.type
