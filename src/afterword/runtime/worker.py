"""The worker: runs what is due at low priority, and exits. Session events start it, so there is no cron."""

import gc
import signal
import sys
import time
from collections.abc import Callable

from afterword import team
from afterword.home import Home
from afterword.home.marks import set_mark
from afterword.home.system import lower_priority
from afterword.learn import capture
from afterword.learn.dream import schedule as dream
from afterword.learn.recurrences.enforcing import keep_checks
from afterword.manage import evals
from afterword.manage.forget.elsewhere import catch_up
from afterword.recall.moments import session
from afterword.recall.opening import open_recaller
from afterword.recall.ranking.recaller import Recaller
from afterword.runtime.logs import recording_failures
from afterword.runtime.missing import report_missing
from afterword.runtime.remote import share_encoder
from afterword.runtime.schedule import NEXT_DUE, spooled
from afterword.store import recall_log, scratch
from afterword.store.archive import refusals
from afterword.store.repository import offers

_RETRY_SECONDS = 120
_EMBEDDING_SECONDS = 20
"""Bulk embedding gives way this often, so that a new lesson does not wait for 15,000 notes."""

Job = Callable[[Recaller], float | None]
"""Does what is due, and returns when it next has work."""


def _refresh(recaller: Recaller) -> None:
    report_missing(recaller.home)
    refusals.mirror(recaller.home)
    recaller.store.refresh([recaller.home.vault])
    catch_up(recaller.store)


def _prune(recaller: Recaller) -> None:
    for prune in (recall_log.prune, scratch.prune, session.prune):
        prune(recaller.home)


def _embed(recaller: Recaller) -> float | None:
    index = recaller.index
    return time.time() if index.embed_pending(seconds=_EMBEDDING_SECONDS) and index.pending() else None


JOBS: dict[str, Job] = {
    "vault": _refresh,
    "capture": capture.run_due,
    "repository": lambda recaller: offers.announce_new(recaller.store),
    "team": team.run_due,
    "dream": dream.run_due,
    "triggers": lambda recaller: keep_checks(recaller.store),
    "expiry": _prune,
    "embedding": _embed,
    "evaluation": evals.run_due,
}


def work(home: Home) -> None:
    """Run rounds of all jobs until none has anything to do now."""
    recaller = share_encoder(open_recaller(home))
    while True:
        # If this process is killed, the service finds the mark and starts another.
        set_mark(home, NEXT_DUE, time.time() + _RETRY_SECONDS)
        waiting = spooled(home)
        due = {name: _run(recaller, name, job) for name, job in JOBS.items()}
        set_mark(home, NEXT_DUE, min((when for when in due.values() if when is not None), default=None))
        # Entries that were there before the round and still are cannot be read; only new ones earn another.
        if due["embedding"] is None and not spooled(home) - waiting:
            return


def _run(recaller: Recaller, name: str, job: Job) -> float | None:
    with recording_failures(recaller.home, f"{name} job"):
        return job(recaller)
    return None


def main() -> None:
    """The process's entry point."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # unwinding also ends a model's CLI
    lower_priority()
    gc.freeze()  # so that collections pass over the modules
    home = Home()
    with recording_failures(home, "worker"):
        work(home)
    gc.freeze()  # and the last one over everything


if __name__ == "__main__":
    main()
