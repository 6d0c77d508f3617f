"""The sentinel's rules: those that ship in `rules.toml`, and the user's in `<home>/sentinel.toml`.

A rule holds phrases, never regular expressions, so no rule can take long to match.
"""

import sqlite3
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal, get_args

from afterword.home import Home, notices
from afterword.home.errors import AfterwordError, ConfigError
from afterword.home.files import read_text, stamp
from afterword.text.plain import one_line, visible

Kind = Literal["permanent", "transient", "other", "benign"]

FORMAT = 1
MAX_FILE_BYTES = 100_000
MAX_PHRASES = 1_000
_FIELDS = {
    "name": str,
    "class": str,
    "advice": str,
    "phrases": list,
    "unless": list,
    "commands": list,
    "exit_codes": list,
    "in_tests": bool,
}


@dataclass(frozen=True)
class Rule:
    """One kind of failure. `rules.toml` explains the fields."""

    name: str
    kind: Kind
    advice: str
    phrases: tuple[str, ...]
    unless: tuple[str, ...]
    commands: tuple[str, ...]
    exit_codes: tuple[int, ...]
    in_tests: bool


@cache
def shipped_rules() -> tuple[Rule, ...]:
    """The rules that come with Afterword, in order of precedence."""
    document = tomllib.loads(Path(__file__).with_name("rules.toml").read_text(encoding="utf-8"))
    return tuple(_rule(table, in_tests=False) for table in document["rule"])


def user_rules(home: Home) -> tuple[Rule, ...]:
    """The user's valid rules. A bad one is left out, and reported as a fault until it is mended."""
    path = home.root / "sentinel.toml"
    rules, problems = _read_rules(path, stamp(path))
    with suppress(sqlite3.Error, AfterwordError):  # an unwritable home still has its rules
        if not problems:
            notices.clear_fault(home, "sentinel")
        elif (message := f"{path}: {problems[0]}; correct it.") != notices.faults(home).get("sentinel"):
            notices.report_fault(home, "sentinel", message)
    return rules


@lru_cache(maxsize=4)
def _read_rules(path: Path, version: str | None) -> tuple[tuple[Rule, ...], tuple[str, ...]]:
    if version is None:
        return (), ()
    try:
        if not path.is_file():
            raise ConfigError("it is not a file")
        document = tomllib.loads(read_text(path, MAX_FILE_BYTES))
    except (OSError, ValueError, RecursionError, AfterwordError) as error:
        return (), (f"cannot be read ({error})",)
    if document.pop("format", FORMAT) != FORMAT:
        return (), (f"this release reads only format = {FORMAT}",)
    tables = document.pop("rule", [])
    if document or not isinstance(tables, list):
        return (), ("each rule must start with the line [[rule]]",)
    rules, problems, phrases = [], [], 0
    for number, table in enumerate(tables, 1):
        try:
            rule = _rule(table, in_tests=True)
        except ConfigError as error:
            problems.append(f"rule {number} {error}")
            continue
        phrases += 1 + len(rule.phrases) + len(rule.unless) + len(rule.commands)
        if phrases > MAX_PHRASES:
            problems.append(f"rule {number} passes the limit of {MAX_PHRASES:,} phrases in all")
            break
        rules.append(rule)
    return tuple(rules), tuple(problems)


def _rule(table: Any, *, in_tests: bool) -> Rule:
    if not isinstance(table, dict):
        raise ConfigError("is not a table")
    table = {key: [value] if _FIELDS.get(key) is list and not isinstance(value, list) else value
             for key, value in table.items()}  # fmt: skip
    for key, value in table.items():
        if key not in _FIELDS:
            raise ConfigError(f"has the unknown key {key!r} (the keys are {', '.join(_FIELDS)})")
        item = int if key == "exit_codes" else str
        if type(value) is not _FIELDS[key] or (type(value) is list and {*map(type, value)} - {item}):
            raise ConfigError(f"has a value of the wrong type for {key!r}")
    if table.get("class") not in get_args(Kind):
        raise ConfigError(f"needs a class, one of {', '.join(get_args(Kind))}")
    if not (table.get("phrases") or table.get("exit_codes") or table.get("commands")):
        raise ConfigError("needs phrases, exit_codes or commands")
    return Rule(
        name=one_line(visible(table.get("name", table["class"])), 60),
        kind=table["class"],
        advice=one_line(visible(table.get("advice", "")), 500),
        phrases=_phrases(table.get("phrases", [])),
        unless=_phrases(table.get("unless", [])),
        commands=tuple(table.get("commands", [])),
        exit_codes=tuple(table.get("exit_codes", [])),
        in_tests=table.get("in_tests", in_tests),
    )


def _phrases(given: list[str]) -> tuple[str, ...]:
    phrases = tuple(" ".join(phrase.lower().strip("* ").split()) for phrase in given)
    if any(len(phrase) < 2 or phrase.count(" * ") > 4 for phrase in phrases):
        raise ConfigError("has a phrase of under 2 characters, or with more than 4 wildcards")
    return phrases
