"""The text that each move produces. Pure functions, shared by the vault and the team server."""

import re
import secrets
import textwrap
import unicodedata
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any

from afterword.store.vault.header import line_end, read_fields, set_fields, split_header
from afterword.store.vault.note import ID_ALPHABET, STANDING_TYPES, Draft, Note, Source, lowest_origin
from afterword.store.vault.parse import parse_note
from afterword.store.vault.sections import closed, history_span

MAX_SOURCES = 500
_ACTING = ("guard", "triggers", "checks")
_LISTS = ("asked_as", *_ACTING, "errors", "files", "supersedes")


def new_id() -> str:
    """A random note id. It starts with a letter, so that no YAML reader takes it for a number."""
    return secrets.choice(ID_ALPHABET[10:]) + "".join(secrets.choice(ID_ALPHABET) for _ in range(7))


def slug(title: str) -> str:
    """A file name, without its ending, for a title in any script."""
    text = unicodedata.normalize("NFC", title.lower()).replace("'", "").replace("’", "")
    words = "".join(c if unicodedata.category(c)[0] in "LNM" else " " for c in text).split()
    name = "-".join(words)
    if len(name) > 60:
        name = name[:61].rpartition("-")[0] or name[:55]
    return name or "note"


def wikilink(note: Note) -> str:
    """A link to the note, as Obsidian resolves it."""
    return f"[[{note.path.stem}]]"


def new_text(draft: Draft, note_id: str, today: date, **more: Any) -> str:
    """The file for a new note. Text from outside starts as a proposal."""
    fields = {
        "id": note_id,
        "type": draft.type,
        "description": draft.description,
        "rule": draft.rule,
        "asked_as": draft.asked_as,
        "project": draft.project,
        "origin": draft.origin,
        "status": "proposed" if draft.origin == "external" else "active",
        **{key: getattr(draft, key) for key in (*_LISTS, "audience")},
        "created": _day(draft, today),
        "updated": _day(draft, today),
        **draft.extra,
        **more,
        "sources": [_source_field(source) for source in draft.sources[:MAX_SOURCES]],
    }
    text = f"# {draft.title}\n\n{draft.body}".rstrip() + "\n"
    return set_fields(text, {key: value for key, value in fields.items() if value})


def confirmed(text: str, draft: Draft, today: date) -> str:
    """The note with the draft's sources and date, and its lists if they may go there."""
    note = _parse(text)
    may_add = draft.origin != "external" and set(draft.audience) == set(note.audience)
    fields = _merged_lists(note, draft) if may_add else {}
    if (draft.origin, note.origin) == ("user", "agent") and _is_retyped(note, draft):
        fields |= {"origin": "user", **({"type": draft.type} if draft.type in STANDING_TYPES else {})}
    return _stamped(set_fields(text, fields) if fields else text, draft, today)


def extended(text: str, draft: Draft, today: date, *, retitle: bool = False) -> str:
    """The note with the draft as a dated section, above History.

    With `retitle`, the draft's title, description and rule are those of the whole note from now on.
    """
    if retitle:
        text = _retitled(text, draft, _day(draft, today))
    note, day = _parse(text), _day(draft, today)
    heading = f"## {day}" if draft.title in ("", note.title) else f"## {day}: {draft.title}"

    def append(rest: str) -> str:
        span = history_span(rest)
        cut = span[0].start if span else len(rest)
        parts = (closed(rest[:cut].rstrip()), f"{heading}\n\n{draft.body}".rstrip(), rest[cut:].rstrip())
        return "\n\n".join(filter(None, parts)) + "\n"

    fields = _merged_lists(note, draft) | _trust(note, lowest_origin([note.origin, draft.origin]), draft)
    return _stamped(set_fields(_edit_below_header(text, append), fields), draft, today)


def revised(text: str, draft: Draft, today: date, history: str = "") -> str:
    """The note rewritten as the draft, with what used to hold in History.

    A `history` means that the draft carries some of the old text forward, and so its origin too.
    """
    note = _parse(text)
    title = draft.title or note.title
    replaced = [text for text in (note.title, note.description) if text not in (title, draft.description)]
    past = history or "\n".join([*(text for text in replaced if text not in note.body), note.body])
    entry = f"- {_day(draft, today)}: {textwrap.indent(closed(past.strip()), '  ').lstrip()}"
    if re.match(r"```|~~~", past.strip()):
        entry = entry.replace(": ", ":\n  ", 1)
    sections = (f"# {title}", draft.body, "\n".join(filter(None, ("## History", entry, note.history))))
    rewritten = _edit_below_header(text, lambda _: "\n\n".join(filter(None, sections)) + "\n")
    origin = lowest_origin([note.origin, draft.origin]) if history else draft.origin
    fields = _merged_lists(note, draft) | _trust(note, origin, draft)
    # These spoke of the old fact. Guards and triggers are replaced only when the draft has its own.
    fields |= {"description": draft.description or None, "rule": draft.rule or None, "stale": None}
    fields |= {key: getattr(draft, key) for key in _ACTING if getattr(draft, key)}
    fields |= {"title": title} if "title" in read_fields(text) else {}
    return _stamped(set_fields(rewritten, fields), draft, today)


