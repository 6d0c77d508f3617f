"""The recall log: what was injected at each moment and why, or why nothing was."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Literal

from afterword.home import Home
from afterword.home.clock import settled_time
from afterword.home.errors import InputError, NotFoundError
from afterword.home.merging import columns, merge_log
from afterword.store.part import Erasure, Target, rows
from afterword.text.plain import plural, visible
from afterword.text.secrets import redact

Mark = Literal["helpful", "wrong"]

MAX_ENTRIES = 20_000
MAX_QUERY_CHARACTERS = 2_000
_NOTHING_CLOSE_BYTES = 120
"""Room for the one line that tells an agent that no note is close, which counts as silence."""
_GIVEN = "EXISTS (SELECT 1 FROM recall_notes WHERE recall = id AND injected)"
_MARKED = "id IN (SELECT recall FROM recall_notes WHERE mark IS NOT NULL)"


@dataclass(frozen=True)
class LoggedNote:
    """A note that was injected, or came close."""

    id: str
    title: str
    path: str
    score: float | None
    injected: bool
    reason: str
    mark: Mark | None


@dataclass(frozen=True)
class Entry:
    """One moment. `query` is the prompt, or the command and its telling line."""

    id: int
    time: float
    session: str
    project: str | None
    moment: str
    query: str
    reason: str
    notes: tuple[LoggedNote, ...]
    decision: str = ""
    """How the agent was stopped, if it was: `deny`, `ask` or `send_back`."""
    size: int = 0
    """Bytes that the agent was told."""

    @property
    def has_spoken(self) -> bool:
        """Whether the agent was told something. A prompt is logged even when it was not."""
        if self.decision or self.moment in ("start", "after_command") or any(n.injected for n in self.notes):
            return True
        return self.size > (_NOTHING_CLOSE_BYTES if self.moment == "prompt" else 0)


@dataclass(frozen=True)
class Use:
    """How often a note was injected, how that was judged, and when it last was."""

    injected: int
    helpful: int
    wrong: int
    last: float


def insert(db: sqlite3.Connection, entry: Entry) -> int:
    """Store an entry, redacted and cut short, and return its new number."""
    query = _kept(entry.query)
    is_clean = query == entry.query  # a note's reason quotes the query's words, and redacting takes time
    values = (entry.time, entry.session, entry.project, entry.moment, query, _kept(entry.reason))
    entry_id = db.execute("INSERT INTO recalls VALUES (NULL, ?, ?, ?, ?, ?, ?, '', 0)", values).lastrowid
    db.executemany(
        "INSERT INTO recall_notes VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL)",
        [
            (
                entry_id,
                at,
                note.id,
                _kept_title(note.title),
                visible(note.path),
                note.score,
                note.injected,
                note.reason if is_clean else _kept(note.reason),
            )
            for at, note in enumerate(entry.notes)
        ],
    )
    return entry_id or 0


def set_reply(db: sqlite3.Connection, entry_id: int, decision: str, size: int) -> None:
    """Add what was finally said at a moment."""
    db.execute("UPDATE recalls SET decision = ?, size = ? WHERE id = ?", (decision, size, entry_id))


def entry(home: Home, entry_id: int) -> Entry:
    """One entry by its number."""
    row = home.db.execute("SELECT * FROM recalls WHERE id = ?", (entry_id,)).fetchone()
    if row is None:
        raise NotFoundError(f"The recall log has no entry {entry_id}; it may have expired.")
    return _entry(home, row)


def entries(
    home: Home,
    *,
    session: str | None = None,
    note_id: str | None = None,
    moment: str | None = None,
    since: float | None = None,
    before_id: int | None = None,
    marked: bool = False,
    given: bool = False,
    stopped: bool = False,
    limit: int | None = 100,
) -> list[Entry]:
    """Entries that pass every given filter, newest first. `note_id` selects those that injected it."""
    filters = {
        "session = ?": session,
        "id IN (SELECT recall FROM recall_notes WHERE injected AND note = ?)": note_id,
        "moment = ?": moment,
        "time >= ?": since,
        "id < ?": before_id,
    }
    values = {clause: value for clause, value in filters.items() if value is not None}
    kinds = {_MARKED: marked, _GIVEN: given, "decision != ''": stopped}
    where = " AND ".join(["1", *values, *(clause for clause, wanted in kinds.items() if wanted)])
    found = home.db.execute(
        f"SELECT * FROM recalls WHERE {where} ORDER BY id DESC LIMIT ?",
        (*values.values(), -1 if limit is None else limit),
    )
    return [_entry(home, row) for row in found.fetchall()]


def set_mark(home: Home, entry_id: int, note_id: str, mark: Mark | None) -> None:
    """Record a person's verdict on one note of an entry, or take it back. A marked entry never expires.

    From now on "wrong" keeps the note from prompts like the entry's, and "helpful" brings it to them.
    """
    if mark not in ("helpful", "wrong", None):
        raise InputError(f"{mark!r} is not a mark; use helpful or wrong.")
    with home.transaction() as db:
        statement = "UPDATE recall_notes SET mark = ? WHERE recall = ? AND note = ?"
        if not db.execute(statement, (mark, str(entry_id), note_id)).rowcount:
            raise NotFoundError(
                f"Entry {entry_id} of the recall log has no note {note_id}; it may have expired."
            )


def use_counts(home: Home, since: float = 0.0) -> dict[str, Use]:
    """The use of each injected note. The brief is given whatever the task, so it does not count."""
    found = home.db.execute(
        "SELECT note, count(*), sum(mark IS 'helpful'), sum(mark IS 'wrong'), max(time) "
        "FROM recalls CROSS JOIN recall_notes ON id = recall "  # in this order, no brief's notes are read
        "WHERE injected AND moment != 'start' AND time >= ? GROUP BY note",
        (since,),
    )
    return {note: Use(*counts) for note, *counts in found}


def given_to(home: Home, session: str, *, with_brief: bool = True) -> list[str]:
    """The notes that a session was given, latest first. The brief's come last: most were never relevant."""
    found = home.db.execute(
        "SELECT note FROM recall_notes JOIN recalls ON recalls.id = recall WHERE session = ? AND injected "
        "AND (? OR moment != 'start') ORDER BY moment = 'start', time DESC, position",
        (session, with_brief),
    )
    return list(dict.fromkeys(note for (note,) in found))


