"""Erasing from the archive, so that no byte stays and the host's transcript cannot bring it back."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

from afterword.home import Home
from afterword.home.clock import settled_time
from afterword.store.archive import catalogue, files, own_words, refusals, search


def erase_turns(home: Home, session: str, numbers: Iterable[int]) -> int:
    """Erase some turns of a session, and return how many there were. The others keep their numbers."""
    with home.lock("archive"):
        known = catalogue.checked(home, session)
        path, wanted = files.path_of(home, session), set(numbers)
        found = {turn.number for turn in files.read_turns(path) if turn.number in wanted}
        if known is None or not found:
            return 0
        search.drop(home, session)
        _drop_findings(home, session, found)
        known = replace(known, title="")  # it may be made of the erased words
        with home.transaction() as db:  # first, since a second run would find no turn left to erase
            db.execute("UPDATE captures SET lessons = NULL WHERE session = ?", (session,))
            forget_tasks = "json_remove(cursor, '$.host_state.tasks')"
            db.execute(f"UPDATE sessions SET title = '', cursor = {forget_tasks} WHERE key = ?", (session,))
        kept = (
            {"number": line["number"]} if line["number"] in found else line
            for line in files.read_lines(path)
            if "number" in line
        )
        files.rewrite(path, chain([known.header()], kept))
        for turn in files.read_turns(path):
            if known.title:
                break
            known = replace(known, title=known.after(turn).title)
        catalogue.save(home, known)
        return len(found)


def erase_session(home: Home, session: str) -> bool:
    """Erase a session for good, later turns included, and return whether it was archived."""
    with home.lock("archive"):
        search.drop(home, session)
        was_archived = _remove(home, session, last_turn=None)
    refusals.mirror(home)
    return was_archived


def refuse_session(home: Home, key_hash: str) -> None:
    """Never archive the session with this hash, which was forgotten in another home."""
    with home.transaction() as db:
        db.execute("INSERT OR REPLACE INTO erased_sessions VALUES (?, NULL)", (key_hash,))
    refusals.mirror(home)


def expire(home: Home) -> int:
    """Erase the sessions that are older than `archive.keep_days`, unless the model has yet to see them."""
    days, now = home.config.archive.keep_days, settled_time(home)
    if not days:
        return 0
    with home.lock("archive"):
        old = home.db.execute(
            "SELECT key, turns FROM sessions LEFT JOIN captures ON session = key "
            "WHERE archived_at < ? AND (due IS NULL OR failures)",
            (now - days * 86400,),
        ).fetchall()
        if old:
            search.discard(home)
        count = sum(_remove(home, key, last_turn) for key, last_turn in old)
    refusals.mirror(home)
    return count


def _drop_findings(home: Home, key: str, turns: set[int] | None = None) -> None:
    from afterword.store import incidents  # a hook opens the archive, and erases nothing

    own_words.drop(home, key)
    incidents.drop(home, key, turns)


def _remove(home: Home, key: str, last_turn: int | None) -> bool:
    with home.transaction() as db:
        db.execute(
            "INSERT OR REPLACE INTO erased_sessions VALUES (?, ?)", (catalogue.key_hash(key), last_turn)
        )
        db.execute("DELETE FROM captures WHERE session = ?", (key,))
    _drop_findings(home, key)
    files.remove(files.path_of(home, key))
    with home.transaction() as db:
        return db.execute("DELETE FROM sessions WHERE key = ?", (key,)).rowcount > 0
