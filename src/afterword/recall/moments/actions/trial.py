"""Trying checks on past sessions. Only one that would seldom have been in the way is switched on."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from afterword.home import Home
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
Sessions = defaultdict[str, set[str]]
"""The sessions in which a check was "kept", was "broken", or was broken by a call that "failed"."""


def try_checks(index: Index) -> None:
    """Try the checks that are new, and those whose archive has grown well beyond their last trial."""
    home, table = index.home, Table(index, EVERYWHERE)
    archived = Archive(home).count() if table.checks else 0
    entries = table.with_notes(table.checks)
    due = [
        (check, note) for check, note in entries if is_due(check_records.find(home, note.id, check), archived)
    ]
    for check, note, trial in run_trials(home, due):
        check_records.save_trial(home, note.id, check, trial)


def run_trials(home: Home, entries: Iterable[tuple[Check, Note]]) -> Iterator[tuple[Check, Note, Trial]]:
    """What each check would have done in its project's last sessions, which are read once."""
    archive, by_project = Archive(home), defaultdict(list)
    for check, note in entries:
        by_project[note.project].append((check, note))
    for project, due in by_project.items():
        sessions = archive.sessions(Scope.of(project) if project else EVERYWHERE, limit=SESSIONS)
        met: dict[Check, Sessions] = {check: defaultdict(set) for check, _ in due}
        for session in sessions:
            for check, how in _outcomes(list(met), archive.turns(session.key), session.cwd):
                met[check][how].add(session.key)
        keys, archived = {session.key for session in sessions}, archive.count()
        for check, note in due:
            yield check, note, _judged(check, note, keys, met[check], archived)


def is_due(record: Record | None, archived: int) -> bool:
    """Whether a check is to be tried, with so many sessions in the archive."""
    if record is None:
        return True
    return archived - record.trial.archived >= min(_RETRY_SESSIONS, 1 + record.trial.archived // 2)


def _judged(check: Check, note: Note, tried: set[str], met: Sessions, archived: int) -> Trial:
    sources = sessions_of(note) & tried
    # A call that failed or was refused would have cost nothing to stop.
    rightly, wrongly = len((met["broken"] | met["failed"]) & sources), len(met["broken"] - sources)
    # What a person did not lay down must at least have caught a session that it was learned from.
    has_grounds = note.vouched or bool(rightly) or not sources
    allowed = WRONG_SHARE * len(tried)
    if check.words and "recurrence" in note.extra:  # a flag that most uses do without is no habit
        allowed = min(allowed, len(met["kept"]))
    return Trial(archived, len(tried), rightly, wrongly, has_grounds and wrongly <= max(1, rightly, allowed))


def _outcomes(checks: Sequence[Check], turns: Iterable[Turn], cwd: str) -> Iterator[tuple[Check, str]]:
    """How a session kept or broke the checks."""
    steps: dict[Check, Step] = dict.fromkeys(checks, "")
    last_words = None

    def unfinished() -> Iterator[tuple[Check, str]]:
        if last_words is not None:
            yield from (
                (check, "broken") for check in checks if is_unfinished(check, steps[check], last_words)
            )

    for turn in turns:
        if turn.role == "user" and turn.origin == "user":
            yield from unfinished()
        last_words = turn.text if turn.role == "assistant" else None
        if turn.role == "tool":
            call = Call.of_turn(turn, cwd)
            for check in checks:
                if found := verdict(check, steps[check], call):
                    yield check, "failed" if turn.failed and found == "broken" else found
                steps[check] = step_after(check, steps[check], call)
    yield from unfinished()
