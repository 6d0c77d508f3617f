"""When the model is asked to word what recurs."""

import time
from datetime import date

from afterword.home.errors import BusyError
from afterword.home.marks import get_mark, set_mark
from afterword.learn.capture import backlog
from afterword.learn.capture.report import Report
from afterword.models import llm
from afterword.models.llm.ledger import spend_on
from afterword.recall.ranking.recaller import Recaller
from afterword.store import incidents

PURPOSE = "recurrences"
_FAILED_ON = "recurrences.failed"
_SHARE_OF_CALLS = 10
"""One call in so many of the daily cap, so that recurrences gather and one call words many."""


def word_recurrences(recaller: Recaller, report: Report) -> bool:
    """Make one call, if a recurrence waits and the cap has room. Returns whether one was tried."""
    home = recaller.home
    if not (llm.is_configured(home) and incidents.to_word(home, 1)):
        return False
    try:  # the worker and `afterword capture` may both get here, and would ask the same question
        with home.lock("wording", timeout=home.config.llm.timeout_seconds + 60):
            return _word_those_due(recaller, report)
    except BusyError:
        return False


def _word_those_due(recaller: Recaller, report: Report) -> bool:
    home = recaller.home
    is_spent = spend_on(home, PURPOSE).calls >= home.config.llm.daily_calls / _SHARE_OF_CALLS
    if is_spent or get_mark(home, _FAILED_ON) == str(date.today()):
        return False
    from afterword.learn.recurrences import by_model  # most runs need no pydantic

    cases = by_model.cases_due(recaller)
    is_past = all(backlog.is_past(home, case.found[0].session) for case in cases)
    if not cases or (is_past and not backlog.past_has_room(home, by_model.prompt_for(cases))):
        return False
    try:
        batch = f"recurrences-{time.time_ns() // 1_000_000:x}"
        report.outcomes += by_model.word_cases(recaller, cases, batch, backlog.PAST if is_past else PURPOSE)
        report.calls += 1
    except llm.ModelError as error:
        set_mark(home, _FAILED_ON, str(date.today()))  # this prompt must not hold up the sessions
        report.reason, report.failed = str(error), not isinstance(error, llm.CapError)
    return True
