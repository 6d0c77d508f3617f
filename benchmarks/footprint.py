"""What the service and the worker cost on a small vault: `python -m benchmarks.footprint WORK [PYTHON...]`.

Name the interpreters of two installs to compare them in one run.
"""

import json
import os
import random
import statistics
import subprocess
import sys
from pathlib import Path

import psutil

from afterword.home import Home
from afterword.home.system import exclusive_lock
from afterword.runtime import control, hook, remote
from tests.rig import wait_for, write_transcript

NOTES, PROMPTS = 500, 50
LESSONS = (
    "refunds need a second approver",
    "the warehouse feed lands at seven",
    "icons are drawn on a grid of 24 pixels",
    "the Lisbon office has its own printer network",
    "payroll exports must be signed",
)
WORDS = [
    "cache",
    "queue",
    "deploy",
    "invoice",
    "schema",
    "token",
    "retry",
    "shard",
    "budget",
    "locale",
    "proxy",
    "cursor",
    "index",
    "lease",
]


def measure(python: str, work: Path) -> dict[str, float]:
    home, dice = work / ".afterword", random.Random(0)
    (home / "vault").mkdir(parents=True)
    for number in range(NOTES):
        text = " ".join(dice.choices(WORDS, k=40))
        (home / "vault" / f"{number}.md").write_text(f"# Note {number}\n\n{text}.\n")
    cache = os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache")
    environment = os.environ | {"HOME": str(work), "AFTERWORD_HOME": str(home), "XDG_CACHE_HOME": cache}
    environment["OPENBLAS_NUM_THREADS"] = "1"  # as the service starts the worker

    def run(*arguments: str) -> str:
        return subprocess.check_output([python, *arguments], env=environment, cwd=work, text=True)

    run("-m", "afterword", "index")
    run("-c", "import afterword.home as h, afterword.runtime.control as c; c.start_service(h.Home())")
    try:
        wait_for(lambda: remote.is_answering(Home(home)))
        for _ in range(PROMPTS):
            prompt = {"hook_event_name": "UserPromptSubmit", "prompt": " ".join(dice.choices(WORDS, k=8))}
            payload = json.dumps(prompt | {"session_id": "one", "cwd": "/"}).encode()
            subprocess.run(
                [sys.executable, "-IS", hook.__file__, home, "claude"], input=payload, capture_output=True
            )
        service = psutil.Process(control.running(Home(home))["service"]).memory_info().rss / 1e6
        turns = [_work_on_a_turn(python, environment, work, turn) for turn in range(len(LESSONS))]
    finally:
        run("-m", "afterword", "stop")
    seconds, megabytes = map(statistics.median, zip(*turns, strict=True))
    return {"service MB": round(service), "worker CPU s": round(seconds, 2), "worker MB": round(megabytes)}


def _work_on_a_turn(python: str, environment: dict[str, str], work: Path, turn: int) -> tuple[float, float]:
    """Run a worker on one turn that writes a note. It holds the lock, so the service starts no other."""
    home = Home(work / ".afterword")
    transcript = write_transcript(work / f"turn-{turn}.jsonl", f"Remember that {LESSONS[turn]}.")
    event = {"host": "claude", "session_id": transcript.stem, "transcript_path": str(transcript), "cwd": "/"}
    with exclusive_lock(home.run / "worker.pid", 120):
        before = len(list(home.vault.glob("*.md")))
        home.spool.mkdir(exist_ok=True)
        (home.spool / f"{turn}.json").write_text(json.dumps(event | {"event": "Stop", "time": 1}))
        worker = subprocess.Popen([python, "-P", "-m", "afterword.runtime.worker"], env=environment)
        usage = os.wait4(worker.pid, 0)[2]
    assert len(list(home.vault.glob("*.md"))) > before, "the turn wrote no note"
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


if __name__ == "__main__":
    for number, interpreter in enumerate(sys.argv[2:] or [sys.executable]):
        print(interpreter, measure(interpreter, Path(sys.argv[1]).absolute() / str(number)))
