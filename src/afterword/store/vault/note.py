"""What a note is, once read."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Final, Literal

Origin = Literal["user", "agent", "external"]
Status = Literal["active", "proposed", "superseded"]
Place = Literal["vault", "folder", "team", "repository"]
Review = Literal["", "reviewed", "own", "unreviewed", "stand-in"]
"""A repository's note is as its default branch has it, as this home wrote it, or neither. A stand-in is the
default branch's version of a note that the working tree lacks or has changed."""

TYPES = ("gotcha", "pattern", "decision", "reference", "project", "feedback", "user", "page")
STANDING_TYPES = ("feedback", "user")
"""The types that the brief states as facts, when a person stands behind them."""
ORIGINS: tuple[Origin, ...] = ("external", "agent", "user")
"""From least to most trusted."""
ID_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
MAX_NOTE_BYTES = 10_000_000
OPT_OUT = "shared"
"""`shared: false` in a header keeps a note out of its project's team rule."""
OFFERED_TO: Final = "offered_to"
"""The header field with the path of the repository's note that this one would change."""


def lowest_origin(origins: Iterable[Origin]) -> Origin:
    """The origin of something derived from all of these."""
    return min(origins, key=ORIGINS.index)


@dataclass(frozen=True)
class Source:
    """Where knowledge came from: a turn of a session (`claude/5f2c…`) or a channel (`mcp/cursor`)."""

    session: str
    turn: int | None = None
    quote: str = ""


@dataclass(frozen=True, kw_only=True)
class Draft:
    """Knowledge on its way into the vault. Code sets `origin`; a model never does."""

    title: str
    body: str
    type: str = "reference"
    description: str = ""
    asked_as: tuple[str, ...] = ()
    project: str | None = None
    origin: Origin = "agent"
    rule: str = ""
    """The lesson as one short imperative line, for the brief and for reminders."""
    guard: tuple[str, ...] = ()
    triggers: tuple[str, ...] = ()
    """The actions at which the note matters. `triggers.py` has the grammar of these and of `checks`."""
    checks: tuple[str, ...] = ()
    errors: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    audience: tuple[str, ...] = ()
    sources: tuple[Source, ...] = ()
    day: str = ""
    """The date of its evidence, where that is not today. The note is dated by it."""
    supersedes: tuple[str, ...] = ()
    """Paths of notes that this one corrects but cannot rewrite, such as a folder's."""
    extra: dict[str, Any] = field(default_factory=dict, hash=False)
    """Header keys beyond those named here."""


@dataclass(frozen=True, kw_only=True)
class Note(Draft):
    """A Markdown file, parsed. `body` is what holds now: it has no header, title line or History."""

    id: str
    path: Path
    revision: str
    """A hash of the file's text. A write names the revision that it was based on."""
    place: Place = "vault"
    status: Status = "active"
    history: str = ""
    created: str = ""
    updated: str = ""
    tags: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    pinned: bool = False
    approved: bool = False
    """A person has read and accepted this text."""
    muted: bool = False
    """Found by search, never injected."""
    stale: str = ""
    """Why the note may be out of date, if it may."""
    author: str = ""
    """The teammate or client that wrote it."""
    conflicts_with: str = ""
    """The id of the note that this proposal contradicts."""
    copy_of: str = ""
    """The id in its header, where that belongs to another file."""
    worktree: str = ""
    """The working tree that a repository's note is in."""
    review: Review = ""
    is_ahead: bool = False
    """A repository's note that takes the place of its private original, and not the other way round."""

    @property
    def vouched(self) -> bool:
        """Whether a person stands behind the text, so that it may be stated as a standing fact."""
        return self.origin == "user" or self.approved or self.pinned


def is_opted_out(note: Note) -> bool:
    """Whether the note stays private, whatever its project's team rule says."""
    return str(note.extra.get(OPT_OUT, "")).lower() in ("false", "no", "off")
