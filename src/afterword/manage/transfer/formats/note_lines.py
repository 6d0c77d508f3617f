"""Notes as JSON Lines: what `export --notes` writes for other tools, and reading it back."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from afterword.hosts.transcripts.records import Record, string
from afterword.manage.transfer.items import Item, Page, Skipped
from afterword.store.vault.note import Draft, Note

FORMAT = "afterword-notes"
VERSION = 1
_LISTS = ("asked_as", "errors", "files")


def line_of(note: Note, vault: Path) -> Record:
    """Every field of a note, with its path relative to the vault."""
    fields = {name: value for name, value in asdict(note).items() if name != "place"}
    return {"format": VERSION, "id": note.id, **fields, "path": note.path.relative_to(vault).as_posix()}


def recognises(item: Record) -> bool:
    """Whether this is such a line."""
    return item.keys() >= {"format", "id", "title", "body", "revision"}


def read(item: Record) -> Iterator[Item]:
    """Any tool may have written the line, so it grants nothing, as in every other format."""
    name = string(item, "id")
    if item["format"] not in (VERSION, str(VERSION)):
        yield Skipped(name, f"its format is not {VERSION}, so a newer Afterword may have written it")
    elif item.get("status") == "superseded":
        yield Skipped(name, "it is superseded")
    else:
        asked_as, errors, files = (_texts(item.get(key)) for key in _LISTS)
        extra = {
            "created": string(item, "created"),
            **{key: _texts(item.get(key)) for key in ("tags", "aliases")},
        }
        draft = Draft(
            title=string(item, "title"),
            body=string(item, "body"),
            type=string(item, "type"),
            description=string(item, "description"),
            project=string(item, "project") or None,
            origin="external" if item.get("origin") == "external" else "agent",
            asked_as=tuple(asked_as),
            errors=tuple(errors),
            files=tuple(files),
            extra={key: value for key, value in extra.items() if value},
        )
        yield Page(FORMAT, f"{FORMAT}/{name}", draft, proposed=item.get("status") == "proposed")


def _texts(value: object) -> list[str]:
    return [text for text in value if isinstance(text, str)] if isinstance(value, list) else []
