"""Hook events and replies in terms that are the same for every host."""

from dataclasses import dataclass
from typing import Literal

Moment = Literal["start", "prompt", "before_command", "after_command", "before_compaction", "turn_end", "end"]
COMMON_EVENTS: dict[str, Moment] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before_command",
    "PostToolUse": "after_command",
    "PreCompact": "before_compaction",
    "Stop": "turn_end",
    "SessionEnd": "end",
}
"""The names that several hosts have agreed on."""


@dataclass(frozen=True, kw_only=True)
class HookEvent:
    """One call of the hook."""

    host: str
    moment: Moment
    name: str
    """The host's own name for the event, which the reply must repeat."""
    session: str
    """`host/id`, as in a note's sources."""
    cwd: str
    transcript: str = ""
    subagent: str = ""
    source: str = ""
    """At a start: startup, resume, compact or clear."""
    prompt: str = ""
    """What the person typed. Empty for a machine turn."""
    command: str = ""
    output: str = ""
    exit_code: int | None = None


@dataclass(frozen=True, kw_only=True)
class Reply:
    """What to say. An empty reply prints nothing."""

    context: str = ""
    """For the model."""
    message: str = ""
    """One line for the person."""
    decision: Literal["deny", "ask"] | None = None
    """Before a command, with `context` as the reason. There is no way to allow one."""
