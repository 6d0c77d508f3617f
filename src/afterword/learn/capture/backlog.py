"""How far each session has been captured, which ones wait for the model, and what they will cost."""

import math
import time
from collections.abc import Iterable
from dataclasses import dataclass

from afterword.home import Home
from afterword.home.marks import get_mark
from afterword.home.notices import clear_fault, faults, report_fault
from afterword.learn.capture import digest, spool
from afterword.learn.recurrences.kinds.words import REFUSAL
from afterword.learn.recurrences.requests import is_standing
from afterword.models import llm
from afterword.models.llm.ledger import spend_on, tomorrow
from afterword.store import incidents
from afterword.store.archive import Archive, captures, catalogue
from afterword.text.plain import plural

AT_ONCE = 0.0
"""The due time of a session that has ended. Any other is the time at which it will count as idle."""
MOST_FAILURES = 3
"""After so many failed attempts, a session waits for `afterword capture` instead of costing more."""
PAST = "past sessions"
"""The purpose of a model call about them."""
LAST_CAPTURE = "capture.last"
_TOKENS_BESIDE_SESSION = 5_000
_RETRY_SECONDS = 600
_LONG_RETRY_SECONDS = 2 * 3600
_MOST_DOUBTS = 3


@dataclass(frozen=True)
class Estimate:
    """What distilling some sessions would take. `days` follows from half of the daily caps."""

    sessions: int
    calls: int
    tokens: int
    days: int

    def __str__(self) -> str:
        calls, days = plural(self.calls, "model call"), plural(self.days, "day")
        return f"about {calls} and {self.tokens:,} tokens, over {days} at half the cap"


@dataclass(frozen=True)
class Status:
    """The state of the queue."""

    spooled: int
    """Hook events that the worker has not read."""
    waiting: int
    """Sessions that the model has still to read."""
    given_up: int
    archived: int
    last_capture: float | None
    last_error: str
    paused: bool


def enqueue(home: Home, keys: Iterable[str], *, past: bool = True) -> None:
    """Leave archived sessions for the worker to capture. `past` ones share half of the daily caps."""
    promises = {key: _promise(home, key) if past else None for key in keys}
    with home.transaction():
        for key, promise in promises.items():
            captures.update(home, key, due=AT_ONCE, failures=0, promise=promise)


def is_past(home: Home, key: str) -> bool:
    """Whether a session is learned from afterwards, and not as it happens."""
    return captures.progress(home, key).promise is not None


def past_has_room(home: Home, text: str) -> bool:
    """Whether one more call about old sessions keeps them within half of today's caps."""
    spent, settings = spend_on(home, PAST), home.config.llm
    tokens = spent.tokens + llm.estimate_tokens(text) + _TOKENS_BESIDE_SESSION
    return 2 * (spent.calls + 1) <= settings.daily_calls and 2 * tokens <= settings.daily_tokens


def may_ask(home: Home, key: str) -> bool:
    """Whether the share of old sessions lets the model read this one today."""
    progress = captures.progress(home, key)
    if progress.promise is None or not llm.is_configured(home):
        return True
    session = catalogue.find(home, key) if past_has_room(home, "") else None
    return session is not None and past_has_room(home, digest.of(home, session, progress.distilled).text)


def finish(home: Home, key: str, **values: object) -> None:
    """Take a session out of the queue, and take back the fault unless another is still being retried."""
    captures.update(home, key, due=None, failures=0, **values)
    is_failing = "distil" in faults(home)
    if is_failing and not any(0 < each.failures < MOST_FAILURES for each in captures.waiting(home).values()):
        clear_fault(home, "distil")


def put_off(home: Home, key: str, error: str) -> None:
    """Record that one session failed, so that it is tried later and holds up no other."""
    failures = captures.progress(home, key).failures + 1
    captures.update(home, key, due=time.time() + _RETRY_SECONDS * failures, failures=failures)
    report_fault(home, "distil", f"{error} The session is kept; `afterword capture` tries it again.")


def step_aside(home: Home, key: str, error: str, others: list[str]) -> bool:
    """Put off a session whose call failed in a way that its prompt or an outage could cause.

    `others` has the errors of the calls that failed so just before. Returns whether to try the next session.
    An outage never makes a session give up: that takes an answer to another prompt since its last try.
    """
    last = captures.progress(home, key)
    failures = min(last.failures + 1, MOST_FAILURES - 1)
    is_repeat = last.failures >= MOST_FAILURES - 1
    if is_repeat and llm.answered_at(home) > (last.due or 0) - _LONG_RETRY_SECONDS > 0:
        put_off(home, key, error)
    else:
        wait = _LONG_RETRY_SECONDS if is_repeat else _RETRY_SECONDS * failures
        captures.update(home, key, due=time.time() + wait, failures=failures)
    if error in others or len(others) >= _MOST_DOUBTS:
        return False
    others.append(error)
    llm.end_wait(home)
    return True


def queued(home: Home, due_by: float = math.inf, *, given_up: bool = False) -> list[str]:
    """The sessions that are due by a time: the newest, old ones by their promise, then those that failed."""
    waiting = captures.waiting(home).items()
    return [
        key
        for key, each in sorted(waiting, key=lambda item: (item[1].due or 0) if item[1].failures else 0)
        if (each.due or 0) <= due_by and (given_up or each.failures < MOST_FAILURES)
    ]


def next_due(home: Home) -> float | None:
    """When the next model call is to be made, if any is."""
    waiting = {key: each for key, each in captures.waiting(home).items() if each.failures < MOST_FAILURES}
    past = [key for key, each in waiting.items() if each.promise is not None]
    share_at = 0.0 if not past or may_ask(home, past[0]) else tomorrow()
    times = [max(each.due or 0, 0 if each.promise is None else share_at) for each in waiting.values()]
    return max(min(times), llm.ready_at(home), time.time()) if times else None


def estimate(home: Home, keys: Iterable[str]) -> Estimate:
    """What distilling these archived sessions would cost. This reads them, and calls no model."""
    archive, settings = Archive(home), home.config.llm
    sessions = [archive.session(key) for key in keys]
    digests = (
        digest.of(home, session, captures.progress(home, session.key).distilled) for session in sessions
    )
    costs = [
        llm.estimate_tokens(found.text) + _TOKENS_BESIDE_SESSION for found in digests if not found.pointless
    ]
    days = max(len(costs) / max(settings.daily_calls // 2, 1), 2 * sum(costs) / max(settings.daily_tokens, 1))
    return Estimate(len(sessions), len(costs), sum(costs), math.ceil(days))


def status(home: Home) -> Status:
    """Figures for `status`, `doctor` and the web app."""
    waiting, broken = len(queued(home)), faults(home)
    return Status(
        spooled=spool.count(home),
        waiting=waiting,
        given_up=len(queued(home, given_up=True)) - waiting,
        archived=Archive(home).count(),
        last_capture=get_mark(home, LAST_CAPTURE),
        last_error=next((broken[stage] for stage in ("llm", "capture", "distil") if stage in broken), ""),
        paused=home.config.capture.paused,
    )


def _promise(home: Home, key: str) -> float:
    """How much friction a session had. A refusal, and a rule that the person states, count most."""
    score = 0.0
    for incident, recurrence in incidents.of_session(home, key):
        if incident.kind == "words":
            score += (
                0.2
                + 2 * (incident.example == REFUSAL)
                + is_standing(incident.subject)
                + 0.5 * (recurrence.sessions > 1)
            )
        elif incident.fix_turn and not recurrence.note:
            score += 1
    return score
