"""What a command line says about how to read its exit status and its output."""

import tomllib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from afterword.recall.moments.shell import Command, Words, commands
from afterword.text.patterns import lazy_pattern

_KNOWN = tomllib.loads(Path(__file__).with_name("programs.toml").read_text(encoding="utf-8"))
LOCAL_READERS = frozenset(_KNOWN["readers"])
_XARGS_FAILED, _TIMED_OUT = 123, 124
_PATH = lazy_pattern(r"(?<![\w.@~/-])(?!i/o\b|input/output)[\w.@~-]*+/[\w.@~/-]++")
_NAME = lazy_pattern(r"(?<![a-z0-9])[a-z0-9]++(?:[-_.][a-z0-9]++)++")
_LOG_FILE = lazy_pattern(r"\.log\b|/var/log/")
_PRINTING = lazy_pattern(r"\b(?:echo|print\w*|puts|raise|throw|die|exit|abort|panic|write|console)\b")


@dataclass(frozen=True)
class CommandLine:
    """The commands of one line, less those whose output the shell captures."""

    parts: tuple[Command, ...]

    @classmethod
    def parse(cls, line: str) -> "CommandLine":
        """Read a line as typed."""
        return cls(tuple(command for command in commands(line) if not command.captured))

    @property
    def programs(self) -> set[str]:
        """The names of the programs that it runs."""
        return {part.core[0] for part in self.parts}

    @property
    def workers(self) -> list[Words]:
        """The commands that do more than show stored text."""
        return [part.core for part in self.parts if not _reads(part.core)]

    @property
    def only_reads(self) -> bool:
        """Whether all of the output is stored text, apart from the programs' own complaints."""
        return bool(self.parts) and not self.workers

    @property
    def calls_web(self) -> bool:
        """Whether it runs a client that exits 0 whatever the server answers."""
        return not self.programs.isdisjoint({"curl", "http", "https", "xh"})

    @property
    def hides_status(self) -> bool:
        """Whether a failure can end in exit status 0, as in `make | tail`."""
        working = [position for position, part in enumerate(self.parts) if not _reads(part.core)]
        later = self.parts[working[0] : -1] if working else ()
        return self.calls_web or any(part.then != "&&" for part in later)

    def without_names(self, text: str) -> str:
        """Lower-case text without paths, URLs and the names in the command, which can be anything."""
        text = _PATH.sub("…", text) if "/" in text else text
        return _NAME.sub(lambda match: "…" if match[0] in self._names else match[0], text)

    @cached_property
    def typed(self) -> str:
        """The start of the line, in lower case and without its quotes."""
        return " ".join(word[:4_000] for part in self.parts[:20] for word in part.core[:20])[:4_000].lower()

    @property
    def has_own_messages(self) -> bool:
        """Whether the line spells out what to print, as in `df || { echo "disk full"; exit 1; }`."""
        return bool(_PRINTING.search(self.typed))

    @cached_property
    def _names(self) -> set[str]:
        return set(_NAME.findall(self.typed))

    def answers_no(self, exit_code: int | None) -> bool:
        """Whether the exit status may be an answer, as when `grep` finds nothing."""
        if exit_code == _TIMED_OUT:  # how one stops `tail -f`
            return self.only_reads and any(part.words[0] == "timeout" for part in self.parts)
        deciding = self.parts[-1:]
        for part in reversed(self.parts[:-1]):  # `a && b` ends with the status of either
            if part.then != "&&":
                break
            deciding += (part,)
        return any(_asks(part.core, 1 if exit_code == _XARGS_FAILED else exit_code) for part in deciding)


def _reads(words: Words) -> bool:
    program, arguments = words[0], words[1:12]
    reading_words = {"logs", *_KNOWN["reading_words"].get(program, ())}
    if program in LOCAL_READERS or "--help" in words or reading_words.intersection(arguments[:4]):
        return True
    text = " ".join(arguments)[:2_000]
    if _LOG_FILE.search(text) and "--log" not in text:
        return True
    return program in _KNOWN["remote_shells"] and any(
        word in _KNOWN["remote_readers"] for word in text.split()
    )


def _asks(words: Words, exit_code: int | None) -> bool:
    if exit_code != 1 and not (words[0] == "systemctl" and exit_code == 3):
        return False
    return words[0] in _KNOWN["questions"] or not {*words[1:]}.isdisjoint(
        _KNOWN["question_words"].get(words[0], ())
    )
