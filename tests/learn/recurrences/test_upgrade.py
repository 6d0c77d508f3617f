"""A backlog that an earlier release had queued."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from afterword.home import Home, state
from afterword.learn.capture import backlog


def test_queued_old_sessions_come_after_the_days_own_and_share_half_the_cap(tmp_path):
    now, old = datetime.now(UTC).isoformat(), "2020-01-01T10:00:00Z"
    queue = {"by setup": (old, 0, 0), "by distil": (old, 9, 0), "today": (now, 9, 0), "read": (old, 9, None)}
    with closing(sqlite3.connect(tmp_path / "state.db")) as db, db:
        db.execute("CREATE TABLE migrations (name TEXT PRIMARY KEY)")
        for step in sorted(Path(state.__file__).with_name("schema").glob("0*.sql")):
            db.executescript(step.read_text(encoding="utf-8"))
            db.execute("INSERT INTO migrations VALUES (?)", (step.stem,))
        for key, (ended, ruled, due) in queue.items():
            db.execute(
                "INSERT INTO sessions (key, host, cwd, title, started, ended, turns, headless, transcript, "
                "archived_at, size) VALUES (?1, 'claude', '/w', '', ?2, ?2, 9, 0, '', 0, 0)",
                (key, ended),
            )
            db.execute("INSERT INTO captures (session, ruled, due) VALUES (?, ?, ?)", (key, ruled, due))

    home = Home(tmp_path)
    first, *rest = backlog.queued(home)
    assert (first, sorted(rest)) == ("today", ["by distil", "by setup"])
    assert [key for key in queue if backlog.is_past(home, key)] == ["by setup", "by distil"]
