"""Prompt tokens and time for one answer, against putting every note in the prompt."""

import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any

import torch

from afterword.latent.facts import EXCERPTS
from afterword.latent.library import Library
from afterword.latent.reader import Prompt, Reader
from afterword.latent.synthetic import Inventor
from afterword.latent.system import LatentMemory
from afterword.latent.vectors import Progress, no_progress

SIZES = (16, 64, 256, 512)
ANSWER_TOKENS = 8
_REPEATS = 3


def measure_speed(
    memory: LatentMemory, sizes: Sequence[int] = SIZES, progress: Progress = no_progress
) -> list[dict[str, Any]]:
    """One row for each size of store. A note here is one short sentence, which favours full context."""
    rows = []
    for number, size in enumerate(sizes):
        progress("Timing", number, len(sizes))
        rows.append(_compare(memory, size))
    return rows


@torch.no_grad()
def _compare(memory: LatentMemory, size: int) -> dict[str, Any]:
    facts = Inventor(0, held_out=True).collection(size)
    question, excerpts = facts[0].question, [fact.excerpt for fact in facts]
    library = Library(facts, memory.embedder, memory.record.plan.design)

    def latent(count: int) -> Prompt:
        asked = library.ask([question], memory.embedder.question(question), [range(size)])
        vectors, attention, _ = memory.read(asked, hybrid=count > 0)
        return Prompt(question, vectors[0], asked.excerpts(0, count, attention))

    fitting = _as_many_as_fit(memory.reader, question, excerpts)
    full = _timed(memory.reader, lambda: Prompt(question, excerpts=fitting))
    pure, hybrid = _timed(memory.reader, lambda: latent(0)), _timed(memory.reader, lambda: latent(EXCERPTS))
    for arm in (pure, hybrid):
        arm["speedup"] = round(full["seconds"] / arm["seconds"], 1)
    return {"notes": size, "full_context": full | {"notes": len(fitting)}, "pure": pure, "hybrid": hybrid}


def _as_many_as_fit(reader: Reader, question: str, excerpts: list[str]) -> list[str]:
    while (
        excerpts and reader.count_tokens(Prompt(question, excerpts=excerpts)) + ANSWER_TOKENS > reader.window
    ):
        excerpts = excerpts[: len(excerpts) * 49 // 50]
    return excerpts


def _timed(reader: Reader, make_prompt: Callable[[], Prompt]) -> dict[str, float]:
    """The median time to make the prompt and write an answer of fixed length."""
    walls, cpus = [], []
    for _ in range(_REPEATS):
        wall, cpu = time.perf_counter(), time.process_time()
        prompt = make_prompt()
        reader.respond([prompt], ANSWER_TOKENS, stop=False)
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
    return {
        "prompt_tokens": reader.count_tokens(prompt),
        "seconds": round(statistics.median(walls), 4),
        "cpu_seconds": round(statistics.median(cpus), 4),
    }
