"""Runs the worker's capture once for each of its writes, killed at that write: `killed.py HOME FOLDER`.

Each run has its own copy of HOME, left as FOLDER/N. The last copy is of a run that was not killed.
"""

import itertools
import os
import shutil
import signal
import sqlite3
import sys
from pathlib import Path

import afterword.learn.capture.distiller  # noqa: F401 - imported once, before the forks
from afterword.home import Home
from afterword.learn import capture
from afterword.recall.opening import open_recaller


def work(root: Path, fatal: int) -> None:
    writes = itertools.count(1)

    def before_write():
        if next(writes) == fatal:
            os.kill(os.getpid(), signal.SIGKILL)

    def watched(write):
        return lambda *arguments, **options: before_write() or write(*arguments, **options)

    def on_statement(statement):
        if statement.startswith("COMMIT"):
            before_write()

    def connect(*arguments, real=sqlite3.connect, **options):
        db = real(*arguments, **options)
        db.set_trace_callback(on_statement)
        return db

    sqlite3.connect = connect
    os.fsync, os.replace, os.unlink = map(watched, (os.fsync, os.replace, os.unlink))
    recaller = open_recaller(Home(root), vectors=False)
    recaller.index.refresh()
    capture.run_due(recaller)


if __name__ == "__main__":
    for fatal in itertools.count(1):
        root = shutil.copytree(sys.argv[1], Path(sys.argv[2], str(fatal)))
        if not (pid := os.fork()):
            work(root, fatal)
            os._exit(0)
        if (status := os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])) != -signal.SIGKILL:
            sys.exit(status)
