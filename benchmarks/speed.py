"""The whole prompt hook against bare Python, the service's memory, and the time to index a folder.

    python -m benchmarks.speed NOTES QUESTIONS [--work DIR] [--qmd PATH] [--times 10]

With --times, it also measures a home that holds the notes so many times over, with varied words and
synthetic vectors. Memory is read from /proc, so this needs Linux.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median, quantiles

import numpy as np

from afterword.home import Home
from afterword.models.encoder.embedding import Embedding
from afterword.runtime import control, hook
from afterword.runtime.remote import is_answering
from afterword.store.index.exchange import pack, tokens_of, vector_of
from afterword.store.index.filling import keep
from afterword.store.index.index import Index
from afterword.store.index.space import unit
from afterword.store.vault.folders import add_folder
from benchmarks.corpus import Corpus, notes_in, questions_in
from benchmarks.recall import qmd

BARE = [sys.executable, "-I", "-S", "-c", "pass"]


def timed(command: list, stdin: bytes = b"", env: dict | None = None) -> float:
    start = time.perf_counter()
    subprocess.run(command, input=stdin, env=env, capture_output=True, check=True)
    return time.perf_counter() - start


def afterword(home: Home, *arguments: object) -> float:
    return timed(
        [sys.executable, "-m", "afterword", *arguments], env=os.environ | {"AFTERWORD_HOME": str(home.root)}
    )


def ask(home: Home, prompt: str) -> float:
    payload = {
        "hook_event_name": "UserPromptSubmit",
        "session_id": str(uuid.uuid4()),
        "cwd": "/",
        "prompt": prompt,
    }
    return timed(
        [sys.executable, "-I", "-S", hook.__file__, home.root, "claude"], json.dumps(payload).encode()
    )


def measure(label: str, home: Home, prompts: list[str]) -> float:
    """Print a cold hook's time, then the warm ones', and give their median."""
    afterword(home, "stop")
    try:
        cold = ask(home, prompts[0])
        while not is_answering(home) and control.running(home)["service"]:
            time.sleep(0.5)
        time.sleep(15)  # it looks over the files when it starts
        hooks, bares = zip(*((ask(home, prompt), timed(BARE)) for prompt in prompts), strict=True)
        status = Path(f"/proc/{control.running(home)['service']}/status").read_text()
    finally:
        afterword(home, "stop")
    bare, memory = median(bares), int(re.search(r"VmRSS:\s*(\d+)", status)[1]) // 1024
    times = {"p50": median(hooks), "p95": quantiles(hooks, n=20)[-1], "cold": cold}
    ratios = "  ".join(f"{name} {value * 1000:.0f} ms ({value / bare:.1f}x)" for name, value in times.items())
    print(f"{label}: bare {bare * 1000:.1f} ms  {ratios}  service {memory} MB", flush=True)
    return times["p50"]


@contextmanager
def fresh_home(folder: Path) -> Iterator[Home]:
    shutil.rmtree(folder, ignore_errors=True)
    try:
        yield Home(folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def multiplied(corpus: Corpus, root: Path, times: int) -> Home:
    """Each copy respells some long words, and takes the original's vectors with noise added."""
    home, lines = Home(root / "home"), corpus.index.listing()
    if not home.config_file.exists():
        for copy in range(times):
            for line in lines:
                path = root / "notes" / str(copy) / corpus.name_of(line.path)
                path.parent.mkdir(parents=True, exist_ok=True)
                text = Path(line.path).read_text(errors="replace")
                path.write_text(
                    re.sub(r"(?<=[a-z]{9})[a-z]\b", "qrstuvwxyz"[copy % 10], text) + f"\nCopy {copy}\n"
                )
        home.require_writable()
        add_folder(home, root / "notes", "")
    index, chance = Index(home), np.random.default_rng(0)
    index.refresh()
    with corpus.index.database.reading() as db:
        real = [data for (data,) in db.execute("SELECT data FROM vectors")]
    while True:
        with index.database.reading() as db:
            digests = [
                d for (d,) in db.execute("SELECT digest FROM passages WHERE filled IS NULL LIMIT 20000")
            ]
        if not digests:
            return home
        picks = [real[number] for number in chance.integers(len(real), size=len(digests))]
        vectors = np.array([vector_of(data) for data in picks], np.float32)
        vectors = unit(vectors + chance.normal(0, 0.01, vectors.shape).astype(np.float32))
        packed = (
            pack(Embedding(vector, tokens_of(data))) for vector, data in zip(vectors, picks, strict=True)
        )
        keep(index.database, index.model().id, dict(zip(digests, packed, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("notes", type=Path)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--qmd", help="the path of the qmd command")
    parser.add_argument("--times", type=int, default=0)
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "afterword-benchmarks"))
    arguments = parser.parse_args()
    corpus = Corpus(arguments.work / "all", notes_in(arguments.notes))
    prompts = [question.prompt for question in questions_in(arguments.questions)]
    warm = measure(f"{corpus.index.count():,} notes", corpus.home, prompts)
    with fresh_home(arguments.work / "fresh") as home:
        print(f"folders add: {afterword(home, 'folders', 'add', corpus.folder):.1f} s")
        measure("while the worker embeds", home, prompts)
    if arguments.qmd:
        search, times = qmd(arguments.qmd, corpus), []
        for prompt in prompts[:40]:
            start = time.perf_counter()
            search(prompt)
            times.append(time.perf_counter() - start)
        print(f"qmd search: p50 {median(times) * 1000:.0f} ms ({median(times) / warm:.1f}x the hook)")
    if arguments.times:
        large = multiplied(corpus, arguments.work / f"times-{arguments.times}", arguments.times)
        print(f"{measure(f'{Index(large).count():,} notes', large, prompts) / warm:.2f}x the smaller home")


if __name__ == "__main__":
    main()
