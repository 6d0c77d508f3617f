"""Where background failures go: a small log for the details, and a fault that the user is told of."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from afterword.home import Home
from afterword.home.errors import AfterwordError
from afterword.home.notices import clear_fault, report_fault
from afterword.text.secrets import redact

MAX_LOG_BYTES = 500_000
_STORAGE_ERRORS = (AfterwordError, OSError, sqlite3.Error)


def record_failure(home: Home, stage: str, error: BaseException) -> str:
    """Log an error and report the stage as broken, as far as the disk allows. Returns the message."""
    import traceback

    log = home.logs / "errors.log"
    if isinstance(error, AfterwordError):
        message = str(error)
    else:
        message = redact(f"{stage} failed ({type(error).__name__}: {str(error)[:200]}); see {log}.")
    with suppress(OSError):
        home.logs.mkdir(exist_ok=True)
        if log.exists() and log.stat().st_size > MAX_LOG_BYTES:
            os.replace(log, log.with_suffix(".old"))
        details = redact("".join(traceback.format_exception(error)))[-8000:]
        with log.open("a", encoding="utf-8", errors="replace") as file:
            file.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {stage}\n{details}\n")
    with suppress(*_STORAGE_ERRORS):
        report_fault(home, stage, message)
    return message


def record_success(home: Home, stage: str) -> None:
    """Take back a stage's fault, as far as the disk allows."""
    with suppress(*_STORAGE_ERRORS):
        clear_fault(home, stage)


@contextmanager
def recording_failures(home: Home, stage: str) -> Iterator[None]:
    """Run one stage of a background process, so that its failure is recorded and stops no other."""
    try:
        yield
    except Exception as error:  # noqa: BLE001 - the outer edge of a background process
        record_failure(home, stage, error)
    else:
        record_success(home, stage)
