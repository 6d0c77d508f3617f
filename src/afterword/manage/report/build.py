"""Putting the report together."""

import time
from dataclasses import dataclass

from afterword.home.projects import EVERYWHERE, Scope
from afterword.manage.inbox import inbox
from afterword.manage.report import totals
from afterword.manage.report.lessons import Lesson, Recurring, lessons, recurring
from afterword.manage.report.steps import Step, next_steps
from afterword.manage.report.switches import Switch, switched_off
from afterword.manage.report.timeline import Timelines
from afterword.store import recall_log
from afterword.store.store import Store

USUAL_PERIOD = "7d"


@dataclass(frozen=True)
class Report:
    """The four totals are for the period. What recurs and the lessons are for all archived sessions."""

    since: float
    project: str | None
    sessions: int
    archived: int
    learned: totals.Learned
    given: totals.Given
    stopped: totals.Stopped
    spent: totals.Spent
    recurring: list[Recurring]
    lessons: list[Lesson]
    next: list[Step]
    waiting: int
    """Questions in the inbox."""
    switched_off: list[Switch]
    log_days: float | None
    """How far back the recall log goes, where the period is longer."""


def build_report(store: Store, since: float, scope: Scope = EVERYWHERE) -> Report:
    """The report from a time until now. It reads only, and calls no model."""
    home, timelines = store.home, Timelines(store, scope)
    logged = recall_log.entries(home, since=since, limit=None)
    entries = [entry for entry in logged if scope.everywhere or entry.project in scope.names]
    repeats, learned = recurring(store, scope, timelines, since), lessons(store, scope, timelines)
    kept = home.config.moments.log_days
    oldest = max(since, min(timelines.whole.times, default=time.time()))
    return Report(
        since=since,
        project=scope.project,
        sessions=len(timelines.active_since(since).union(entry.session for entry in entries)),
        archived=len(timelines.whole),
        learned=totals.learned(store, scope, since),
        given=totals.given(entries),
        stopped=totals.stopped(entries),
        spent=totals.spent(home, entries, since),
        recurring=repeats,
        lessons=learned,
        next=next_steps(store, scope, learned, repeats),
        waiting=len(inbox(store)),
        switched_off=switched_off(home),
        log_days=kept if kept and oldest < time.time() - (kept + 1) * 86_400 else None,
    )
