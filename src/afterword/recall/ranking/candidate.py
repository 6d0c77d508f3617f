"""A note while it is being ranked."""

from dataclasses import dataclass, field

from afterword.store.vault.note import Note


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
    captured: Note | None = None
    """The note itself, if it is a captured one."""
    phrasing: str = ""
    """Its title or the entry of its `asked_as` that is most like the prompt."""
    mark: str = ""
    """What a person marked it at a prompt like this one."""
    called_for: str = ""
    """Why it is wanted however little it resembles the prompt, if it is."""
    held: list[set[str]] = field(default_factory=list)
    """The prompt's terms that each passage holds, with those of the heading."""
    cosines: dict[int, float] = field(default_factory=dict)
    """By passage number, for the passages that have a vector."""
    passage: int = 0
    """The number of the passage that matches best."""
    signals: dict[str, float] = field(default_factory=dict)
    odds: float = 0.0
    """The log-odds that the note helps."""

    @property
    def stands_alone(self) -> bool:
        """Whether it must pass the gate by itself. A document may follow a better one through."""
        return self.captured is not None or bool(self.called_for)
