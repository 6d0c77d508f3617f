"""The guards, triggers and checks that hold in one place, kept ready for the hooks."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Literal, TypeVar

from afterword.home.errors import InputError
from afterword.home.projects import Scope
from afterword.recall.moments.actions.call import Call
from afterword.recall.moments.actions.paths import matches
from afterword.recall.moments.authority import has_authority
from afterword.recall.moments.command_words import run_by
from afterword.recall.moments.shell import first_words
from afterword.store.index.index import Index
from afterword.store.vault.note import Note
from afterword.store.vault.triggers import Check, parse_check, parse_trigger

Entry = tuple[str, str]
"""Words, a glob or a path, and the id of the note that lists it."""
Parsed = TypeVar("Parsed")
_MOST_TABLES = 32


class Table:
    """Each list is read from the index on first use."""

    def __init__(self, index: Index, scope: Scope) -> None:
        self.index = index
        self.scope = scope

    @cached_property
    def checks(self) -> list[tuple[Check, str]]:
        """Every check with the id of its note, whether or not it is switched on."""
        return list(self._parsed("checks", parse_check))

    @cached_property
    def _guards(self) -> dict[str, list[Entry]]:
        return _by_program(self.index.guards(self.scope))

    @cached_property
    def _triggers(self) -> dict[str, list[Entry]]:
        by_kind = defaultdict(list)
        for trigger, note_id in self._parsed("triggers", parse_trigger):
            by_kind[trigger.kind].append((trigger.target, note_id))
        return dict(by_kind)

    @cached_property
    def _runs(self) -> dict[str, list[Entry]]:
        return _by_program(self._triggers.get("run", []))

    @cached_property
    def _files(self) -> dict[str, list[Entry]]:
        """The `files` of notes by their last name; under "" those that end in a glob."""
        by_name = defaultdict(list)
        for file, note_id in self.index.listed("files", self.scope):
            name = file.rstrip("/").rpartition("/")[2]
            by_name["" if "*" in name or "?" in name else name].append((file, note_id))
        return dict(by_name)

    def guarding(self, call: Call) -> list[tuple[str, Note]]:
        """The guards that name one of the call's commands."""
        return self.with_notes(_running(self._guards, call))

    def triggered_by(self, call: Call) -> list[tuple[str, Note]]:
        """The triggers that a finished call sets off."""
        found = [(f"run {words}", note_id) for words, note_id in _running(self._runs, call)]
        found += [
            (f"tool {glob}", note_id) for glob, note_id in self._triggers.get("tool", ()) if call.uses(glob)
        ]
        if "read" in self._triggers or "edit" in self._triggers:
            for how, path in call.touched:
                found += self._matching(how, path)
        return self.with_notes(found)

    def missing(self, path: str) -> list[tuple[str, Note]]:
        """The triggers for a path that does not exist."""
        return self.with_notes(self._matching("missing", path))

    def about_files(self, call: Call) -> list[tuple[str, Note]]:
        """The notes that list a touched file under `files`, each with that file."""
        found = []
        for _, path in call.touched if self._files else ():
            near = (entry for name in ("", *path.split("/")) for entry in self._files.get(name, ()))
            found += [(path, note_id) for file, note_id in near if _is_meant(file, path, call.root)]
        return self.with_notes(found)

    def with_notes(self, entries: Iterable[tuple[Parsed, str]]) -> list[tuple[Parsed, Note]]:
        """The entries whose notes have authority, with the notes in place of their ids."""
        notes = ((entry, self.index.get(note_id, self.scope)) for entry, note_id in entries)
        return [(entry, note) for entry, note in notes if note and has_authority(self.index.home, note)]

    def _matching(self, kind: str, path: str) -> list[Entry]:
        entries = self._triggers.get(kind, ())
        return [(f"{kind} {glob}", note_id) for glob, note_id in entries if matches(glob, path)]

    def _parsed(
        self, field: Literal["triggers", "checks"], parse: Callable[[str], Parsed]
    ) -> Iterator[tuple[Parsed, str]]:
        for line, note_id in self.index.listed(field, self.scope):
            with suppress(InputError):  # `doctor` names a line that was mistyped
                yield parse(line), note_id


class Tables:
    """The tables of the places that were lately asked about, until a note changes."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._tables: dict[tuple[int, Scope], Table] = {}

    def at(self, scope: Scope) -> Table:
        """The table for a place."""
        key = (self._index.generation, scope)
        if (table := self._tables.get(key)) is None:
            kept = [item for item in self._tables.items() if item[0][0] == key[0]][-_MOST_TABLES:]
            table = Table(self._index, scope)
            self._tables = dict([*kept, (key, table)])  # replaced whole, since other threads are reading it
        return table


def _by_program(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    by_program = defaultdict(list)
    for words, note_id in entries:
        by_program["".join(first_words(words)[:1])].append((words, note_id))
    return dict(by_program)


def _running(by_program: dict[str, list[Entry]], call: Call) -> list[Entry]:
    programs = {form[0] for command in call.commands for form in command.forms()} if by_program else ()
    entries = [entry for program in sorted(programs) for entry in by_program.get(program, ())]
    running = run_by(call.commands, (words for words, _ in entries))
    return [entry for entry in entries if entry[0] in running]


def _is_meant(file: str, path: str, root: str) -> bool:
    """A plain name such as `README.md` means the one at the root, if there is one."""
    is_at_root = "/" not in file.rstrip("/") and os.path.exists(os.path.join(root, file))
    return matches(f"./{file}" if is_at_root else file, path)
