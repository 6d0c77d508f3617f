"""The events that hooks have left on disk, gathered by session."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from afterword.home import Home
from afterword.hosts.registry import HOSTS
from afterword.hosts.transcripts.records import record, string
from afterword.text.plain import decode

_LARGEST_ENTRY = 100_000
_TRANSCRIPT_LAG = 0.5
"""Seconds. Claude Code reports the end of a turn before it has written all of it."""


@dataclass
class Activity:
    """What has happened in one session since the spool was last read."""

    host: str
    session: str
    transcript: str
    cwd: str
    time: float
    finished: bool = False
    """It ended, or is being compacted, so there is no need to wait for it to go quiet."""
    entries: list[Path] = field(default_factory=list)

    def wait_for_transcript(self) -> None:
        """Give the host time to write what the event announced."""
        time.sleep(min(max(self.time + _TRANSCRIPT_LAG - time.time(), 0), _TRANSCRIPT_LAG))

    def acknowledge(self) -> None:
        """Take the entries out of the spool."""
        for entry in self.entries:
            entry.unlink(missing_ok=True)


def count(home: Home) -> int:
    """How many events wait."""
    return sum(1 for _ in home.spool.glob("*.json"))


def read(home: Home) -> list[Activity]:
    """The sessions with events, newest first. Entries that are not events are removed."""
    found: dict[tuple[str, str], Activity] = {}
    for path in home.spool.glob("*.json"):
        with suppress(FileNotFoundError), path.open("rb") as file:
            entry = record(decode(file.read(_LARGEST_ENTRY)))
            host, name, transcript = (string(entry, key) for key in ("host", "session_id", "transcript_path"))
            if not (host in HOSTS and name and transcript):
                path.unlink()
                continue
            when = entry["time"] if isinstance(entry.get("time"), int | float) else path.stat().st_mtime
            new = Activity(host, f"{host}/{name}", transcript, string(entry, "cwd"), min(when, time.time()))
            activity = found.setdefault((new.session, transcript), new)
            activity.time = max(activity.time, new.time)
            activity.finished |= HOSTS[host].events.get(string(entry, "event")) in (
                "end",
                "before_compaction",
            )
            activity.entries.append(path)
    return sorted(found.values(), key=lambda activity: -activity.time)
