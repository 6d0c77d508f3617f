"""Deciding whether a command failed, and which rule says how."""

from dataclasses import dataclass

from afterword.home import Home
from afterword.recall.moments.sentinel import output as reading
from afterword.recall.moments.sentinel.codes import error_codes
from afterword.recall.moments.sentinel.failure_rules import Kind, Rule, user_rules
from afterword.recall.moments.sentinel.matching import Result
from afterword.recall.moments.sentinel.programs import LOCAL_READERS, CommandLine
from afterword.text.plain import one_line
from afterword.text.secrets import redact

_STOPPED_ON_PURPOSE = (130, 141)  # Ctrl-C, and a pipe that `head` closed
_LAST_LINES = 20
_REMOTE_TOOLS = frozenset({"git", "gh", "docker", "podman", "kubectl"})
_SHELL_NAMES = ("bash: ", "sh: ", "zsh:", "sudo: ", "(eval):")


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
    if exit_code in _STOPPED_ON_PURPOSE:
        return BENIGN
    line = CommandLine.parse(command)
    shown = reading.readable_lines(output)
    failed = bool(exit_code) and not line.answers_no(exit_code)
    lines = _failure_lines(shown, line) if failed else _hidden_failure_lines(shown, line, exit_code)
    if not failed and not lines:
        return BENIGN
    result = Result(line, exit_code, lines, reading.is_test_run(shown))
    rule, positions = result.matching_rule(user_rules(home)) or (None, [])
    is_cause = rule is not None and rule.kind != "other" and bool(positions)
    if (rule and rule.kind == "benign") or not (failed or _is_reported(lines, line, exit_code, is_cause)):
        return BENIGN
    candidates = [lines[position] for position in positions] if is_cause else lines
    return _diagnosis(rule, reading.telling_line(candidates), lines)


def _failure_lines(shown: list[str], line: CommandLine) -> list[str]:
    """The lines that can say why a command failed."""
    if line.programs and line.programs <= LOCAL_READERS - {"exit"}:
        return _complaints(shown, line)
    return reading.own_words(shown)


def _hidden_failure_lines(shown: list[str], line: CommandLine, exit_code: int | None) -> list[str]:
    """The lines that can show a failure which the exit status hides: the last, after any sign of success."""
    if line.only_reads:
        complaints = _complaints(shown, line)
        is_sound = exit_code == 0 and (len(line.parts) == 1 or len(complaints) < len(shown) / 2)
        return [] if is_sound else complaints
    statuses = [text for text in shown if text.startswith("HTTP/")]
    if statuses and line.calls_web:
        return shown[shown.index(statuses[-1]) :] if reading.is_error(statuses[-1]) else []
    echoed = {" ".join(part.core[1:]) for part in line.parts if part.core[0] == "echo"}
    end = [text for text in reading.own_words(shown[-_LAST_LINES:]) if text not in echoed]
    if exit_code == 0 and not line.hides_status:  # some scripts report an error last, and exit 0 all the same
        end = [text for text in end[-1:] if not reading.is_logged(text)]
    successes = [position for position, text in enumerate(end) if reading.is_success(text)]
    return [text for text in end[max(successes, default=-1) + 1 :] if not reading.is_warning(text)]


def _complaints(lines: list[str], line: CommandLine) -> list[str]:
    """What programs such as `cat` said themselves, as opposed to the text that they showed."""
    leads = (*(f"{name}: " for name in line.programs), *_SHELL_NAMES)
    if not line.programs.isdisjoint(_REMOTE_TOOLS):
        leads += ("fatal: ", "error: ", "Error from server", "Error response", "HTTP 4", "HTTP 5")
    return [text for text in lines if text.removeprefix("/usr").removeprefix("/bin/").startswith(leads)]


def _is_reported(lines: list[str], line: CommandLine, exit_code: int | None, is_cause: bool) -> bool:
    """Whether the end of a seeming success is an error message, and not prose or data that mentions one."""
    has_error = line.only_reads or any(map(reading.is_error, lines))
    if exit_code == 0 and not (line.hides_status or line.only_reads):
        return has_error and is_cause
    is_short_message = len(lines) <= 3 and not line.calls_web and all(map(reading.is_message, lines))
    return has_error or (is_cause and is_short_message)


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
        codes=error_codes([line, *coded[-10:]]),
        evidence=evidence,
    )