def briefed(home: Home, pairs: Iterable[tuple[str, str]]) -> set[tuple[str, str]]:
    """Those of the (session, note) pairs in which the session's first brief stated the note."""
    found = home.db.execute(
        "SELECT pair.value FROM json_each(?) AS pair WHERE EXISTS (SELECT 1 FROM recall_notes "
        "WHERE recall = (SELECT id FROM recalls WHERE session = json_extract(pair.value, '$[0]') "
        "AND moment = 'start' ORDER BY id LIMIT 1) AND +note = json_extract(pair.value, '$[1]'))",
        (json.dumps(list(pairs)),),
    )
    return {tuple(json.loads(pair)) for (pair,) in found}


def sessions_given(home: Home) -> dict[str, set[str]]:
    """For each note, the sessions that were given it, in the brief or later."""
    query = "SELECT note, session FROM recalls CROSS JOIN recall_notes ON id = recall WHERE injected"
    given: dict[str, set[str]] = {}
    for note, session in home.db.execute(query):
        given.setdefault(note, set()).add(session)
    return given


def session_starts(home: Home) -> dict[str, float]:
    """When each session was first heard from."""
    return dict(home.db.execute("SELECT session, min(time) FROM recalls GROUP BY session"))


def wrong_reasons(home: Home, note_id: str) -> dict[str, float]:
    """Each reason for which a note was given and then marked wrong, with when it last was given so."""
    return dict(
        home.db.execute(
            "SELECT recall_notes.reason, max(time) FROM recall_notes JOIN recalls ON id = recall "
            "WHERE note = ? AND mark = 'wrong' GROUP BY recall_notes.reason",
            (note_id,),
        )
    )


def last_prompt(home: Home, session: str) -> str:
    """The session's latest logged prompt, or ""."""
    query = "SELECT query FROM recalls WHERE session = ? AND moment = 'prompt' ORDER BY id DESC LIMIT 1"
    return next((prompt for (prompt,) in home.db.execute(query, (session,))), "")


