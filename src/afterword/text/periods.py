"""Dates, and the start of a period as people give it to `--since`."""

import re
import time
from datetime import date, datetime, timedelta

from afterword.text.patterns import lazy_pattern

_SPAN = lazy_pattern(r"(\d{1,6}) ?(m|min|minutes?|h|hours?|d|days?|w|weeks?)(?: ago)?", re.ASCII)
_SECONDS = {"m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_DAYS_BACK = {"today": 0, "yesterday": 1}


def day_of(moment: str) -> str:
    """The local date of an ISO 8601 time, never later than today. Empty for other text."""
    try:
        return str(min(datetime.fromisoformat(moment).astimezone().date(), date.today()))
    except (ValueError, OverflowError, OSError):
        return ""


def start_of(period: str) -> float | None:
    """When `36h`, `7d`, `2 weeks`, `today`, `yesterday`, `all` or an ISO date began. None for other text."""
    words = period.strip().lower()
    if words == "all":
        return 0.0
    if span := _SPAN.fullmatch(words):
        return max(time.time() - int(span[1]) * _SECONDS[span[2][0]], 0.0)
    if words in _DAYS_BACK:
        period = str(date.today() - timedelta(_DAYS_BACK[words]))
    try:
        return max(datetime.fromisoformat(period.strip()).timestamp(), 0.0)
    except (ValueError, OverflowError, OSError):
        return None
