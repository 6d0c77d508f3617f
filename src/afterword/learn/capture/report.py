"""What a run of capture did."""

from dataclasses import dataclass, field

from afterword.store.vault.changes import Outcome


@dataclass
class Report:
    """The moves that were made, and why there were not more."""

    sessions: list[str] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)
    calls: int = 0
    dropped: int = 0
    """Lessons that the model proposed and the transcript did not bear out."""
    waiting: int = 0
    """How many of these sessions the model has still to read."""
    warnings: list[str] = field(default_factory=list)
    """What could not be read."""
    reason: str = ""
    """Why the model was not asked, or gave nothing."""
    failed: bool = False
    """Whether `reason` is a fault, as opposed to a setting, a cap or a session with nothing in it."""
    unanswered: list[str] = field(default_factory=list, repr=False)
    """The errors of the latest calls in a row that got no answer, perhaps because of their prompts."""
