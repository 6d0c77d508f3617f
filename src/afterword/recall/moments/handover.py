"""The hand-over: what an agent needs to carry on a session's work, built without a model call."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from afterword.home import Home
from afterword.home.projects import scope_at
from afterword.hosts.transcripts import Turn
from afterword.recall.moments.fitting import clipped, size, within
from afterword.recall.moments.progress import Progress, read_progress
from afterword.recall.ranking.trivial import is_trivial
from afterword.store import scratch
from afterword.store.archive import Archive, Session
from afterword.text.cues import INSTRUCTION

_INSTRUCTION_BYTES = 1_500
_PAD_BYTES = 1_200
_PASTE_CHARACTERS = 800


@dataclass(frozen=True)
class Handover:
    """The hand-over of one archived session."""

    session: str
    ended: str
    text: str


def last_handover(home: Home, folder: str | os.PathLike[str], session: str = "") -> Handover | None:
    """The hand-over of `session`, or else of the last one in the project that holds `folder`."""
    archive = Archive(home)
    found = archive.session(session) if session else _last_session(home, archive, folder)
    if found is None:
        return None
    if found.transcript and os.path.isfile(found.transcript) and home.is_writable():
        found = archive.add_transcript(Path(found.transcript), found.host, found.cwd, found.key) or found
    lead = f"Hand-over from the session {found.key}, last active {found.ended[:16].replace('T', ' ')} UTC."
    return Handover(
        found.key, found.ended, f"{lead}\n{handover_text(home, archive.turns(found.key), found.cwd)}"
    )


def handover_text(home: Home, turns: Iterable[Turn], cwd: str) -> str:
    """The sections of a hand-over, then the scratch pad, in at most 6,200 bytes."""
    progress = read_progress(home, turns)
    prompts = [prompt for prompt in dict.fromkeys(progress.prompts) if not is_trivial(prompt)]
    pad = [jotting.text for jotting in scratch.read(home, cwd)] if cwd else []
    sections = {
        "The user's goal, in their words": [f"> {clipped(goal, 700)}" for goal in prompts[:1]],
        "The user's later instructions, oldest first": _instructions(prompts[1:]),
        "Decisions, as the agent put them": _newest(list(dict.fromkeys(progress.decisions)), 220, 550),
        "Open to-dos": _first(progress.todos, 140, 550),
        "Unresolved failures": _newest(progress.failures, 250, 520),
        "Files last touched, newest first": _first(_files(progress, cwd), 200, 400),
        "The agent's last words": [f"> {clipped(progress.last_words, 280)}"] if progress.last_words else [],
        "Scratch pad (`afterword scratch` shows all of it)": _newest(pad, 500, _PAD_BYTES),
    }
    return "\n".join(f"## {heading}\n" + "\n".join(lines) for heading, lines in sections.items() if lines)


def _last_session(home: Home, archive: Archive, folder: str | os.PathLike[str]) -> Session | None:
    scope, here = scope_at(home, folder), os.path.realpath(folder)
    for session in archive.sessions(scope):
        is_here = (
            session.project in scope.names if scope.project else os.path.realpath(session.cwd or "/") == here
        )
        if is_here and session.turns:
            return session
    return None


def _instructions(prompts: Sequence[str]) -> list[str]:
    """What fits of the later prompts: the newest two, then those that lay down a rule, then by age."""
    limit = max(300, _INSTRUCTION_BYTES // max(len(prompts), 2) - 3)
    lines = [f"> {clipped(prompt, limit)}" for prompt in prompts]
    newest_first = range(len(prompts) - 1, -1, -1)
    # A long prompt is mostly a paste, whose "must" is not the user's.
    is_rule = [len(prompt) < _PASTE_CHARACTERS and bool(INSTRUCTION.search(prompt)) for prompt in prompts]
    ranked = sorted(newest_first, key=lambda at: (at < len(prompts) - 2, not is_rule[at]))
    kept, budget = [], _INSTRUCTION_BYTES
    for position in ranked:
        if size(lines[position]) < budget:
            kept.append(position)
            budget -= size(lines[position]) + 1
    left_out = [f"({len(lines) - len(kept)} more left out)"] if len(kept) < len(lines) else []
    return [lines[position] for position in sorted(kept)] + left_out


def _files(progress: Progress, cwd: str) -> list[str]:
    edited = [f"{file} (edited)" for file in reversed(progress.edited)]
    read = [f"{file} (read)" for file in reversed(progress.read) if file not in progress.edited]
    return [file.removeprefix(f"{cwd}/") for file in (edited + read[:3])[:12]]


def _first(items: Sequence[str], item_bytes: int, budget: int) -> list[str]:
    lines = within((f"- {clipped(item, item_bytes)}" for item in items), budget)
    return lines + ([f"({len(items) - len(lines)} more)"] if len(lines) < len(items) else [])


def _newest(items: Sequence[str], item_bytes: int, budget: int) -> list[str]:
    return within((f"- {clipped(item, item_bytes)}" for item in reversed(items)), budget)[::-1]
