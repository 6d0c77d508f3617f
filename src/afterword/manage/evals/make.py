"""Having the model write questions."""

import random
from collections.abc import Callable

from pydantic import BaseModel

from afterword.manage.evals.prompting import NOTE_CHARACTERS, ask_about
from afterword.manage.evals.questions import Question, add_questions, load_questions
from afterword.store.store import Store
from afterword.store.vault.note import Note

NOTES_PER_CALL = 10


class _Written(BaseModel):
    number: int
    prompt: str


class _Questions(BaseModel):
    questions: list[_Written]


def sample_notes(store: Store, count: int, seed: int = 0) -> list[Note]:
    """Up to `count` notes that have no question yet."""
    asked = {question.note for question in load_questions(store.home)}
    notes = [n for n in store.index.notes() if n.id not in asked and n.body and n.type != "page"]
    return random.Random(seed).sample(sorted(notes, key=lambda note: note.id), min(count, len(notes)))


def write_questions(
    store: Store, notes: list[Note], progress: Callable[[int, int], None] | None = None
) -> int:
    """Freeze one question for each note, saving after every call. The model never sees `asked_as`."""
    added = 0
    for start in range(0, len(notes), NOTES_PER_CALL):
        batch = dict(enumerate(notes[start : start + NOTES_PER_CALL], 1))
        cases = [{"title": note.title, "text": note.body[:NOTE_CHARACTERS]} for note in batch.values()]
        reply = ask_about(store.home, "make", cases, _Questions)
        prompts = {q.number: q.prompt for q in reply.questions if q.number in batch and q.prompt.strip()}
        added += add_questions(store.home, [Question(p, batch[n].id, "model") for n, p in prompts.items()])
        if progress:
            progress(start + len(batch), len(notes))
    return added
