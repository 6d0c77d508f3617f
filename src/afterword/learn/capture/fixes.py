"""The rule for a command that failed, and what then made it work.

A failure that was fixed by editing code is the task's own progress, and is left alone.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from afterword.hosts.transcripts.turn import Turn
from afterword.store.vault.note import Draft, Source
from afterword.text.plain import one_line

LOOK_BACK = 24
"""How many turns may lie between a failure and its fix."""
_LONGEST_COMMAND = 300
_ONLY_LOOKS = re.compile(
    r"(?:ls|ll|cat|head|tail|less|grep|egrep|rg|find|fd|wc|cd|pwd|echo|printf|which|type|command|test|\[|stat|file"
    r"|diff|cmp|tree|du|df|ps|pgrep|lsof|printenv|date|sleep|true|jq|awk|sort|uniq|cut|tr|nl|od|xxd|tee|whoami|id"
    r"|uname|sed -n|for|while|if|do|done|then|fi"
    r"|git(?: -C \S+)? (?:status|log|show|diff|branch|blame|grep|ls-\w+|rev-\w+|cat-file|remote|reflog)"
    r"|docker (?:ps|logs|images)|kubectl (?:get|describe|logs))(?:\s|$)|.* (?:--help|--version|-h)$"
)
_EVERYDAY = re.compile(
    r"git (?:add|commit|stash|checkout|switch)\b|.*\b(?:fmt|gofmt|format|prettier|black|--fix)\b"
)
_SEPARATOR = re.compile(r"\s*(?:&&|\|\||;|\n)\s*")
_REDIRECT = re.compile(r"\s+[12&]?>>?\s*(?:&\d|/dev/null)")
_NARROWS = re.compile(
    r"-(?:v+|q|x|s|k|t|run|count|-verbose|-quiet|-filter|-grep|-tb|-lf|-deselect|-ignore)(?:=|$)"
)
_SETTINGS_FILE = re.compile(
    r"^\.(?:env|\w+rc|tool-versions|\w+-version)|\.(?:toml|ini|cfg|conf|ya?ml|properties)$|config\.\w+$"
    r"|^(?:Dockerfile|Makefile|package\.json|requirements[\w-]*\.txt)$"
)
_STRONG_SIGN = re.compile(
    r"(?i)(?:error|exception|fatal|panic)\b[^:\n]{0,20}:|\berr!|not found|no such|denied|refused|cannot|can't"
    r"|could not|couldn't|unable to|not (?:set|installed|supported|permitted|allowed)|missing|requires?\b"
    r"|must be|timed out|unknown|unrecognized|unsupported|illegal|invalid|no space|out of memory|in use"
)
_WEAK_SIGN = re.compile(r"(?i)error|fail|fatal|abort|killed")
# A mistyped line, or a command that the host or a guard never let run.
_A_SLIP = re.compile(
    r"(?i)parse error near|syntax ?error|unexpected (?:EOF|token)|unmatched|<tool_use_error>"
    r"|refused this call|PreToolUse|\bhook\b.*(?:block|den[iy])|execution (?:blocked|denied)"
    r"|requires approval|permissions? to use"
)
_CODE = re.compile(
    r"\b(?:E(?!RROR|XIT|XCEPT|XPECT|MPTY|XAMPLE|NABLE)[A-Z]{4,14}|ERR_[A-Z_]{3,40}|[A-Z]{1,4}-?\d{4,5})\b"
)


@dataclass(frozen=True)
class _Fix:
    failure: Turn
    line: str
    remedies: tuple[Turn, ...]
    success: Turn


def fixed_failures(turns: Iterable[Turn], session: str, project: str | None) -> Iterator[tuple[int, Draft]]:
    """For each command that worked after failing: the turn in which it did, and a draft."""
    recent: deque[Turn] = deque(maxlen=LOOK_BACK)
    last_external = None
    for turn in turns:
        last_external = turn if turn.origin == "external" else last_external
        if turn.action == "shell" and not turn.failed and (fix := _fix_by(turn, list(recent))):
            recent.clear()
            is_external = last_external is not None and last_external.number >= fix.failure.number
            yield turn.number, _draft(fix, session, project, is_external)
        else:
            recent.append(turn)


def telling_line(output: str) -> str:
    """The line of a failed command's output that best says what went wrong."""
    lines = [line for raw in output.splitlines() if 8 <= len(line := " ".join(raw.split())) <= 400]
    signs = (_STRONG_SIGN, _CODE, _WEAK_SIGN)
    found = (
        line for sign in signs for line in lines if sign.search(line) and "warn" not in line[:20].lower()
    )
    return one_line(next(found, lines[-1] if lines else ""), 200).removeprefix("E ")


