"""Adding sessions to the archive, and reading them back."""

import hashlib
import json
import time
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from datetime import UTC, datetime
from itertools import chain, takewhile
from pathlib import Path

from afterword.home import Home
from afterword.home.clock import settled_time
from afterword.home.errors import InputError, NotFoundError
from afterword.home.projects import EVERYWHERE, Scope, scope_at
from afterword.home.settings.capture import MODEL_CALL_LINE
from afterword.hosts.transcripts.parser import Cursor
from afterword.hosts.transcripts.reader import LINE_LIMIT, TranscriptReader
from afterword.hosts.transcripts.records import utc
from afterword.hosts.transcripts.turn import Turn, clean, cleaned
from afterword.store.archive import catalogue, files, forks, own_words, search
from afterword.store.archive.catalogue import Session
from afterword.store.archive.consent import is_excluded, turn_filter
from afterword.store.archive.erase import erase_turns
from afterword.text.plain import one_line, plural
from afterword.text.secrets import redact_json


class Archive:
    """The sessions of one home. Adding costs no model call, and adding twice changes nothing."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.warnings: list[str] = []
        """What was left out of the transcripts that were added through this object."""

    def count(self) -> int:
        """How many sessions there are."""
        return int(self.home.db.execute("SELECT count(*) FROM sessions").fetchone()[0])

    def projects(self) -> set[str]:
        """The projects that have a session."""
        return {name for (name,) in self.home.db.execute("SELECT DISTINCT project FROM sessions") if name}

    def sessions(
        self, scope: Scope = EVERYWHERE, limit: int | None = None, offset: int = 0, archived_since: float = 0
    ) -> list[Session]:
        """The sessions in scope that have grown since a time, newest first."""
        rows = self.home.db.execute(
            f"SELECT * FROM sessions WHERE archived_at >= ? AND {search.IN_SCOPE} "
            "ORDER BY ended DESC, archived_at DESC LIMIT ? OFFSET ?",
            (archived_since, *search.scope_values(scope), -1 if limit is None else limit, offset),
        )
        return [catalogue.from_row(row) for row in rows]

    def session(self, name: str) -> Session:
        """The session with this key or id, or the only one whose key or id starts so."""
        name = clean(name, 1000)
        if exact := catalogue.find(self.home, name):
            return exact
        query = "SELECT * FROM sessions WHERE instr(key, ?1) = 1 OR instr(key, host || '/' || ?1) = 1 LIMIT 2"
        rows = self.home.db.execute(query, (name,)).fetchall()
        if len(rows) != 1 or not name:
            which = "More than one archived session" if rows and name else "No archived session"
            raise NotFoundError(f"{which} matches {name!r}; `afterword sessions` lists them.")
        return catalogue.from_row(rows[0])

    def turns(self, key: str, after: int = 0, until: int | None = None) -> Iterator[Turn]:
        """The turns with numbers above `after`, up to and including `until`."""
        stored = files.read_turns(files.path_of(self.home, key), after)
        wanted = takewhile(lambda turn: until is None or turn.number <= until, stored)
        return (turn for turn in wanted if turn.number > after)

    def rewound(self, key: str) -> list[range]:
        """The numbers of the turns that the person has lately taken back. Those turns are erased."""
        query = "SELECT json_extract(cursor, '$.rewound') FROM sessions WHERE key = ?"
        row = self.home.db.execute(query, (key,)).fetchone()
        return [range(first, last + 1) for first, last in json.loads(row[0])] if row and row[0] else []

    def search(self, query: str, scope: Scope = EVERYWHERE, limit: int = 10) -> list[search.TurnHit]:
        """The turns that best match the words of a query."""
        return search.search(self.home, query, scope, limit)

    def add_transcript(
        self, path: Path, host: str | None = None, cwd: str = "", session: str = ""
    ) -> Session | None:
        """Archive what is new in a host's transcript. `session` is its key, where a hook gave one.

        Returns None if nothing of it is archived: it is empty, excluded, forgotten, a copy or a call of ours.
        """
        path = path.absolute()
        probe = TranscriptReader(path, host)
        first = next(probe.turns(), None)
        if first is None or MODEL_CALL_LINE in first.text:
            return None
        cwd = cwd or first.cwd
        if is_excluded(self.home, cwd):
            return None
        key = self._key(probe, session)
        with self.home.lock("archive"):
            row = self.home.db.execute("SELECT cursor FROM sessions WHERE key = ?", (key,)).fetchone()
            cursor = Cursor(**json.loads(row["cursor"])) if row and row["cursor"] else None
            reader = TranscriptReader(path, probe.cursor.host, cursor)
            new = Session(
                key=key,
                host=probe.cursor.host,
                cwd=clean(cwd, 4000),
                project=scope_at(self.home, cwd).project,
                headless=probe.cursor.headless,
                transcript=clean(str(path), 4000),
            )
            allowed = turn_filter(self.home)
            rewinds = [tuple(turns) for turns in reader.cursor.rewound]
            named = ((reader.identity, turn) for turn in reader.turns() if allowed(turn))
            stored = self._append(new, forks.uncopied(self.home, key, named))
            if reader.skipped:
                self.warnings.append(
                    f"Skipped {plural(reader.skipped, 'line')} of {new.transcript}: "
                    f"not JSON, or over the limit of {LINE_LIMIT:,} bytes."
                )
            if stored is None:
                return None
            if taken_back := [range(a, b + 1) for a, b in reader.cursor.rewound if (a, b) not in rewinds]:
                erase_turns(self.home, key, chain(*taken_back))
                stored = catalogue.find(self.home, key) or stored
            reader.cursor.calls = {
                name: call
                for name, call in reader.cursor.calls.items()
                if allowed(replace(Turn.from_json(call), time=reader.cursor.time, cwd=reader.cursor.cwd))
            }
            state = json.dumps(redact_json(asdict(reader.cursor)))
            with self.home.transaction() as db:
                query = "UPDATE sessions SET cursor = ?, headless = ? WHERE key = ?"
                db.execute(query, (state, reader.cursor.headless, key))
            return replace(stored, headless=reader.cursor.headless)

    def add_conversation(
        self, key: str, turns: Iterable[Turn], *, project: str | None = None, title: str = ""
    ) -> Session | None:
        """Archive a whole conversation, or the end that it has gained. None if it is empty or forgotten."""
        key = clean(key, 1000)
        host, _, name = key.partition("/")
        if not (host and name):
            raise InputError(f"{key!r} is not a session key; give one such as `chat/1234`.")
        numbered = (
            replace(cleaned(turn), number=number, time=utc(turn.time)) for number, turn in enumerate(turns, 1)
        )
        new = Session(key=key, host=host, project=project, title=one_line(clean(title, 1000), 100))
        with self.home.lock("archive"):
            return self._append(new, (turn for turn in numbered if turn.text or turn.role == "tool"))

    def _key(self, probe: TranscriptReader, given: str) -> str:
        known = catalogue.find(self.home, clean(given, 1000))
        # A subagent's hook can carry its parent's id beside a transcript of its own.
        if given and (known is None or known.transcript == clean(str(probe.path), 4000)):
            return clean(given, 1000)
        name = probe.cursor.session_id or hashlib.sha256(bytes(probe.path)).hexdigest()[:16]
        return clean(f"{probe.cursor.host}/{name}", 1000)

    def _append(self, new: Session, turns: Iterable[Turn]) -> Session | None:
        known = catalogue.checked(self.home, new.key)
        last = max(known.turns if known else 0, catalogue.erased_turns(self.home, new.key))
        fresh = (turn for turn in turns if turn.number > last)
        first = next(fresh, None)
        if first is None:
            return known
        started = first.time or utc(datetime.now(UTC).isoformat())
        session = known or replace(new, started=started, ended=started)
        path = files.path_of(self.home, new.key)
        header = [] if files.size_of(path) else [session.header()]

        def lines() -> Iterator[files.Line]:
            nonlocal session
            for turn in chain([first], fresh):
                if turn.role == "user":
                    with self.home.transaction() as db:
                        own_words.count_prompt(db, new.key, turn.text)
                    if not session.title:
                        words = own_words.own_words(self.home, turn.text, new.key)
                        session = replace(session, title=catalogue.title_in(words))
                session = session.after(turn)
                yield turn.to_json()

        files.append(path, chain(header, lines()))
        settled_time(self.home)  # a later leap of the clock is measured from here
        session = replace(session, archived_at=time.time())
        catalogue.save(self.home, session)
        return session
