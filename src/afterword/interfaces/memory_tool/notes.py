"""The tool's files as notes.

A note is our header followed by the file's exact text. The model never sees that header, and one that it
writes itself is only text, so it can grant nothing.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date
from hashlib import sha256
from pathlib import Path

from afterword.home.projects import Scope
from afterword.interfaces.memory_tool.paths import MemoryToolError, Parts, shown
from afterword.store.store import Store
from afterword.store.vault.changes import Put, Remove
from afterword.store.vault.clean import clean_text
from afterword.store.vault.compose import new_id, slug
from afterword.store.vault.copies import parse_at
from afterword.store.vault.header import read_fields, set_fields, split_header
from afterword.store.vault.parse import parse_note
from afterword.store.vault.plan import text_at

MOST_BYTES = 100_000
ACTOR = "memory-tool"
_FOLDER = "memories"
_OTHER_FILE = ".file.md"
"""Added to a name that does not end in `.md`, since only Markdown files are notes."""
# A person's approval and sharing covered the text that they saw.
_AFTER_AN_EDIT = {"origin": "agent", "approved": None, "pinned": None, "audience": None}


class FileNotes:
    """One project's files, or those that apply everywhere. Every write is redacted and can be undone."""

    def __init__(self, store: Store, scope: Scope) -> None:
        self._store, self._home = store, store.home
        self._scope = scope

    @contextmanager
    def editing(self) -> Iterator[None]:
        """Make a read and the writes that follow from it one step."""
        with self._home.lock("memory-tool", timeout=60), self._store.batch():
            yield

    def read(self, parts: Parts) -> str | None:
        """A file's text. One that a person has retired is as good as gone."""
        path = self._note_path(parts)
        stored = text_at(path) if parts and path.is_file() else None
        if stored is None or parse_note(stored, path).status != "active":
            return None
        return split_header(stored)[1]

    def files(self, parts: Parts) -> dict[Parts, str]:
        """Every file below a directory, with its text. Links are left out."""
        top, found = self._path(parts), {}
        for folder, _, names in os.walk(top):
            for name in names:
                if name.endswith(".md") and not os.path.islink(os.path.join(folder, name)):
                    file = (*parts, *Path(folder).relative_to(top).parts, name.removesuffix(_OTHER_FILE))
                    if (text := self.read(file)) is not None:
                        found[file] = text
        return found

    def write(self, parts: Parts, text: str) -> str:
        """Create or replace a file, and return its text as stored."""
        text = clean_text(text)
        if len(text.encode()) > MOST_BYTES:
            raise MemoryToolError(f"Error: A file may hold at most {MOST_BYTES:,} bytes. Split it by topic.")
        self.require_room(parts)
        path, today = self._note_path(parts), date.today()
        old = text_at(path) or ""
        note_id = parse_at(self._home, old, path).id if old else new_id()
        if self.read(parts) is not None and read_fields(old):
            header = old.removesuffix(split_header(old)[1]).rstrip("\n") + "\n"
            header = set_fields(header, {**_AFTER_AN_EDIT, "id": note_id, "updated": today})
        else:
            fields = {
                "id": note_id,
                "name": parts[-1].removesuffix(".md"),
                "project": self._scope.project,
                "origin": "agent",
                "created": today,
                "updated": today,
                "sources": [{"session": ACTOR}],
            }
            header = set_fields("", fields)
        self._store.write(
            Put(path.relative_to(self._home.vault).as_posix(), header + text, "write"), actor=ACTOR
        )
        return text

    def remove(self, parts: Parts) -> None:
        """Delete a file, and the directories that it leaves empty."""
        path = self._note_path(parts)
        self._store.write(Remove(str(path)), actor=ACTOR)
        with suppress(OSError):
            for folder in path.parents[: len(parts) - 1]:
                folder.rmdir()

    def require_room(self, parts: Parts) -> None:
        """Raise unless a file can stand at this path."""
        if not parts or self.files(parts) or self._note_path(parts).is_dir():
            raise MemoryToolError(f"Error: The path {shown(parts)} is a directory. Name a file inside it.")
        for above in (parts[:depth] for depth in range(1, len(parts))):
            if self.read(above) is not None or self._path(above).is_file():
                raise MemoryToolError(f"Error: {shown(above)} is a file, so it cannot hold another.")

    def _note_path(self, parts: Parts) -> Path:
        name = parts[-1] if parts else ""
        is_plain = not parts or (name.endswith(".md") and not name.endswith(_OTHER_FILE))
        return self._path(parts if is_plain else (*parts[:-1], name + _OTHER_FILE))

    def _path(self, parts: Parts) -> Path:
        path = self._home.vault
        for part in (_FOLDER, self._folder(), *parts):
            path /= part
            if path.is_symlink():
                raise MemoryToolError(
                    f"Error: The path {shown(parts)} leads through a link, which is refused."
                )
        return path

    def _folder(self) -> str:
        """A repository keeps its folder when its remote is added or renamed."""
        if not self._scope.project:
            return "everywhere"
        names = [self._scope.project, *sorted(self._scope.names)]
        folders = [f"{slug(Path(name).name)}-{sha256(os.fsencode(name)).hexdigest()[:8]}" for name in names]
        return next((name for name in folders if (self._home.vault / _FOLDER / name).is_dir()), folders[0])
