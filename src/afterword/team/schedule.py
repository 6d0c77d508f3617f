"""When the worker syncs: within minutes of a session or a change to a shared note, and daily."""

import time
from contextlib import suppress

from afterword.home import Home
from afterword.home.errors import AfterwordError
from afterword.home.marks import get_mark, set_mark
from afterword.home.notices import report_fault
from afterword.recall.ranking.recaller import Recaller
from afterword.store.vault import journal, ledger
from afterword.team.connection import DUE, RETRY_AT, STAGE, Membership, membership

_RETRY_SECONDS = 1800
_AFTER_SESSION_SECONDS = 180
"""While sessions go on, syncs are this far apart."""
_OFFLINE_GRACE = 3 * 86_400
_VAULT_READ = "team.vault_read"


def run_due(recaller: Recaller) -> float | None:
    """Sync if that is due. The result is when it next will be, after a session or a failure."""
    home, now = recaller.home, time.time()
    joined = membership(home)
    if joined is None or (due := _due_at(home, joined, now)) is None:
        return None
    if due > now:
        return due
    from afterword.team import client, sync  # these load httpx and pydantic

    # The hour is in the stamp for what the index does not see, such as a skill or a project's rule.
    stamp = [recaller.index.generation, now // 3600]
    is_unchanged = get_mark(home, _VAULT_READ) == stamp and not _has_unsent_changes(
        home, joined.last_sync or 0
    )
    set_mark(home, _VAULT_READ, None)  # a sync that is cut off may have pulled news
    try:
        sync.sync(recaller.store, if_news=is_unchanged)
    except AfterwordError as error:
        set_mark(home, RETRY_AT, now + _RETRY_SECONDS)
        # A laptop is often off the network for a while, and that is no fault.
        if not isinstance(error, client.UnreachableError) or now - (joined.last_sync or 0) > _OFFLINE_GRACE:
            report_fault(home, STAGE, str(error))
        return now + _RETRY_SECONDS
    set_mark(home, _VAULT_READ, stamp)
    return None


def _due_at(home: Home, joined: Membership, now: float) -> float | None:
    hours = home.config.team.sync_hours
    if not hours or now < get_mark(home, RETRY_AT, 0) <= now + _RETRY_SECONDS:
        return None
    last = joined.last_sync or 0
    if not 0 <= now - last < hours * 3600 or (not joined.read_only and _has_unsent_changes(home, last)):
        return now
    with suppress(OSError):
        if last < home.spool.stat().st_mtime <= now:  # the folder changes with every session event
            return last + _AFTER_SESSION_SECONDS
    return None


def _has_unsent_changes(home: Home, since: float) -> bool:
    """Whether a shared note has changed. Waiting for both daily syncs could take two days."""
    sent = dict(home.db.execute("SELECT note, audience FROM team_sent"))
    if get_mark(home, DUE, False) or any(sent.get(note_id) for note_id in ledger.tombstones(home)):
        return True
    written = (note_id for note_id in journal.notes_written_since(home, since) if ledger.known(home, note_id))
    return any(home.config.team.rules or id in sent or ledger.confirmed_audience(home, id) for id in written)
