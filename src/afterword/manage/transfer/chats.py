"""Putting imported conversations and hosts' transcripts into the archive."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from afterword.home import Home
from afterword.hosts.registry import HOSTS
from afterword.hosts.transcripts import TranscriptReader, Turn, transcripts_in
from afterword.hosts.transcripts.turn import clean
from afterword.manage.transfer.items import Chat, Report
from afterword.manage.transfer.members import Member
from afterword.store.archive import Archive, Session, catalogue
from afterword.text.plain import digest


def store_chat(home: Home, chat: Chat, project: str | None, report: Report) -> None:
    """Archive a conversation, or what it has gained since an earlier export."""
    archive = Archive(home)
    with home.lock("archive"):
        known = catalogue.checked(home, clean(chat.key, 1000))
        turns = _after(known, chat.turns) if known else chat.turns
        stored = archive.add_conversation(chat.key, turns, project=project, title=chat.title)
    if stored is None:
        report.skip(chat.key, "it is empty, or was forgotten here")
    else:
        _count(report, is_new=known is None, has_grown=known is None or stored.turns > known.turns)


def store_transcript(home: Home, member: Member, report: Report) -> bool:
    """Archive a host's transcript, and return whether it was one."""
    with _as_file(home, member) as path:
        return _store_session(home, path, str(member.name), report)


def store_database(home: Home, member: Member, report: Report) -> None:
    """Archive each session in a host's database. Any other database is passed over."""
    with _as_file(home, member) as file:
        for path in transcripts_in(file):
            if path != file:
                _store_session(home, path, f"{member.name}/{path.name}", report)


def _store_session(home: Home, path: Path, name: str, report: Report) -> bool:
    archive = Archive(home)
    with home.lock("archive"):
        probe = TranscriptReader(path)
        if next(probe.turns(), None) is None:
            return False
        host = HOSTS[probe.cursor.host]
        report.recognise(host.transcript_format or host.name)
        sessions, started = archive.count(), time.time()
        stored = archive.add_transcript(path)
        is_new = archive.count() > sessions
    for warning in archive.warnings:
        report.remark(warning.replace(str(path), name))
    if stored is None:
        report.skip(name, "it is excluded, forgotten, or a model call of Afterword's")
    else:
        _count(report, is_new=is_new, has_grown=started <= stored.archived_at <= time.time())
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


def _count(report: Report, *, is_new: bool, has_grown: bool) -> None:
    if is_new:
        report.sessions.added += 1
    elif has_grown:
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
