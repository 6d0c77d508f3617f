"""The hand-over: what an agent needs to carry on a session's work, built without a model call."""

from collections.abc import Iterable, Sequence

from afterword.home import Home
from afterword.hosts.transcripts import Turn
from afterword.recall.moments.fitting import clipped, size, within
from afterword.recall.moments.progress import Progress, read_progress
from afterword.recall.moments.requests import asks_to_go_on
from afterword.recall.ranking.trivial import is_trivial
from afterword.store import scratch
from afterword.text.cues import INSTRUCTION

_INSTRUCTION_BYTES = 900
_PAD_BYTES = 600
_PASTE_CHARACTERS = 800


def handover_text(home: Home, turns: Iterable[Turn], cwd: str) -> str:
    """The sections of a hand-over, then the scratch pad, in at most 4,000 bytes."""
    progress = read_progress(home, turns)
    prompts = [p for p in dict.fromkeys(progress.prompts) if not is_trivial(p) and not asks_to_go_on(p)]
    pad = [jotting.text for jotting in scratch.read(home, cwd)] if cwd else []
    sections = {
        "The user's goal, in their words": [f"> {clipped(goal, 500)}" for goal in prompts[:1]],
        "The user's later instructions, oldest first": _instructions(prompts[1:]),
        "Decisions, as the agent put them": _newest(list(dict.fromkeys(progress.decisions)), 200, 410),
        "Open to-dos": _first(progress.todos, 120, 380),
        "Unresolved failures": _newest(progress.failures, 200, 410),
        "Files last touched, newest first": _first(_files(progress, cwd), 150, 250),
        "The agent's last words": [f"> {clipped(progress.last_words, 250)}"] if progress.last_words else [],
        "Scratch pad (`afterword scratch` shows all of it)": _newest(pad, 500, _PAD_BYTES),
    }
    return "\n".join(f"## {heading}\n" + "\n".join(lines) for heading, lines in sections.items() if lines)


def _instructions(prompts: Sequence[str]) -> list[str]:
    """What fits of the later prompts: the newest two, then those that lay down a rule, then by age."""
    limit = max(200, _INSTRUCTION_BYTES // max(len(prompts), 2) - 3)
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
