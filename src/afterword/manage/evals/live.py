"""What agents did with the notes that they were given, read from the archive."""

import re
import time
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from afterword.home.errors import NotFoundError
from afterword.hosts.transcripts.turn import Turn
from afterword.manage.evals.stats import Estimate, rate
from afterword.store import recall_log
from afterword.store.store import Store
from afterword.store.vault.note import Note

# Words that an agent would hardly write by chance: flags, paths, identifiers, versions and times.
_LITERAL = re.compile(r"--[a-z][\w-]{3,}|\w++(?:[-./:=]\w++)+|\b[a-z]+[A-Z]\w+|\b\w*_\w+")
_SHORTEST_LITERAL = 5


@dataclass(frozen=True)
class Usage:
    """Shares of the notes injected in archived sessions."""

    opened: Estimate
    """The agent read the note's file."""
    used: Estimate
    """It did that, named the note, or wrote one of its literals that the session had not yet shown."""
    control: Estimate
    """The same test as `used`, on near misses that the agent was never shown."""
    helpful: int
    wrong: int


def usage(store: Store, days: float = 30) -> Usage:
    """Follow each injection of the last `days` through the rest of its session."""
    by_session = defaultdict(list)
    for entry in recall_log.entries(store.home, since=time.time() - days * 86400, limit=None):
        by_session[entry.session].append(entry)
    given: list[tuple[bool, bool]] = []
    withheld: list[tuple[bool, bool]] = []
    for session, entries in by_session.items():
        try:
            turns = [turn for turn in store.archive.turns(session) if turn.time]
        except NotFoundError:
            continue
        shown = {note.id for entry in entries for note in entry.notes if note.injected}
        for entry in entries:
            for logged in entry.notes if turns and entry.moment != "start" else ():
                note = store.index.get(logged.id)
                if note and (logged.injected or note.id not in shown):
                    (given if logged.injected else withheld).append(_follow(note, entry, turns))
    marks = [note.mark for entries in by_session.values() for entry in entries for note in entry.notes]
    return Usage(
        opened=rate(opened for opened, _ in given),
        used=rate(used for _, used in given),
        control=rate(used for _, used in withheld),
        helpful=marks.count("helpful"),
        wrong=marks.count("wrong"),
    )


def _follow(note: Note, entry: recall_log.Entry, turns: list[Turn]) -> tuple[bool, bool]:
    """Whether the note was opened, and whether it was used."""
    literals = {word for word in _LITERAL.findall(note.body) if len(word) >= _SHORTEST_LITERAL}
    unseen = {word for word in {*literals, note.path.name, note.id} if word not in entry.query}
    opened = used = False
    for turn in turns:
        written = turn.text if turn.role == "assistant" else "\n".join([turn.command, *turn.files])
        if datetime.fromisoformat(turn.time).timestamp() >= int(entry.time):
            opened |= turn.role == "tool" and (note.path.name in written or note.id in written)
            used |= any(word in written for word in unseen)
        unseen = {word for word in unseen if word not in turn.text and word not in written}
    return opened, opened or used
