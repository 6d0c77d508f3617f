"""The frozen questions, and the marks that people put on injections."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.resources import files
from typing import Literal

from afterword.home import Home
from afterword.store import recall_log
from afterword.store.part import Erasure, Target, execute
from afterword.text.plain import one_line, visible
from afterword.text.secrets import redact

Half = Literal["tuning", "held-back"]


@dataclass(frozen=True)
class Question:
    """A prompt, and the id of the note that answers it, or "" if none should be given."""

    prompt: str
    note: str
    author: str
    """`model`, `file`, `mark` or `shipped`."""

    @property
    def key(self) -> str:
        """Names the question in stored results without holding its text."""
        return _digest(f"{self.note}\n{self.prompt}").hex()

    @property
    def half(self) -> Half:
        """Fixed by the note, so that no note's questions fall on both sides."""
        return "tuning" if _digest(self.note or self.prompt)[0] % 2 else "held-back"


def add_questions(home: Home, questions: Iterable[Question]) -> int:
    """Freeze these questions, and return how many were new."""
    rows = [(redact(visible(q.prompt)).strip(), q.note, q.author) for q in questions]
    with home.transaction() as db:
        return db.executemany("INSERT OR IGNORE INTO eval_questions VALUES (?, ?, ?)", rows).rowcount


def load_questions(home: Home) -> list[Question]:
    """Those that have a right note: the frozen ones, and prompts whose note was marked helpful."""
    rows = home.db.execute("SELECT prompt, note, author FROM eval_questions WHERE note != '' ORDER BY rowid")
    return list({q.key: q for q in [*marked(home, "helpful"), *(Question(*row) for row in rows)]}.values())


def load_unrelated(home: Home) -> list[Question]:
    """Prompts that should get no note: the user's own if they gave any, and else ours."""
    rows = home.db.execute("SELECT prompt, note, author FROM eval_questions WHERE note = '' ORDER BY rowid")
    shipped = files(__package__).joinpath("unrelated.txt").read_text(encoding="utf-8").splitlines()
    return [Question(*row) for row in rows] or [Question(p, "", "shipped") for p in shipped if p[0] != "#"]


def marked(home: Home, mark: str) -> list[Question]:
    """Each prompt with a note that a person marked `helpful` or `wrong` for it."""
    entries = recall_log.entries(home, moment="prompt", marked=True, limit=None)
    return [
        Question(e.query, note.id, "mark")
        for e in entries
        if e.query
        for note in e.notes
        if note.mark == mark
    ]


def erase(home: Home, target: Target) -> Iterator[Erasure]:
    """The questions that were written from the notes, quote them, or were the session's prompts."""
    asked = recall_log.entries(home, session=target.session, limit=None) if target.session else []
    prompts = {entry.query for entry in asked}
    for prompt, note in home.db.execute("SELECT prompt, note FROM eval_questions").fetchall():
        if note in target.notes or prompt in prompts or target.traces.is_quoted_in(prompt):
            delete = "DELETE FROM eval_questions WHERE prompt = ? AND note = ?"
            yield Erasure(
                f"the test question “{one_line(prompt, 120)}”", partial(execute, home, delete, prompt, note)
            )


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=6).digest()
