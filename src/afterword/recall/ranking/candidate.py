"""A note while it is being ranked."""

from dataclasses import dataclass, field


@dataclass
class Candidate:
    """A note and its signals, which each stage of ranking adds to."""

    key: int
    is_page: bool
    is_own: bool
    """It is in the vault, and not in a folder or the team's mirror."""
    heading: list[str]
    """The terms of its title and header."""
    lines: list[str]
    """The terms of each passage."""
    held: list[set[str]] = field(default_factory=list)
    """The prompt's terms that each passage holds, with those of the heading."""
    cosines: dict[int, float] = field(default_factory=dict)
    """By passage number, for the passages that have a vector."""
    passage: int = 0
    """The number of the passage that matches best."""
    signals: dict[str, float] = field(default_factory=dict)
    odds: float = 0.0
    """The log-odds that the note helps."""
