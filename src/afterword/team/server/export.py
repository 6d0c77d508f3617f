"""The team's notes as Markdown files."""

from collections.abc import Iterator
from pathlib import Path

import sqlalchemy as sa

from afterword.home.errors import InputError
from afterword.store.skills.folder import write_skill
from afterword.store.vault.compose import slug
from afterword.team.markdown import team_markdown
from afterword.team.protocol import Identity, TeamNote
from afterword.team.server import accounts, audiences, audit, feed
from afterword.team.server.audiences import Audience
from afterword.team.server.database import Database
from afterword.team.server.store import VISIBLE
from afterword.team.server.tables import audiences as audience_table
from afterword.team.server.tables import notes


def export(database: Database, folder: Path, member: str | None = None) -> int:
    """Write a folder for each audience, or for each that one member is in, and count the notes."""
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty; choose a new folder.")
    with database.write() as db:
        member = member and accounts.find_member(db, member)
        audit.record(db, audit.OPERATOR, "export", member or "")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    count = 0
    with database.read() as db:
        if member:
            groups = accounts.groups_of(db, member)
            chosen = audiences.readable(db, Identity(user=member, groups=groups, read_only=True))
        else:
            chosen = [Audience(*row) for row in db.execute(sa.select(audience_table))]
        for audience in chosen:
            # The number keeps apart names that differ only in punctuation.
            place = folder / f"{slug(audience.name.replace('@', 'me ', 1))}-{audience.id}"
            for note in _notes_of(db, audience, chosen if member else [audience]):
                _write(note, place)
                count += 1
    return count


def _notes_of(db: sa.Connection, audience: Audience, readable: list[Audience]) -> Iterator[TeamNote]:
    query = sa.select(notes).where(notes.c.audience == audience.id, notes.c.state.in_(VISIBLE))
    last = 0
    while rows := db.execute(query.where(notes.c.id > last).order_by(notes.c.id).limit(500)).all():
        yield from feed.team_notes(db, rows, readable)
        last = rows[-1].id


def _write(note: TeamNote, place: Path) -> None:
    if note.content.skill:
        skill = note.content.as_skill()
        write_skill(skill, place / "skills" / note.key / skill.name)
    else:
        place.mkdir(exist_ok=True)
        (place / f"{note.key}.md").write_text(team_markdown(note, note.key), encoding="utf-8")
