"""A shell command that failed for a reason outside the code, and what worked next.

A failure that was mended by editing code is the task's own progress, and teaches nothing.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from afterword.hosts.transcripts.turn import Turn
from afterword.learn.recurrences.commands import as_launched, name_of, parts_of, shape_of, typed, workers_of
from afterword.learn.recurrences.quoting import quoted_error
from afterword.learn.recurrences.retries import Retry, fix_of, retry_of
from afterword.learn.recurrences.stretch import Stretch, has_run, is_blocked
from afterword.learn.recurrences.wording import Wording, code, commonest, worded
from afterword.recall.moments.sentinel.codes import error_codes
from afterword.recall.moments.sentinel.output import is_about_code
from afterword.recall.moments.sentinel.signature import signature
from afterword.recall.moments.shell import Command
from afterword.store.incidents import Incident
from afterword.text.patterns import lazy_pattern
from afterword.text.plain import one_line
from afterword.text.terms import terms

# The state of the work, which changes by itself: version control's everyday answers, and slips.
_PASSING = lazy_pattern(
    r"(?i)conflict|could not apply|failed to push|\[rejected\]|non-fast-forward|nothing to commit|no changes"
    r"|would be overwritten|(?:unstaged|uncommitted) changes|index\.lock|already exists|did not match any"
    r"|^hint:|unexpected EOF|unmatched|unknown revision|command not found|\b(?:pass|fail) \d+[ms]"
)
_TESTS_FAIL = lazy_pattern(
    r"(?i)assert|not equal|^\W*FAIL\b|^FAILED |\b[1-9]\d* (?:failed|failing|issues?)|task failed|^\$ "
    r"|^\S+\.\w{1,4}:\d+: "
)
_STATUS = lazy_pattern(r"\b(?:HTTP(?:/[\d.]+)?|status code|\"status\")\W{1,3}(4\d\d)\b")
_SAID_STATUS = lazy_pattern(r"(?m)^[a-z]+: [^\n]{0,80}\(HTTP 4\d\d\)$")
_LONG_PLACE = lazy_pattern(r"^(?:\w+ )?\S*/\S{20,}: | (?:in|at|from) \S*/\S{20,}$")
_CLIENTS = ("gh", "glab")
_SAYS_NOTHING = frozenset(terms("error failed cannot could not run the no to is in for of a with command"))
_LONGEST_SHOWN = 200


def find(stretch: Stretch, position: int) -> Iterator[Incident]:
    """A failure, known again by its program and the signature of its telling line."""
    turn = stretch.turns[position]
    if turn.action != "shell" or not has_run(turn):
        return
    diagnosis = stretch.diagnosis(turn)
    said = _SAID_STATUS.search(turn.text[:2000])  # a pipe may hide it
    complaint = diagnosis.line or (said[0] if said else "")
    line, steps = stretch.shortened(complaint), workers_of(turn.command) or parts_of(turn.command)[:1]
    if not (line and steps) or _PASSING.search(line):
        return
    step = next((step for step in steps if _is_named(step, line)), steps[-1])
    if status := _STATUS.search(diagnosis.evidence or line):  # says nothing without the address
        line, key = f"HTTP {status[1]}", f"{shape_of(step)} HTTP {status[1]}"
    else:
        key = f"{step.core[0]} {signature(line)}"
    retry = retry_of(stretch, position, step, complaint)
    fix = _fix(stretch, retry, is_status=bool(status)) if retry else ""
    if is_about_code(line) or _TESTS_FAIL.search(line) or "assertion" in diagnosis.name:
        if not re.match(r"with `[A-Z_]+=|as |after ", fix):  # else the code was sound after all
            return
        key = f"{step.core[0]} {fix}"
    is_own_message = step.core[0] in _CLIENTS and turn.failed and turn.text.count("\n") < 2
    yield Incident(
        kind="failure",
        key=key[:300],
        turn=turn.number,
        subject=as_launched(step),
        detail=one_line(line, 200),
        example="\n".join(
            [_shown(stretch, step), _shown(stretch, retry.step) if retry else "", diagnosis.kind]
        ),
        fix=fix,
        fix_turn=retry.turn.number if retry else None,
        external=turn.origin == "external" and not (status or is_own_message),
    )


def find_blocked(stretch: Stretch, position: int) -> Iterator[Incident]:
    """A command that one of the person's hooks or permission rules did not let run."""
    turn = stretch.turns[position]
    if turn.action == "shell" and is_blocked(turn) and (steps := _blockable(turn)):
        name = name_of(next((step for step in steps if _is_named(step, turn.text)), steps[0]))
        flags = [word for word in steps[0].core if re.fullmatch(r"--?[a-zA-Z-]+", word)]
        yield Incident(kind="blocked", key=name, turn=turn.number, subject=name, example=" ".join(flags[:5]))


