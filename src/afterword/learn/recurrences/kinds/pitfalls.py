"""A failure whose cause is well known. `pitfalls.toml` lists them, each with its lesson."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from afterword.learn.recurrences.commands import as_launched, workers_of
from afterword.learn.recurrences.kinds import failures
from afterword.learn.recurrences.stretch import Stretch, has_run
from afterword.learn.recurrences.wording import Wording, code, commonest, worded
from afterword.recall.moments.sentinel.output import plain_lines
from afterword.store.incidents import Incident

_READ = 2_000
"""Characters at each end of an output."""


@dataclass(frozen=True)
class _Pitfall:
    output: str
    lesson: str
    command: str = ""
    sessions: int = 1
    remedy: str = ""
    unless_fixed: bool = False


def find(stretch: Stretch, position: int) -> Iterator[Incident]:
    """The pitfall that a call's result shows. A file that merely mentions one is no failure."""
    turn = stretch.turns[position]
    if turn.action != "shell" or not has_run(turn):
        return
    is_shown_text = not workers_of(turn.command) and len(turn.text) > 300
    if not turn.failed and is_shown_text:
        return
    ends = turn.text if len(turn.text) < 2 * _READ else f"{turn.text[:_READ]}\n{turn.text[-_READ:]}"
    text = "\n".join(plain_lines(ends))
    for name, pitfall in _pitfalls().items():
        is_possible = re.search(pitfall.command, turn.command[:_READ])
        if is_possible and (found := re.search(pitfall.output, text, re.MULTILINE)):
            if pitfall.unless_fixed and any(each.fix for each in failures.find(stretch, position)):
                return
            names = [
                as_launched(step) for step in workers_of(turn.command)[-1:] if "{command}" in pitfall.lesson
            ]
            lesson = pitfall.lesson.format(*found.groups(), command="".join(names) or "the shell")
            later = stretch.calls_after(position) if pitfall.remedy else ()
            steps = (step for call in later if call.action == "shell" for step in workers_of(call.command))
            fix = next(
                (as_launched(step) for step in steps if re.search(pitfall.remedy, " ".join(step.core))), ""
            )
            yield Incident(
                kind="pitfall",
                key=" ".join([name, *found.groups(), *names]),
                turn=turn.number,
                subject=lesson,
                fix=fix,
            )
            return


def word(incidents: Sequence[Incident]) -> Wording | None:
    """The pitfall's lesson, once it has happened often enough."""
    pitfall = _pitfalls().get(incidents[0].key.split()[0])
    if pitfall is None or len(incidents) < pitfall.sessions:
        return None
    lesson, fix = incidents[0].subject, commonest(incident.fix for incident in incidents)[0]
    return worded(f"{lesson} without {code(fix)}" * bool(fix), lesson)


@cache
def _pitfalls() -> dict[str, _Pitfall]:
    listed = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {name: _Pitfall(**fields) for name, fields in listed.items()}
