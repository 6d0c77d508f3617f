"""Taking one session through the archive, the rules and the model."""

import os
import time
from contextlib import AbstractContextManager
from pathlib import Path

from afterword.home import Home, notices
from afterword.home.errors import AfterwordError
from afterword.hosts.reading import transcript_file
from afterword.learn.capture import backlog, spool
from afterword.learn.capture.report import Report
from afterword.learn.capture.without_model import apply_rules
from afterword.models import llm
from afterword.recall.moments.learned import keep_for_a_person
from afterword.recall.ranking.recaller import Recaller
from afterword.store.archive import Archive, Session, captures, catalogue
from afterword.store.archive.consent import accepts


def take_in(recaller: Recaller, activity: spool.Activity, report: Report) -> None:
    """Archive what an event announced, run the rules, and set when the model is due."""
    home = recaller.home
    if not accepts(home, activity.cwd):
        return
    activity.wait_for_transcript()
    if not transcript_file(activity.transcript):
        return  # not written yet; the session's next event will name it again
    with _one_at_a_time(home):
        path = Path(activity.transcript)
        session = archive_transcript(home, report, path, activity.host, activity.cwd, activity.session)
        if session is None:
            return
        progress = captures.progress(home, session.key)
        if progress.failures >= backlog.MOST_FAILURES and session.turns > progress.ruled:
            captures.update(
                home, session.key, failures=backlog.MOST_FAILURES - 1
            )  # new turns earn one more try
        if progress.promise is not None:  # an old session has been resumed
            captures.update(home, session.key, promise=None)
        if llm.is_configured(home) and session.turns > progress.distilled and progress.due != backlog.AT_ONCE:
            idle_at = activity.time + home.config.capture.idle_minutes * 60
            captures.update(home, session.key, due=backlog.AT_ONCE if activity.finished else idle_at)
        apply_rules(recaller, session, report)


def capture_session(
    recaller: Recaller, key: str, report: Report, *, may_call: bool, only_if_quiet: bool = False
) -> bool:
    """Run the rules and then the model on one session, and return whether the model can take more."""
    home = recaller.home
    with _one_at_a_time(home):
        try:
            session = _brought_up_to_date(home, key, report)
            if session is None:
                return True
            apply_rules(recaller, session, report)
            if not llm.is_configured(home):
                report.reason = "No writing model is chosen (llm.backend is none), so only the rules ran."
                backlog.finish(home, key)
            elif only_if_quiet and (quiet_at := _quiet_at(home, session)) > time.time():
                captures.update(home, key, due=quiet_at)
            elif may_call and not backlog.may_ask(home, key):
                report.reason = "Old sessions may use half of the daily cap; wait, or raise llm.daily_calls."
                return False
            elif may_call:
                from afterword.learn.capture.distiller import distil_session  # most runs need no pydantic

                calls = report.calls
                distil_session(recaller, session, report)
                if report.calls > calls:
                    report.unanswered.clear()
        except llm.ModelError as error:
            report.reason, report.failed = str(error), not isinstance(error, llm.CapError)
            return error.may_be_the_prompt and backlog.step_aside(home, key, str(error), report.unanswered)
        except (AfterwordError, OSError) as error:
            report.reason, report.failed = f"Cannot capture {key} ({error}).", True
            backlog.put_off(home, key, report.reason)
    return True


def _brought_up_to_date(home: Home, key: str, report: Report) -> Session | None:
    """The session, with what the host wrote after its last event. None if it is now erased or excluded."""
    session = catalogue.find(home, key)
    if session is None or (session.cwd and not accepts(home, session.cwd)):
        backlog.finish(home, key)
        return None
    if (file := transcript_file(session.transcript)) and os.access(file, os.R_OK):
        return (
            archive_transcript(home, report, Path(session.transcript), session.host, session.cwd, key)
            or session
        )
    return session


def _quiet_at(home: Home, session: Session) -> float:
    """One long turn sends no events, but its transcript goes on growing."""
    file = transcript_file(session.transcript)
    if captures.progress(home, session.key).due == backlog.AT_ONCE or file is None:
        return 0.0
    changed = min(os.path.getmtime(file), session.archived_at)
    return changed + home.config.capture.idle_minutes * 60


def archive_transcript(
    home: Home, report: Report, path: Path, host: str | None = None, cwd: str = "", key: str = ""
) -> Session | None:
    """`Archive.add_transcript`, with what it left out added to the report."""
    archive = Archive(home)
    session = archive.add_transcript(path, host, cwd, key)
    report.warnings += archive.warnings
    if session:
        notices.settle(home, session.key, was_heard=not session.headless)
    if session and session.headless:
        keep_for_a_person(home, session.key)
    return session


def _one_at_a_time(home: Home) -> AbstractContextManager[None]:
    return home.lock("capture", timeout=home.config.llm.timeout_seconds + 60)
