"""Working out the one file write that a change comes to, as a journal entry. Nothing is written here."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date
from itertools import chain, count
from pathlib import Path, PurePosixPath

from afterword.home import Home
from afterword.home.errors import ChangedError, InputError, LimitError, NotFoundError, UnwritableError
from afterword.home.files import read_text
from afterword.store.vault import compose, journal, ledger
from afterword.store.vault.changes import (
    Add,
    Change,
    Confirm,
    Conflict,
    Erase,
    Extend,
    Move,
    Put,
    Remove,
    Revise,
    Rewrite,
    SetFields,
    Skip,
    Undo,
)
from afterword.store.vault.clean import clean_text, cleaned
from afterword.store.vault.conflicts import has_markers, require_merged
from afterword.store.vault.copies import parse_at
from afterword.store.vault.encoding import bytes_to_write
from afterword.store.vault.files import Root, is_note_path, is_reserved
from afterword.store.vault.header import read_fields, set_fields
from afterword.store.vault.journal import Entry
from afterword.store.vault.note import MAX_NOTE_BYTES, Draft, Note
from afterword.store.vault.parse import parse_note
from afterword.store.vault.revert import reverted
from afterword.store.vault.syncing import name_suffix
from afterword.store.vault.trust import is_repeat, permitted
from afterword.text.plain import one_line
from afterword.text.secrets import REDACTED, redact_json

FORGET = "forget"


def text_at(path: Path) -> str | None:
    """A note file's text, or None if there is no such file."""
    try:
        return read_text(path, MAX_NOTE_BYTES)
    except FileNotFoundError:
        return None


