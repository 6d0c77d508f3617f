"""Choosing the notes that the model is shown beside a session, and writing the prompt."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest

from afterword.home.errors import LimitError
from afterword.learn.capture.digest import Digest
from afterword.learn.capture.without_model import placeholders, scope_of
from afterword.learn.moves.prompt import shown
from afterword.models.llm.prompts import as_data
from afterword.recall.moments.sentinel.output import readable_lines, telling_line
from afterword.recall.ranking.recaller import Recaller
from afterword.store import recall_log
from afterword.store.archive import Session
from afterword.store.vault import journal
from afterword.store.vault.note import Note
from afterword.store.vault.parse import read_note

_MOST_NOTES = 16
_MOST_GIVEN = 8
_MOST_QUERIES = 12
_QUERY_CHARACTERS = 600


@dataclass(frozen=True)
class Context:
    """The notes in a prompt. The model can touch no others."""

    notes: Sequence[Note]
    given: frozenset[str]
    """Ids of the notes that were injected into the session."""
    placeholders: Sequence[Note]


def context_for(recaller: Recaller, session: Session, digest: Digest) -> Context:
    """The notes that the session was given, those that it wrote before, and those nearest to its turns."""
    home, scope = recaller.home, scope_of(recaller.home, session)
    rough = placeholders(home, session.key)[:_MOST_NOTES]
    given = recall_log.given_to(home, session.key)
    written = [entry.note for entry in journal.entries(home, batch=session.key, limit=4) if entry.note]
    known = map(recaller.index.get, [*given[:_MOST_GIVEN], *written])
    rankings = [recaller.similar(query, scope, 4) for query in _queries(digest)]
    rankings += [recaller.search(query, scope, 2, method="keywords") for query in _queries(digest)]
    nearest = (hit.note for rank in zip_longest(*rankings) for hit in rank if hit)
    candidates = {note.id: note for note in (*known, *nearest) if note and note.type != "page"}
    notes: list[Note] = []
    room = home.config.capture.prompt_characters // 3
    for note in _as_on_disk(candidates[key] for key in candidates if key not in {n.id for n in rough}):
        size = len(as_data(shown(note)))
        if size <= room and len(notes) < _MOST_NOTES and scope.admits(note.project):
            notes.append(note)
            room -= size
    return Context(notes, frozenset(given), rough)


def write_prompt(session: Session, after: int, digest: Digest, context: Context) -> str:
    """The notes as JSON, and then the session's turns."""
    notes = [
        {"id": note.id, **shown(note), **({"given_to_agent": True} if note.id in context.given else {})}
        for note in context.notes
    ]
    facts = {
        "date": session.ended[:10],
        "project": session.project or "none",
        "notes": notes,
        "placeholders": [{"id": note.id, "body": note.body} for note in context.placeholders],
    }
    parts = [as_data(facts), "# The session"]
    if after:
        topic = as_data(session.title)
        parts.append(f"Its first {after} turns were read before. It began with {topic}, and goes on:")
    return "\n\n".join([*parts, digest.text, "# End of the session"])


def _queries(digest: Digest) -> list[str]:
    said = [turn.text for turn in digest.turns if turn.role == "user" and len(turn.text) > 15]
    failures = [
        f"{turn.command[:100]} {telling_line(readable_lines(turn.text))}"
        for turn in digest.turns
        if turn.failed
    ]
    answers = [turn.text for turn in digest.turns if turn.role == "assistant"][-1:]
    in_turns = (text for texts in zip_longest(reversed(said), failures, answers) for text in texts if text)
    return list(dict.fromkeys(text[:_QUERY_CHARACTERS] for text in in_turns))[:_MOST_QUERIES]


def _as_on_disk(notes: Iterator[Note]) -> Iterator[Note]:
    """The index may lag behind an edit, and a revision must start from the file's own text."""
    for note in notes:
        with suppress(OSError, LimitError):
            current = read_note(note.path) if note.place == "vault" else note
            if current.status == "active":
                yield current
