"""The ways into capture: the worker's job, and the same work in the foreground."""

import hashlib
import sqlite3
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from afterword.home import Home
from afterword.home.errors import AfterwordError, InputError
from afterword.home.marks import get_mark, set_mark
from afterword.home.notices import announce, clear_fault, report_fault
from afterword.hosts.transcripts import TranscriptReader, transcripts_in, turns_from_messages
from afterword.learn.capture import backlog, spool
from afterword.learn.capture.repeats import word_recurrences
from afterword.learn.capture.report import Report
from afterword.learn.capture.session import archive_transcript, capture_session, take_in
from afterword.models import llm
from afterword.recall.ranking.recaller import Recaller
from afterword.store.archive import captures, catalogue, search
from afterword.store.archive.erase import expire

OnProgress = Callable[[int, int], None]
_DAY = 86_400
_RETRY_SECONDS = 300
_SPOOL_PATIENCE = 7 * _DAY


def run_due(recaller: Recaller) -> float | None:
    """Archive what the hooks reported, run the rules, and make the model calls that are due.

    Returns when there will next be something to do.
    """
    home, report = recaller.home, Report()
    is_drained = _drain_spool(recaller, report)
    has_worded = False
    while not home.config.capture.paused and (key := _next_session(home)) is not None:
        if not capture_session(recaller, key, report, may_call=True, only_if_quiet=True):
            break
        if report.calls and not has_worded:  # the model answers, and a backlog must not use up the cap first
            has_worded = word_recurrences(recaller, report)
        if is_drained:  # a new lesson need not wait for a backlog
            is_drained = _drain_spool(recaller, report)
    _tick_until_done(home, grown=report.sessions)
    for warning in report.warnings:
        announce(home, "capture.skipped", warning)
    if home.config.capture.paused:
        return None
    times = [backlog.next_due(home), None if is_drained else time.time() + _RETRY_SECONDS]
    return min(filter(None, times), default=None)


def capture_queued(recaller: Recaller, on_progress: OnProgress | None = None) -> Report:
    """Capture all that is spooled or queued now, without waiting for quiet or for a back-off to end."""
    _require_not_paused(recaller.home)
    report = Report()
    _drain_spool(recaller, report)
    keys = backlog.queued(recaller.home, given_up=True)
    for key in keys:
        captures.update(recaller.home, key, due=backlog.AT_ONCE, failures=0)
    return _capture_all(recaller, keys, report, on_progress)


def capture_transcripts(
    recaller: Recaller, paths: Iterable[Path], on_progress: OnProgress | None = None
) -> Report:
    """Archive these transcripts and capture what is new in them, in the order given."""
    _require_not_paused(recaller.home)
    readers, report, keys = (
        [TranscriptReader(path) for given in paths for path in transcripts_in(given)],
        Report(),
        [],
    )
    for reader in readers:
        if next(reader.turns(), None) is None:
            report.warnings.append(
                f"{reader.path} holds no turn of a session of an agent that Afterword knows; "
                "for other chats use `afterword import`."
            )
        elif session := archive_transcript(recaller.home, report, reader.path):
            keys.append(session.key)
        else:
            report.reason = f"{reader.path} was left out: it is excluded, forgotten, paused or a mere copy."
    if report.warnings and not (keys or report.reason):
        raise InputError(report.warnings[0])
    backlog.enqueue(recaller.home, keys, past=False)
    return _capture_all(recaller, keys, report, on_progress)


def capture_messages(
    recaller: Recaller,
    messages: Iterable[Any],
    *,
    session: str | None = None,
    project: str | None = None,
    trusted: bool = False,
) -> Report:
    """Capture a list of Anthropic or OpenAI messages. `trusted` says that a person typed the user's.

    With a `session` name, a conversation can be passed again as it grows, and only its new end is read.
    """
    if recaller.home.config.capture.paused:
        return Report(reason="Capture is paused; `afterword resume` starts it again.")
    turns = turns_from_messages(messages, trusted=trusted)
    name = session or hashlib.sha256(repr((project, turns)).encode(errors="replace")).hexdigest()[:16]
    stored = recaller.store.archive.add_conversation(
        name if "/" in name else f"python/{name}", turns, project=project
    )
    if stored is None:
        return Report(reason="The conversation is empty, or was forgotten.")
    backlog.enqueue(recaller.home, [stored.key], past=False)
    return _capture_all(recaller, [stored.key], Report(), None)


def distil(recaller: Recaller, keys: Iterable[str], on_progress: OnProgress | None = None) -> Report:
    """Capture old sessions now, the most promising first. What half the cap leaves over stays queued."""
    wanted = set(keys)
    backlog.enqueue(recaller.home, wanted)
    return _capture_all(
        recaller, [key for key in backlog.queued(recaller.home) if key in wanted], Report(), on_progress
    )


def _capture_all(
    recaller: Recaller, keys: Sequence[str], report: Report, on_progress: OnProgress | None
) -> Report:
    home, keys, may_call = recaller.home, list(dict.fromkeys(keys)), True
    for done, key in enumerate(keys):
        if on_progress:
            on_progress(done, len(keys))
        may_call = capture_session(recaller, key, report, may_call=may_call) and may_call
        # Old sessions were searched before, and would use up their share of the cap.
        if may_call and (key == keys[-1] or (not done and backlog.is_past(home, key))):
            word_recurrences(recaller, report)
    report.waiting = len(set(keys).intersection(backlog.queued(home, given_up=True)))
    return report


def _next_session(home: Home) -> str | None:
    due = backlog.queued(home, time.time())
    return due[0] if due and (not llm.is_configured(home) or llm.ready_at(home) <= time.time()) else None


def _drain_spool(recaller: Recaller, report: Report) -> bool:
    """Whether every event was dealt with. One that was not stays in the spool."""
    home, failure = recaller.home, ""
    activities = spool.read(home)
    for activity in activities:
        try:
            take_in(recaller, activity, report)
        except (AfterwordError, OSError, sqlite3.Error) as error:
            failure = f"Cannot capture {activity.session} ({error}); fix that, then run `afterword capture`."
            if activity.time > time.time() - _SPOOL_PATIENCE:
                continue
        activity.acknowledge()
    if failure:
        report.reason, report.failed = failure, True
        report_fault(home, "capture", failure)
    elif activities:
        clear_fault(home, "capture")
    return not failure


def _tick_until_done(home: Home, *, grown: Sequence[str]) -> None:
    if abs(time.time() - get_mark(home, "archive.tidied", 0)) > _DAY:
        catalogue.recover(home)
        expire(home)
        search.update(home)
        set_mark(home, "archive.tidied", time.time())
    if grown:
        search.update(home, grown)


def _require_not_paused(home: Home) -> None:
    if home.config.capture.paused:
        raise InputError("Capture is paused; run `afterword resume` first.")
