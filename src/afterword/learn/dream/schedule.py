"""When to dream unasked: at most daily, once sessions have gone quiet."""

import time
from contextlib import suppress
from importlib import import_module

from afterword.home import Home
from afterword.home.errors import BusyError
from afterword.home.marks import get_mark, set_mark
from afterword.home.notices import report_fault
from afterword.recall.ranking.recaller import Recaller
from afterword.store.archive import Archive

STAGE = "dream"
LAST_DREAM = "dream.last"
_WAITING_SINCE = "dream.waiting_since"
_DAY = 24 * 3600
_OVERDUE = 8 * 3600
_BRIEF_PAUSE = 120


def run_due(recaller: Recaller) -> float | None:
    """Dream if it is time. Returns when to call again, if a dream is waiting for quiet."""
    home, now = recaller.home, time.time()
    settings = home.config.dream
    if not settings.automatic or 0 <= now - get_mark(home, LAST_DREAM, 0) < _DAY:
        return None
    waiting_since = get_mark(home, _WAITING_SINCE) or now
    # A laptop that is shut right after work never sees the quiet, so settle for the next short pause.
    quiet = settings.quiet_minutes * 60
    if now - waiting_since > _OVERDUE:
        quiet = min(quiet, _BRIEF_PAUSE)
    start = min(_last_activity(home), now) + quiet
    if now < start:
        set_mark(home, _WAITING_SINCE, waiting_since)
        return start
    set_mark(home, LAST_DREAM, now)  # first, so that a dream that crashes is not retried at every event
    set_mark(home, _WAITING_SINCE, None)
    try:
        with suppress(BusyError):  # the person has started one
            # Every turn starts a worker, and few of them dream.
            import_module("afterword.learn.dream.run").dream(recaller, background=True)
    except Exception as error:
        # The worker takes its own fault back at the next event, when no dream is due.
        report_fault(home, STAGE, f"The last dream failed ({error}); `afterword dream` tries it again.")
        raise
    return None


def _last_activity(home: Home) -> float:
    """When a session last moved. The spool folder changes with every hook event."""
    times = [session.archived_at for session in Archive(home).sessions(limit=20)]
    with suppress(OSError):
        times.append(home.spool.stat().st_mtime)
    return max(times, default=0.0)
