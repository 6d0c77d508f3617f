"""Finding the rule that fits a command's result."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from afterword.recall.moments.command_words import run_by
from afterword.recall.moments.sentinel.codes import searchable
from afterword.recall.moments.sentinel.failure_rules import Rule, shipped_rules
from afterword.recall.moments.sentinel.output import is_about_code, is_warning, without_unknown_names
from afterword.recall.moments.sentinel.programs import CommandLine
from afterword.text.patterns import lazy_pattern

_WORD = lazy_pattern(r"([a-z0-9_]+)")

Match = tuple[Rule, list[int]]
"""A rule, and the lines in which its phrases stand, in order."""


class _Text:
    """Lines in lower case, to be searched for many phrases. One that is in `typed` counts for nothing."""

    def __init__(self, lines: list[str], typed: str = "") -> None:
        self.lines = lines
        self.typed = typed
        self.whole = "\n".join(lines)

    @cached_property
    def _marked_lines(self) -> list[str]:
        return [_marked(line) for line in self.lines]

    @cached_property
    def _marked_typed(self) -> str:
        return _marked(self.typed)

    def positions(self, phrases: Iterable[str]) -> list[int]:
        """The lines that hold one of the phrases as whole words. ` * ` in a phrase skips any text."""
        present = (_marked(phrase) for phrase in phrases if phrase.partition(" * ")[0] in self.whole)
        wanted = [each.split(" * ") for each in present if each.replace(" * ", " ") not in self._marked_typed]
        lines = self._marked_lines if wanted else []
        return [at for at, line in enumerate(lines) if any(_holds(line, parts) for parts in wanted)]


@dataclass(frozen=True)
class Result:
    """A command's result, reduced to the lines that can say what went wrong."""

    line: CommandLine
    exit_code: int | None
    lines: list[str]
    is_test_run: bool

    def matching_rule(self, own_rules: Sequence[Rule]) -> Match | None:
        """The first of the user's rules that matches, or else the first shipped one."""
        readings = [searchable(text) for text in self.lines]
        whole = _Text(readings)
        if found := self._first_match(own_rules, whole):
            return found
        # Shipped rules are general, so they must not see what may be a mere name.
        plain = [
            "" if is_about_code(original) else self.line.without_names(without_unknown_names(reading))
            for original, reading in zip(self.lines, readings, strict=True)
        ]
        text = _Text(plain, "" if self.exit_code != 0 and self.line.has_own_messages else self.line.typed)
        faults = (self._first_match([rule], whole) for rule in shipped_rules() if rule.kind == "other")
        last_fault = max(filter(None, faults), key=lambda match: match[1][-1], default=None)
        causes = [rule for rule in shipped_rules() if rule.kind != "other"]
        return self._first_match(causes, text, after=last_fault[1][-1] if last_fault else -1) or last_fault

    def _first_match(self, rules: Sequence[Rule], text: _Text, after: int = -1) -> Match | None:
        running = run_by(self.line.parts, (words for rule in rules for words in rule.commands))
        for rule in (rule for rule in rules if self._applies(rule, running)):
            positions = [position for position in text.positions(rule.phrases) if position > after]
            if rule.kind == "permanent":  # a program that only warned of it carried on
                positions = [position for position in positions if not is_warning(self.lines[position])]
            if (positions or not rule.phrases) and not text.positions(rule.unless):
                return rule, positions
        return None

    def _applies(self, rule: Rule, running: set[str]) -> bool:
        return (
            (rule.in_tests or not self.is_test_run)
            and (not rule.exit_codes or self.exit_code in rule.exit_codes)
            and (not rule.commands or not running.isdisjoint(rule.commands))
        )


def _marked(text: str) -> str:
    """The text with a mark around each Latin word, so that a plain search finds whole words only."""
    return "\0".join(_WORD.split(text))


def _holds(line: str, parts: list[str]) -> bool:
    position = 0
    for part in parts:
        if (position := line.find(part, position)) < 0:
            return False
        position += len(part)
    return True
