"""One step of a session, and the cleaning that its text gets before anything else sees it."""

from dataclasses import dataclass, fields, replace
from typing import Any, Literal

from afterword.text.machine import without_added_blocks
from afterword.text.plain import visible
from afterword.text.secrets import redact

Role = Literal["user", "assistant", "tool"]
Origin = Literal["user", "agent", "external"]
Action = Literal["", "shell", "edit", "read", "web", "plan", "subagent", "memory", "ask", "other"]

MESSAGE_LIMIT = 50_000
OUTPUT_LIMIT = 16_000
COMMAND_LIMIT = 4_000
_LONGEST_SECRET = 8_000
REFUSED = "The user refused this call."


@dataclass(frozen=True, kw_only=True)
class Turn:
    """A message, or a tool call together with its result."""

    role: Role
    text: str
    """What was said, or the tool's output."""
    origin: Origin = "agent"
    """`user` only for what a person typed; `external` for web pages and third-party tools."""
    number: int = 0
    """Its place in the session, from 1. A note's sources cite it."""
    time: str = ""
    """ISO 8601 in UTC, where the host recorded one."""
    cwd: str = ""
    tool: str = ""
    action: Action = ""
    command: str = ""
    """The shell command, the call's arguments in short, or the slash command that a prompt followed."""
    files: tuple[str, ...] = ()
    failed: bool = False
    exit_code: int | None = None
    todos: tuple[tuple[str, str], ...] = ()
    """After a `plan` action, the whole list as (text, status)."""

    @property
    def refused(self) -> bool:
        """Whether the person turned this call down. A reason that they gave is the next turn."""
        return self.failed and self.text == REFUSED

    def render(self, limit: int = MESSAGE_LIMIT) -> str:
        """The turn as labelled text. Its lines are indented, so that none can pass for a label."""
        label: str = self.role
        if self.role == "tool":
            label = "shell" if self.action == "shell" else f"tool {self.tool}"
        label += ", external" * (self.origin == "external") + ", failed" * self.failed
        label += ", not typed by a person" * (self.role == "user" and self.origin != "user")
        content = "\n".join(filter(None, [clip(self.command, max(limit // 2, 200)), clip(self.text, limit)]))
        return "\n  ".join([f"[{self.number}] {label}:", *content.splitlines()])

    def to_json(self) -> dict[str, Any]:
        """The fields that differ from their defaults."""
        values = ((field, getattr(self, field.name)) for field in fields(self))
        return {field.name: value for field, value in values if value != field.default}

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> "Turn":
        """The reverse of `to_json`."""
        todos = tuple((text, status) for text, status in record.get("todos", ()))
        return cls(**{**record, "files": tuple(record.get("files", ())), "todos": todos})


def cleaned(turn: Turn) -> Turn:
    """The turn with no secret, injected text or invisible character in any field, and within the limits."""
    return replace(
        turn,
        text=clean(turn.text, OUTPUT_LIMIT if turn.role == "tool" else MESSAGE_LIMIT),
        command=clean(turn.command, COMMAND_LIMIT),
        cwd=clean(turn.cwd, COMMAND_LIMIT),
        tool=" ".join(clean(turn.tool, 200).split()),
        files=tuple(clean(path, COMMAND_LIMIT) for path in turn.files[:100]),
        todos=tuple((clean(text, 500), clean(status, 100)) for text, status in turn.todos[:100]),
    )


def clean(text: str, limit: int) -> str:
    """Strip, redact and clip one piece of text."""
    if not text:
        return text
    # A cut can split a secret beyond recognition, so the second cut removes the edges of the first.
    roomy = clip(without_added_blocks(text), limit + 3 * _LONGEST_SECRET)
    return clip(redact(visible(roomy)).strip(), limit)


def clip(text: str, limit: int) -> str:
    """Keep the start and the end of a long text, where a command's error usually is."""
    if len(text) <= limit:
        return text
    half = max(limit // 2 - 3, 0)
    return f"{text[:half]}\n[…]\n{text[len(text) - half :]}"