class Planner:
    """Plans changes. `load` gives a note and its text by reference, as they are on disk now."""

    def __init__(self, home: Home, load: Callable[[str], tuple[Note, str]]) -> None:
        self._home = home
        self._load = load
        self._today = date.today()

    def plan(self, change: Change) -> Entry:
        """The entry for a change. Raises if the change cannot be made."""
        match change:
            case SetFields():
                note, text = self._target(change.target, change.revision)
                fields = redact_json(dict(change.fields))
                return self._edit(change.verb, note, text, set_fields(text, fields))
            case Rewrite():
                note, text = self._target(change.target, change.revision)
                return self._edit(change.verb, note, text, clean_text(change.text))
            case Remove():
                return self._edit(change.verb, *self._target(change.target, change.revision), None)
            case Erase():
                return self._erase(change.target)
            case Put():
                path = self._inside(change.path)
                return self._write(change.verb, path, text_at(path), clean_text(change.text))
            case Undo():
                return self._undo(journal.entry(self._home, change.entry))
            case _:
                return self._move(replace(change, draft=cleaned(change.draft)))

    def _move(self, move: Move) -> Entry:
        if isinstance(move, Skip):
            return _skip(move.reason)
        if not isinstance(move, Confirm) and (reason := self._reason_to_skip(move.draft)):
            return _skip(reason)
        if isinstance(move, Add):
            status = {"status": "proposed"} if move.proposed else {}
            return self._add("add", move.draft, move.folder, **status)
        if isinstance(move, Conflict):
            rival, _ = self._load(move.target)
            entry = self._add("conflict", move.draft, "", status="proposed", conflicts_with=rival.id)
            return replace(entry, reason=one_line(clean_text(move.reason), 300))
        note, text = self._target(move.target, move.revision)
        if not is_note_path(Root(self._home.vault, "vault"), note.path):
            raise _not_a_note(note.path)
        try:
            return self._move_on(note, text, permitted(move, note))
        except UnwritableError as error:
            if isinstance(move, Confirm):
                return replace(
                    _skip(f"{note.path.name} says it already. {error}"), note=note.id, title=note.title
                )
            if isinstance(move, Revise):
                return self._move(Conflict(note.id, move.draft, str(error)))
            return self._move(Add(move.draft))

    def _move_on(self, note: Note, text: str, move: Move) -> Entry:
        match move:
            case Confirm(draft=draft):
                return self._edit("confirm", note, text, compose.confirmed(text, draft, self._today))
            case Extend(draft=draft, retitle=retitle):
                after = compose.extended(text, draft, self._today, retitle=retitle)
                return self._edit("extend", note, text, after)
            case Revise(draft=draft, history=history):
                after = compose.revised(text, draft, self._today, clean_text(history))
                return self._edit("revise", note, text, after)
            case other:
                return self._move(other)

    def _reason_to_skip(self, draft: Draft) -> str:
        content = f"{draft.title} {draft.body}"
        if not content.strip():
            raise InputError("The note is empty; give it some text.")
        if REDACTED in content and not any(map(str.isalnum, content.replace(REDACTED, ""))):
            return "it holds nothing but a secret"
        return "its source was deleted or forgotten" if ledger.are_buried(self._home, draft.sources) else ""

    def _add(self, verb: str, draft: Draft, folder: str, **fields: str) -> Entry:
        draft = replace(draft, title=draft.title or one_line(draft.body, 80))
        paths = self._paths_for(draft.title, folder)
        while os.path.lexists(path := next(paths)):
            with suppress(OSError, LimitError, UnwritableError):
                # Saving the same draft twice, as a restarted worker may, must not make two notes.
                note = parse_note(text_at(path) or "", path)
                starts_active = not fields and draft.origin != "external"
                if is_repeat(draft, note) and (note.status == "active" or not starts_active):
                    note, text = self._load(str(path))
                    return self._edit("confirm", note, text, compose.confirmed(text, draft, self._today))
        return self._write(verb, path, None, compose.new_text(draft, compose.new_id(), self._today, **fields))

    def _paths_for(self, title: str, folder: str) -> Iterator[Path]:
        name = compose.slug(title) + name_suffix(self._home)
        for suffix in chain([""], (f"-{number}" for number in count(2))):
            path = self._inside(str(PurePosixPath(folder, f"{name}{suffix}.md")))
            if not is_reserved(self._home.vault, path):
                yield path

    def _erase(self, reference: str) -> Entry:
        try:
            note, _ = self._load(reference)
        except NotFoundError:
            if not journal.entries(self._home, note=reference, limit=1):
                raise
            return Entry(move=FORGET, note=reference)  # its file is gone, but the journal has its text
        return Entry(move=FORGET, note=note.id, path=self._relative(note.path))

    def _undo(self, entry: Entry) -> Entry:
        if entry.undone_by is not None:
            raise InputError(f"Entry {entry.id} is already undone; undo entry {entry.undone_by} to redo it.")
        if entry.note is None or entry.path is None or entry.before == entry.after:
            raise InputError(
                f"Entry {entry.id} left nothing that can be undone; `afterword log` shows others."
            )
        if ledger.known(self._home, entry.note):
            note, current = self._load(entry.note)
            undo = self._edit("undo", note, current, reverted(entry.before, entry.after, current))
        else:
            path = self._home.vault / entry.path
            found = text_at(path)
            undo = self._write("undo", path, found, reverted(entry.before, entry.after, found))
        return replace(undo, undoes=entry.id, reason=f"takes back {entry.move} (entry {entry.id})")

    def _target(self, reference: str, revision: str | None) -> tuple[Note, str]:
        note, text = self._load(reference)
        if revision is not None and revision != note.revision:
            raise ChangedError(f"{note.path} was changed meanwhile; read it again and repeat the change.")
        return note, text

    def _edit(self, verb: str, note: Note, before: str, after: str | None) -> Entry:
        if after and has_markers(before) and has_markers(after):
            require_merged(note.path, before)
        if after is not None and after != before and read_fields(after).get("id") != note.id:
            # An undo gives back the very bytes of a file without a header, whose path still names it.
            keeps_id = verb == "undo" and parse_at(self._home, after, note.path).id == note.id
            after = after if keeps_id else set_fields(after, {"id": note.id})
        if after != before:
            bytes_to_write(note.path, before, after)  # refused now, while a move can still take another way
        return self._write(verb, note.path, before, after)

    def _write(self, verb: str, path: Path, before: str | None, after: str | None) -> Entry:
        note = parse_at(self._home, (before or "") if after is None else after, path)
        relative = self._relative(path)
        return Entry(move=verb, note=note.id, path=relative, title=note.title, before=before, after=after)

    def _relative(self, path: Path) -> str:
        if is_reserved(self._home.vault, path):
            raise _not_a_note(path)
        return path.relative_to(self._home.vault).as_posix()

    def _inside(self, relative: str) -> Path:
        root = self._home.vault
        path = root / relative
        is_plain = (
            "\0" not in relative
            and not relative.startswith("/")
            and ".." not in path.parts[len(root.parts) :]
        )
        if not is_plain or not Path(os.path.realpath(path.parent)).is_relative_to(os.path.realpath(root)):
            raise InputError(f"{relative!r} leads out of the vault; give a path inside it.")
        return path


def _not_a_note(path: Path) -> InputError:
    return InputError(f"{path} is not a note, so Afterword does not change it; open it in an editor.")


def _skip(reason: str) -> Entry:
    return Entry(move="skip", reason=one_line(clean_text(reason), 300))
