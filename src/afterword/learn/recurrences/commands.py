"""The parts of a shell line that do its work, and the names by which they are known again."""

import re
import shlex
from collections.abc import Sequence
from functools import lru_cache

from afterword.recall.moments.sentinel.programs import CommandLine
from afterword.recall.moments.shell import Command
from afterword.text.patterns import lazy_pattern

CHECKING = lazy_pattern(
    r"(?i)lint|check|clippy|vet\b|analy|test|spec\b|build|fmt|format|tsc|mypy|pyright|ruff|cop\b"
)
"""In the name of a command that checks code."""
_LONGEST_COMMAND = 2_000
_SUBCOMMAND = lazy_pattern(r"[a-z][A-Za-z:_-]{1,24}")
_TAKE_OPERANDS = lazy_pattern(
    r"python[\d.]*|node|ruby|php|pytest|rm|mv|cp|mkdir|[ef]?grep|rg|jq|sed|echo|cd|ls|cat"
)
_CLIENT = lazy_pattern(r"\S+ api|curl|wget|https?|xh|grpcurl|psql|mysql|sqlite3|redis-cli|mongosh|ssh")
_OPTIONS_BEFORE_SUBCOMMAND = ("-C", "--filter", "-F", "--prefix", "--cwd", "--dir")


@lru_cache(maxsize=256)
def parts_of(command: str) -> tuple[Command, ...]:
    """The simple commands of a line. A long one is a script, and gives only its start."""
    parts = CommandLine.parse(command[:_LONGEST_COMMAND]).parts
    return tuple(part for part in parts if part.core and part.core[0].strip())


def is_worker(part: Command) -> bool:
    """Whether a command does more than show stored text."""
    return not CommandLine((part,)).only_reads or part.core[:2] == ("git", "commit")


def workers_of(command: str) -> list[Command]:
    """The commands of a line that do more than show stored text."""
    return list(filter(is_worker, parts_of(command)))


def name_of(part: Command) -> str:
    """A command's program and subcommands, such as `gh pr create`."""
    program, *rest = part.core
    if rest[:1] == ["-m"] and program.startswith("python"):
        return " ".join(part.core[:3])
    if (
        rest
        and re.fullmatch(r"python[\d.]*|node|ruby|php|(?:ba)?sh", program)
        and re.fullmatch(r"\w[\w./-]{1,40}", rest[0])
    ):
        return f"{program} {rest[0]}"
    rest = rest[2:] if rest and rest[0] in _OPTIONS_BEFORE_SUBCOMMAND else rest
    depth = 0 if _TAKE_OPERANDS.fullmatch(program) else 1 if program in ("git", "make") else 2
    end = next((place for place, word in enumerate(rest) if not _SUBCOMMAND.fullmatch(word)), len(rest))
    return " ".join([program, *rest[: min(depth, end)]])


def is_client(name: str) -> bool:
    """Whether a command sends any request at all, as `gh api` does, so that no flag suits its every use."""
    return bool(_CLIENT.fullmatch(name))


def as_launched(part: Command) -> str:
    """`name_of` with what starts it, such as `uv run pytest` or `./gradlew test`."""
    launcher = part.words[: len(part.words) - len(part.core) + 1]
    is_plain = all(re.fullmatch(r"[\w.][\w./-]*", word) for word in launcher) and launcher[0] != "timeout"
    return " ".join([*launcher, *name_of(part).split()[1:]]) if is_plain else name_of(part)


def shape_of(part: Command) -> str:
    """A command's program and operands up to its first option, with a placeholder for each number."""
    end = next((place for place, word in enumerate(part.core) if word.startswith("-")), len(part.core))
    return re.sub(r"(?<![\w.-])\d+\b(?![.\w])", "N", typed(part.core[:end]))


def typed(words: Sequence[str]) -> str:
    """Words as one would type them."""
    return " ".join(shlex.quote(word) if re.search(r"[\s;&|<>()]|^$", word) else word for word in words)
