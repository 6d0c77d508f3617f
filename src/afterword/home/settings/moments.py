"""Settings of what is said at each moment of a session."""

from dataclasses import dataclass


@dataclass(frozen=True)
class MomentsSettings:
    """`[moments]`"""

    brief: bool = True
    """Give the brief at session start."""
    guard: bool = True
    """Stop a command that a note warns against."""
    triggers: bool = True
    """Give the notes about a command, tool or file when the agent uses it."""
    checks: bool = True
    """Stop a call, or send the agent back, once when it skips what a note requires."""
    subagents: bool = True
    """Give subagents the standing rules and the notes for their task."""
    sentinel: bool = True
    """Speak up after a failed command."""
    handover: bool = True
    """Give the hand-over and the scratch pad after compaction."""
    show_titles: bool = True
    """Show the person one line with the titles of injected notes."""
    show_learned: bool = True
    """Show the person one line when something was learned, with how to undo it."""
    log_days: float = 90.0
    """How long the recall log is kept. 0 keeps no log."""
    scratch_days: float = 7.0
    """How long a line stays on the scratch pad."""
