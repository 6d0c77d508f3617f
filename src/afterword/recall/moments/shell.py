"""Finding the commands in a shell line, without running or expanding anything.

One pass with an explicit stack, so neither length nor nesting can stall a hook. Broken syntax is read
as far as it goes.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import pairwise

from afterword.text.patterns import lazy_pattern

MAX_TOKENS = 20_000
_MAX_WRAPPERS = 8

Words = tuple[str, ...]

_TOKEN = lazy_pattern(
    r"""(?P<space>[ \t\r]+|\\\r?\n)
      | (?P<open>\$\(|[<>]\(|\()
      | (?P<redirect>\d{0,3}(?:<<<|<<-?|&?>>|[<>]&|>\||&?>|<))
      | (?P<end>&&|\|\||\|&|[;&|\n])
      | (?P<text>[^\s'"`\\$;&|<>()]+|\$\{[^}`(\n]{0,200}\})
      | \$'(?P<ansi>(?:[^'\\]+|\\.)*+)'?
      | '(?P<single>[^']*)'?
      | \\(?P<escaped>.)
      | (?P<other>.)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED_TOKEN = lazy_pattern(
    r'(?P<open>\$\()|(?P<text>[^"`\\$]+)|\\(?P<escaped>["`\\$])|(?P<other>.)', re.DOTALL
)
_ASSIGNMENT = lazy_pattern(r"[A-Za-z_]\w*\+?=")
_KEYWORDS = frozenset({"!", "{", "}", "if", "then", "elif", "else", "fi", "while", "until", "do", "done"})
_SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh"})
# Programs that run the rest of their line, each with its options that take a value.
_WRAPPERS = {
    "sudo": "-u -g -h -p -C -D -R -T -U --user --group --host --prompt --chdir",
    "doas": "-u -C",
    "env": "-u -C --unset --chdir",
    "time": "-f -o",
    "timeout": "-s -k --signal --kill-after",
    "nice": "-n --adjustment",
    "ionice": "-c -n",
    "stdbuf": "-i -o -e",
    "xargs": "-a -d -E -I -L -n -P -s",
    "watch": "-n --interval",
    "exec": "-a",
    "command": "",
    "nohup": "",
    "setsid": "",
    "caffeinate": "-t -w",
    "npx": "-p --package",
    "bunx": "-p --package",
    "uvx": "--from --with -p --python",
    "uv run": "--with -p --python --project --directory --extra --group",
    "poetry run": "",
    "pnpm exec": "",
    "bundle exec": "",
}


@dataclass(frozen=True)
class Command:
    """One simple command, with its quotes removed."""

    words: Words
    then: str = ""
    """The operator that follows it: `|`, `&&`, `||`, `;`, `&` or a line end."""
    captured: bool = False
    """It is inside `$(…)` or backticks, so its output is not shown."""

    def forms(self) -> Iterator[Words]:
        """The command as written, then again without each wrapper: `sudo rm x`, `rm x`."""
        words = self.words
        for _ in range(_MAX_WRAPPERS):
            words = _from_program(words)
            if not words:
                return
            yield words
            words = _unwrapped(words)

    @cached_property
    def core(self) -> Words:
        """The program that does the work, and its arguments."""
        return [(), *self.forms()][-1]


def commands(line: str) -> list[Command]:
    """Every command that the line would run, including the script of `sh -c`."""
    found: list[Command] = []
    budget = iter(range(MAX_TOKENS))
    pending = _Scanner(line, budget).scan()[::-1]
    while pending:
        command = pending.pop()
        script = _Scanner(_script_of(command.core), budget).scan()
        if script:
            script[-1] = Command(script[-1].words, command.then, command.captured)
            pending.extend(reversed(script))
        elif command.core:
            found.append(command)
    return found


@lru_cache(maxsize=4096)
def first_words(text: str) -> Words:
    """The words of a guard. One that is more than a simple command has none, lest it match too much."""
    found = _Scanner(text, iter(range(200))).scan()
    return _from_program(found[0].words) if len(found) == 1 else ()


