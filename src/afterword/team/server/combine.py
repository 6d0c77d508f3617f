"""What readers see of a note once others have been merged into it.

It is always derived from the authors' own notes, which the merge never changes. That is what lets one
author withdraw, or an operator undo a move, and leave no trace in the rest.
"""

import textwrap
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Literal, Self

from afterword.store.vault import compose
from afterword.store.vault.note import Note
from afterword.store.vault.parse import parse_note
from afterword.store.vault.sections import closed
from afterword.team.markdown import NOT_NOTE_FIELDS, content_of, to_markdown
from afterword.team.protocol import Content, Message, Part
from afterword.team.server.tables import Row


class Wording(Message):
    """The text that an `extend` or a `revise` puts in. It rests on the two notes, and on no others."""

    title: str
    description: str
    body: str
    history: str = ""


class Combined(Message):
    """A note with everything that was merged into it."""

    content: Content
    parts: tuple[Part, ...]
    history: str = ""
    originals: tuple[str, ...] = ()
    """Authors' own words, where a model judged them redundant or rewrote them. It may have been wrong."""

    @classmethod
    def alone(cls, row: Row) -> Self:
        """One author's note as they sent it."""
        part = Part(author=row.author, id=row.source, move="add")
        return cls(content=Content.model_validate_json(row.content), parts=(part,))

    @classmethod
    def shown(cls, row: Row) -> Self:
        """A stored note as readers see it."""
        return cls.model_validate_json(row.shown) if row.shown else cls.alone(row)

    def as_note(self, key: str) -> Note:
        """The form that the decider and the encoder take."""
        fields = self.content.model_dump(exclude=NOT_NOTE_FIELDS)
        return Note(**fields, id=key, path=Path(f"{key}.md"), revision="", history=self.history)

    def plus(
        self, other: "Combined", move: Literal["confirm", "extend", "revise"], wording: Wording | None
    ) -> "Combined":
        """This note after one move."""
        content, history = self.content, self.history
        day = _day(other.content)
        if wording:
            draft = replace(other.as_note(""), **wording.model_dump(exclude={"history"}))
            text = to_markdown(content, "note", history)
            if move == "extend":
                text = compose.extended(text, draft, day)
            else:
                text = compose.revised(text, draft, day, wording.history)
            note = parse_note(text, Path("note.md"))
            content, history = content_of(note), note.history
        if move == "confirm":
            content = _with_grants(content, other.content)
        kept = _words(f"{content.body}\n{history}\n{' '.join(self.originals)}")
        originals = [
            f"- {_day(note.content)}: as {note.parts[0].author} had it: "
            + textwrap.indent(f"{note.content.title}\n{closed(note.content.body)}", "  ").lstrip()
            for note in ((self, other) if move == "revise" else (other,))
            if _words(note.content.body) not in kept
        ]
        return Combined(
            content=content.model_copy(update={"updated": max(self.content.updated, other.content.updated)}),
            parts=(*self.parts, other.parts[0].model_copy(update={"move": move})),
            history=history,
            originals=(*originals, *self.originals),
        )


def _with_grants(content: Content, repeat: Content) -> Content:
    """A repeat's words can go, but not its guards or the fact that a person stood behind it."""
    lists = ("guard", "triggers", "checks")
    update: dict[str, object] = {
        name: tuple(dict.fromkeys((*getattr(content, name), *getattr(repeat, name)))) for name in lists
    }
    update |= {
        name: getattr(content, name) or getattr(repeat, name) for name in ("rule", "pinned", "approved")
    }
    return content.model_copy(update=update)


def _words(text: str) -> str:
    return " ".join(text.split())


def _day(content: Content) -> date:
    try:
        return date.fromisoformat((content.updated or content.created)[:10])
    except ValueError:
        return date.today()
