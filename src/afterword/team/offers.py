"""What the mirror holds, and what the person has said of it."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

from afterword.home import Home
from afterword.home.errors import InputError, NotFoundError
from afterword.home.files import read_text
from afterword.store.skills.folder import Skill, read_skill
from afterword.store.vault.note import Note
from afterword.store.vault.parse import parse_note
from afterword.team.connection import SKILLS
from afterword.text.plain import one_line


@dataclass(frozen=True)
class Offer:
    """A note or a skill in the mirror."""

    key: str
    id: str
    author: str
    audience: str
    parts: tuple[tuple[str, str], ...]
    """The author and id of each note that it is made of."""
    digest: str
    path: Path
    is_skill: bool
    is_own: bool
    """Whether this person wrote any of it."""
    acts: bool
    is_disputed: bool
    is_approved: bool
    """Whether this or an earlier text was approved."""
    answer: str
    """What the person said of this very text."""

    @property
    def is_wholly_own(self) -> bool:
        """Whether nobody else wrote any of it."""
        return self.is_own and len({author for author, _ in self.parts}) == 1

    def skill(self) -> Skill:
        """The skill's files as they are now."""
        return read_skill(self.path.parent)

    def note(self) -> Note:
        """The note with its guards and rules, which a team note is otherwise read without."""
        return replace(parse_note(read_text(self.path), self.path), place="team", id=self.id)


def offers(home: Home, condition: str = "1") -> list[Offer]:
    """Everything in the mirror, or the rows that meet a condition."""
    rows = home.db.execute(
        "SELECT m.*, answer, a.digest = m.digest AS is_current FROM team_mirror m "
        f"LEFT JOIN team_answers a USING (key) WHERE {condition} ORDER BY key"
    )
    return [
        Offer(
            key=row["key"],
            id=row["note"],
            author=row["author"],
            audience=row["audience"],
            parts=tuple(map(tuple, json.loads(row["parts"]))) or ((row["author"], row["note"]),),
            digest=row["digest"],
            path=home.team / row["path"],
            is_skill=row["path"].startswith(SKILLS),
            is_own=row["own"] != "[]",
            acts=bool(row["acts"]),
            is_disputed=bool(row["disputed"]),
            is_approved=row["answer"] == "approved",
            answer=row["answer"] if row["is_current"] else "",
        )
        for row in rows
    ]


def find_offer(home: Home, reference: str) -> Offer:
    """A note by its id, key or path, or a skill by its name."""
    found = [
        offer
        for offer in offers(home)
        if reference in (offer.key, offer.id, str(offer.path), f"{offer.key}.md", f"team/{offer.key}.md")
        or (offer.is_skill and reference == offer.path.parent.name)
    ]
    if len(found) > 1:
        raise InputError(
            f"{reference!r} could be {' or '.join(offer.key for offer in found)}; give one of those."
        )
    if not found:
        raise NotFoundError(
            f"The team has shared no note or skill {one_line(reference, 100)!r}; try `afterword search`."
        )
    return found[0]


def record_answer(home: Home, key: str, note_id: str, answer: str, digest: str = "") -> None:
    """Keep what the person said of a text."""
    with home.transaction() as db:
        db.execute("INSERT OR REPLACE INTO team_answers VALUES (?, ?, ?, ?)", (key, note_id, answer, digest))