def _from_program(words: Words) -> Words:
    for position, word in enumerate(words):
        if word not in _KEYWORDS and not _ASSIGNMENT.match(word):
            return (word.rpartition("/")[2], *words[position + 1 :])
    return ()


def _unwrapped(words: Words) -> Words:
    position = 2 if " ".join(words[:2]) in _WRAPPERS else 1
    name = " ".join(words[:position])
    if name not in _WRAPPERS or words[:2] in (("command", "-v"), ("command", "-V")):
        return ()
    takes_value = _WRAPPERS[name].split()
    while position < len(words) and words[position].startswith("-"):
        position += 2 if words[position] in takes_value else 1
    return words[position + (name == "timeout") :]


def _script_of(words: Words) -> str:
    if words and words[0] in _SHELLS:
        for option, script in pairwise(words[1:5]):
            if option.startswith("-") and not option.startswith("--") and "c" in option:
                return script
    return ""


@dataclass
class _Level:
    """The command being read at one depth of nesting."""

    closer: str = ""
    captured: bool = False
    words: list[str] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)
    quoted: bool = False
    redirect: str = ""


class _Scanner:
    def __init__(self, line: str, budget: Iterator[int]) -> None:
        self.line = line
        self.budget = budget
        self.position = 0
        self.levels = [_Level()]
        self.heredocs: list[str] = []
        self.found: list[Command] = []

    def scan(self) -> list[Command]:
        while self.position < len(self.line) and next(self.budget, None) is not None:
            pattern = _QUOTED_TOKEN if self.levels[-1].quoted else _TOKEN
            token = pattern.match(self.line, self.position)
            assert token and token.lastgroup  # both patterns end in a catch-all
            self.position = token.end()
            self._take(token.lastgroup, token[token.lastgroup])
        while self.levels:
            self._end_command("")
            self.levels.pop()
        return self.found

    def _take(self, kind: str, text: str) -> None:
        level = self.levels[-1]
        if kind == "space":
            self._end_word()
        elif kind == "redirect":
            self._end_word()
            level.redirect = text.lstrip("0123456789")
        elif kind == "end":
            self._end_command(text)
            if text == "\n":
                self._skip_heredocs()
        elif kind == "open":
            self.levels.append(_Level(")", captured=level.captured or text != "("))
        elif kind == "other":
            self._take_mark(text)
        elif kind == "text" and text.startswith("#") and not level.pieces:
            self._skip_line()
        else:
            level.pieces.append(text)

    def _take_mark(self, mark: str) -> None:
        level = self.levels[-1]
        if mark == '"':
            level.quoted = not level.quoted
            level.pieces.append("")
        elif mark == level.closer and not level.quoted:
            self._end_command("")
            self.levels.pop()
            if level.captured:
                self.levels[-1].pieces.append("$…")
        elif mark == "`":
            self.levels.append(_Level("`", captured=True))
        elif mark == ")" and not level.quoted:  # ends a pattern of `case`, which is no command
            level.words, level.pieces = [], []
        else:
            level.pieces.append(mark)

    def _end_word(self) -> None:
        level = self.levels[-1]
        if not level.pieces:
            return
        word, level.pieces = "".join(level.pieces), []
        if level.redirect in ("<<", "<<-"):
            self.heredocs.append(word)
        elif not level.redirect:
            level.words.append(word)
        level.redirect = ""

    def _end_command(self, operator: str) -> None:
        self._end_word()
        level = self.levels[-1]
        if level.words:
            self.found.append(Command(tuple(level.words), operator, level.captured))
        elif self.found and not self.found[-1].then:  # the operator after a closing bracket
            self.found[-1] = Command(self.found[-1].words, operator, self.found[-1].captured)
        level.words, level.redirect = [], ""

    def _skip_line(self) -> None:
        end = self.line.find("\n", self.position)
        self.position = len(self.line) if end < 0 else end

    def _skip_heredocs(self) -> None:
        for delimiter in self.heredocs:
            if self.position >= len(self.line):
                break
            last_line = re.compile(rf"\n\t*+{re.escape(delimiter[:200])}\r?(?=\n|\Z)")
            match = last_line.search(self.line, self.position - 1)
            self.position = match.end() + 1 if match else len(self.line)
        self.heredocs.clear()
