"""Writing the prompt for a session."""

from afterword.learn.capture.digest import Digest
from afterword.learn.capture.nearby import Context
from afterword.learn.moves.prompt import shown
from afterword.models.llm.prompts import as_data
from afterword.store.archive import Session


def write_prompt(session: Session, after: int, digest: Digest, context: Context) -> str:
    """The notes and what has happened before as JSON, and then the session's turns."""
    notes = [
        {"id": note.id, **shown(note), **({"given_to_agent": True} if note.id in context.given else {})}
        for note in context.notes
    ]
    facts = {
        "date": session.ended[:10],
        "project": session.project or "none",
        "notes": notes,
        "placeholders": [
            {"id": note.id, "title": note.title, "body": note.body} for note in context.placeholders
        ],
        "seen_before": context.seen_before,
    }
    parts = [as_data(facts), "# The session"]
    if after:
        topic = as_data(session.title)
        parts.append(f"Its first {after} turns were read before. It began with {topic}, and goes on:")
    return "\n\n".join([*parts, digest.text, "# End of the session"])