def has_the_fix(text: str, rough: Draft) -> bool:
    """Whether a text gives all that this rule found to work."""
    commands = re.findall(r"`([^`\n]+)`", rough.body.partition("\n\n")[2])
    return bool(commands) and all(command in text for command in commands)


def _fix_by(success: Turn, recent: list[Turn]) -> _Fix | None:
    steps = _steps(success.command)
    remedies: list[Turn] = []
    for turn in reversed(recent if steps else []):
        if turn.action == "edit" and not turn.failed:
            if not all(_SETTINGS_FILE.search(PurePosixPath(path).name) for path in turn.files):
                return None
            remedies.insert(0, turn)
        elif turn.action == "shell" and (earlier := _steps(turn.command)):
            if _is_same_job(earlier[-1], steps[-1]):
                return _judged(turn, remedies, success)
            if not turn.failed and not all(map(_EVERYDAY.match, earlier)):
                remedies.insert(0, turn)
    return None


def _judged(failure: Turn, remedies: list[Turn], success: Turn) -> _Fix | None:
    line = telling_line(failure.text)
    if not (failure.failed and line) or _A_SLIP.search(line) or line in " ".join(success.text.split()):
        return None
    before, after = _steps(failure.command), _steps(success.command)
    if "|" in success.command and _WEAK_SIGN.search(success.text):
        return None  # the pipe may hide that it failed again
    added = set(" ".join(after).split()) - set(" ".join(before).split())
    if any(_NARROWS.match(word) for word in added):
        return None
    dropped_a_step = len(after) < len(before) and not added
    if dropped_a_step or len(remedies) > 3 or (before == after and not remedies):
        return None
    return _Fix(failure, line, tuple(remedies), success)


def _steps(command: str) -> list[str]:
    """The commands of a line that do something, without what their output is piped through."""
    if len(command) > _LONGEST_COMMAND or "<<" in command or re.search(r" -[ce] ['\"]", command):
        return []
    steps = (_REDIRECT.sub("", part.partition(" | ")[0]).strip() for part in _SEPARATOR.split(command))
    return [step for step in steps if step and not (_ONLY_LOOKS.match(step) and ">" not in step)]


def _is_same_job(first: str, second: str) -> bool:
    """Whether the second has the first's arguments, whatever its variables, options or launcher."""
    one, other = _operands(first), _operands(second)
    if not (one and other):
        return False
    if len(one) == 1:
        return one[0] in other[:3] and other[-1] == one[0]
    is_same_program = one[0] in other
    return set(one[1:]) <= set(other) and (is_same_program or one[1:] == other[1 - len(one) :])


def _operands(step: str) -> list[str]:
    return [word for word in step.split() if not word.startswith("-") and not re.match(r"\w+=", word)]


def _draft(fix: _Fix, session: str, project: str | None, is_external: bool) -> Draft:
    failed = _steps(fix.failure.command)[-1]
    paragraphs = [f"{_code(failed)} failed with {_code(fix.line)}."]
    if fix.remedies:
        done = [
            f"- {_code(turn.command)}" if turn.action == "shell" else _edit(turn) for turn in fix.remedies
        ]
        paragraphs.append("\n".join(["It worked after:", *dict.fromkeys(done)]))
    if _steps(fix.failure.command) != _steps(fix.success.command):
        paragraphs.append(f"This worked: {_code(fix.success.command)}")
    return Draft(
        title=one_line(f"{one_line(failed, 40)} fails: {fix.line}", 110),
        body="\n\n".join(paragraphs),
        type="gotcha",
        project=project,
        origin="external" if is_external else "agent",
        errors=tuple(dict.fromkeys(_CODE.findall(fix.line))),
        sources=(Source(session, fix.failure.number, fix.line),),
    )


def _edit(turn: Turn) -> str:
    names = ", ".join(_code(PurePosixPath(path).name) for path in turn.files)
    change = "\n".join(turn.command.split("\n")[len(turn.files) :])
    return f"- editing {names}" + (f": {_code(change)}" if 0 < len(change) <= 120 else "")


def _code(text: str) -> str:
    line = " ".join(text.split())
    return f"`` {line} ``" if "`" in line else f"`{line}`"
