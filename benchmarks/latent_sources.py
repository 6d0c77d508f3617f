"""How often `latent ask` names the right real note first, by attention and by cosine alone.

python -m benchmarks.latent_sources CHECKPOINT NOTES.jsonl.xz QUESTIONS.jsonl

A note is {"id", "text"} and a question {"prompt", "note"}. Each store holds the notes of 32 questions.
"""

import argparse
import json
import lzma
from pathlib import Path
from random import Random
from statistics import mean

import torch

from afterword.home import Home
from afterword.latent.answering import Shelf
from afterword.latent.chunks import split_note
from afterword.latent.evaluation import interval
from afterword.latent.system import LatentMemory
from afterword.store.vault.parse import parse_note

NOTES_PER_STORE = 32


@torch.no_grad()
def measure(
    memory: LatentMemory, texts: dict[str, str], questions: list[dict[str, str]]
) -> dict[str, object]:
    """The share of questions whose note comes first, with intervals."""
    attended, nearest, nothing, sizes = [], [], [], []
    for start in range(0, len(questions), NOTES_PER_STORE):
        asked = questions[start : start + NOTES_PER_STORE]
        notes = {
            case["note"]: parse_note(texts[case["note"]], Path(case["note"]), "folder") for case in asked
        }
        chunks = [chunk for note in notes.values() for chunk in split_note(note)]
        for case in asked:
            shelf = Shelf(memory, case["prompt"], chunks, excerpts=0)
            attention, right = shelf.prompt()[1], shelf.notes.index(notes[case["note"]])
            attended.append(shelf.most_attended(attention)[0] == right)
            nearest.append(int(shelf.nearness.argmax()) == right)
            nothing.append(float(attention[-1]) >= 0.5)
            sizes.append(len(chunks))
    return {
        "questions": len(questions),
        "chunks": round(mean(sizes)),
        "first_by_attention": interval(attended).model_dump(),
        "first_by_cosine": interval(nearest).model_dump(),
        "rested_on_null": interval(nothing).model_dump(),
    }


def main() -> None:
    """Print the figures as JSON."""
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("checkpoint", "notes", "questions"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--limit", type=int, help="ask only this many questions")
    options = parser.parse_args()
    with lzma.open(options.notes, "rt", encoding="utf-8") as lines:
        texts = {note["id"]: note["text"] for note in map(json.loads, lines)}
    questions = [json.loads(line) for line in options.questions.read_text(encoding="utf-8").splitlines()]
    Random(0).shuffle(questions)
    memory = LatentMemory.load(Home(), options.checkpoint)
    print(json.dumps(measure(memory, texts, questions[: options.limit])))


if __name__ == "__main__":
    main()
