"""Trying checks on past sessions. Only one that would seldom have been in the way is switched on."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from afterword.home.projects import EVERYWHERE, Scope
from afterword.hosts.transcripts import Turn
from afterword.recall.moments.actions.call import Call
from afterword.recall.moments.actions.checking import Step, is_unfinished, step_after, verdict
from afterword.recall.moments.actions.table import Table
from afterword.recall.moments.need import sessions_of
from afterword.store import check_records
from afterword.store.archive import Archive
from afterword.store.check_records import Record, Trial
from afterword.store.index.index import Index
from afterword.store.vault.note import Note
from afterword.store.vault.triggers import Check

SESSIONS = 100
WRONG_SHARE = 0.1
"""Of the sessions tried, the share that a check may stop although its note did not come from them."""
_RETRY_SESSIONS = 20


def try_checks(index: Index) -> None:
    """Try the checks that are new, and those whose archive has grown well beyond their last trial."""
    home, archive, table = index.home, Archive(index.home), Table(index, EVERYWHERE)
    archived = archive.count() if table.checks else 0
    due = defaultdict(list)
    for check, note in table.with_notes(table.checks):
        if _is_due(check_records.find(home, note.id, check), archived):
            due[note.project].append((check, note))
    for project, entries in due.items():
        sessions = archive.sessions(Scope.of(project) if project else EVERYWHERE, limit=SESSIONS)
        stopped = defaultdict(set)
        for session in sessions:
            for check in _broken([check for check, _ in entries], archive.turns(session.key), session.cwd):
                stopped[check].add(session.key)
        keys = {session.key for session in sessions}
        for check, note in entries:
            check_records.save_trial(home, note.id, check, _judged(note, keys, stopped[check], archived))


def _is_due(record: Record | None, archived: int) -> bool:
    if record is None:
        return True
    return archived - record.trial.archived >= min(_RETRY_SESSIONS, 1 + record.trial.archived // 2)


def _judged(note: Note, tried: set[str], stopped: set[str], archived: int) -> Trial:
    sources = sessions_of(note) & tried
    rightly, wrongly = len(stopped & sources), len(stopped - sources)
    # What a person did not lay down must at least have caught a session that it was learned from.
    has_grounds = note.vouched or bool(rightly) or not sources
    is_quiet = wrongly <= max(1, rightly, WRONG_SHARE * len(tried))
    return Trial(archived, len(tried), rightly, wrongly, has_grounds and is_quiet)


def _broken(checks: Sequence[Check], turns: Iterable[Turn], cwd: str) -> set[Check]:
    """The checks that would have acted in a session."""
    steps: dict[Check, Step] = dict.fromkeys(checks, "")
    broken: set[Check] = set()
    last_words = None
    for turn in turns:
        if turn.role == "user" and turn.origin == "user" and last_words is not None:
            broken.update(check for check in checks if is_unfinished(check, steps[check], last_words))
        last_words = turn.text if turn.role == "assistant" else None
        if turn.role == "tool":
            call = Call.of_turn(turn, cwd)
            # A call that failed or was refused would have cost nothing to stop.
            broken.update(c for c in checks if not turn.failed and verdict(c, steps[c], call) == "broken")
            steps = {check: step_after(check, step, call) for check, step in steps.items()}
    return broken | {c for c in checks if last_words is not None and is_unfinished(c, steps[c], last_words)}
