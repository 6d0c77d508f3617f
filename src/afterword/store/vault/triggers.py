"""The grammar of a note's `triggers` and `checks`: literal words and globs, never code or a pattern.

trigger = run WORDS | tool GLOB | edit GLOB | read GLOB | missing PATH
check   = (run WORDS | tool GLOB | finish [GLOB]) needs NEED [or NEED]...
NEED    = run WORDS | --flag | NAME=VALUE
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from afterword.home.errors import InputError
from afterword.text.patterns import lazy_pattern

MAX_RULE = 140
"""Characters in a note's `rule`."""
MAX_LINE = 300
TRIGGER_KINDS = ("run", "tool", "edit", "read", "missing")
CHECK_KINDS = ("run", "tool", "finish")
_WORD = lazy_pattern(r"--?\w\S*|[\w.-]+=\S+")
_QUOTED = lazy_pattern(r"""'[^']*'|"[^"]*\"""")
_OPERATOR = lazy_pattern(r"[;&|<>`()]")


class Trigger(NamedTuple):
    """An action: its kind, and the words, glob or path that follow."""

    kind: str
    target: str

    def __str__(self) -> str:
        return f"{self.kind} {self.target}"


class Check(NamedTuple):
    """An action, and what must go with it. Any one of the words or steps is enough."""

    when: Trigger
    words: tuple[str, ...] = ()
    """Flags or `NAME=VALUE` arguments of the call itself."""
    steps: tuple[str, ...] = ()
    """Commands that must have run since the last edit."""

    def __str__(self) -> str:
        return f"{self.when} needs {' or '.join([*self.words, *(f'run {step}' for step in self.steps)])}"


def parse_trigger(line: str) -> Trigger:
    """The trigger in a line such as `edit *.sql`. Raises `InputError`."""
    return _action(_tidy(line), TRIGGER_KINDS)


def parse_check(line: str) -> Check:
    """The check in a line such as `run gh pr create needs --draft or -d`. Raises `InputError`."""
    line = _tidy(line)
    action, found, wanted = line.partition(" needs ")
    if not found:
        raise InputError(f"“{line}” is no check; write one like “run gh pr create needs --draft”.")
    when = _action("finish *" if action == "finish" else action, CHECK_KINDS)
    needs = wanted.split(" or ")
    words = tuple(need for need in needs if _WORD.fullmatch(need))
    if words and when.kind == "finish":
        raise InputError(f"“{line}” cannot be checked; a finish needs a step, such as “run make test”.")
    return Check(when, words, tuple(_action(need, ("run",)).target for need in needs if need not in words))


def valid_triggers(lines: Iterable[str]) -> tuple[str, ...]:
    """Those of the lines that are triggers, each once and in its usual spelling."""
    return _valid(lines, parse_trigger)


def valid_checks(lines: Iterable[str]) -> tuple[str, ...]:
    """Those of the lines that are checks, each once and in its usual spelling."""
    return _valid(lines, parse_check)


def mistakes(triggers: Iterable[str], checks: Iterable[str]) -> Iterator[str]:
    """What is wrong with each line that does not parse."""
    for lines, parse in ((triggers, parse_trigger), (checks, parse_check)):
        for line in lines:
            try:
                parse(line)
            except InputError as error:
                yield str(error)


def _valid(lines: Iterable[str], parse: Callable[[str], object]) -> tuple[str, ...]:
    kept: dict[str, None] = {}
    for line in lines:
        try:
            kept[str(parse(line))] = None
        except InputError:
            continue
    return tuple(kept)


def _tidy(line: str) -> str:
    if len(line) > MAX_LINE:
        raise InputError(f"A trigger or check may have {MAX_LINE} characters; shorten “{line[:40]}…”.")
    return " ".join(line.split())


def _action(text: str, kinds: tuple[str, ...]) -> Trigger:
    kind, _, target = text.partition(" ")
    if kind not in kinds or not target:
        raise InputError(f"“{text}” names no action; start it with {' or '.join(kinds)}, and say what.")
    if kind == "run" and _OPERATOR.search(_QUOTED.sub("", target)):
        raise InputError(f"“{text}” is more than one command; give the leading words of one.")
    return Trigger(kind, target)
