"""A path that the agent tried and that is not there, and the one that it wanted."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import PurePosixPath

from afterword.hosts.transcripts.turn import Turn
from afterword.learn.recurrences.commands import parts_of
from afterword.learn.recurrences.stretch import Stretch, arguments_of, has_run
from afterword.learn.recurrences.wording import Wording, code, commonest, worded
from afterword.store.incidents import Incident
from afterword.text.patterns import lazy_pattern

_ABSENT = lazy_pattern(
    r"(?i)(?:file|path|directory) (?:does not exist|not found)|no such file|did not match any file"
    r"|not in the working tree|cannot find (?:the )?(?:path|file)|no files found"
)
_PLAIN_PATH = lazy_pattern(r"[\w.@~/\[\]()$+-]{2,200}")
_CALLS_TO_FIND_IT = 6
_FEW_FILES = 4
_ALIKE = 0.6


def find(stretch: Stretch, position: int) -> Iterator[Incident]:
    """A wrong guess at a path, or a right one from the wrong folder."""
    turn = stretch.turns[position]
    if not has_run(turn) or not _ABSENT.search(turn.text[:2000]):
        return
    folder = stretch.folder_at(position)
    for tried in _absent_paths(turn)[:2]:
        path = stretch.relative(tried, folder)
        is_astray = folder != stretch.start and os.path.lexists(os.path.join(stretch.start, tried))
        if path and is_astray and not os.path.isabs(tried):
            where = stretch.relative(".", folder)
            yield Incident(kind="folder", key="", turn=turn.number, subject=tried, example=where)
        elif path and (missing := _topmost_missing(stretch.root, path)):
            right, found_in = _wanted(stretch, position, path, missing)
            incident = Incident(kind="path", key=missing, turn=turn.number, subject=missing, detail=path)
            incident = replace(incident, fix=right, fix_turn=found_in, example=_beside(stretch.root, missing))
            yield incident
            if right and os.path.dirname(right) == os.path.dirname(path):
                yield replace(incident, kind="guess", key=right)


def word(incidents: Sequence[Incident]) -> Wording | None:
    """One path that was tried again and again, with where to look instead."""
    missing, (right, times) = incidents[0].subject, commonest(incident.fix for incident in incidents)
    parent, beside = os.path.dirname(missing), incidents[0].example
    if len(incidents) < 2 and (parent or _likeness(missing, right) < 1):  # a settings file is wanted again
        return None
    if any(incident.detail != missing for incident in incidents) or "." not in os.path.basename(missing):
        folder, _ = commonest(os.path.dirname(incident.fix) + "/" for incident in incidents if incident.fix)
        absent, instead = (
            f"{code(missing + '/')} folder",
            f"look in {code(folder)} instead" * (len(folder) > 1),
        )
    elif times > 1 or _likeness(missing, right) > _ALIKE:
        return worded(*_not_named(right, [missing]), triggers=[f"missing {missing}"])
    else:
        absent, instead = code(missing), f"that folder holds {beside}" * bool(beside)
    if not instead.startswith("look") and len(incidents) < 3:
        return None
    return worded(f"There is no {absent}: {instead or 'do not look for it'}", triggers=[f"missing {missing}"])


def word_guesses(incidents: Sequence[Incident]) -> Wording | None:
    """One file that was looked for under several names."""
    wrong = list(dict.fromkeys(incident.subject for incident in incidents))
    triggers = (f"missing {path}" for path in wrong[:5])
    return worded(*_not_named(incidents[0].fix, wrong), triggers=triggers) if wrong[1:] else None


def word_folder(incidents: Sequence[Incident]) -> Wording | None:
    """Relative paths that failed after a `cd`."""
    if len(incidents) < 2:
        return None
    latest = incidents[0]
    return Wording(
        title="The shell stays in its folder after a `cd`, and relative paths then fail: use absolute paths",
        details=(
            f"{code(latest.subject)} was not found: the shell was still in {code(latest.example or '.')}.",
        ),
    )


def _not_named(right: str, wrong: Sequence[str]) -> Iterator[str]:
    names = [
        code(os.path.basename(path) if os.path.dirname(path) == os.path.dirname(right) else path)
        for path in wrong
    ]
    return (f"The file is {code(right)}, not {' or '.join(names[:most])}" for most in (2, 1))


def _absent_paths(turn: Turn) -> list[str]:
    """The paths of a call that its result says are not there."""
    if turn.action == "shell":
        complaints = "\n".join(line for line in turn.text[:2000].splitlines() if _ABSENT.search(line))
        named = set(_PLAIN_PATH.findall(complaints))
        words = []
        for part in parts_of(turn.command):
            words += [word for word in part.words[1:] if word in named and "$" not in word]
            if part.core[0] == "cd":  # what follows is relative to somewhere else
                break
        return words
    if turn.action not in ("read", "edit") or len(turn.text) > 500:
        return []
    if turn.failed:
        return list(turn.files[:1])
    pattern = str(arguments_of(turn).get("pattern", ""))  # a glob finds nothing in a folder that is not there
    fixed = re.split(r"[*?{\[]", pattern)[0].rpartition("/")[0]
    return [os.path.join(*turn.files[:1], fixed, "*")] if fixed and "glob" in turn.tool.lower() else []


def _topmost_missing(root: str, path: str) -> str:
    """The shortest start of a path that is not in the checkout. All of it, if the checkout is gone."""
    if not os.path.isdir(root):
        return "" if path.endswith("*") else path
    starts = [*map(str, reversed(PurePosixPath(path).parents)), path.removesuffix("/*")]
    return next((start for start in starts if not os.path.lexists(os.path.join(root, start))), "")


def _wanted(stretch: Stretch, position: int, path: str, missing: str) -> tuple[str, int | None]:
    """The file that the agent opened instead, with the turn; else one of the same name but for its ending."""
    best: tuple[float, str, int | None] = (0, "", None)
    calls = [turn for turn in stretch.calls_after(position) if not turn.failed][:_CALLS_TO_FIND_IT]
    for turn in calls:
        names = (
            [w for part in parts_of(turn.command) for w in part.words[1:]] if turn.action == "shell" else []
        )
        for name in [*turn.files, *names[:20]]:
            other = stretch.relative(name, turn.cwd or stretch.start)
            likeness = _likeness(path, other) if PurePosixPath(other).suffix and "*" not in other else 0
            if likeness > best[0] and not f"{other}/".startswith(f"{missing}/"):
                best = (likeness, other, turn.number)
    siblings = (os.path.join(os.path.dirname(missing), name) for name in _listing(stretch.root, missing))
    twin = next((other for other in siblings if _likeness(missing, other) == 1), "")
    return (twin, None) if twin and twin != best[1] else best[1:]


def _likeness(tried: str, other: str) -> float:
    """How likely it is that someone who tried one path wanted the other, from 0 to 1."""
    one, two = PurePosixPath(tried), PurePosixPath(other)
    if not other:
        return 0
    if one.parent != two.parent:
        return 0.9 * (one.name == two.name)
    if one.stem == two.stem and one.suffix and two.suffix:
        return 1 if SequenceMatcher(None, one.suffix, two.suffix).ratio() > 0.5 else 0
    share = SequenceMatcher(None, one.stem, two.stem).ratio() * (one.suffix == two.suffix)
    is_optional = one.stem.startswith(f"{two.stem}.")  # as `settings.local.json` is
    # Of files whose names say nothing, the first that was opened is the likeliest.
    return 0 if is_optional or one.suffix != two.suffix else 0.85 * share if share > 0.7 else 0.1


def _listing(root: str, path: str) -> list[str]:
    try:
        return sorted(os.listdir(os.path.join(root, os.path.dirname(path))))[:500]
    except OSError:
        return []


def _beside(root: str, missing: str) -> str:
    """The files of the same kind in its folder, if they are few."""
    alike = [name for name in _listing(root, missing) if _likeness(os.path.basename(missing), name)]
    return ", ".join(map(code, alike)) if len(alike) <= _FEW_FILES else ""
