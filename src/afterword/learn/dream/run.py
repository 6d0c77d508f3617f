"""The dream, from start to report."""

import math
import os
import time
from datetime import date, timedelta
from functools import partial

from afterword.home import Home
from afterword.home.marks import get_mark, set_mark
from afterword.home.notices import announce, clear_fault
from afterword.learn.dream.context import DreamRun, Progress
from afterword.learn.dream.merge import merge_note
from afterword.learn.dream.pages import Wiki
from afterword.learn.dream.report import Report, save_report
from afterword.learn.dream.reread import reread_session
from afterword.learn.dream.schedule import LAST_DREAM, STAGE
from afterword.learn.dream.upkeep import choose_preload, expire_proposals, flag_stale, retire_notes
from afterword.learn.moves.undo import DREAM_BATCH
from afterword.learn.recurrences.past import search_past
from afterword.learn.recurrences.upkeep import relearn
from afterword.models import llm
from afterword.recall.ranking.recaller import Recaller
from afterword.store.archive import Archive, Session, captures
from afterword.store.flags import substance
from afterword.store.vault import journal

_UNFINISHED = "dream.unfinished"
_GENERATION = "dream.generation"
_ARCHIVED = "dream.archived"
_REREAD_DAYS = 30
_EMBEDDING_SECONDS = 30
_SEARCH_SECONDS = 120


def dream(
    recaller: Recaller,
    *,
    dry_run: bool = False,
    background: bool = False,
    use_model: bool = True,
    progress: Progress | None = None,
) -> Report:
    """Look at what is new since the last dream. One that was stopped goes on where it was.

    A dry run makes the same model calls, and writes neither notes nor its own progress.
    """
    home = recaller.home
    with home.lock("dream", timeout=0):
        recaller.store.refresh()
        with recaller.store.batch():
            return _dream(
                recaller, dry_run, background, _calls(home, background) if use_model else 0, progress
            )


def _dream(
    recaller: Recaller, dry_run: bool, background: bool, calls: int, progress: Progress | None
) -> Report:
    home = recaller.home
    batch = get_mark(home, _UNFINISHED) or f"{DREAM_BATCH}{date.today()}-{os.urandom(2).hex()}"
    run = DreamRun(recaller, Report(batch, time.time(), dry_run), calls, progress)
    if not dry_run:
        set_mark(home, _UNFINISHED, batch)
        search_past(recaller, batch, seconds=_SEARCH_SECONDS if background else math.inf)
        relearn(recaller.store, batch)
    retire_notes(run)
    start = recaller.index.generation
    changed = _queue_news(run)
    if changed:
        recaller.index.embed_pending(seconds=_EMBEDDING_SECONDS)
    run.work_through("reread", partial(reread_session, run), reserve=0.5)
    run.work_through("merge", partial(merge_note, run), reserve=0.3)
    expire_proposals(run)
    flag_stale(run)
    changed += [note.id for note in recaller.index.changed_since(start)]
    wiki = Wiki(run)
    wiki.queue_outdated(set(changed))
    with recaller.store.indexing_afterwards():  # a page may be rebuilt several times
        run.work_through("page", wiki.update)
    run.report.waiting = run.backlog.size()
    if not dry_run:
        _finish(run, changed, background)
    return run.report


def _calls(home: Home, background: bool) -> int:
    if not background:
        return 1_000_000  # the daily cap is the limit
    return home.config.dream.max_calls if llm.ready_at(home) <= time.time() else 0


def _queue_news(run: DreamRun) -> list[str]:
    """Queue the sessions and notes that have changed, and return the ids of those notes."""
    home, index, backlog = run.home, run.recaller.index, run.backlog
    generation, now = index.generation, time.time()
    notes = index.changed_since(get_mark(home, _GENERATION, 0), places=["vault"])
    notes.sort(key=lambda note: note.updated)
    sessions = _captured_sessions(home, get_mark(home, _ARCHIVED, 0.0))
    with home.transaction():
        news = [
            note for note in notes if note.type != "page" and not backlog.has_seen(note.id, substance(note))
        ]
        for note in news:
            backlog.see(note.id, substance(note))
        backlog.add("merge", [note.id for note in news])
        backlog.add("page", [note.id for note in news])
        unread = [s for s in sessions if s.turns > backlog.last_read(s.key)]
        backlog.add("reread", [session.key for session in reversed(unread)])
        if not run.report.dry_run:
            set_mark(home, _GENERATION, generation)
            set_mark(home, _ARCHIVED, now)
    run.report.notes = len(news)
    return [note.id for note in reversed(notes)]


def _captured_sessions(home: Home, since: float) -> list[Session]:
    """Recent sessions that the person lets a model read."""
    recent = (date.today() - timedelta(_REREAD_DAYS)).isoformat()
    captured = captures.keys(home)
    return [
        session
        for session in Archive(home).sessions(archived_since=since)
        if session.key in captured
        and (session.ended or recent) >= recent
        and (home.config.capture.headless or not session.headless)
    ]


def _finish(run: DreamRun, changed: list[str], background: bool) -> None:
    home, report = run.home, run.report
    report.changes = journal.entries(home, batch=report.batch)[::-1]
    choose_preload(run, changed)
    if report.changes or report.notes or report.sessions or report.calls:
        save_report(home, report)
        set_mark(home, LAST_DREAM, report.time)
    if background and any(entry.move in ("revise", "merge") for entry in report.changes):
        announce(home, "dream/report", f"Afterword dreamt. {report.summary()} See `afterword log`.")
    set_mark(home, _UNFINISHED, None)
    clear_fault(home, STAGE)
