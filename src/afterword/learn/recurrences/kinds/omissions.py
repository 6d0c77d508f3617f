"""What the person had to name: a check or a document that the agent left out, or the right program.

All are read from what the agent did next, so they need no knowledge of the person's language.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import islice
from pathlib import PurePosixPath

from afterword.hosts.transcripts.turn import Turn
from afterword.learn.recurrences.commands import CHECKING, as_launched, name_of, parts_of, workers_of
from afterword.learn.recurrences.requests import is_forbidding
from afterword.learn.recurrences.stretch import Stretch
from afterword.learn.recurrences.wording import Wording, as_said, code, commonest, worded
from afterword.recall.moments.shell import Command
from afterword.store.incidents import Incident
from afterword.text.patterns import lazy_pattern
from afterword.text.plain import one_line
from afterword.text.terms import terms

_LONGEST_PROMPT = 200
_FIRST_CALLS = 4
_GENERATES = lazy_pattern(r"gen|migrat|changeset")
_DOCUMENT = lazy_pattern(r"(?!(?:CLAUDE|AGENTS|GEMINI|SKILL|MEMORY|TODO|PLAN|TASK)S?\.)[A-Z_]{4,}(?:\.\w+)*")


def find(stretch: Stretch, position: int) -> Iterator[Incident]:
    """What the agent did first on a short prompt, if it should have come with the agent's last change."""
    prompt, said = stretch.turns[position], stretch.typed(position)
    if not 0 < len(said) <= _LONGEST_PROMPT:
        return
    words, before = set(terms(said)), stretch.calls_before(position)
    incident = Incident(kind="step", key="", turn=prompt.number, subject="", detail=one_line(said, 200))
    for place, turn in enumerate(islice(stretch.calls_after(position), _FIRST_CALLS)):
        if turn.action == "edit":
            if document := _left_behind(stretch, turn, before, words):
                yield replace(incident, kind="document", key=document, subject=document)
            return
        for step in _steps([turn]):
            task = name_of(step).split()[-1]
            if not turn.failed and (wrong := _replaced(step, _steps(before[-2:]), said)):
                right = step.words[0]
                yield replace(incident, kind="swap", key=f"{wrong} {right}", subject=f"{right}, not {wrong}")
            elif _is_asked_for(task, said, fails=turn.failed and not place) and (
                edited := _unchecked(step, before)
            ):
                family = name_of(step).partition(":")[0]  # `test` and `test:ci` are one wish
                yield replace(incident, key=family, subject=as_launched(step), example=edited)


def word_step(incidents: Sequence[Incident]) -> Wording | None:
    """A check that the person had to ask for, or to report as failing, in two sessions."""
    spelled_out = [each.subject for each in incidents if each.subject in each.detail]
    command, _ = commonest([*spelled_out, *(each.subject for each in incidents)])
    wording = worded(
        f"Run {code(command)} before you call a change done: the user keeps having to ask",
        details=[as_said(each.detail for each in incidents)],
    )
    ending, times = commonest(incident.example for incident in incidents)
    checks = (f"finish *{ending} needs run {name_of(parts_of(command)[0])}",) * (times > 2 and ending != ".")
    return replace(wording, checks=checks) if wording and incidents[1:] else None


def word_document(incidents: Sequence[Incident]) -> Wording | None:
    """A file such as the changelog, which the person had to ask to have brought up to date."""
    title = f"Update {code(incidents[0].subject)} along with a change: the user keeps having to ask"
    return worded(title, details=[as_said(each.detail for each in incidents)]) if incidents[1:] else None


def word_swap(incidents: Sequence[Incident]) -> Wording | None:
    """The program that the person named in place of the one that the agent had just used."""
    wrong, right = incidents[0].key.split()
    return worded(f"Use {code(right)} here, not {code(wrong)}")


def _steps(turns: Sequence[Turn]) -> list[Command]:
    return [step for turn in turns if turn.action == "shell" for step in workers_of(turn.command)]


def _is_asked_for(task: str, said: str, *, fails: bool) -> bool:
    """Whether the prompt names a check. In another script it cannot, and the check's failure must do."""
    is_named = set(terms(task)) <= set(terms(said)) or (fails and not said.isascii())
    return is_named and not is_forbidding(said) and bool(CHECKING.search(task) or _GENERATES.search(task))


def _left_behind(stretch: Stretch, edit: Turn, before: Sequence[Turn], words: set[str]) -> str:
    """The document that an edit changes, if the person named it after other files were changed."""
    edited = {path for turn in before if turn.action == "edit" for path in turn.files}
    for path in edit.files if edited and edited.isdisjoint(edit.files) else ():
        name = PurePosixPath(path).name
        if _DOCUMENT.fullmatch(name) and set(terms(name.partition(".")[0])) <= words:
            return stretch.relative(path, stretch.start)
    return ""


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
