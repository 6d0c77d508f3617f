"""A replica's background work: embedding new notes, and the nightly merge."""

import logging
import time
from datetime import UTC, datetime, timedelta

from afterword.home.errors import AfterwordError
from afterword.team.server import vectors
from afterword.team.server.context import Server
from afterword.team.server.database import get_fact, set_fact
from afterword.team.server.merge import merge

log = logging.getLogger("afterword.server")

_PAUSE_SECONDS = 10
_RETRY_SECONDS = 600


def latest_slot(merge_at: str, now: datetime) -> datetime:
    """The last time that the clock showed `merge_at`."""
    hour, minute = map(int, merge_at.split(":"))
    slot = now.replace(hour=hour, minute=minute, second=0, microsecond=0)
    return slot if slot <= now else slot - timedelta(days=1)


def merge_if_due(server: Server, now: datetime) -> bool:
    """Merge if no replica has finished tonight's merge. A night that was missed is made up for."""
    if not server.settings.merge_at:
        return False
    with server.database.read() as db:
        last = get_fact(db, "scheduled")
    if last and float(last) >= latest_slot(server.settings.merge_at, now).timestamp():
        return False
    if last:  # a new server waits for its first night
        report = merge(server)
        log.info(
            "Merge %s: %s, %d waiting. %s",
            report.run,
            report.summary(),
            report.waiting,
            report.model_problem,
        )
    with server.database.write() as db:
        set_fact(db, "scheduled", str(now.timestamp()))
    return bool(last)


def run_background_work(server: Server) -> None:
    """Work for as long as the process lives. Every step is a transaction, so it may die at any time."""
    next_load = 0.0
    while True:
        try:
            if server.encoder is None and time.monotonic() >= next_load:
                next_load = time.monotonic() + _RETRY_SECONDS
                server.load_encoder()
            vectors.embed_pending(server)
            merge_if_due(server, datetime.now(UTC))
            server.database.scrub()
        except AfterwordError as error:
            log.error("%s", error)
        except Exception:  # the outer edge of this thread
            log.exception("Background work failed, and will be tried again.")
            time.sleep(_RETRY_SECONDS)
        time.sleep(_PAUSE_SECONDS)
