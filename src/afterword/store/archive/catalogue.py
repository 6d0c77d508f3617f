"""The table of archived sessions, which can be rebuilt from their files."""

import hashlib
import sqlite3
import sys
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path

from afterword.home import Home
from afterword.hosts.transcripts.turn import Turn
from afterword.store.archive import files, refusals
from afterword.text.authors import pieces, typed
from afterword.text.plain import one_line

_IN_HEADER = ("key", "host", "cwd", "project", "title", "started", "headless", "transcript")


@dataclass(frozen=True, kw_only=True)
class Session:
    """What is known of an archived session without opening it."""

    key: str
    """`host/id`, as in a note's sources."""
    host: str
    cwd: str = ""
    project: str | None = None
    title: str = ""
    started: str = ""
    ended: str = ""
    turns: int = 0
    """The number of its last turn."""
    headless: bool = False
    transcript: str = ""
    """The host's own file, which Afterword never changes."""
    archived_at: float = 0.0
    """When it last grew."""

    def after(self, turn: Turn) -> "Session":
        """The session with one more turn."""
        title = self.title or (title_in(turn.text) if turn.role == "user" else "")
        return replace(self, title=title, ended=max(self.ended, turn.time), turns=turn.number)

    def header(self) -> files.Line:
        """The first line of its file."""
        return {"format": files.FORMAT, **{name: getattr(self, name) for name in _IN_HEADER}}


def title_in(prompt: str) -> str:
    """A session's title: what the person typed in its first prompt, or else what they pasted."""
    pasted = (piece.text for piece in pieces(prompt) if piece.kind != "context")
    return one_line((typed(prompt) or next(pasted, ""))[:1000], 100)


def from_row(row: sqlite3.Row) -> Session:
    """A row of `sessions`."""
    values = {field.name: row[field.name] for field in fields(Session)}
    return Session(**{**values, "headless": bool(row["headless"])})


def find(home: Home, key: str) -> Session | None:
    """The session with exactly this key."""
    row = home.db.execute("SELECT * FROM sessions WHERE key = ?", (key,)).fetchone()
    return from_row(row) if row else None


def save(home: Home, session: Session) -> None:
    """Record a session together with the present size of its file."""
    values = {**asdict(session), "size": files.size_of(files.path_of(home, session.key))}
    names = ", ".join(values)
    with home.transaction() as db:
        db.execute(
            f"INSERT INTO sessions ({names}) VALUES ({', '.join(f':{name}' for name in values)}) "
            f"ON CONFLICT DO UPDATE SET ({names}) = ({', '.join(f'excluded.{name}' for name in values)})",
            values,
        )


def checked(home: Home, key: str) -> Session | None:
    """The session, after mending what a crash or a lost state.db left. The caller holds the archive lock."""
    row = home.db.execute("SELECT * FROM sessions WHERE key = ?", (key,)).fetchone()
    path = files.path_of(home, key)
    if files.size_of(path) == (row["size"] if row else 0):
        return from_row(row) if row else None
    known = from_row(row) if row else None
    found = _from_file(path)
    if found is None:
        files.remove(path)
        session = known
    else:
        files.rewrite(path, files.read_lines(path))  # drops a torn end, which would hide all that follows
        session = replace(found, turns=max(found.turns, known.turns if known else 0))
    if session:
        save(home, session)
    return session


def recover(home: Home) -> None:
    """List the files that the catalogue does not know, as after state.db was lost."""
    refusals.mirror(home)
    listed = {files.path_of(home, key) for (key,) in home.db.execute("SELECT key FROM sessions")}
    for path in set(home.archive.glob("*/*.jsonl.gz")) - listed:
        if key := next(files.read_lines(path), {}).get("key"):
            with home.lock("archive"):
                checked(home, key)


def erased_turns(home: Home, key: str) -> int:
    """The last turn of an erased session that must not come back."""
    records = refusals.erased(home, key_hash(key))
    return max((sys.maxsize if turns is None else turns for turns in records), default=0)


def is_forgotten(home: Home, key: str) -> bool:
    """Whether nothing of a session may be recorded any more."""
    return None in refusals.erased(home, key_hash(key))


def key_hash(key: str) -> str:
    """What stands for a session once it is erased."""
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()


def _from_file(path: Path) -> Session | None:
    lines = files.read_lines(path)
    header = next(lines, {})
    if not header.keys() >= set(_IN_HEADER):
        return None
    given = {name: header[name] for name in _IN_HEADER}
    session = Session(**given, ended=header["started"], archived_at=path.stat().st_mtime)
    for line in lines:
        session = (
            session.after(Turn.from_json(line)) if "role" in line else replace(session, turns=line["number"])
        )
    return session
