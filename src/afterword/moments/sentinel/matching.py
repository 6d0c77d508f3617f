"""Finding the rule that fits a command's result."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from afterword.moments.sentinel.codes import searchable
from afterword.moments.sentinel.output import is_about_code, is_warning, without_unknown_names
from afterword.moments.sentinel.programs import CommandLine
from afterword.moments.sentinel.rules import Rule, shipped_rules
from afterword.moments.shell import runs

Match = tuple[Rule, list[int]]
"""A rule, and the lines in which its phrases stand, in order."""


class _Text:
    """Lines in lower case, to be searched for many phrases. One that is in `typed` counts for nothing."""

    def __init__(self, lines: list[str], typed: str = "") -> None:
        self.lines = lines
        self.typed = typed
        self.whole = "\n".join(lines)

    def positions(self, phrases: Iterable[str]) -> list[int]:
        present = [phrase for phrase in phrases if phrase.partition(" * ")[0] in self.whole]
        present = [phrase for phrase in present if not has_phrase(self.typed, phrase.replace(" * ", " "))]
        return [at for at, line in enumerate(self.lines) if any(has_phrase(line, each) for each in present)]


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
        causes = (rule for rule in shipped_rules() if rule.kind != "other")
        return self._first_match(causes, text, after=last_fault[1][-1] if last_fault else -1) or last_fault

    def _first_match(self, rules: Iterable[Rule], text: _Text, after: int = -1) -> Match | None:
        for rule in filter(self._applies, rules):
            positions = [position for position in text.positions(rule.phrases) if position > after]
            if rule.kind == "permanent":  # a program that only warned of it carried on
                positions = [position for position in positions if not is_warning(self.lines[position])]
            if (positions or not rule.phrases) and not text.positions(rule.unless):
                return rule, positions
        return None

    def _applies(self, rule: Rule) -> bool:
        return (
            (rule.in_tests or not self.is_test_run)
            and (not rule.exit_codes or self.exit_code in rule.exit_codes)
            and (not rule.commands or any(runs(self.line.parts, words) for words in rule.commands))
        )


def has_phrase(line: str, phrase: str) -> bool:
    """Whether a lower-case line holds the phrase as whole words. ` * ` in a phrase skips any text."""
    position = 0
    for part in phrase.split(" * "):
        start = line.find(part, position)
        while start >= 0 and (_joins(line, start) or _joins(line, start + len(part))):
            start = line.find(part, start + 1)
        if start < 0:
            return False
        position = start + len(part)
    return True


def _joins(line: str, position: int) -> bool:
    """Whether `position` is inside a word. Scripts without spaces have a boundary everywhere."""
    pair = line[position - 1 : position + 1] if position else ""
    return len(pair) == 2 and pair.isascii() and pair.replace("_", "a").isalnum()
