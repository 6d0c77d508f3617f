"""Which notes of recurrences a dream removes."""

import os
from collections.abc import Iterator

from afterword.home.projects import Scope, clones_of
from afterword.learn.recurrences.kinds import diagnostics
from afterword.learn.recurrences.notes import MOST_SOURCES, is_untouched, update_notes
from afterword.learn.recurrences.old_notes import is_old_fix
from afterword.store import incidents, recall_log
from afterword.store.archive import catalogue
from afterword.store.store import Store
from afterword.store.vault import journal
from afterword.store.vault.changes import Change, Confirm, Remove
from afterword.store.vault.note import Draft, Note

PATIENCE = 30
"""Sessions of its project after which a note of a slip that never came back is removed."""
_SLIPS = ("rule", "option", "call")
"""The other kinds state facts about the machine, which stop recurring because the agent is told."""


def old_fixes(store: Store) -> list[Note]:
    """The notes of the old rule that nobody has edited, pinned, shared, brought back or found helpful."""
    old = [note for note in _gotchas(store) if is_old_fix(note) and not (note.vouched or note.audience)]
    helpful = _helpful(store) if old else set()
    return [
        note
        for note in old
        if note.id not in helpful
        and not journal.edited_by_person(store.home, note.id)
        and "undo" not in journal.actors_of(store.home, note.id)
    ]


def relearn(store: Store, batch: str) -> None:
    """Let today's rules write what they make of the sessions that those notes came from."""
    for key in sorted({source.session for note in old_fixes(store) for source in note.sources}):
        update_notes(store, batch, key)


def retirements(store: Store) -> Iterator[tuple[Change, str]]:
    """Each change with its reason. An old note whose failure has a new one gives that its sources first."""
    for note in old_fixes(store):
        if heir := _heir(store, note):
            known = {source.session for source in heir.sources}
            if sources := tuple(source for source in note.sources if source.session not in known):
                yield Confirm(heir.id, Draft(title=heir.title, body="", sources=sources)), ""
            yield Remove(note.id, "retire", note.revision), f"{heir.id} has its lesson"
        elif _is_judged(store, note):
            yield (
                Remove(note.id, "retire", note.revision),
                "its session does not show that the fix was the cause",
            )
    ours = [note for note in _gotchas(store) if "recurrence" in note.extra]
    helpful = _helpful(store) if ours else set()
    for note in ours:
        if (reason := _why_needless(store, note)) and note.id not in helpful and is_untouched(store, note):
            yield Remove(note.id, "retire", note.revision), reason


def _gotchas(store: Store) -> list[Note]:
    return store.index.notes(places=["vault"], types=["gotcha"])


def _helpful(store: Store) -> set[str]:
    return {note_id for note_id, use in recall_log.use_counts(store.home, 0).items() if use.helpful}


def _is_judged(store: Store, note: Note) -> bool:
    """Whether today's rules have read its sessions. If several confirmed it and all have gone, it stays."""
    sessions = {source.session for source in note.sources}
    archived = [key for key in sessions if catalogue.find(store.home, key)]
    return all(incidents.scanned(store.home, key) for key in archived) and (
        bool(archived) or len(sessions) < 2
    )


def _heir(store: Store, note: Note) -> Note | None:
    for source in note.sources:
        for incident, recurrence in incidents.of_session(store.home, source.session):
            if (
                incident.turn == source.turn
                and recurrence.note
                and (heir := store.index.get(recurrence.note))
            ):
                return heir
    return None


def _why_needless(store: Store, note: Note) -> str:
    missing = [line.removeprefix("missing ") for line in note.triggers if line.startswith("missing ")]
    roots = [root for root, _ in clones_of(store.home, note.project or "")] if missing else []
    if roots and all(os.path.lexists(root / path) for root in roots for path in missing):
        return "the path is there now"
    recurrences = incidents.of_note(store.home, note.id)
    if note.extra["recurrence"] == "rule" and "worded" not in note.extra and len(recurrences) == 1:
        found = incidents.occurrences(store.home, recurrences[0], MOST_SOURCES)
        # With fewer incidents than sources, its sessions have merely expired.
        if len(found) >= len(note.sources) and not diagnostics.word(found):
            return "its later occurrences show no lesson"
    if note.extra["recurrence"] in _SLIPS and [each.sessions for each in recurrences] == [1]:
        later = store.archive.sessions(Scope.of(note.project), limit=1, offset=PATIENCE - 1)
        if later and later[0].started > recurrences[0].last:
            return f"it has not happened again in {PATIENCE} sessions"
    return ""
