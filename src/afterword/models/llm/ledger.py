"""What has been spent on models, and when the next call may be made."""

import time
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from afterword.home import Home
from afterword.home.marks import get_mark, set_mark
from afterword.models.llm.errors import CapError
from afterword.text.plain import digest

_REPLY_ALLOWANCE = 2_000
_FIRST_WAIT = 5 * 60
_LONGEST_WAIT = 4 * 3600


@dataclass(frozen=True)
class Spend:
    """One local day's model calls, failed ones included."""

    day: str
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def tokens(self) -> int:
        """Input and output together, as the cap counts them."""
        return self.input_tokens + self.output_tokens


def estimate_tokens(text: str) -> int:
    """A rough count, for back ends that report none."""
    return len(text.encode(errors="replace")) * 2 // 7 + 1


def spend(home: Home, days: int = 1) -> list[Spend]:
    """The last `days` days, today first."""
    wanted = [(date.today() - timedelta(back)).isoformat() for back in range(max(days, 1))]
    rows = home.db.execute(
        "SELECT day, count(*), sum(input_tokens), sum(output_tokens) FROM model_calls "
        "WHERE day >= ? GROUP BY day",
        (wanted[-1],),
    )
    found = {row["day"]: Spend(*row) for row in rows}
    return [found.get(day, Spend(day)) for day in wanted]


def spend_on(home: Home, purpose: str) -> Spend:
    """Today's calls for one purpose."""
    sums = "count(*), total(input_tokens), total(output_tokens)"
    query, today = f"SELECT {sums} FROM model_calls WHERE day = ? AND purpose = ?", date.today().isoformat()
    return Spend(today, *map(int, home.db.execute(query, (today, purpose)).fetchone()))


def ready_at(home: Home) -> float:
    """When background work may next call the model. A change of the `llm` settings ends the wait."""
    settings, today = home.config.llm, spend(home)[0]
    if today.calls >= settings.daily_calls or today.tokens >= settings.daily_tokens:
        return tomorrow()
    wait = get_mark(home, "llm.wait") or {}
    return float(wait["until"]) if wait.get("settings") == _fingerprint(home) else 0.0


def has_new_settings(home: Home) -> bool:
    """Whether the `llm` settings have changed since the last failure."""
    wait = get_mark(home, "llm.wait")
    return bool(wait) and wait["settings"] != _fingerprint(home)


def reserve(home: Home, purpose: str, input_tokens: int) -> int:
    """Count a call before it is made, so that neither a crash nor a second process gets past the cap."""
    settings = home.config.llm
    with home.transaction() as db:
        today = spend(home)[0]
        if today.calls >= settings.daily_calls:
            reached = f"{settings.daily_calls:,} model calls is reached; wait, or raise llm.daily_calls"
        elif today.tokens + input_tokens + _REPLY_ALLOWANCE > settings.daily_tokens:
            reached = f"{settings.daily_tokens:,} tokens has no room left; wait, or raise llm.daily_tokens"
            _wait(home, tomorrow(), 0)
        else:
            values = (time.time(), today.day, purpose, settings.backend, input_tokens)
            return (
                db.execute("INSERT INTO model_calls VALUES (NULL, ?, ?, ?, ?, ?, 0)", values).lastrowid or 0
            )
    raise CapError(f"Today's cap of {reached}.")


def record(home: Home, call: int, input_tokens: int, output_tokens: int) -> None:
    """Replace a reserved call's estimate with what it cost."""
    with home.transaction() as db:
        query = "UPDATE model_calls SET input_tokens = ?, output_tokens = ? WHERE id = ?"
        db.execute(query, (input_tokens, output_tokens, call))


def cancel(home: Home, call: int) -> None:
    """Take a reserved call out of the count."""
    with home.transaction() as db:
        db.execute("DELETE FROM model_calls WHERE id = ?", (call,))


def back_off(home: Home) -> None:
    """Make background work wait, twice as long after each failure in a row."""
    failures = (get_mark(home, "llm.wait") or {}).get("failures", 0)
    _wait(home, time.time() + min(_FIRST_WAIT * 2 ** min(failures, 10), _LONGEST_WAIT), failures + 1)


def end_wait(home: Home) -> None:
    """Let background work call again now. Should that fail too, the next wait is longer still."""
    _wait(home, 0, (get_mark(home, "llm.wait") or {}).get("failures", 0))


def note_answer(home: Home) -> None:
    """Record that the back end answers."""
    set_mark(home, "llm.wait", None)
    set_mark(home, "llm.answered", time.time())


def answered_at(home: Home) -> float:
    """When the back end last answered, or 0."""
    return float(get_mark(home, "llm.answered", 0))


def _wait(home: Home, until: float, failures: int) -> None:
    set_mark(home, "llm.wait", {"until": until, "failures": failures, "settings": _fingerprint(home)})


def _fingerprint(home: Home) -> str:
    """Not the settings themselves, since a command or an address may hold a key."""
    return digest(repr(home.config.llm))


def tomorrow() -> float:
    """When the daily caps start anew."""
    return datetime.combine(date.today() + timedelta(1), datetime.min.time()).timestamp()
