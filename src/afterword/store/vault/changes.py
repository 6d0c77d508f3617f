"""Every write that the vault accepts: the six moves, and the edits of people and housekeeping.

A change that names a `revision` is refused with `ChangedError` if the note has changed since.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from afterword.store.vault.note import Draft


@dataclass(frozen=True)
class Add:
    """A new topic. `folder` is a subfolder of the vault, such as `pages`."""

    draft: Draft
    folder: str = ""
    proposed: bool = False
    """Wait in the review inbox, as text from outside always does."""


@dataclass(frozen=True)
class Confirm:
    """Already known: adds the draft's sources, its header lists and date, and leaves the text."""

    target: str
    draft: Draft
    revision: str | None = None


@dataclass(frozen=True)
class Extend:
    """More was learned: appends the draft's body as a dated section."""

    target: str
    draft: Draft
    revision: str | None = None
    retitle: bool = False
    """The news outdates the title, description or rule, and the draft has the ones to put there."""


@dataclass(frozen=True)
class Revise:
    """The fact changed: the draft becomes the text, and `history` says what used to hold.

    With no `history`, the whole old text goes to History.
    """

    target: str
    draft: Draft
    revision: str
    history: str = ""


@dataclass(frozen=True)
class Conflict:
    """Cannot tell: the draft becomes a proposal beside the target, and the inbox asks."""

    target: str
    draft: Draft
    reason: str = ""


@dataclass(frozen=True)
class Skip:
    """Not worth keeping. Only the reason is journalled."""

    draft: Draft
    reason: str


@dataclass(frozen=True)
class SetFields:
    """Set header fields, or remove those given as None. `verb` names it in the journal: pin, approve…"""

    target: str
    fields: Mapping[str, Any]
    verb: str = "set"
    revision: str | None = None


@dataclass(frozen=True)
class Rewrite:
    """Replace a note's whole file, header included."""

    target: str
    text: str
    revision: str
    verb: str = "edit"


@dataclass(frozen=True)
class Put:
    """Create or replace the file at a path relative to the vault, with exactly this text."""

    path: str
    text: str
    verb: str = "put"


@dataclass(frozen=True)
class Remove:
    """Delete a note's file. Unlike `Erase`, it can be undone."""

    target: str
    verb: str = "remove"
    revision: str | None = None


@dataclass(frozen=True)
class Undo:
    """Take back one journal entry, leaving later edits in place. `ChangedError` if they overlap it."""

    entry: int


@dataclass(frozen=True)
class Erase:
    """Remove a note and its journal for good, leaving a tombstone with no content."""

    target: str


Move = Add | Confirm | Extend | Revise | Conflict | Skip
Change = Move | SetFields | Rewrite | Put | Remove | Undo | Erase


@dataclass(frozen=True)
class Outcome:
    """What a change did. `move` differs from what was asked where trust or audience forbade that."""

    move: str
    id: str | None = None
    path: Path | None = None
    title: str = ""
    entry: int | None = None
    """The journal entry, for `Undo`."""
    reason: str = ""
