"""Where a session's work stands, read from its turns by rule."""

import re
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from afterword.home import Home
from afterword.hosts.transcripts import Turn
from afterword.recall.moments.fitting import clipped
from afterword.recall.moments.sentinel import diagnose
from afterword.recall.moments.sentinel.programs import CommandLine
from afterword.text.cues import decisions, prose

_KEPT = 200
_CHECKBOX = re.compile(r"(?m)^[ \t]*[-*] \[([ xX])\] (.+)")


@dataclass
class Progress:
    """The facts of a hand-over, each list oldest first."""

    prompts: list[str] = field(default_factory=list)
    decisions: deque[str] = field(default_factory=lambda: deque(maxlen=_KEPT))
    todos: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    edited: dict[str, None] = field(default_factory=dict)
    read: dict[str, None] = field(default_factory=dict)
    last_words: str = ""


def read_progress(home: Home, turns: Iterable[Turn]) -> Progress:
    """Go through the turns once, keeping no tool output but the telling line of an unresolved failure."""
    progress = Progress()
    shell_turns: deque[Turn] = deque(maxlen=_KEPT // 2)
    for turn in turns:
        if turn.role == "user":
            progress.prompts.append(clipped(turn.text, 1_000))
        elif turn.role == "assistant" and turn.text.strip():
            _take_answer(progress, turn.text)
        elif turn.action == "shell":
            shell_turns.append(replace(turn, command=turn.command[:4_000]))
        elif turn.action == "plan" and not turn.failed:
            progress.todos = [
                text + (" (in progress)" if status == "in_progress" else "")
                for text, status in turn.todos
                if status != "completed"
            ]
        elif turn.action in ("edit", "read") and not turn.failed:
            touched = progress.edited if turn.action == "edit" else progress.read
            for file in turn.files:
                touched.pop(file, None)
                touched[file] = None
    progress.failures = _unresolved(home, shell_turns)
    return progress


def _take_answer(progress: Progress, text: str) -> None:
    progress.last_words = text
    progress.decisions.extend(decisions(text))
    if boxes := _CHECKBOX.findall(prose(text)):
        progress.todos = [item for mark, item in boxes if mark == " "]


def _unresolved(home: Home, turns: deque[Turn], most: int = 4) -> list[str]:
    """The last failures whose programs have not been run again since."""
    seen: set[tuple[str, ...]] = set()
    failures: list[str] = []
    for turn in reversed(turns):
        line = CommandLine.parse(turn.command)
        # `pytest -x tests/a.py | tail` and `pytest tests/a.py` are the same attempt.
        attempts = {tuple(word for word in words if not word.startswith("-"))[:3] for words in line.workers}
        is_latest = any(not any(attempt[: len(later)] == later for later in seen) for attempt in attempts)
        seen |= attempts
        if (
            not is_latest
            or "<afterword" in turn.text
            or (turn.failed and not turn.text and not turn.exit_code)
        ):
            continue
        exit_code = turn.exit_code if turn.exit_code is not None else int(turn.failed)
        diagnosis = diagnose(home, turn.command, exit_code, turn.text)
        if diagnosis.kind != "benign":
            # A web page's words must not come back inside our tags.
            cause = (diagnosis.name if turn.origin == "external" else diagnosis.line) or "failed"
            failures.append(f"`{clipped(turn.command, 100)}`: {clipped(cause, 140)}")
        if len(failures) == most:
            break
    return failures[::-1]
