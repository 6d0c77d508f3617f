"""The notes about the files that a prompt names."""

import json
import re
import sqlite3
from fnmatch import fnmatchcase

from afterword.store.index.records import note_with_key
from afterword.store.index.selection import LeftOut

_MOST_PATHS = 3
"""A prompt that names more is a log or a plan, which is about none of them in particular."""
_MOST_NOTES = 30
_INDENTED = re.compile(r"\n[ \t]{2,}.*")  # as the lines of a stack trace are
_WORD = re.compile(r"[\w./-]+")
_PATH = re.compile(r".*(?:\w/\w.*|\w\.[A-Za-z]\w{0,9}|\b[A-Z][a-z]+file)|\.\w{3,}")


def notes_about_paths(db: sqlite3.Connection, prompt: str, left_out: LeftOut) -> dict[int, str]:
    """By key, each note whose `files` has a path that the prompt names, with that path."""
    words = (word.rstrip("./") for word in _WORD.findall(_INDENTED.sub("", prompt)) if len(word) < 300)
    paths = list(dict.fromkeys(word for word in words if _PATH.fullmatch(word)))
    if not 0 < len(paths) <= _MOST_PATHS:
        return {}
    parts = [part for path in paths for part in path.casefold().split("/")]
    query = (
        "SELECT DISTINCT key FROM labels WHERE kind = 'file' AND value IN (SELECT value FROM json_each(?))"
    )
    keys = sorted({key for (key,) in db.execute(query, (json.dumps(parts),))} - left_out)[-_MOST_NOTES:]
    return {
        key: path
        for key in keys
        for entry in note_with_key(db, key).files
        for path in paths
        if _names(path.casefold().removeprefix("./"), entry.casefold().removeprefix("./").strip("/"))
    }


def _names(path: str, entry: str) -> bool:
    """Whether a path, whole or only its end, is the entry's file. A top folder is too broad to count."""
    if f"/{entry}".endswith(f"/{path}") or f"/{path}".endswith(f"/{entry}"):
        return True
    return "/" in entry and any(fnmatchcase(f"/{path}", f"*/{entry}{rest}") for rest in ("", "/*"))
