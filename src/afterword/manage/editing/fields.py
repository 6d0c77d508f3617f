"""A note as the fields of a form, and those fields written back into its file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from afterword.store.vault.header import line_end, read_fields, set_fields, split_header
from afterword.store.vault.note import Note
from afterword.store.vault.parse import parse_note
from afterword.store.vault.sections import closed, split_title

_LINES = ("guard", "triggers", "checks")


@dataclass(frozen=True)
class Fields:
    """As typed: tags between commas, and guards, triggers and checks one to a line."""

    title: str = ""
    body: str = ""
    description: str = ""
    type: str = "reference"
    project: str = ""
    tags: str = ""
    rule: str = ""
    guard: str = ""
    triggers: str = ""
    checks: str = ""

    @classmethod
    def of(cls, note: Note) -> "Fields":
        """The form for a note."""
        texts = {name: getattr(note, name) for name in ("title", "body", "description", "type", "rule")}
        lines = {name: "\n".join(getattr(note, name)) for name in _LINES}
        return cls(**texts, **lines, project=note.project or "", tags=", ".join(note.tags))

    def header(self) -> dict[str, Any]:
        """The header's values. One that is empty is None."""
        values: dict[str, Any] = {
            **{name: " ".join(getattr(self, name).split()) for name in ("type", "description", "rule")},
            **{name: _items(getattr(self, name).splitlines()) for name in _LINES},
            "project": self.project,
            "tags": _items([tag.strip().lstrip("#") for tag in self.tags.split(",")]),
        }
        return {name: value or None for name, value in values.items()}

    def text(self) -> str:
        """The body as a file holds it. A browser sends CRLF whatever was there."""
        return self.body.replace("\r\n", "\n").strip("\n").rstrip()


def with_fields(text: str, fields: Fields, path: Path) -> str:
    """The file with these values. Only the lines of those that differ are rewritten."""
    note = parse_note(text, path)
    old = Fields.of(note).header()
    if changed := {name: value for name, value in fields.header().items() if value != old[name]}:
        text = set_fields(text, changed)
    title = " ".join(fields.title.split()) or note.title
    if (title, fields.text()) == (note.title, note.body):
        return text
    rest = split_header(text)[1]
    heading = f"# {title}" if title != note.title or split_title(rest.replace("\r\n", "\n"))[0] else ""
    below = [heading, closed(fields.text()), f"## History\n{note.history}" if note.history else ""]
    header, newline = text[: len(text) - len(rest)], line_end(text)
    if header and not header.endswith("\n"):
        header += newline
    text = header + ("\n\n".join(filter(None, below)) + "\n").replace("\n", newline)
    return set_fields(text, {"title": title}) if "title" in read_fields(text) else text


def _items(parts: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, parts))))
