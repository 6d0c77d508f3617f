"""At a prompt: the notes that are close to it, each once until the context is compacted."""

from afterword.hosts.events import Reply
from afterword.recall.moments import log
from afterword.recall.moments.fitting import titles
from afterword.recall.moments.session import Session
from afterword.recall.ranking.recaller import Recaller
from afterword.recall.ranking.render import CLOSE, OPEN, render
from afterword.store import recall_log

_NOTHING_CLOSE = f"{OPEN}No saved note is close to this prompt.{CLOSE}"


def at_prompt(recaller: Recaller, session: Session) -> Reply:
    """Recall for what the person typed. Machine turns and replies such as "yes" get nothing."""
    prompt = session.event.prompt
    if not prompt.strip():
        return Reply()
    found = recaller.recall(
        prompt,
        session.scope,
        exclude=session.told(recaller.index),
        previous=recall_log.last_prompt(session.home, session.event.session),
    )
    if found.verdict == "trivial":
        return Reply()
    log.record(session, prompt, found.reason or "Close to the prompt.", found.hits, found.passed_over)
    if found.hits:
        notes = [hit.note for hit in found.hits]
        session.add_told(notes)
        message = f"Afterword recalled: {titles(notes)}" if session.home.config.moments.show_titles else ""
        return Reply(context=render(found.hits), message=message)
    if (
        found.verdict == "nothing_close"
        and not session.get("nothing close")
        and session.put({"nothing close": "said"})
    ):
        return Reply(context=_NOTHING_CLOSE)
    return Reply()
