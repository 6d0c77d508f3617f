"""Hook events and replies in terms that are the same for every host."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Moment = Literal[
    "start",
    "prompt",
    "before_command",
    "after_command",
    "before_tool",
    "after_tool",
    "subagent",
    "before_compaction",
    "turn_end",
    "end",
]
"""A host registers its tool events as the `_command` moments. For any tool but the shell they are `_tool`."""
Action = Literal["", "shell", "read", "edit", "subagent", "other"]
COMMON_EVENTS: dict[str, Moment] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before_command",
    "PostToolUse": "after_command",
    "SubagentStart": "subagent",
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
    """The session's folder."""
    workdir: str = ""
    """The folder in which a call runs, where that is not `cwd`."""
    transcript: str = ""
    subagent: str = ""
    source: str = ""
    """At a start: startup, resume, compact or clear."""
    prompt: str = ""
    """What the person typed. Empty for a machine turn. For a subagent, its task."""
    attended: bool = False
    """Whether the payload says that a person is at the host. Most hosts' payloads do not tell."""
    tool: str = ""
    action: Action = ""
    files: tuple[str, ...] = ()
    """What the call reads or edits, as the agent spelled it."""
    arguments: Mapping[str, Any] = field(default_factory=dict, hash=False)
    command: str = ""
    output: str = ""
    """A command's output, or another tool's error."""
    exit_code: int | None = None
    failed: bool = False
    last_words: str = ""
    """The agent's last message: at a turn's end, and at a prompt where no transcript file has it."""
    sent_back: bool = False
    """At a turn's end, whether a hook has already sent the agent back in this turn."""


@dataclass(frozen=True, kw_only=True)
class Reply:
    """What to say. An empty reply prints nothing."""

    context: str = ""
    """For the model."""
    message: str = ""
    """One line for the person."""
    decision: Literal["deny", "ask", "send_back"] | None = None
    """Before a call or at a turn's end, with `context` as the reason. There is no way to allow a call."""