def without_session(text: str, session: str) -> str:
    """The note without the sources that cite a session."""
    old = read_fields(text).get("sources") or []
    entries = old if isinstance(old, list) else [old]
    kept = [e for e in entries if (e.get("session") if isinstance(e, dict) else e) != session]
    if len(kept) == len(entries):
        return text
    return set_fields(text, {"sources": [*map(_with_numeric_turn, kept)] or None})


def _parse(text: str) -> Note:
    return parse_note(text, Path("note.md"))


def _is_retyped(note: Note, draft: Draft) -> bool:
    """Whether the draft has every word that the note could put in the brief, in the same order."""
    said = [re.findall(r"\w+", text.casefold()) for text in (note.body, draft.body)]
    heading = re.findall(r"\w+", f"{note.title} {note.description}".casefold())
    return said[0] == said[1] and set(heading) <= {*said[1], *re.findall(r"\w+", draft.title.casefold())}


def _day(draft: Draft, today: date) -> date:
    return date.fromisoformat(draft.day) if draft.day else today


def _stamped(text: str, draft: Draft, today: date) -> str:
    """Old evidence that is read late does not make a note older."""
    day = _day(draft, today)
    is_older = str(day) < _parse(text).updated[:10] <= str(today)
    return set_fields(text, {**({} if is_older else {"updated": day}), **_with_sources(text, draft)})


def _retitled(text: str, draft: Draft, day: date) -> str:
    note = _parse(text)
    title = draft.title or note.title
    heading = re.compile(rf"^# +{re.escape(note.title)}[ #]*$", re.MULTILINE)

    def change(rest: str) -> str:
        rest = heading.sub(lambda _: f"# {title}", rest, count=1)
        span = history_span(rest)
        end, opening = (span[1], "\n") if span else (len(rest), "\n\n## History\n")
        return f"{closed(rest[:end].rstrip())}{opening}- {day}: {note.title}\n\n{rest[end:]}".rstrip() + "\n"

    text = text if title == note.title else _edit_below_header(text, change)
    fields: dict[str, Any] = {"title": title} if _parse(text).title != title else {}
    # What the old title said, its description and its rule said too.
    stale = ("description", "rule") if title != note.title else ()
    fields |= {
        key: getattr(draft, key) or None
        for key in ("description", "rule")
        if getattr(draft, key) or key in stale
    }
    return set_fields(text, fields)


def _edit_below_header(text: str, change: Callable[[str], str]) -> str:
    rest = split_header(text)[1]
    header = text[: len(text) - len(rest)]
    if header and not header.endswith("\n"):
        header += line_end(text)
    return header + change(rest.replace("\r\n", "\n")).replace("\n", line_end(text))


def _merged_lists(note: Note, draft: Draft) -> dict[str, Any]:
    merged = {key: tuple(dict.fromkeys(getattr(note, key) + getattr(draft, key))) for key in _LISTS}
    fields: dict[str, Any] = {key: items for key, items in merged.items() if items != getattr(note, key)}
    # The brief states a rule in the note's name, so it may not come from a less trusted text.
    may_word = draft.origin == "user" or (draft.origin == note.origin and not note.vouched)
    return fields | ({"rule": draft.rule} if draft.rule and not note.rule and may_word else {})


def _trust(note: Note, origin: str, draft: Draft) -> dict[str, Any]:
    """An approval covers the text that the person saw, and what they add themselves."""
    fields: dict[str, Any] = {"origin": origin} if origin != note.origin else {}
    return fields if draft.origin == "user" else {**fields, "approved": None}


def _with_sources(text: str, draft: Draft) -> dict[str, Any]:
    known = {(source.session, source.turn) for source in _parse(text).sources}
    new = {(s.session, s.turn): _source_field(s) for s in draft.sources if (s.session, s.turn) not in known}
    if not new:
        return {}
    old = read_fields(text).get("sources") or []
    entries = [*map(_with_numeric_turn, old if isinstance(old, list) else [old]), *new.values()]
    return {"sources": entries[:1] + entries[1:][1 - MAX_SOURCES :]}


def _with_numeric_turn(entry: Any) -> Any:
    turn = entry.get("turn") if isinstance(entry, dict) else None
    is_number = isinstance(turn, str) and turn.isdecimal() and len(turn) < 12
    return {**entry, "turn": int(str(turn))} if is_number else entry


def _source_field(source: Source) -> dict[str, Any]:
    field = {"session": source.session, "turn": source.turn, "quote": source.quote}
    return {key: value for key, value in field.items() if value not in (None, "")}
