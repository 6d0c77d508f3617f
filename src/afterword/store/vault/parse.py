"""Reading a Markdown file as a note. Any file will do: a missing or broken header costs only its fields."""

import hashlib
import os
import re
from pathlib import Path
from typing import Any

from afterword.home.files import read_text
from afterword.store.vault.header import read_fields, split_header
from afterword.store.vault.note import ID_ALPHABET, MAX_NOTE_BYTES, ORIGINS, Note, Place, Source, Status
from afterword.store.vault.sections import headings, history_span, split_title
from afterword.text.patterns import lazy_pattern
from afterword.text.plain import digest, one_line, well_formed

_LISTS = ("asked_as", "errors", "files", "tags", "aliases")
_TEXTS = ("created", "updated", "stale", "author", "conflicts_with")
_GRANTS = ("origin", "rule", "guard", "triggers", "checks", "audience", "supersedes", "pinned", "approved")
KNOWN_FIELDS = frozenset(
    (
        "id",
        "title",
        "type",
        "description",
        "project",
        "status",
        "muted",
        "sources",
        *_LISTS,
        *_TEXTS,
        *_GRANTS,
    )
)
_ID = lazy_pattern(r"[\w-]{1,64}", re.ASCII)
_DATED_ENTRY = lazy_pattern(r"\s*[-*] \d{4}-\d\d-\d\d")


def read_note(path: Path, place: Place = "vault", project: str | None = None) -> Note:
    """Read a file in any common encoding. `project` is that of the folder that holds it."""
    return parse_note(read_text(path, MAX_NOTE_BYTES), path, place, project)


def parse_note(text: str, path: Path, place: Place = "vault", project: str | None = None) -> Note:
    """Parse a note's text. Outside the vault, the fields that grant something are ignored."""
    revision = revision_of(text)
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    fields = read_fields(text)
    title, body = _title_and_body(split_header(text)[1], fields, path)
    body, history = _split_history(body, place)
    metadata = fields.get("metadata")
    kind = fields.get("type") or (metadata.get("type") if isinstance(metadata, dict) else None)
    own_id = _text(fields.get("id"))
    values: dict[str, Any] = {key: _texts(fields.get(key), commas=key == "tags") for key in _LISTS}
    values |= {key: _text(fields.get(key)) for key in _TEXTS}
    return Note(
        id=own_id if place != "folder" and _ID.fullmatch(own_id) else id_from_path(path),
        path=path,
        revision=revision,
        place=place,
        title=title,
        body=body.strip("\n").rstrip(),
        history=history.strip(),
        type=_text(kind) or "reference",
        description=_text(fields.get("description")),
        project=project if place == "folder" else _text(fields.get("project")) or None,
        status=_status(fields, place),
        muted=_flag(fields.get("muted")),
        sources=parse_sources(fields.get("sources")),
        extra={key: value for key, value in fields.items() if key not in KNOWN_FIELDS},
        **values,
        **(_grants(fields) if place == "vault" else {}),
    )


def revision_of(text: str) -> str:
    """A short hash that names this exact text."""
    return digest(text)


def parse_sources(value: Any) -> tuple[Source, ...]:
    """The `sources` field. A plain entry, such as a URL, is a source with no turn."""
    sources = []
    for item in value if isinstance(value, list) else [value]:
        entry = item if isinstance(item, dict) else {"session": item}
        turn = _text(entry.get("turn"))
        if session := _text(entry.get("session")):
            number = int(turn) if turn.isdecimal() and len(turn) < 12 else None
            sources.append(Source(session, number, _text(entry.get("quote"))))
    return tuple(sources)


def id_from_path(path: Path) -> str:
    """The id of a note whose header gives it none of its own."""
    hashed = hashlib.blake2b(os.fsencode(path), digest_size=12).digest()
    return "".join(ID_ALPHABET[byte % len(ID_ALPHABET)] for byte in hashed)


def _title_and_body(text: str, fields: dict[str, Any], path: Path) -> tuple[str, str]:
    declared = _text(fields.get("title"))
    opening, rest = split_title(text)
    if opening and declared in ("", opening):
        return one_line(opening, 300), rest
    later = next((heading.text for heading in headings(text[:600]) if heading.level == 1), "")
    return one_line(declared or _text(fields.get("name")) or later or well_formed(path.stem), 300), text


def _split_history(body: str, place: Place) -> tuple[str, str]:
    span = history_span(body)
    if span is None:
        return body, ""
    heading, end = span
    history = body[heading.end : end]
    if place == "folder" and not _DATED_ENTRY.match(history):
        return body, ""  # in other people's documents, History is a section like any other
    return body[: heading.start] + body[end:], history


def _status(fields: dict[str, Any], place: Place) -> Status:
    status = _text(fields.get("status")).lower()
    if status == "superseded":
        return "superseded"
    # A folder's "proposed" is a design record's own word, and no inbox could ever approve it.
    if status == "proposed" and (place != "folder" or "origin" in fields):
        return "proposed"
    unreviewed = place == "vault" and not status and _text(fields.get("origin")) == "external"
    return "proposed" if unreviewed else "active"


def _grants(fields: dict[str, Any]) -> dict[str, Any]:
    origin = _text(fields.get("origin")).lower()
    return {
        "origin": origin if origin in ORIGINS else "agent",
        "rule": _text(fields.get("rule")),
        **{key: _texts(fields.get(key)) for key in ("guard", "triggers", "checks")},
        "audience": _texts(fields.get("audience"), commas=True),
        "supersedes": _texts(fields.get("supersedes")),
        "pinned": _flag(fields.get("pinned")),
        "approved": _flag(fields.get("approved")),
    }


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(filter(None, map(_text, value)))
    return well_formed(value).strip() if isinstance(value, str) else ""


def _texts(value: Any, *, commas: bool = False) -> tuple[str, ...]:
    if not isinstance(value, list):
        value = _text(value).split(",") if commas else [value]
    return tuple(filter(None, map(_text, value)))


def _flag(value: Any) -> bool:
    return _text(value).lower() in ("true", "yes", "on")
