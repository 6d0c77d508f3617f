"""The command that did a failed one's job, and what the agent changed to make it work."""

import operator
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import takewhile

from afterword.hosts.transcripts.turn import Turn
from afterword.learn.recurrences.commands import is_worker, name_of, parts_of, typed
from afterword.learn.recurrences.stretch import Stretch, has_run
from afterword.learn.recurrences.wording import code
from afterword.recall.moments.sentinel.output import is_about_code, is_test_run, readable_lines
from afterword.recall.moments.shell import Command
from afterword.text.patterns import lazy_pattern

_MOST_TRIES = 4
_LONGEST_FIX = 90
_EVERYDAY = lazy_pattern(
    r"git\b(?! (?:submodule|lfs|read-tree))|mkdir|touch|sleep|wait|lsof|which|whereis|curl"
)
_OTHER_TASKS = ("test", "build", "dev", "start", "install", "help", "tasks", "list")
_SETS_UP = ("source", ".", "export", "unset", "cd")
_VERBOSITY = lazy_pattern(r"-(?:v+|q|x|s|count|timeout|-verbose|-quiet|-tb|-no-color|-color)(?:=|$)")
# With these a command does less, or gets round a check, and so proves nothing about the failure.
_EVADES = lazy_pattern(
    r"-(?:k|t|f|run|-filter|-grep|-lf|-deselect|-ignore\S*|-exclude\S*|-force\S*|-no-verify"
    r"|-no-gpg-sign|-skip\S*"
    r"|-insecure|-break-\S*|-admin|-help|-version|-dry-run|-passWith\S*|DskipTests)(?:=|$)|sudo$"
    r"|\w*(?:DEBUG|SKIP|HUSKY|LEFTHOOK|VERIFY|REJECT)\w*=|.*(?:://(?=\w)(?!localhost\b|127\.0\.0\.1\b)"
    r"|\[REDACTED)"
)


@dataclass(frozen=True)
class Retry:
    """A call that worked, the part of it that did the job, and what else was run since the failure."""

    failure: Turn
    failed: Command
    turn: Turn
    step: Command
    between: tuple[Command, ...]


def retry_of(
    stretch: Stretch, position: int, failed: Command, complaint: str, unknown: str = ""
) -> Retry | None:
    """The first later command with the same job and without the complaint, unless code was edited first.

    `unknown` is the word that the complaint was about, if it was about one.
    """
    failure, between, tries = stretch.turns[position], list[Command](), 0
    known = {part.words for part in parts_of(failure.command)}
    for turn in stretch.calls_after(position):
        if (turn.action == "edit" and not turn.failed) or tries == _MOST_TRIES:
            return None
        if turn.action != "shell" or not has_run(turn):
            continue
        parts = parts_of(turn.command)
        step = next((part for part in parts if _is_same_job(failed, part, unknown)), None)
        has_worked = complaint not in turn.text and _has_got_through(stretch, turn, failure)
        if has_worked:
            earlier = parts[: parts.index(step)] if step else parts
            between += (part for part in earlier if part.words not in known and _is_remedy(part))
        if step and has_worked:
            return Retry(failure, failed, turn, step, tuple(between))
        tries += bool(step)
    return None


def fix_of(stretch: Stretch, retry: Retry) -> str:
    """What changed, as words that follow "Run X": with, without, as, like, from or after something.

    It is "" for a plain retry, for a way round a check, and for what the failure's own output advised.
    """
    before = list(map(stretch.shortened, retry.failed.words))
    after = list(map(stretch.shortened, retry.step.words))
    added = added_words(before, after)
    if any(map(_EVADES.match, added)):
        return ""
    has_operands = set(_operands(before)) <= set(after)
    if has_operands and added and all(map(_is_setting, added)):
        how, what = "with", added
    elif launcher := _launcher(before, after):
        how, what = "as", launcher
    elif has_operands and not added and (remedy := _remedy(retry)):
        if remedy.core[0] == "cd":
            return _folder(stretch, retry, remedy)
        how, what = "after", list(map(stretch.shortened, remedy.words))
    elif has_operands and not added and (dropped := added_words(after, before)):
        return f"without {code(typed(dropped))}" if len(dropped) == 1 else ""
    elif added and not is_advised(retry, added):
        how, what = "like", after
    else:
        return ""
    is_wrapper = how == "as" and retry.step.core == retry.failed.core
    if (is_advised(retry, what if how == "with" else [" ".join(what[:3])]) and not is_wrapper) or any(
        map(_EVADES.match, what)
    ):
        return ""
    return f"{how} {code(typed(what))}" if len(typed(what)) <= _LONGEST_FIX else ""


def is_advised(retry: Retry, texts: Sequence[str]) -> bool:
    """Whether the failure's output has any of these. What a tool advises never becomes a lesson."""
    return any(re.search(rf"(?<![\w-]){re.escape(text)}(?![\w-])", retry.failure.text) for text in texts)


