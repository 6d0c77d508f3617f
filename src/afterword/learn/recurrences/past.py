"""Finding what recurs in sessions that were archived and never searched, as on the first day."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from afterword.learn.recurrences.notes import update_notes
from afterword.learn.recurrences.scan import scan
from afterword.recall.ranking.recaller import Recaller
from afterword.store import incidents
from afterword.store.archive.consent import accepts
from afterword.store.archive.own_words import count_prompt
from afterword.store.store import Store
from afterword.text.plain import plural

_SHOWN = 5


@dataclass(frozen=True)
class Repeat:
    """Something that keeps happening."""

    title: str
    sessions: int
    note: str | None


@dataclass(frozen=True)
class Findings:
    """How many notes were written, and the most frequent of the project's recurrences that have one."""

    notes: int = 0
    top: list[Repeat] = field(default_factory=list)

    def lines(self, batch: str) -> list[str]:
        """For a person to read. `batch` names the changes in the journal."""
        if not self.top:
            return []
        listed = [f"{repeat.sessions:>5} sessions  {repeat.title}" for repeat in self.top]
        saved = f"Saved {plural(self.notes, 'note')} of what recurs, with no model call"
        ending = f"{saved}. `afterword report` says more; `afterword undo {batch}` takes them back."
        return ["What keeps happening in these sessions:", *listed, *[ending] * bool(self.notes)]


def search_past(
    recaller: Recaller,
    batch: str,
    on_progress: Callable[[int, int], None] | None = None,
    seconds: float = math.inf,
) -> Findings:
    """Search agents' sessions, oldest first and with no model, and write notes of what recurs in them."""
    home, deadline = recaller.home, time.monotonic() + seconds
    sessions = [
        session
        for session in reversed(recaller.store.archive.sessions())
        if session.cwd and session.turns > incidents.scanned(home, session.key) and accepts(home, session.cwd)
    ]
    if not sessions:
        return Findings()
    for session in sessions:
        _count_prompts(recaller.store, session.key)
    for done, session in enumerate(sessions):
        if on_progress:
            on_progress(done, len(sessions))
        scan(recaller, session)
        if time.monotonic() > deadline:
            break
    added = [outcome for outcome in update_notes(recaller.store, batch) if outcome.move == "add"]
    top = {each.note: each for each in reversed(incidents.recurrences(home)) if each.note}
    shown = sorted(
        (each for each in top.values() if recaller.index.get(str(each.note))), key=lambda r: -r.sessions
    )
    return Findings(len(added), [Repeat(each.title, each.sessions, each.note) for each in shown[:_SHOWN]])


def _count_prompts(store: Store, key: str) -> None:
    """A program's preamble is known by its repeats, which an earlier release did not count."""
    prompts = [turn.text for turn in store.archive.turns(key) if turn.role == "user"]
    with store.home.transaction() as db:
        for prompt in prompts:
            count_prompt(db, key, prompt)
