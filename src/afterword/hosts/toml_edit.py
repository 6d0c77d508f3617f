"""Changing a TOML file's value while its comments and layout stay.

Appending or cutting whole tables is tried first. tomlkit would drop the comments that stand between a
deleted table and the next one, and it misplaces a table that is added to one written with dotted keys.
"""

import re
import tomllib
from collections.abc import Iterator, MutableMapping
from contextlib import suppress
from typing import Any

Table = dict[str, Any]
_HEADER = re.compile(r"^(?=[ \t]*\[)", re.MULTILINE)


def rewrite(text: str, value: Table) -> str:
    """`text`, which must parse, changed so that it holds `value`. The caller checks that it does."""
    import tomlkit  # slow to import, and only writers need it

    old = tomllib.loads(text)
    newline = "\r\n" if "\r\n" in text else "\n"
    appended = text + (("\n" if text else "") + tomlkit.dumps(_additions(old, value))).replace("\n", newline)
    for candidate in (appended, "".join(_without_dropped_tables(text, value))):
        with suppress(tomllib.TOMLDecodeError):
            if tomllib.loads(candidate) == value:
                return candidate
    document = tomlkit.parse(text)
    _update(document, old, value)
    return tomlkit.dumps(document)


def _additions(old: Table, new: Table) -> Table:
    return {
        key: _additions(old[key], value) if isinstance(old.get(key), dict) else value
        for key, value in new.items()
        if value != old.get(key)
    }


def _without_dropped_tables(text: str, value: Table) -> Iterator[str]:
    for section in _HEADER.split(text):
        lines = section.splitlines(keepends=True)
        if lines and _is_dropped(lines[0], value):
            yield from (line for line in lines if line.lstrip().startswith("#"))
        else:
            yield section


def _is_dropped(header: str, value: Any) -> bool:
    try:
        path = tomllib.loads(header) if header.lstrip().startswith("[") else {}
    except tomllib.TOMLDecodeError:
        return False
    while isinstance(path, dict) and path and isinstance(value, dict):
        ((key, path),) = path.items()
        if key not in value:
            return True
        value = value[key]
    return False


def _update(table: MutableMapping[str, Any], old: Table, new: Table) -> None:
    for key in old.keys() - new.keys():
        del table[key]
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            _update(table[key], old[key], value)
        elif value != old.get(key):
            table[key] = value
