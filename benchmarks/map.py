"""How well the map keeps neighbours together, and how quickly it opens and pans.

    python -m benchmarks.map HOME [--only neighbours|opening]

HOME is an Afterword home on which `afterword index` has run. The benchmark works on a copy.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urljoin

import numpy as np
import psutil

from afterword.home import Home
from afterword.interfaces.map.layout import EXACT_LIMIT, FAST_LIMIT, lay_out
from afterword.interfaces.map.neighbours import nearest
from afterword.interfaces.map.placing import place
from afterword.interfaces.map.word_vectors import word_vectors
from afterword.store.index.index import Index
from afterword.store.map_cache import atlas_file
from benchmarks.chromium import chromium

NEIGHBOURS = 10
SAMPLE = 2_000
MANY_DOTS = 150_000
# One arrow key a frame, so that every frame repaints every layer.
PAN = """async () => {
  const surface = document.querySelector('.labels'), times = [];
  for (let frame = 0; frame <= 120; frame++) {
    surface.dispatchEvent(new KeyboardEvent('keydown', {key: frame % 4 < 2 ? 'ArrowLeft' : 'ArrowRight'}));
    await new Promise(requestAnimationFrame);
    times.push(performance.now());
  }
  return times.slice(1).map((time, frame) => time - times[frame]);
}"""


def silent(done: float) -> None:
    pass


def map_ranks(vectors: np.ndarray, positions: np.ndarray, notes: np.ndarray) -> np.ndarray:
    """For each note's nearest neighbours by cosine, how many other dots are closer to it on the map."""
    ranks = []
    for note, row in zip(notes, nearest(vectors[notes], vectors, NEIGHBOURS + 1)[0], strict=True):
        gaps = ((positions - positions[note]) ** 2).sum(axis=1)
        ranks.append((gaps < gaps[row[row != note][:NEIGHBOURS], None]).sum(axis=1) - 1)
    return np.array(ranks)


def measure_neighbours(home: Home) -> None:
    index = Index(home)
    ids, vectors = index.note_vectors()
    order = np.random.default_rng(1).permutation(len(ids))
    sample, late, early = order[:SAMPLE], order[: len(ids) // 20], order[len(ids) // 20 :]
    circles = (NEIGHBOURS, 50, len(ids) // 100)

    def dropped_in() -> np.ndarray:
        positions = np.empty((len(ids), 2), np.float32)
        positions[early] = lay_out(vectors[early], silent, FAST_LIMIT)
        positions[late] = place(vectors[late], vectors[early], positions[early])
        return positions

    def from_words() -> np.ndarray:
        return lay_out(word_vectors(map(index.get, ids), silent), silent, FAST_LIMIT)

    print(f"Of a note's {NEIGHBOURS} nearest of {len(ids):,}, the share among its {circles} closest dots:")
    for name, draw, notes in (
        ("with the map extra", lambda: lay_out(vectors, silent, FAST_LIMIT), sample),
        ("notes dropped in later", dropped_in, late),
        ("without the extra", lambda: lay_out(vectors, silent, EXACT_LIMIT), sample),
        ("from words, no encoder", from_words, sample),
        ("two principal components", lambda: vectors @ np.linalg.eigh(np.cov(vectors.T))[1][:, -2:], sample),
    ):
        ranks = map_ranks(vectors, draw(), notes)
        print(f"  {name:26}", *(f"{(ranks < size).mean():6.1%}" for size in circles), flush=True)


@contextmanager
def opened(page, home: Home) -> Iterator[tuple[float, float]]:
    """Start `afterword ui`. Gives the seconds until the dots are painted, and the server's CPU seconds."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "afterword", "ui", "--no-open", "--json"]
    environment = os.environ | {"AFTERWORD_HOME": str(home.root)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as server:
        try:
            page.goto(json.loads(server.stdout.readline())["url"].replace("/?", "/map?"))
            wait_for_dots(page)
            yield time.perf_counter() - started, sum(psutil.Process(server.pid).cpu_times()[:2])
        finally:
            server.terminate()


def main_thread_seconds(session) -> float:
    metrics = session.send("Performance.getMetrics")["metrics"]
    return next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")


def wait_for_dots(page) -> None:
    page.wait_for_selector(".labels[aria-description]")


def multiplied(data: dict, count: int) -> dict:
    """The same map with `count` dots, each a slightly shifted copy of a real one."""
    random = np.random.default_rng(0)
    dots = random.integers(len(data["x"]), size=count)

    def each(values: list) -> list:
        return [values[dot] for dot in dots]

    return (
        data
        | {key: each(data[key]) for key in ("ids", "titles", "age", "use")}
        | {key: (each(data[key]) + random.integers(-800, 800, count)).tolist() for key in "xy"}
        | {key: data[key] | {"of": each(data[key]["of"])} for key in ("type", "project")}
        | {"regions": [level | {"of": each(level["of"])} for level in data["regions"]]}
    )


def measure_panning(page) -> None:
    dots, session = page.inner_text("#count"), page.context.new_cdp_session(page)
    session.send("Performance.enable")
    for view in ("whole map", "zoomed in 3.4 times"):
        before = main_thread_seconds(session)
        frames = page.evaluate(PAN)
        busy = 1000 * (main_thread_seconds(session) - before) / len(frames)
        median, slow = statistics.median(frames), statistics.quantiles(frames, n=20)[-1]
        print(f"Panning {dots}, {view}: {median:.0f} ms a frame (p95 {slow:.0f}, main thread {busy:.0f})")
        for _ in range(3):
            page.press(".labels", "+")


def measure_opening(home: Home) -> None:
    atlas_file(home).unlink(missing_ok=True)
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.set_default_timeout(1_800_000)
        with opened(page, home) as (seconds, cpu):
            print(f"First open, with the layout: {seconds:.0f} s (server CPU {cpu:.0f} s)", flush=True)
        later = []
        for _ in range(3):
            with opened(page, home) as times:
                later.append(times)
        seconds, cpu = np.median(later, axis=0)
        print(f"Later opens, from the command: {seconds:.2f} s (server CPU {cpu:.2f} s)")
        with opened(page, home):
            started = time.perf_counter()
            page.reload()
            wait_for_dots(page)
            print(f"A reload: {time.perf_counter() - started:.2f} s")
            measure_panning(page)
            while "progress" in (data := page.request.get(urljoin(page.url, "/api/map")).json()):
                pass
            many = multiplied(data, MANY_DOTS)
            page.route("**/api/map", lambda route: route.fulfill(json=many))
            page.reload()
            wait_for_dots(page)
            measure_panning(page)


def main() -> None:
    parts = {"neighbours": measure_neighbours, "opening": measure_opening}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("home", type=Path)
    parser.add_argument("--only", choices=parts)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(arguments.home, Path(scratch, "home"), ignore=shutil.ignore_patterns("run"))
        home = Home(copy)
        Index(home).refresh()
        for name, measure in parts.items():
            if arguments.only in (None, name):
                measure(home)


if __name__ == "__main__":
    main()
