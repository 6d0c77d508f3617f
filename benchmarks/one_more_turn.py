"""CPU time that the worker spends on one more turn, as the history and the session grow.

    python -m benchmarks.one_more_turn [SESSIONS ...]

The history is made up. Each earlier session has ten incidents. The running one has as many turns as there
are sessions.
"""

import os
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from afterword.home import Home
from afterword.home.config import set_config
from afterword.hosts.events import HookEvent
from afterword.learn import capture
from afterword.recall.opening import open_recaller
from afterword.runtime.spooler import Spooler
from afterword.store import incidents
from afterword.store.archive import Session, catalogue
from afterword.store.incidents import Incident
from tests.hosts.transcripts.writing import Transcript

CHANCE = random.Random(0)
WORDS = ["".join(CHANCE.choices("abcdefghijklmnop", k=6)) for _ in range(2000)]
LINT = "src/cart.py:4:89: E501 Line too long (97 > 88)"


def prose(count: int) -> str:
    return " ".join(CHANCE.choices(WORDS, k=count))


def add_history(home: Home, folder: Path, sessions: int) -> None:
    with home.transaction():
        for number in range(sessions):
            key, requests = f"claude/old-{number}", [prose(4) for _ in range(9)]
            catalogue.save(home, Session(key=key, host="claude", cwd=str(folder)))
            found = [Incident(kind="words", key=text, turn=1, subject=text) for text in requests]
            found.append(
                Incident(
                    kind="rule", key="E501", turn=2, subject="E501", detail="Line too long", example="\n\n"
                )
            )
            incidents.record(home, key, [(str(folder), each) for each in found], 2)


def seconds_a_turn(folder: Path, sessions: int) -> float:
    os.environ["AFTERWORD_HOME"] = str(folder / "home")
    set_config(Home().config_file, "encoder.model", "none")
    home, session, times = Home(), Transcript(folder, "running", folder), []
    add_history(home, folder, sessions)
    for _ in range(sessions):
        session.agent(prose(30))
    recaller = open_recaller(home)
    for _ in range(40):
        session.user(prose(5)).shell("ruff check .", LINT, 1).tool("Edit", {"file_path": "src/cart.py"})
        place = {"session": session.key, "cwd": session.cwd, "transcript": str(session.path)}
        Spooler(home).add(HookEvent(host="claude", moment="end", name="SessionEnd", **place))
        os.utime(session.path, (0, 0))
        start = time.process_time()
        capture.run_due(recaller)
        times.append(time.process_time() - start)
    assert incidents.recurrences(home)[0].sessions == sessions + 1
    return statistics.median(times[10:])


def main() -> None:
    first = 0.0
    for sessions in map(int, sys.argv[1:] or ["100", "1000", "10000"]):
        with tempfile.TemporaryDirectory() as folder:
            seconds = seconds_a_turn(Path(folder), sessions)
        first = first or seconds
        print(
            f"{sessions:>6,} sessions: {seconds * 1000:.0f} ms a turn, {seconds / first:.2f} times the first"
        )


if __name__ == "__main__":
    main()
