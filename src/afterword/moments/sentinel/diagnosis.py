"""Deciding whether a command failed, and which rule says how."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from afterword.home import Home
from afterword.home.secrets import redact
from afterword.home.text import one_line
from afterword.moments.sentinel import output as reading
from afterword.moments.sentinel.programs import CommandLine
from afterword.moments.sentinel.rules import Kind, Rule, has_phrase, shipped_rules, user_rules
from afterword.moments.shell import runs

_STOPPED_ON_PURPOSE = (130, 141)  # Ctrl-C, and a pipe that `head` closed
_LAST_LINES = 12
_RECOVERED = re.compile(
    r"(?i)(?<!not )\b(?:succe(?:ss|ssful|ssfully|eded)|done|completed?|finished|passed|ok|recovered|falling back)\b"
)


@dataclass(frozen=True)
class Diagnosis:
    """What a command's result means. Its text is redacted."""

    kind: Kind
    name: str = ""
    """The rule that matched, such as `disk full`."""
    advice: str = ""
    line: str = ""
    """The line that says what went wrong."""
    codes: tuple[str, ...] = ()
    evidence: str = ""
    """The lines that were judged."""


BENIGN = Diagnosis("benign")


def diagnose(home: Home, command: str, exit_code: int | None, output: str) -> Diagnosis:
    """Classify one result. With no exit code, it is judged by its output alone."""
    line = CommandLine.parse(command)
    if exit_code in _STOPPED_ON_PURPOSE or (exit_code == 0 and line.only_reads and not line.hides_status):
        return BENIGN
    shown = reading.readable_lines(output)
    failed = bool(exit_code) and not line.answers_no(exit_code)
    lines = _complaints(shown, line) if line.only_reads else reading.own_words(shown)
    if not failed and not line.only_reads:
        lines = _unrecovered_end(lines, certain_success=exit_code == 0 and not line.hides_status)
    if not failed and not lines:
        return BENIGN
    result = _Result(line, exit_code, lines, reading.is_test_run(shown))
    found = result.first_match(user_rules(home)) or result.best_match(shipped_rules())
    if found is None:
        is_failure = failed or ((exit_code != 0 or line.hides_status) and any(map(reading.is_error, lines)))
        return _diagnosis(None, reading.telling_line(lines), lines) if is_failure else BENIGN
    rule, position = found
    if rule.kind == "benign" or not (failed or _is_reported(lines, line)):
        return BENIGN
    is_cause = position >= 0 and rule.kind != "other"
    return _diagnosis(rule, lines[position] if is_cause else reading.telling_line(lines), lines)


def _complaints(lines: list[str], line: CommandLine) -> list[str]:
    """What programs such as `cat` said themselves, as opposed to the text that they showed."""
    speakers = (*line.programs, "bash", "sh", "zsh", "sudo")
    leads = [f"{folder}{name}: " for name in speakers for folder in ("", "/bin/", "/usr/bin/")]
    if not line.programs.isdisjoint({"git", "gh", "docker", "podman", "kubectl"}):
        leads += ["fatal: ", "error: ", "Error from server", "Error response", "HTTP 4", "HTTP 5"]
        if len(lines) <= 3:
            return lines if line.programs.isdisjoint({"grep", "cat"}) else []
    return [text for text in lines if text.startswith(tuple(leads))]


def _unrecovered_end(lines: list[str], *, certain_success: bool) -> list[str]:
    """The end of the output of a command that did not report failure, after its last sign of success."""
    end = lines[-(1 if certain_success else _LAST_LINES) :]
    for position in reversed(range(len(end))):
        if _RECOVERED.search(end[position]) and not reading.is_error(end[position]):
            return end[position + 1 :]
    return [text for text in end if not reading.is_warning(text)]


def _is_reported(lines: list[str], line: CommandLine) -> bool:
    """Whether a phrase in the output of a seeming success is an error message, and not mere prose."""
    return (
        line.only_reads
        or any(reading.is_error(text) or " ; http " in reading.searchable(text) for text in lines)
        or (line.hides_status and len(lines) <= 3)
    )


def _diagnosis(rule: Rule | None, line: str, lines: list[str]) -> Diagnosis:
    # Redacted together, since a private key spans lines.
    evidence = redact("\n".join(lines))
    line = redact(line)
    coded = [text for text in evidence.splitlines() if reading.is_error(text) or '": ' in text]
    return Diagnosis(
        kind=rule.kind if rule else "other",
        name=rule.name if rule else "",
        advice=rule.advice if rule else "",
        line=one_line(line, 300),
        codes=reading.error_codes([line, *coded[-10:]]),
        evidence=evidence,
    )


class _Result:
    """One command's result, ready to be matched against many phrases."""

    def __init__(self, line: CommandLine, exit_code: int | None, lines: list[str], is_test_run: bool) -> None:
        self.line = line
        self.exit_code = exit_code
        self.is_test_run = is_test_run
        self.original = lines
        self.lines = [reading.searchable(text) for text in lines]
        self.text = "\n".join(self.lines)

    def first_match(self, rules: Iterable[Rule], after: int = -1) -> tuple[Rule, int] | None:
        """The first rule that matches past line `after`, and its line (-1 for a rule without phrases)."""
        for rule in filter(self._applies, rules):
            positions = [position for position in self._positions(rule.phrases) if position > after]
            if rule.kind == "permanent":  # a program that only warned of it carried on
                positions = [at for at in positions if not reading.is_warning(self.original[at])]
            if (positions or not rule.phrases) and not self._positions(rule.unless):
                return rule, max(positions, default=-1)
        return None

    def best_match(self, rules: Sequence[Rule]) -> tuple[Rule, int] | None:
        """Like `first_match`, but a fault in the work itself hides only what was printed before it."""
        faults = filter(None, (self.first_match([rule]) for rule in rules if rule.kind == "other"))
        last_fault = max(faults, key=lambda found: found[1], default=None)
        causes = (rule for rule in rules if rule.kind != "other")
        return self.first_match(causes, last_fault[1] if last_fault else -1) or last_fault

    def _applies(self, rule: Rule) -> bool:
        return (
            (rule.in_tests or not self.is_test_run)
            and (not rule.exit_codes or self.exit_code in rule.exit_codes)
            and (not rule.commands or any(runs(self.line.parts, words) for words in rule.commands))
        )

    def _positions(self, phrases: Iterable[str]) -> list[int]:
        present = [phrase for phrase in phrases if phrase.partition(" * ")[0] in self.text]
        return [at for phrase in present for at, line in enumerate(self.lines) if has_phrase(line, phrase)]
