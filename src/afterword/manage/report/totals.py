"""What was learned, given, stopped and spent in a period."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

from afterword.home import Home
from afterword.home.projects import Scope
from afterword.models.llm.ledger import spend
from afterword.store.recall_log import Entry, LoggedNote
from afterword.store.store import Store
from afterword.store.vault import journal

_BRIEFS = ("start", "subagent")
_MOST_NAMED = 20


@dataclass(frozen=True)
class Named:
    """A note, and how often something was true of it."""

    id: str
    title: str
    times: int = 1


@dataclass(frozen=True)
class Learned:
    """Notes that are in use now. Each counts once."""

    new: int
    changed: int
    confirmed: int
    notes: list[Named]
    """The latest of the new ones."""


@dataclass(frozen=True)
class Given:
    """How often agents were told something."""

    briefs: int
    prompts: int
    """All that were looked up, answered or not."""
    at_prompts: int
    at_actions: int
    """Before or after a call, whether it worked or failed."""
    marked_helpful: int
    marked_wrong: int
    notes: list[Named]
    """Those given most, apart from the brief."""

    @property
    def times(self) -> int:
        """All of these together."""
        return self.briefs + self.at_prompts + self.at_actions


@dataclass(frozen=True)
class Stopped:
    """How often an agent was held up."""

    calls: int
    sent_back: int
    asked: int
    """The agent insisted, so the person was asked."""
    notes: list[Named]


@dataclass(frozen=True)
class Spent:
    """The writing model's calls, by whole days and for all projects, and the text that agents were given."""

    model_calls: int
    tokens: int
    injected_bytes: int


def learned(store: Store, scope: Scope, since: float) -> Learned:
    """What the journal has gained."""
    titles = {
        line.id: line.title for line in store.index.listing(scope, places=["vault"]) if line.type != "page"
    }

    def moved(*moves: str) -> list[str]:
        return [note for note in journal.notes_moved(store.home, moves, since) if note in titles]

    new = moved("add", "conflict")
    changed = set(moved("extend", "revise")).difference(new)
    confirmed = set(moved("confirm")).difference(new, changed)
    return Learned(
        len(new), len(changed), len(confirmed), [Named(id, titles[id]) for id in new[:_MOST_NAMED]]
    )


def given(entries: Sequence[Entry]) -> Given:
    """What the recall log says was told, short of a stop."""
    spoken = [entry for entry in entries if entry.has_spoken and not entry.decision]
    moments = Counter(entry.moment for entry in spoken)
    marks = Counter(note.mark for entry in entries for note in entry.notes if note.injected)
    briefs = sum(moments[moment] for moment in _BRIEFS)
    return Given(
        briefs=briefs,
        prompts=sum(entry.moment == "prompt" for entry in entries),
        at_prompts=moments["prompt"],
        at_actions=len(spoken) - briefs - moments["prompt"],
        marked_helpful=marks["helpful"],
        marked_wrong=marks["wrong"],
        notes=_commonest(note for entry in spoken if entry.moment not in _BRIEFS for note in entry.notes),
    )


def stopped(entries: Sequence[Entry]) -> Stopped:
    """What the recall log says was stopped."""
    decisions = Counter(entry.decision for entry in entries)
    notes = _commonest(note for entry in entries if entry.decision for note in entry.notes)
    return Stopped(decisions["deny"], decisions["send_back"], decisions["ask"], notes)


def spent(home: Home, entries: Sequence[Entry], since: float) -> Spent:
    """What the ledger and the recall log say it cost."""
    days = spend(home, (date.today() - date.fromtimestamp(since)).days + 1)
    size = sum(entry.size for entry in entries)
    return Spent(sum(day.calls for day in days), sum(day.tokens for day in days), size)


def _commonest(notes: Iterable[LoggedNote]) -> list[Named]:
    injected = [note for note in notes if note.injected]
    titles = {note.id: note.title for note in reversed(injected)}
    counts = Counter(note.id for note in injected)
    return [Named(note, titles[note], times) for note, times in counts.most_common(_MOST_NAMED)]
