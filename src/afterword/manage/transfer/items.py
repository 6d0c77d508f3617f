"""What the readers of all formats yield, and the report of what became of it."""

from collections import Counter
from dataclasses import dataclass, field

from afterword.hosts.transcripts import Turn
from afterword.learn.recurrences.past import Findings
from afterword.store.vault.note import Draft
from afterword.text.plain import one_line

_MOST_NAMED = 20
_MOST_REMARKS = 200


@dataclass(frozen=True)
class Chat:
    """A conversation for the archive. `key` is made of the vendor's own id."""

    format: str
    key: str
    title: str
    turns: list[Turn]


@dataclass(frozen=True)
class Page:
    """A note for the vault. `source` stays the same from one export to the next."""

    format: str
    source: str
    draft: Draft
    proposed: bool = False


@dataclass(frozen=True)
class Skipped:
    """Something that was recognised and cannot or must not be imported."""

    what: str
    reason: str


Item = Chat | Page | Skipped


@dataclass
class Counts:
    """How many sessions or notes were new, had changed, or were here already."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0


@dataclass
class Report:
    """What an import or a restore did."""

    formats: list[str] = field(default_factory=list)
    sessions: Counts = field(default_factory=Counts)
    notes: Counts = field(default_factory=Counts)
    to_review: int = 0
    skipped: int = 0
    problems: list[Skipped] = field(default_factory=list)
    """The first of the skipped things, with a few for each reason."""
    remarks: list[str] = field(default_factory=list)
    recurring: Findings = field(default_factory=Findings)
    batch: str | None = None
    """Names the changes to notes in the journal."""

    def recognise(self, format: str) -> None:
        """Record that a format was met."""
        if format not in self.formats:
            self.formats.append(format)

    def skip(self, what: str, reason: str) -> None:
        """Count something that was left out."""
        self.skipped += 1
        named = Counter(problem.reason for problem in self.problems)
        if len(self.problems) < _MOST_NAMED and named[reason] < _MOST_NAMED // 4:
            self.problems.append(Skipped(one_line(what, 300), reason))

    def remark(self, sentence: str) -> None:
        """Tell the user something, once."""
        if sentence not in self.remarks and len(self.remarks) < _MOST_REMARKS:
            self.remarks.append(sentence)
