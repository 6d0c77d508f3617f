"""Making a check of a rule that was broken although the brief had stated it."""

import re
from collections.abc import Iterator
from contextlib import suppress

from afterword.home import notices
from afterword.home.errors import ChangedError, NotFoundError
from afterword.learn.recurrences.commands import is_client
from afterword.learn.recurrences.notes import ACTOR
from afterword.recall.moments.actions.trial import is_due, run_trials
from afterword.recall.moments.actions.upkeep import study_archive
from afterword.recall.moments.authority import has_authority
from afterword.recall.moments.lines import rule_line
from afterword.recall.moments.need import sessions_of
from afterword.store import check_records, recall_log
from afterword.store.store import Store
from afterword.store.vault.changes import SetFields
from afterword.store.vault.note import Note
from afterword.store.vault.triggers import Check, parse_check, valid_checks

_CODE = r"`([^`]+)`"
_RUN = rf"(?:always )?(?:run|use|call) {_CODE}"
_FORMS = {
    rf"{_RUN} with `(-[^` ]+|\w+=[^` ]+)`": r"run \1 needs \2",
    rf"(?:always )?(?:pass|add) `(-[^` ]+)` to {_CODE}": r"run \2 needs \1",
    rf'{_RUN} with `(\w+): "?([^`" ]+)"?`': r"tool *\1 needs \2=\3",
    rf"{_RUN} after {_CODE}": r"run \1 needs run \2",
    rf"{_RUN} before {_CODE}": r"run \2 needs run \1",
    rf"{_RUN} before (?:you |each |every |any )?(commit|push)(?:t?ing)?": r"run git \2 needs run \1",
    rf"{_RUN} before (?:you )?(?:finish(?:ing)?|call(?:ing)? (?:\w+ ){{1,2}}done)": r"finish needs run \1",
}
"""The wordings of a rule that say all that a check needs."""
_NO_CONDITION = r"(?:\.?$|[:.] |, (?:or|as|not|since|because)\b)"


def keep_checks(store: Store) -> None:
    """Enforce the rules that telling has not got kept, and try every check that is due."""
    home = store.home
    due = [(check, note) for check, note in _candidates(store) if _is_untried(store, check, note)]
    for check, note, trial in run_trials(home, due):
        if trial.passed and trial.rightly:
            _enforce(store, check, note)
        check_records.save_trial(home, note.id, check, trial)
    study_archive(store.index)


def check_for(rule: str) -> Check | None:
    """The check that a rule such as "Run `make lint` before `git push`" amounts to, if any."""
    for form, template in _FORMS.items():
        if found := re.match(form + _NO_CONDITION, rule, re.IGNORECASE):
            checks = map(parse_check, valid_checks([found.expand(template)]))
            return next(
                (check for check in checks if not (check.words and is_client(check.when.target))), None
            )
    return None


def _candidates(store: Store) -> Iterator[tuple[Check, Note]]:
    """Each rule that was needed in a session whose brief had it. A shared note would change for others."""
    home = store.home
    if not home.config.moments.checks:
        return
    for note in store.index.notes(places=("vault",), types=("feedback", "gotcha")):
        if note.checks or note.audience or not (sessions := sessions_of(note)):
            continue
        check = check_for(rule_line(note))
        pairs = [(session, note.id) for session in sessions]
        if check and has_authority(home, note) and recall_log.briefed(home, pairs):
            yield check, note


def _is_untried(store: Store, check: Check, note: Note) -> bool:
    """One that passed and is not in the note has been taken out again, and stays out."""
    record = check_records.find(store.home, note.id, check)
    is_taken_out = record is not None and record.trial.passed and record.trial.rightly > 0
    return not is_taken_out and is_due(record, store.archive.count())


def _enforce(store: Store, check: Check, note: Note) -> None:
    with suppress(ChangedError, NotFoundError):  # someone is editing it, and has the last word
        change = SetFields(note.id, {"checks": [str(check)]}, "enforce", store.vault.get(note.id).revision)
        outcome = store.write(change, actor=ACTOR, reason="it was broken although the brief had stated it")
        message = (
            f"A rule was broken although the agent had been told, so it now has the check “{check}”. "
            f"To undo: `afterword undo {outcome.entry}`."
        )
        notices.announce(store.home, f"check/{note.id}", message)
