"""What keeps recurring, and for each lesson how often it happened before it was learned and since."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from afterword.home.projects import Scope
from afterword.manage.report.timeline import Timelines
from afterword.store import incidents, recall_log
from afterword.store.store import Store
from afterword.store.vault import journal
from afterword.store.vault.note import Note

LATELY = 30
"""Sessions of a project. What has not happened in so many no longer counts as going on."""
_MOST_LISTED = 100
_MOST_TAUGHT = 500
_MOST_BARS = 32
_EVERY = -1


@dataclass(frozen=True)
class Recurring:
    """Something that happened in several sessions."""

    title: str
    sessions: int
    project: str | None
    kind: str
    last: str
    is_current: bool
    """It happened in the period, or in the project's latest sessions."""
    note: str | None
    has_had_note: bool
    seen_in: list[dict[str, object]]
    """The `session`, its `title` and the `turn`, the latest first."""


class Bar(NamedTuple):
    """A run of sessions, and in how many of them it happened."""

    happened: int
    sessions: int


@dataclass(frozen=True)
class Stretch:
    """The sessions on one side of a lesson's being learned."""

    happened: int
    sessions: int
    bars: list[Bar]


@dataclass(frozen=True)
class Lesson:
    """A note about something that can be seen to happen again."""

    title: str
    note: str
    project: str | None
    learned: float
    before: Stretch
    since: Stretch
    although_given: int
    """Sessions since in which it happened, and which had been given the note at some point."""
    is_current: bool
    """It happened in the project's latest sessions."""
    unneeded_for: int
    """The latest sessions in a row in which it neither happened nor was given, as far as the log goes."""

    def height(self, bar: Bar) -> float:
        """From 0 to 1, against the chart's highest bar."""
        highest = max(each.happened / each.sessions for each in (*self.before.bars, *self.since.bars))
        return bar.happened / bar.sessions / highest


def recurring(store: Store, scope: Scope, timelines: Timelines, since: float) -> list[Recurring]:
    """What is still going on comes first, and then the most frequent."""
    found = []
    for each in incidents.recurrences(store.home, scope, limit=_MOST_LISTED):
        seen, timeline = incidents.occurrences(store.home, each), timelines.of(each.project)
        latest = max(timeline.places(incident.session for incident in seen), default=-math.inf)
        note = store.index.get(each.note) if each.note else None
        titles = {
            key: timelines.sessions[key].title
            for key in timelines.sessions.keys() & {i.session for i in seen}
        }
        found.append(
            Recurring(
                title=note.title if note else each.title,
                sessions=each.sessions,
                project=each.project or None,
                kind=each.kind,
                last=each.last,
                is_current=latest >= min(len(timeline) - LATELY, timeline.before(since)),
                note=note.id if note else None,
                has_had_note=bool(each.note),
                seen_in=[
                    {"session": i.session, "title": titles.get(i.session, ""), "turn": i.turn} for i in seen
                ],
            )
        )
    return sorted(found, key=lambda each: not each.is_current)


def lessons(store: Store, scope: Scope, timelines: Timelines) -> list[Lesson]:
    """The most frequent first. A lesson is a mistake or rule that a session taught, or what came up again."""
    home = store.home
    watched = [each.note for each in incidents.recurrences(home, scope) if each.note]
    taught = store.index.notes(scope, places=["vault"], types=["gotcha", "feedback"], limit=_MOST_TAUGHT)
    ids = dict.fromkeys(
        [*watched, *(note.id for note in taught), *journal.notes_moved(home, ("confirm", "extend", "merge"))]
    )
    notes = filter(None, (store.index.get(note_id, scope) for note_id in ids))
    given = recall_log.sessions_given(home)
    found = filter(None, (_lesson(store, note, timelines, given.get(note.id, set())) for note in notes))
    return sorted(found, key=lambda lesson: -lesson.before.happened - lesson.since.happened)[:_MOST_LISTED]


def _lesson(store: Store, note: Note, timelines: Timelines, given_to: set[str]) -> Lesson | None:
    home, timeline = store.home, timelines.of(note.project)
    sessions = {source.session for source in note.sources}
    for recurrence in incidents.of_note(home, note.id):
        sessions.update(incident.session for incident in incidents.occurrences(home, recurrence, _EVERY))
    happened, learned = timeline.places(sessions), journal.first_time(home, note.id)
    if not happened or not learned:
        return None
    given, cut = timeline.places(given_to), timeline.before(learned)
    width = math.ceil(len(timeline) / _MOST_BARS)
    return Lesson(
        title=note.title,
        note=note.id,
        project=note.project,
        learned=learned,
        before=_stretch(happened, [0, *reversed(range(cut, 0, -width))]),
        since=_stretch(happened, [*range(cut, len(timeline), width), len(timeline)]),
        although_given=sum(place >= cut for place in set(happened).intersection(given)),
        is_current=happened[-1] >= len(timeline) - LATELY,
        unneeded_for=len(timeline)
        - 1
        - max([cut - 1, timeline.before(timelines.logged_from) - 1, *happened, *given]),
    )


def _stretch(happened: list[int], edges: list[int]) -> Stretch:
    bars = [
        Bar(bisect_left(happened, end) - bisect_left(happened, start), end - start)
        for start, end in pairwise(edges)
    ]
    return Stretch(sum(bar.happened for bar in bars), edges[-1] - edges[0], bars)
