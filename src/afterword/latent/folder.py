"""A folder of Markdown notes, and a file of questions about them. Reading them needs no torch."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from random import Random

from afterword.home import Home
from afterword.home.errors import InputError, LimitError, NotFoundError
from afterword.home.files import read_text
from afterword.latent.gathering import checked_question
from afterword.store.vault.files import Root, note_files
from afterword.store.vault.note import Note, Place
from afterword.store.vault.parse import read_note
from afterword.text.plain import well_formed

MAX_QUESTIONS = 10_000
MAX_ANSWER_CHARACTERS = 200
_MAX_FILE_BYTES = 20_000_000


@dataclass(frozen=True)
class Question:
    """A question with a short answer, and the note that has it."""

    text: str
    answer: str
    note: Note


class Folder:
    """Any folder. It is not indexed, and nothing in it is changed."""

    def __init__(self, home: Home, path: str | Path) -> None:
        self.path = Path(os.path.abspath(os.path.expanduser(path)))
        if not self.path.is_dir():
            raise NotFoundError(f"There is no folder at {self.path}; give --folder one with Markdown notes.")
        # The vault's notes keep their ids, by which a checkpoint knows that one was forgotten.
        self._place: Place = "vault" if self.path.resolve().is_relative_to(home.vault.resolve()) else "folder"
        self._files = list(note_files(Root(self.path, self._place)))
        if not self._files:
            raise InputError(f"{self.path} holds no Markdown files; give --folder another folder.")

    def notes(self, seed: int) -> Iterator[Note]:
        """The active notes that can be read, in a seeded order."""
        for path in Random(seed).sample(self._files, len(self._files)):
            with suppress(OSError, LimitError):
                if (note := read_note(path, self._place)).status == "active":
                    yield note

    def questions(self, file: Path) -> list[Question]:
        """Every question in a JSON Lines file of `question`, `answer` and `note`."""
        if not file.exists() or file.is_dir():
            raise NotFoundError(f"There is no file at {file}; give --questions-file one in JSON Lines.")
        lines = enumerate(read_text(file, _MAX_FILE_BYTES).split("\n"), 1)
        rows = [(number, line) for number, line in lines if line.strip()]
        if not rows:
            raise InputError(f"{file} holds no questions; write one JSON object on each line.")
        if len(rows) > MAX_QUESTIONS:
            raise LimitError(f"{file} holds over {MAX_QUESTIONS:,} questions; split it.")
        questions = []
        for number, line in rows:
            try:
                questions.append(self._question(line))
            except InputError as error:
                raise InputError(f"{file}, line {number}: {error}") from error
        return questions

    def _question(self, line: str) -> Question:
        try:
            row = json.loads(line, parse_int=str, parse_float=str)  # an answer may be written as a number
        except (ValueError, RecursionError) as error:
            raise InputError("This is not JSON; write one object on each line.") from error
        for name in ("question", "answer", "note"):
            if not isinstance(row, dict) or not isinstance(row.get(name), str) or not row[name].strip():
                raise InputError(f"There is no `{name}`; give each line a `question`, `answer` and `note`.")
        answer = well_formed(row["answer"]).strip()
        if len(answer) > MAX_ANSWER_CHARACTERS:
            raise LimitError(f"The answer is over {MAX_ANSWER_CHARACTERS} characters long; shorten it.")
        path = Path(os.path.normpath(self.path / well_formed(row["note"]).replace("\\", "/")))
        if not path.is_relative_to(self.path) or not os.path.isfile(path):
            raise InputError(f"The note {row['note']!r} is no file within {self.path}; correct its path.")
        return Question(checked_question(row["question"]), answer, read_note(path, self._place))
