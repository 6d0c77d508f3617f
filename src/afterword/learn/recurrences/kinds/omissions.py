"""A command that the person had to name: a check that the agent left out, or a program to use for another.

Both are read from what the agent did next, so they need no knowledge of the person's language.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import PurePosixPath

from afterword.hosts.transcripts.turn import Turn
from afterword.learn.recurrences.commands import CHECKING, as_launched, name_of, workers_of
from afterword.learn.recurrences.stretch import Stretch
from afterword.learn.recurrences.wording import Wording, code, commonest, worded
from afterword.recall.moments.shell import Command
from afterword.store.incidents import Incident
from afterword.text.plain import one_line
from afterword.text.terms import terms

_LONGEST_PROMPT = 200
_FIRST_CALLS = 3


def find(stretch: Stretch, position: int) -> Iterator[Incident]:
    """The commands that a short prompt names, and that the agent then ran."""
    prompt, said = stretch.turns[position], stretch.typed(position)
    if not 0 < len(said) <= _LONGEST_PROMPT:
        return
    words, before = set(terms(said)), stretch.calls_before(position)
    incident = Incident(kind="step", key="", turn=prompt.number, subject="", detail=one_line(said, 200))
    for turn in list(stretch.calls_after(position))[:_FIRST_CALLS]:
        if turn.action == "edit":
            return
        for step in _steps([turn]):
            launched, task = as_launched(step), name_of(step).split()[-1]
            if not turn.failed and (wrong := _replaced(step, _steps(before[-2:]), said)):
                right = step.words[0]
                yield replace(incident, kind="swap", key=f"{wrong} {right}", subject=f"{right}, not {wrong}")
            elif CHECKING.search(task) and set(terms(task)) <= words and (edited := _unchecked(step, before)):
                yield replace(
                    incident, key=name_of(step), subject=launched, example=edited, fix_turn=turn.number
                )


def word_step(incidents: Sequence[Incident]) -> Wording | None:
    """A check that the person had to ask for, or to report as failing, in two sessions."""
    command = incidents[0].subject
    wording = worded(f"Run {code(command)} before you call a change done: the user keeps having to ask")
    ending, times = commonest(incident.example for incident in incidents)
    checks = (f"finish *{ending} needs run {incidents[0].key}",) * (times > 2 and ending != ".")
    return replace(wording, checks=checks) if wording and incidents[1:] else None


def word_swap(incidents: Sequence[Incident]) -> Wording | None:
    """The program that the person named in place of the one that the agent had just used."""
    wrong, right = incidents[0].key.split()
    return worded(f"Use {code(right)} here, not {code(wrong)}")


def _steps(turns: Sequence[Turn]) -> list[Command]:
    return [step for turn in turns if turn.action == "shell" for step in workers_of(turn.command)]


def _replaced(step: Command, earlier: Sequence[Command], said: str) -> str:
    """The program of an earlier command that this one repeats under the program that the person named."""
    program = step.words[0]
    if not re.fullmatch(r"[a-z][\w-]+", program) or not re.search(
        rf"(?ai)(?<![\w-]){program}(?![\w-])", said
    ):
        return ""
    for old in earlier:
        is_same_work = (
            len(step.words) > 1 and SequenceMatcher(None, old.words[1:], step.words[1:]).ratio() >= 0.5
        )
        if (
            is_same_work
            and "git" not in (program, old.words[0])
            and re.fullmatch(r"[a-z][\w-]+", old.words[0])
            and program not in old.words
        ):
            return old.words[0]
    return ""


def _unchecked(step: Command, before: Sequence[Turn]) -> str:
    """The ending of the file that was edited last, if the command has not been run since."""
    for turn in reversed(before):
        if turn.action == "edit" and turn.files and not turn.failed:
            return PurePosixPath(turn.files[0]).suffix or "."
        if name_of(step) in map(name_of, _steps([turn])):
            break
    return ""
