"""Taking back recorded faults that have been mended, without waiting for their stage to run again."""

from collections.abc import Sequence
from contextlib import suppress

from afterword.home import Home
from afterword.home.errors import AfterwordError
from afterword.home.notices import clear_fault, faults
from afterword.learn import capture
from afterword.learn.dream import run as dreaming
from afterword.learn.dream.schedule import STAGE as DREAM_STAGE
from afterword.models import llm
from afterword.recall.opening import open_recaller
from afterword.runtime import control
from afterword.runtime.health.check import Check
from afterword.runtime.health.trial import try_model
from afterword.runtime.logs import recording_failures
from afterword.runtime.worker import JOBS
from afterword.team import connection

_JOB_OF = {f"{name} job": name for name in JOBS}
_TESTED_IN_FULL = ("index", "service", "hook")
"""A check of the same name does all that these stages do."""


def forget_faults_of_ended_processes(home: Home) -> None:
    """The service that the doctor is about to start records them again, if they still hold."""
    if not any(control.running(home).values()):
        for stage in ("service", "watcher", "worker start"):
            clear_fault(home, stage)


def clear_mended(home: Home, checks: Sequence[Check], *, try_again: bool) -> None:
    """Clear what the checks disprove. `try_again` also repeats what failed, which may use the network."""
    passing = {check.stage for check in checks} - {check.stage for check in checks if not check.ok}
    for stage, message in faults(home).items():
        is_disproved = stage in _TESTED_IN_FULL and stage in passing
        if is_disproved or _is_moot(home, stage, message):
            clear_fault(home, stage)
        elif try_again:
            _try_again(home, stage, passing)


def _is_moot(home: Home, stage: str, message: str) -> bool:
    """Whether it concerned settings that have been corrected, or work that no longer waits."""
    if stage == "llm":
        return not llm.is_configured(home) or llm.has_new_settings(home)
    if stage in ("capture", "distil"):
        status = capture.status(home)
        return not (status.spooled if stage == "capture" else status.waiting + status.given_up)
    if stage == DREAM_STAGE:
        return not home.config.dream.automatic
    if stage == connection.STAGE:
        return not connection.membership_file(home).exists()
    return str(home.config_file) in message  # the doctor has just read it


def _try_again(home: Home, stage: str, passing: set[str]) -> None:
    if stage == "llm" and stage in passing:
        try_model(home)
    elif stage == DREAM_STAGE:
        with suppress(Exception):  # the fault stays, unless the dream gets to its end
            dreaming.dream(open_recaller(home), background=True, use_model=False)
    elif stage == connection.STAGE:
        from afterword.team.client import Client  # loads httpx and pydantic
        from afterword.team.protocol import SyncRequest

        joined = connection.require_membership(home)
        with suppress(AfterwordError), Client(joined.url, joined.token) as client:
            client.exchange(SyncRequest())
            clear_fault(home, stage)
    elif (name := "capture" if stage == "capture" else _JOB_OF.get(stage)) and not control.running(home)[
        "worker"
    ]:
        with recording_failures(home, f"{name} job"):
            JOBS[name](open_recaller(home))
