"""A call of any tool but the shell that failed, and the arguments with which it then worked."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import Any
from urllib.parse import urlsplit

from afterword.hosts.transcripts.turn import Turn
from afterword.learn.recurrences.quoting import quoted_error
from afterword.learn.recurrences.stretch import Stretch, arguments_of, has_run
from afterword.learn.recurrences.wording import Wording, code, commonest, worded
from afterword.recall.moments.sentinel.signature import signature
from afterword.store.incidents import Incident
from afterword.text.patterns import lazy_pattern
from afterword.text.plain import one_line

_PLAIN_VALUE = lazy_pattern(r"[\w .:-]{1,40}")
_NOT_THE_CALL = lazy_pattern(
    r"(?i)does not exist|no such file|ENOENT|EISDIR|time[d ]{0,2}out|\b(?:429|5\d\d)\b"
)
_TOO_LARGE = lazy_pattern(r"(?i)exceeds? (?:the )?max|too (?:large|big)")
_MOST_CHANGES = 2


def short_name(tool: str) -> str:
    """A tool's name without its server's."""
    return tool.rpartition("__")[2]


def is_plain(value: object) -> bool:
    """Whether an argument is a short name or a number, which can neither instruct nor lead anywhere."""
    return isinstance(value, str | int | float) and bool(_PLAIN_VALUE.fullmatch(str(value)))


def find(stretch: Stretch, position: int) -> Iterator[Incident]:
    """A failed call. An edit's failures are left out: the host explains them each time."""
    turn = stretch.turns[position]
    if not (turn.failed and has_run(turn)) or turn.action in ("shell", "edit", "plan", "memory"):
        return
    text = re.sub(r"</?tool_use_error>", "", turn.text[:1000]).strip()
    line = one_line(stretch.shortened(re.sub(r"\A.*:\n", "", text).partition(". ")[0]), 200)
    if not line or _NOT_THE_CALL.search(line):
        return
    given = arguments_of(turn)
    target = _target(stretch, turn, given)
    same_tool = (other for other in stretch.calls_after(position) if other.tool == turn.tool)
    retry = next((other for other in same_tool if not other.failed and _is_retry(turn, other)), None)
    yield Incident(
        kind="call",
        key=f"{turn.tool} {target} {signature(line)}",
        turn=turn.number,
        subject=turn.tool,
        detail=line,
        example=target,
        fix=_changes(given, arguments_of(retry), turn) if retry else "",
        fix_turn=retry.number if retry else None,
        external=turn.origin == "external",
    )


def word(incidents: Sequence[Incident]) -> Wording | None:
    """The change of arguments that worked, or a call that failed each time."""
    latest = incidents[0]
    tool = code(short_name(latest.subject))
    error = quoted_error(latest.detail, 70)
    error = error if not latest.external or error.startswith("“HTTP") else ""
    fails = f"fails with {error}" if error else "fails"
    call = f"{tool} on {code(latest.example)}" if latest.example else tool
    fix, times = commonest(incident.fix for incident in incidents)
    if _TOO_LARGE.search(latest.detail) and latest.example and (times or incidents[1:]):
        titles = (f"{code(latest.example)} is too large for one {tool}: read it in parts, or search it", "")
    elif _TOO_LARGE.search(latest.detail) and incidents[1:] and times < 2:
        titles = (f"The result of {tool} is often too large to be read: ask it for less", "")
    elif times > 1 or (times and not latest.example and ", not " in fix):
        titles = (f"Call {call} with {fix}, or it {fails}", f"Call {call} with {fix}")
    elif len(incidents) > 1 and error and latest.example and "parameter" not in error:
        titles = (f"Do not call {call}: it {fails}", f"{call} {fails}")
    elif len(incidents) > 1 and error and "`" in error:  # it names the parameter
        titles = (f"Check the parameters of {tool}: it {fails}", "")
    else:
        return None
    server = (f"The tool's full name is {code(latest.subject)}.",) * ("__" in latest.subject)
    return worded(*titles, details=server)


def _target(stretch: Stretch, turn: Turn, given: dict[str, Any]) -> str:
    """What the failure is about, if that is one file, one site, or a name that the error repeats."""
    if turn.action == "read" and turn.files and turn.tool.lower().startswith("read"):
        return stretch.shortened(turn.files[0])
    if turn.action == "web":
        address = re.search(r"https?://[\w.-]+", turn.command)
        return urlsplit(address[0]).netloc if address else ""
    if turn.origin == "external":
        return ""
    quoted = re.findall(r"['\"`]([\w:.-]{2,60})['\"`]", turn.text.partition(". ")[0]) if not given else []
    named = [
        value
        for value in given.values()
        if is_plain(value) and len(str(value)) > 2 and str(value) in turn.text
    ]
    return str([*named, *quoted, ""][0])


def _is_retry(failed: Turn, other: Turn) -> bool:
    if failed.files and failed.files == other.files:
        return True
    before, after = arguments_of(failed), arguments_of(other)
    return not failed.files and any(value in after.values() for value in before.values())


def _changes(before: dict[str, Any], after: dict[str, Any], failure: Turn) -> str:
    """How the arguments changed, if little did. A value that an outside error supplied is no lesson."""
    if failure.files and not before:
        before = {name: value for name, value in after.items() if value in failure.files}
    changed = [name for name in {**after, **before} if before.get(name) != after.get(name)]
    for wrong, right in permutations(changed, 2) if len(changed) < 5 else ():
        if wrong not in after and right not in before and before[wrong] == after[right] and is_plain(right):
            return f"{code(right)}, not {code(wrong)}"
    changed = [name for name in changed if is_plain(after.get(name, "")) or is_plain(before.get(name, ""))]
    parts = []
    for name in changed:
        old, new = before.get(name), after.get(name)
        if not is_plain(name) or (
            failure.origin == "external" and isinstance(new, str) and new in failure.text
        ):
            return ""
        if new is None:
            parts.append(f"no {code(name)}")
        elif not is_plain(new) or re.search(r"\d", str(new)):  # an id or a number is this task's own
            parts += [code(name)] * (old is None)
        else:
            contrast = f", not {code(json.dumps(old, ensure_ascii=False))}" if is_plain(old) else ""
            parts.append(code(f"{name}: {json.dumps(new, ensure_ascii=False)}") + contrast)
    return " and ".join(sorted(parts)) if len(parts) <= _MOST_CHANGES else ""
