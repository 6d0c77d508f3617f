"""The whole prompt hook against bare Python, the service's memory, and the time to index a folder.

    python -m benchmarks.speed NOTES QUESTIONS [--work DIR] [--qmd PATH]
    python -m benchmarks.speed NOTES QUESTIONS [--work DIR] --times 67 [--exactness]

With --times it measures a home that holds the notes so many times over (see `large_home.py`), which is kept
in DIR. With --exactness it compares that home's answers with those of a full scan of the vectors. Memory is
read from /proc, so this needs Linux.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean, median, quantiles
from unittest.mock import patch

import psutil

from afterword.home import Home
from afterword.home.projects import Scope
from afterword.hosts.entries import hook_command
from afterword.recall.opening import open_recaller
from afterword.runtime import control
from afterword.runtime.launcher import install_launchers
from afterword.runtime.remote import is_answering
from afterword.store.index import nearest
from benchmarks.corpus import Corpus, notes_in, questions_in
from benchmarks.large_home import multiplied
from benchmarks.recall import qmd

BARE = f"{shlex.quote(sys.executable)} -I -S -c pass"
COLD_RUNS = 5


def timed(command: str, stdin: bytes = b"", env: dict | None = None) -> float:
    """Run it through a shell, as hosts do."""
    start = time.perf_counter()
    subprocess.run(command, shell=True, input=stdin, env=env, capture_output=True, check=True)
    return time.perf_counter() - start


def afterword(home: Home, *arguments: object) -> float:
    command = shlex.join([sys.executable, "-m", "afterword", *map(str, arguments)])
    return timed(command, env=os.environ | {"AFTERWORD_HOME": str(home.root)})


def ask(home: Home, prompt: str) -> float:
    event, session = "UserPromptSubmit", str(uuid.uuid4())
    place = {"cwd": "/", "transcript_path": str(home.root / f"{session}.jsonl")}
    payload = {"hook_event_name": event, "session_id": session, "prompt": prompt, **place}
    return timed(hook_command(home, "claude", event), json.dumps(payload).encode())


def ask_cold(home: Home, prompt: str) -> float:
    control.stop(home)
    shutil.rmtree(home.spool, ignore_errors=True)  # or the next service's worker would take in the last run
    return ask(home, prompt)


def measure(label: str, home: Home, prompts: list[str]) -> float:
    """Print the times of the hook with no service and with one, and give the median of the latter."""
    install_launchers(home)
    try:
        cold, start = median(ask_cold(home, prompt) for prompt in prompts[:COLD_RUNS]), time.monotonic()
        service = psutil.Process(control.running(home)["service"])
        while not is_answering(home) and service.is_running():
            time.sleep(0.1)
        ready = time.monotonic() - start
        while service.cpu_percent(interval=3) > 10:  # it looks over the files when it starts
            pass
        quiet = time.monotonic() - start - 3
        hooks, bares = zip(*((ask(home, prompt), timed(BARE)) for prompt in prompts), strict=True)
        status = Path(f"/proc/{service.pid}/status").read_text()
    finally:
        control.stop(home)
    memory, peak = (int(re.search(rf"{name}:\s*(\d+)", status)[1]) * 1024e-6 for name in ("VmRSS", "VmHWM"))
    bare, times = median(bares), {"p50": median(hooks), "p95": quantiles(hooks, n=20)[-1], "cold": cold}
    ratios = "  ".join(f"{name} {value * 1000:.0f} ms ({value / bare:.2f}x)" for name, value in times.items())
    print(f"{label}: bare {bare * 1000:.1f} ms  {ratios}")
    print(
        f"  service {memory:.0f} MB, {peak:.0f} at most; answers after {ready:.0f} s, idle by {quiet:.0f} s"
    )
    return times["p50"]


def exactness(home: Home, prompts: list[str]) -> None:
    """Print how much the shortlist of a large index changes what is found."""
    recaller = open_recaller(home)

    def answers(prompt: str) -> list[list[Path]]:
        near, found = recaller.similar(prompt, Scope(), 50), recaller.search(prompt, Scope(), 4)
        lists = (near[:1], near[:10], near, found, recaller.recall(prompt, Scope()).hits)
        return [[hit.note.path for hit in hits] for hits in lists]

    pairs = []
    for prompt in prompts:
        with patch.object(nearest, "EXACT_ROWS", sys.maxsize):
            exact = answers(prompt)
        pairs.append((exact, answers(prompt)))
    for at, name in enumerate(["nearest note", "nearest 10", "nearest 50", "top four", "injected"]):
        kept = fmean(path in ours[at] for exact, ours in pairs for path in exact[at])
        same = fmean(ours[at] == exact[at] for exact, ours in pairs)
        print(f"{name}: {kept:.1%} of a full scan's are found; the same list for {same:.1%} of prompts")


@contextmanager
def fresh_home(folder: Path) -> Iterator[Home]:
    shutil.rmtree(folder, ignore_errors=True)
    try:
        yield Home(folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def usual_size(corpus: Corpus, prompts: list[str], work: Path, qmd_program: str | None) -> None:
    warm = measure(f"{corpus.index.count():,} notes", corpus.home, prompts)
    if qmd_program:
        search, times = qmd(qmd_program, corpus), []
        for prompt in prompts[:40]:
            start = time.perf_counter()
            search(prompt)
            times.append(time.perf_counter() - start)
        print(f"qmd search: p50 {median(times) * 1000:.0f} ms ({median(times) / warm:.1f}x the hook)")
    with fresh_home(work / "fresh") as home:
        print(f"folders add: {afterword(home, 'folders', 'add', corpus.folder):.1f} s")
        measure("while the worker embeds", home, prompts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("notes", type=Path)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--qmd", help="the path of the qmd command")
    parser.add_argument("--times", type=int, default=0)
    parser.add_argument("--exactness", action="store_true")
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "afterword-benchmarks"))
    arguments = parser.parse_args()
    corpus = Corpus(arguments.work / "all", notes_in(arguments.notes))
    prompts = [question.prompt for question in questions_in(arguments.questions)]
    if not arguments.times:
        usual_size(corpus, prompts, arguments.work, arguments.qmd)
        return
    large = multiplied(corpus, arguments.work / f"times-{arguments.times}", arguments.times)
    if arguments.exactness:
        exactness(large, prompts)
    else:
        measure(f"{corpus.index.count() * arguments.times:,} notes", large, prompts)


if __name__ == "__main__":
    main()
