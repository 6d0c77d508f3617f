"""Putting imported conversations and hosts' transcripts into the archive."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from afterword.archive import Archive, Session, catalogue
from afterword.home import Home
from afterword.hosts.transcripts import TranscriptReader, Turn
from afterword.hosts.transcripts.turn import clean
from afterword.transfer.items import Chat, Report, digest
from afterword.transfer.members import Member

_TITLES = {"claude": "claude-code", "codex": "codex", "gemini": "gemini"}


def store_chat(home: Home, chat: Chat, project: str | None, report: Report) -> None:
    """Archive a conversation, or what it has gained since an earlier export."""
    with home.lock("archive"):
        known = catalogue.checked(home, clean(chat.key, 1000))
        turns = _after(known, chat.turns) if known else chat.turns
        stored = Archive(home).add_conversation(chat.key, turns, project=project, title=chat.title)
    _count(report, chat.key, known.turns if known else None, stored, "it is empty, or was forgotten here")


def store_transcript(home: Home, member: Member, report: Report) -> bool:
    """Archive a host's transcript, and return whether it was one."""
    with _as_file(home, member) as path:
        probe = TranscriptReader(path)
        if next(probe.turns(), None) is None:
            return False
        report.recognise(_TITLES[probe.cursor.host])
        before = dict(home.db.execute("SELECT key, turns FROM sessions"))
        archive = Archive(home)
        stored = archive.add_transcript(path)
    for warning in archive.warnings:
        report.remark(warning.replace(str(path), str(member.name)))
    turns = before.get(stored.key) if stored else None
    _count(
        report, str(member.name), turns, stored, "it is excluded, forgotten, or a model call of Afterword's"
    )
    return True


def _after(known: Session, turns: list[Turn]) -> list[Turn]:
    """What is new, numbered on from what is stored.

    A message that was edited since starts another branch, so places alone cannot tell what is new.
    """
    is_dated = any(turn.time for turn in turns)
    fresh = [
        turn
        for place, turn in enumerate(turns, 1)
        if turn.time > known.ended or (place > known.turns and (turn.time == known.ended or not is_dated))
    ]
    return [Turn(role="user", text="")] * known.turns + fresh


def _count(report: Report, name: str, turns: int | None, stored: Session | None, reason: str) -> None:
    if stored is None:
        report.skip(name, reason)
    elif turns is None:
        report.sessions.added += 1
    elif stored.turns > turns:
        report.sessions.updated += 1
    else:
        report.sessions.unchanged += 1


@contextmanager
def _as_file(home: Home, member: Member) -> Iterator[Path]:
    """A transcript with no session id is known by its path, so one in a zip always gets the same."""
    if member.path:
        yield member.path
        return
    folder = home.run / "import"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(mode=0o700)
    path = folder / f"{digest(str(member.name))}{member.suffix}"
    try:
        with member.open() as packed, path.open("wb") as file:
            shutil.copyfileobj(packed, file)
        yield path
    finally:
        shutil.rmtree(folder, ignore_errors=True)
