"""The one model call that a session gets."""

from afterword.learn.capture import backlog, digest, steps
from afterword.learn.capture.nearby import context_for
from afterword.learn.capture.prompt import write_prompt
from afterword.learn.capture.reply import Lessons
from afterword.learn.capture.report import Report
from afterword.learn.capture.vetting import Vetter
from afterword.learn.moves.prompt import with_moves
from afterword.models import llm
from afterword.models.llm.prompts import read_prompt
from afterword.recall.ranking.recaller import Recaller
from afterword.store.archive import Session, captures


def distil_session(recaller: Recaller, session: Session, report: Report) -> None:
    """Ask the model about a session's new turns, and apply what the transcript bears out.

    Raises `CapError` or `UnavailableError`, after which no other session can be distilled either.
    """
    home = recaller.home
    if captures.progress(home, session.key).lessons:
        report.outcomes += steps.apply_stored(recaller, session, was_interrupted=True)
    progress = captures.progress(home, session.key)
    new = digest.of(home, session, progress.distilled)
    if new.pointless:
        report.reason = report.reason or f"The model was not asked about {session.key}: {new.pointless}."
        backlog.finish(home, session.key)
        return
    context = context_for(recaller, session, progress.distilled, new)
    prompt = write_prompt(session, progress.distilled, new, context)
    purpose = "capture" if progress.promise is None else backlog.PAST
    try:
        reply = llm.ask(
            home, with_moves(read_prompt("afterword.learn.capture", "capture")), prompt, Lessons, purpose
        )
    except llm.BadReplyError as error:
        backlog.put_off(home, session.key, str(error))
        report.calls, report.reason, report.failed = report.calls + 1, str(error), True
        return
    vetter = Vetter(home, session, progress.distilled, new, context)
    steps.save(home, session.key, vetter.steps_for(reply.lessons), session.turns)
    report.calls += 1
    report.dropped += vetter.dropped
    report.outcomes += steps.apply_stored(recaller, session)
