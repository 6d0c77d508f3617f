"""The time by which things expire. A clock that is briefly years ahead must erase nothing."""

import sqlite3
import time
from contextlib import suppress

from afterword.home.marks import get_mark, set_mark
from afterword.home.paths import Home

_MARK = "store.clock"
_DAY = 86_400
_LONGEST_STEP = 45 * _DAY
"""A machine that was switched off for longer looks the same as a wrong clock, so expiry waits a day."""


def settled_time(home: Home) -> float:
    """Now, or after a leap of the clock the time before it, until the clock has run on for a day."""
    now = time.time()
    stored = get_mark(home, _MARK)
    believed, leapt_to = stored or (now, None)
    if abs(now - believed) <= _LONGEST_STEP:
        believed, leapt_to = (now if abs(now - believed) > 3600 else believed), None
    elif leapt_to is None or not 0 <= now - leapt_to <= 2 * _LONGEST_STEP:
        leapt_to = now
    elif now - leapt_to >= _DAY:
        believed, leapt_to = now, None
    if [believed, leapt_to] != stored:
        with suppress(sqlite3.OperationalError):  # a read-only home can still be read
            set_mark(home, _MARK, [believed, leapt_to])
    return now if leapt_to is None else min(now, float(believed))
