"""Reading questions from a file: JSON Lines, a JSON array, or a table with `prompt` and `note` columns."""

import csv
import io
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from afterword.home.errors import InputError
from afterword.home.files import read_text
from afterword.manage.evals.questions import Question
from afterword.store.store import Store
from afterword.store.vault.folders import roots

MAX_FILE_BYTES = 20_000_000
_HEADER = re.compile(r"""^(?:.*?([,;\t|]))?[ "']*(?:prompt|question)[ "']*(?:([,;\t|]).*)?$""", re.I)
_FENCE = re.compile(r"\A\s{0,20}```\w*|```\s{0,20}\Z")  # as when it was copied from a chat
_SPACE = re.compile(r"\s*")


def read_questions(store: Store, path: Path) -> list[Question]:
    """Every question in the file. A note is named by id or path; with none, the prompt should get none."""
    text = _FENCE.sub("", read_text(path, MAX_FILE_BYTES))
    rows = _json_rows(text, path) if text.lstrip()[:1] in "[{" else _table_rows(text, path)
    questions = []
    for place, row in rows:
        fields = {str(k).strip().lower(): v for k, v in row.items()} if isinstance(row, dict) else {}
        prompt, note = fields.get("prompt") or fields.get("question"), str(fields.get("note") or "").strip()
        if not isinstance(prompt, str) or not prompt.strip():
            raise InputError(f"{path}, {place}, has no prompt; give each question a `prompt` and a `note`.")
        note_id = _note_id(store, note) if note else ""
        if note_id is None:
            raise InputError(
                f"{path}, {place}, names {note!r}, which is no active note; give an id or a path."
            )
        questions.append(Question(prompt.replace("\r\n", "\n").strip(), note_id, "file"))
    if not questions:
        raise InputError(f"{path} holds no questions; give each a `prompt` and a `note`.")
    return questions


def _json_rows(text: str, path: Path) -> Iterator[tuple[str, Any]]:
    decoder, position, number = json.JSONDecoder(strict=False), 0, 0
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        try:
            value, position = decoder.raw_decode(text, space.end())
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} is not valid JSON ({error}); correct it.") from error
        for item in value if isinstance(value, list) else [value]:
            number += 1
            yield f"question {number}", item


def _table_rows(text: str, path: Path) -> Iterator[tuple[str, Any]]:
    lines = io.StringIO(text, newline=None).readlines()
    start, header = next(
        ((n, m) for n, line in enumerate(lines[:20]) if (m := _HEADER.match(line[:500]))), (0, None)
    )
    if header is None:
        raise InputError(f"{path} is neither JSON nor a table with a `prompt` column; add a header line.")
    reader = csv.DictReader(lines[start:], delimiter=header[1] or header[2] or "\0", skipinitialspace=True)
    try:
        for row in reader:
            if any(isinstance(cell, str) and cell.strip() for cell in row.values()):
                yield f"line {start + reader.line_num}", row
    except csv.Error as error:
        raise InputError(f"{path}, line {start + reader.line_num}: {error}; correct it.") from error


def _note_id(store: Store, name: str) -> str | None:
    index = store.index
    folders = [root.path for root in roots(store.home)] + [Path.cwd()]
    found = (index.at(Path(os.path.normpath(f / n))) for f in folders for n in (name, f"{name}.md"))
    note = index.get(name) or next(filter(None, found), None)
    return note.id if note else None