def replacement(retry: Retry, name: str) -> str:
    """What stands in the retry where the failed command had a name, if that is a word or two."""
    before, after = (
        re.findall(r"[\w@./:=-]+", " ".join(part.core))[:200] for part in (retry.failed, retry.step)
    )
    for change, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        if change == "replace" and any(_has(word, name) for word in before[start:end]):
            old, new = before[start:end], after[new_start:new_end]
            if len(old) == len(new):
                new = [two for one, two in zip(old, new, strict=True) if _has(one, name)][:1]
            text = " ".join(new) if len(new) <= 2 and not any(map(_EVADES.match, new)) else ""
            is_respelled = SequenceMatcher(None, name, text).ratio() > 0.6
            is_alike = name.startswith("-") == text.startswith("-") and len(text) < 40 and name != text
            return text if is_alike and (is_respelled or not is_advised(retry, new)) else ""
    return ""


def added_words(before: Sequence[str], after: Sequence[str]) -> list[str]:
    """The words that only the second command has, less those for verbosity. A new option keeps its value."""
    added: list[str] = []
    for previous, word in zip(["", *after], after, strict=False):
        if word in before:
            continue
        if added[-1:] == [previous] and re.fullmatch(r"--?[\w-]+", previous) and not word.startswith("-"):
            added[-1:] = [f"{previous}={word}" if len(previous) > 2 else previous + word]
        else:
            added.append(word)
    return [word for word in added if not _VERBOSITY.match(word)]


def _has_got_through(stretch: Stretch, turn: Turn, failure: Turn) -> bool:
    """Whether a call worked, or at least came as far as the code, as the failure did not."""
    return stretch.diagnosis(turn).kind == "benign" or (_judges_code(turn) and not _judges_code(failure))


def _judges_code(turn: Turn) -> bool:
    lines = readable_lines(turn.text)
    has_passes = is_test_run(lines) and bool(re.search(r"(?i)\bpass|\bok\b", turn.text))
    return has_passes or any(map(is_about_code, lines))


def _has(word: str, name: str) -> bool:
    """`-oP` has `-P`."""
    return name in word or bool(re.fullmatch(r"-\w", name) and re.fullmatch(rf"-\w*{name[1]}\w*", word))


def _is_setting(word: str) -> bool:
    return bool(re.match(r"--?\w|[A-Z_][A-Z\d_]*=", word))


def _operands(words: Sequence[str]) -> list[str]:
    return [word for word in words if not _is_setting(word)]


def _launcher(before: list[str], after: list[str]) -> list[str]:
    """How the retry starts, if only that differs: `uv run pytest` for `pytest`, `python3` for `python`."""
    shared = sum(takewhile(bool, map(operator.eq, reversed(before), reversed(after))))
    old, new = before[: len(before) - shared], after[: len(after) - shared]
    if before[0] in after[1:7]:
        return after[: after.index(before[0]) + 1]
    if _program(before[0]) == _program(after[0]) and before[0] != after[0]:
        return after[:1]
    if not (shared and new and len(old) <= 3 and len(new) <= 4) or (before[0] == after[0] and len(old) > 1):
        return []
    return after[: len(new) + (len(old) > 1 or before[0] == after[0])]


def _program(word: str) -> str:
    """A program without its folder or version: `./gradlew` is `gradle`, and `python3.12` is `python`."""
    return re.sub(r"(?:[\d.]+|w|\.exe|\.cmd)$", "", os.path.basename(word))


def _is_same_job(failed: Command, other: Command, unknown: str) -> bool:
    """Whether a command does what the failed one was to do, whatever its variables, options or launcher."""
    if {"--help", "-h", "--version", "which", "command", "type"} & (set(other.words) - set(failed.words)):
        return False
    one, two = (_operands(part.core) or list(part.core) for part in (failed, other))
    if set(one) <= set(two) or (len(one) > 1 and one[1:] == two[1 - len(one) :] and is_worker(other)):
        return True
    if (
        unknown in one
        and len(one) == len(two)
        and all(a in (b, unknown) for a, b in zip(one, two, strict=True))
    ):
        task = two[one.index(unknown)]
        return task not in _OTHER_TASKS or task in unknown
    first, second = [re.findall(r"\w+", " ".join(part.core))[:200] for part in (failed, other)]
    is_same_program = _program(one[0]) == _program(two[0])
    if is_same_program and one[0] != two[0]:
        return True
    is_other_task = name_of(failed) != name_of(other) and (
        SequenceMatcher(None, name_of(failed)[len(one[0]) :], name_of(other)[len(two[0]) :]).ratio() < 0.7
    )
    return (
        is_same_program
        and not is_other_task
        and SequenceMatcher(None, first, second).ratio() > (0.7 if unknown else 0.55)
    )


def _is_remedy(part: Command) -> bool:
    return (part.core[0] in _SETS_UP or is_worker(part)) and not _EVERYDAY.match(name_of(part))


def _remedy(retry: Retry) -> Command | None:
    """The one command that was run in between. Of several, none can be credited."""
    distinct = {part.words: part for part in retry.between}
    return next(iter(distinct.values())) if len(distinct) == 1 else None


def _folder(stretch: Stretch, retry: Retry, change: Command) -> str:
    target = os.path.normpath(os.path.join(retry.failure.cwd or stretch.start, *change.core[1:2]))
    folder = stretch.relative(target, "")
    return (
        "from the repository's root"
        if target == stretch.root
        else f"from {code(folder + '/')}" * bool(folder)
    )
