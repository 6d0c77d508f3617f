"""team/: a read-only copy of the notes that this person may see. It is a cache, and mends itself."""

import json
import os
import re
import shutil
import sqlite3
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from afterword.home import Home
from afterword.home.errors import InputError
from afterword.home.files import read_text, stamp
from afterword.home.marks import get_mark, set_mark
from afterword.home.notices import announce
from afterword.store.index.index import Index
from afterword.store.skills.folder import MAIN_FILE, SkillError, delete_folder, write_skill
from afterword.store.vault import ledger
from afterword.store.vault.header import set_fields
from afterword.team.connection import CURSOR, SKILLS
from afterword.team.markdown import team_markdown
from afterword.team.protocol import Cursor, SyncReply, TeamNote

_USABLE_ID = re.compile(r"[\w-]{1,64}", re.ASCII)
_NEEDS_PURGE = "team.needs_purge"


class Mirror:
    """The mirror of one member. The caller holds the `team` lock."""

    def __init__(self, home: Home, index: Index, user: str) -> None:
        self._home, self._index, self._user = home, index, user
        self.updated: set[str] = set()
        self.removed: set[str] = set()
        self.disputed: set[str] = set()
        """The notes that have only now been contradicted."""

    def cursor(self) -> Cursor:
        """Where to pull from. An audience with a missing or edited file starts again."""
        cursor = Cursor.model_validate(get_mark(self._home, CURSOR, {}))
        rows = self._rows("1")
        damaged = [row for row in rows if stamp(self._home.team / row["path"]) != row["stamp"]]
        known = {row["key"] for row in rows}
        files = [*self._home.team.glob("*.md"), *(self._home.team / SKILLS).glob("*")]
        if damaged:
            lost = {row["audience"] for row in damaged}
            kept = {name: position for name, position in cursor.positions.items() if name not in lost}
            cursor = Cursor(epoch=cursor.epoch, positions=kept)
            set_mark(self._home, CURSOR, cursor.model_dump())
        self.drop([*(row["key"] for row in damaged), *(p.stem for p in files if p.stem not in known)])
        return cursor

    def take(self, reply: SyncReply, cursor: Cursor) -> Cursor:
        """Apply one page. The cursor moves last, so after a crash the page is taken again."""
        readable = json.dumps(list(reply.positions) if reply.epoch == cursor.epoch else [])
        unreadable = self._rows("audience NOT IN (SELECT value FROM json_each(?))", readable)
        self.drop([*(row["key"] for row in unreadable), *reply.gone])
        cursor = Cursor(epoch=reply.epoch, positions=reply.positions)
        with self._home.transaction():
            paths = [path for note in reply.notes if (path := self._write(note))]
        if paths:
            self._index.refresh(paths)
            self._accept_vectors(reply.notes)
        set_mark(self._home, CURSOR, cursor.model_dump())
        return cursor

    def drop(self, keys: Iterable[str]) -> None:
        """Remove notes from the mirror and from recall."""
        team = self._home.team
        present = [key for key in keys if self._holds(key)]
        if not present:
            return
        set_mark(self._home, _NEEDS_PURGE, True)
        for key in present:
            (team / f"{key}.md").unlink(missing_ok=True)
            delete_folder(team / SKILLS / key)
        self._index.refresh([team / f"{key}.md" for key in present])
        with self._home.transaction() as db:
            for key in present:
                for row in db.execute(
                    "DELETE FROM team_mirror WHERE key = ? RETURNING note", (key,)
                ).fetchall():
                    if not self._was_sent(row["note"]):
                        self.removed.add(key)

    def clear(self) -> None:
        """Remove everything, for someone who may no longer read it."""
        set_mark(self._home, CURSOR, {})
        self.drop([row["key"] for row in self._rows("1")])
        shutil.rmtree(self._home.team, ignore_errors=True)
        self.purge()

    def purge(self) -> None:
        """Clear the index's leftovers of text that was removed or replaced."""
        if get_mark(self._home, _NEEDS_PURGE, False):
            self._index.purge()
            set_mark(self._home, _NEEDS_PURGE, False)

    def prefer_fuller_copies(self, in_step: Mapping[str, tuple[str, Container[str]]]) -> None:
        """Let a team note stand in for the person's own, where the team has added to it or disputes it.

        `in_step` gives the revision of each vault note that the server has as it is now, and its digests.
        """
        paths = []
        for row in self._rows("(own != '[]' OR disputed OR replaces != '') AND path = key || '.md'"):
            revision, digests = in_step.get(row["note"], ("", ()))
            replaces = revision if row["disputed"] or row["digest"] not in digests else ""
            if replaces != row["replaces"]:
                paths.append(path := self._home.team / row["path"])
                _replace_file(path, set_fields(read_text(path), {"replaces_revision": replaces or None}))
                update = "UPDATE team_mirror SET replaces = ?, stamp = ? WHERE key = ?"
                self._home.db.execute(update, (replaces, stamp(path), row["key"]))
        if paths:
            self._index.refresh(paths)

    def _rows(self, condition: str, *values: str) -> list[sqlite3.Row]:
        return self._home.db.execute(f"SELECT * FROM team_mirror WHERE {condition}", values).fetchall()

    def _was_sent(self, note_id: str) -> bool:
        return bool(self._home.db.execute("SELECT 1 FROM team_sent WHERE note = ?", (note_id,)).fetchone())

    def _holds(self, key: str) -> bool:
        paths = (self._home.team / f"{key}.md", self._home.team / SKILLS / key)
        return bool(self._rows("key = ?", key)) or any(map(os.path.lexists, paths))

    def _write(self, note: TeamNote) -> Path | None:
        answers = self._home.db.execute("SELECT answer FROM team_answers WHERE key = ?", (note.key,))
        answer = (answers.fetchone() or [""])[0]
        if answer == "forgotten":
            return None
        own = [part.id for part in note.parts if part.author == self._user]
        note_id, digest = own[0] if own else self._id_for(note), note.content.digest()
        try:
            path = self._write_files(note, note_id)
        except SkillError:
            return None
        old = next(iter(self._rows("key = ?", note.key)), None)
        self._home.db.execute(
            "INSERT OR REPLACE INTO team_mirror VALUES (?, ?, ?, ?, ?, ?, ?, '', ?, ?, ?, ?)",
            (
                *(note.key, note_id, note.audience, note.parts[0].author, json.dumps(own), digest),
                *(bool(note.conflicts_with), path.relative_to(self._home.team).as_posix(), stamp(path)),
                *(json.dumps([(part.author, part.id) for part in note.parts]), note.content.acts()),
            ),
        )
        if old:
            set_mark(self._home, _NEEDS_PURGE, True)
        is_echo = len(note.parts) == 1 and own and self._was_sent(note_id)
        if not is_echo and (not old or old["digest"] != digest):
            self.updated.add(note.key)
        if old and old["digest"] != digest and answer == "approved":
            # No title: the notice would outlive a withdrawal.
            step = f"team approve {note.key}" if note.content.skill else "review"
            message = f"A shared note has changed since you approved it; see `afterword {step}`."
            announce(self._home, f"team/{note.key}", message)
        if note.conflicts_with and not (old and old["disputed"]):
            self.disputed.add(note.key)
        return path

    def _write_files(self, note: TeamNote, note_id: str) -> Path:
        if note.content.skill:
            skill = note.content.as_skill()
            delete_folder(self._home.team / SKILLS / note.key)
            write_skill(skill, folder := self._home.team / SKILLS / note.key / skill.name)
            return folder / MAIN_FILE
        _replace_file(path := self._home.team / f"{note.key}.md", team_markdown(note, note_id))
        return path

    def _id_for(self, note: TeamNote) -> str:
        """The id of a mirrored note: the author's own, unless another note here has it."""
        head = note.parts[0]
        copy = self._home.db.execute("SELECT author FROM team_copies WHERE note = ?", (head.id,)).fetchone()
        is_ours = copy["author"] != head.author if copy else ledger.known(self._home, head.id)
        is_taken = is_ours or self._rows("note = ? AND author != ?", head.id, head.author)
        return head.id if _USABLE_ID.fullmatch(head.id) and not is_taken else note.key

    def _accept_vectors(self, notes: Iterable[TeamNote]) -> None:
        if offered := [note.vectors for note in notes if note.vectors]:
            from afterword.store.index.exchange import PassageVectors  # loads numpy

            with suppress(InputError):  # the index then makes its own
                self._index.accept_vectors(*map(PassageVectors.from_json, offered))


def _replace_file(path: Path, text: str) -> None:
    """Replace a file without waiting for the disk. One that a power cut damages is fetched again."""
    path.parent.mkdir(mode=0o700, exist_ok=True)
    temporary = path.with_name(".incoming")
    temporary.unlink(missing_ok=True)
    with open(os.open(temporary, os.O_WRONLY | os.O_CREAT, 0o400), "wb") as file:
        file.write(text.encode())
    os.replace(temporary, path)