def prompts_after(home: Home, entry_id: int, limit: int) -> list[tuple[int, str]]:
    """The number and text of the newest prompts that were logged after an entry, oldest first."""
    query = "SELECT id, query FROM recalls WHERE id > ? AND moment = 'prompt' ORDER BY id DESC LIMIT ?"
    return [(number, prompt) for number, prompt in home.db.execute(query, (entry_id, limit))][::-1]


def marked_prompts(home: Home, limit: int) -> list[tuple[str, str, Mark]]:
    """Each marked note as its prompt, its id and the mark, newest first."""
    found = home.db.execute(
        "SELECT query, note, mark FROM recall_notes CROSS JOIN recalls ON id = recall "
        "WHERE mark IS NOT NULL AND moment = 'prompt' AND query != '' ORDER BY recall DESC LIMIT ?",
        (limit,),
    )
    return [(prompt, note, mark) for prompt, note, mark in found]


def erase(home: Home, target: Target) -> Iterator[Erasure]:
    """The session's entries, those that called up the notes, and the text of prompts that hint at them."""
    named = (  # a repository's copy has its original's id at the end of its name
        "EXISTS (SELECT 1 FROM json_each(?1) AS gone "
        "WHERE note = gone.value OR recall_notes.path GLOB '*/.agents/memory/*-' || gone.value || '.md')"
    )
    going = (
        "(session IS ?2 OR moment != 'start' "
        f"AND id IN (SELECT recall FROM recall_notes WHERE injected AND {named}))"
    )
    values = (json.dumps(list(target.notes)), target.session)
    yield from rows(home, "recalls", going, *values, noun="moment", of="in the recall log")
    elsewhere = f"{named} AND recall NOT IN (SELECT id FROM recalls WHERE {going})"
    yield from rows(home, "recall_notes", elsewhere, *values, noun="other mention", of="in the recall log")
    prompts = home.db.execute(
        f"SELECT id, session, query FROM recalls WHERE query != '' AND NOT {going}", values
    )
    if ids := [
        id for id, session, query in prompts if session in target.turns or target.traces.is_hinted_in(query)
    ]:
        what = f"the text of {plural(len(ids), 'prompt')} in the recall log"
        yield Erasure(what, partial(_blank, home, json.dumps(ids)))


def _blank(home: Home, ids: str) -> None:
    """Take the queries out of some entries, and the reasons that quote words of them."""
    listed = "IN (SELECT value FROM json_each(?))"
    with home.transaction() as db:
        db.execute(f"UPDATE recalls SET query = '' WHERE id {listed}", (ids,))
        db.execute(
            f"UPDATE recall_notes SET reason = '' WHERE recall {listed} AND instr(reason, '“')", (ids,)
        )


def restore(home: Home) -> None:
    """Append the entries of an attached export that the home lacks."""
    with home.transaction() as db:
        names = ", ".join(name for name in columns(db, "recall_notes") if name != "recall")
        db.executemany(
            f"INSERT OR IGNORE INTO main.recall_notes (recall, {names}) "
            f"SELECT ?2, {names} FROM export.recall_notes WHERE recall = ?1",
            merge_log(db, "recalls", "time, session").items(),
        )


def prune(home: Home) -> None:
    """Drop unmarked entries that are too old or too many."""
    with home.transaction() as db:
        db.execute(
            "DELETE FROM recalls WHERE (time < ? OR id <= (SELECT max(id) FROM recalls) - ?) "
            f"AND NOT {_MARKED}",
            (settled_time(home) - home.config.moments.log_days * 86_400, MAX_ENTRIES),
        )


def _kept(text: str) -> str:
    # Redaction sees well past the cut, so that the cut cannot leave half of a secret unrecognised.
    return redact(visible(text[: 4 * MAX_QUERY_CHARACTERS]))[:MAX_QUERY_CHARACTERS]


_kept_title = lru_cache(maxsize=500)(_kept)


def _entry(home: Home, row: sqlite3.Row) -> Entry:
    found = home.db.execute(
        "SELECT note, title, path, score, injected, reason, mark FROM recall_notes WHERE recall = ? "
        "ORDER BY position",
        (row["id"],),
    )
    notes = tuple(
        LoggedNote(note, title, path, score, bool(injected), reason, mark)
        for note, title, path, score, injected, reason, mark in found
    )
    return Entry(**dict(row), notes=notes)