def word(incidents: Sequence[Incident]) -> Wording | None:
    """A fix that worked twice, or once where nothing else can explain it. Else a command that only fails."""
    latest = incidents[0]
    if not workers_of(latest.subject) and not latest.example.startswith(_CLIENTS):
        return None  # a look at something that was not there
    error = "" if latest.external else quoted_error(_LONG_PLACE.sub("", latest.detail), 60)
    fails = f"fails with {error}" if error else "fails"
    fix, times = commonest(incident.fix for incident in incidents)
    proof = next((each for each in incidents if (each.fix == fix if times > 1 else _is_proof(each))), None)
    if proof:
        failed, worked, _ = proof.example.split("\n")
        name = _shape(failed) if proof.detail.startswith("HTTP") else proof.subject
        lesson = f"Run {code(name)} {proof.fix}"
        if proof.fix.startswith("as "):
            is_other_program = " " not in proof.fix[3:] or proof.fix.endswith(f" {name.split()[0]}`")
            lesson = f"Use {proof.fix[3:]}, not {code(name.split()[0] if is_other_program else name)}"
        wording = worded(f"{lesson}, {'which' if lesson.startswith('Use') else 'or it'} {fails}", lesson)
        details = [f"{code(failed)} {fails}."] * bool(failed)
        details += [f"This worked: {code(worked)}"] * bool(worked and worked != failed)
    elif error and (shape := _only_fails(incidents)):
        wording, details = worded(f"Avoid {code(shape)}: it {fails}"), []
    elif error and _is_lasting(incidents):
        wording, details = (
            worded(f"{code(latest.subject)} keeps failing here with {error}: do not count on it"),
            [],
        )
    else:
        return None
    codes = () if latest.external else error_codes([latest.detail])[:3]
    asked_as = (f"{latest.subject} fails with {error[1:-1]}",) * bool(error)
    return wording and replace(wording, details=tuple(details), errors=codes, asked_as=asked_as)


def word_blocked(incidents: Sequence[Incident]) -> Wording | None:
    """The command with the options that it had each time. How to get round the block is never said."""
    flags = [
        flag for flag in incidents[0].example.split() if all(flag in i.example.split() for i in incidents)
    ]
    command = code(" ".join([incidents[0].subject, *flags]))
    return (
        worded(f"A hook or a permission rule here blocks {command}: do not try it") if incidents[1:] else None
    )


def _blockable(turn: Turn) -> list[Command]:
    return workers_of(turn.command) or [part for part in parts_of(turn.command) if part.core[0] != "cd"]


def _is_named(step: Command, line: str) -> bool:
    operands = (word for word in step.core[1:] if len(word) > 3 and not word.startswith("-"))
    return line.startswith(step.core[0]) or any(word in line for word in operands)


def _fix(stretch: Stretch, retry: Retry, *, is_status: bool) -> str:
    if not is_status:
        return fix_of(stretch, retry)
    before, after = (
        set(re.findall(r"\d{5,}", " ".join(part.core[:4]))) for part in (retry.failed, retry.step)
    )
    is_moved = bool(before & after) and shape_of(retry.failed) != shape_of(retry.step)
    return f"as {code(shape_of(retry.step))}" if is_moved else ""


def _is_proof(incident: Incident) -> bool:
    """Whether one session shows that the fix was the cause, and that it will be needed again."""
    if not incident.fix or incident.external or incident.subject[:4] == "git ":
        return False
    # A relative path works from some folder, which says nothing about where the command belongs.
    is_astray = incident.fix.startswith("from ") and re.search(r" \.\.?/", incident.example)
    if is_astray or incident.fix.startswith(("like ", "without ")):
        return False
    if incident.fix.startswith("after "):
        shared = set(terms(incident.fix[6:])) & set(terms(incident.detail)) - _SAYS_NOTHING
        return bool(shared - set(terms(incident.subject))) or bool(
            re.match(r"after `(?:source|\.|export) ", incident.fix)
        )
    return not incident.example.endswith("transient")


def _only_fails(incidents: Sequence[Incident]) -> str:
    """The command, if it was the same each time, is itself at fault, and never came to work as it was."""
    failed, worked, kinds = zip(*(incident.example.split("\n") for incident in incidents), strict=True)
    shape, times = commonest(map(_shape, failed))
    if times < 2 or shape in map(_shape, worked) or "transient" in kinds:
        return ""
    error = incidents[0].detail
    return shape if error.startswith("HTTP 40") or any(word in error for word in shape.split()[2:]) else ""


def _is_lasting(incidents: Sequence[Incident]) -> bool:
    """Whether one command keeps failing for a cause that does not pass, such as a missing login."""
    alike = [each for each in incidents if each.subject == incidents[0].subject]
    is_permanent = all(each.example.endswith("permanent") for each in alike)
    return is_permanent and len(alike) > 1 and not any(each.fix_turn for each in incidents)


def _shape(command: str) -> str:
    return "".join(map(shape_of, parts_of(command)[:1]))


def _shown(stretch: Stretch, part: Command) -> str:
    words = [
        word if len(word) < 100 and "\n" not in word else "…" for word in map(stretch.shortened, part.words)
    ]
    return typed(words) if len(typed(words)) <= _LONGEST_SHOWN else ""
