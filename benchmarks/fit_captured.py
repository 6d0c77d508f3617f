"""Fit the gate for captured notes, and print cross-validated figures.

    python -m benchmarks.fit_captured WORK [DATA ...] [--write]

Each DATA folder is one project, and the made-up one in `cases/` is always among them. It holds
`captured-notes.jsonl` (`id`, `text`, and the `sessions` that the note was written from) and
`captured-prompts.jsonl` (`session`, `prompt`, and the ids of the notes that are `needed` or `fine`).
"""

import argparse
import json
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from afterword.home import Home
from afterword.home.projects import Scope
from afterword.models.encoder.encoder import load_encoder
from afterword.models.encoder.prepare import prepare_encoder
from afterword.recall.opening import open_recaller
from afterword.recall.ranking import fitting
from afterword.recall.ranking.choosing import PLACES, choose
from afterword.recall.ranking.recaller import rank
from afterword.recall.ranking.trivial import command_words, is_trivial
from afterword.recall.ranking.weights import SHIPPED, Weights
from benchmarks.corpus import CASES, rows

WORDS = ("wording", "relative", "phrasing", "occasion")
SIGNALS = {"captured": ("subject", *WORDS), "keyword captured": WORDS}
PRECISION = {"captured": 0.74, "keyword captured": 0.78}
"""The share of the given notes that must belong. The hook that has no vectors is quieter."""
FOLDS = 5
PULL = 1.0


@dataclass(frozen=True)
class Trial:
    project: str
    session: str
    prompt: str
    needs_one: bool
    case: fitting.Case | None
    unscored: frozenset[int]
    """The notes that were written from this very session."""


def trials(data: Path, work: Path, *, vectors: bool) -> Iterator[Trial]:
    home, notes = Home(work / data.name), rows(data / "captured-notes.jsonl")
    home.require_writable()
    home.vault.mkdir(exist_ok=True)
    for note in notes:
        (home.vault / note["id"]).write_text(note["text"], "utf-8")
    recaller = open_recaller(home, vectors=vectors)
    recaller.index.refresh()
    recaller.index.embed_pending()
    with recaller.index.database.reading() as db:
        keys = {Path(path.decode()).name: key for path, key in db.execute("SELECT path, key FROM notes")}
    for row in rows(data / "captured-prompts.jsonl"):
        prompt, case = row["prompt"], None
        unscored = frozenset(keys[note["id"]] for note in notes if row["session"] in note["sessions"])
        needed, fine = (frozenset(map(keys.get, row[label])) - unscored for label in ("needed", "fine"))
        if not is_trivial(prompt) or command_words(prompt):
            case = replace(fitting.case_of(recaller, prompt, Scope(), []), answers=needed, fine=fine)
        yield Trial(data.name, row["session"], prompt, bool(needed), case, unscored)


def given(trial: Trial, weights: Weights, *, midway: bool = False) -> set[int]:
    if trial.case is None:
        return set()
    ranked = rank(trial.case.gathered, weights)[: 2 * PLACES]
    chosen, _ = choose(ranked, PLACES, 1.0, lambda _: "", midway=midway)
    return {candidate.key for candidate in chosen} - trial.unscored


def figures(results: Sequence[tuple[Trial, set[int]]]) -> tuple[float, float, float]:
    """Prompts that got a note which they need; given notes that belong; given notes that are needed."""
    helped = [bool(keys and keys & trial.case.answers) for trial, keys in results if trial.needs_one]
    notes = [(key in trial.case.answers, key in trial.case.fine) for trial, keys in results for key in keys]
    count = len(notes) or 1
    return sum(helped) / len(helped), sum(map(any, notes)) / count, sum(each for each, _ in notes) / count


def fit(training: Sequence[Trial], name: str) -> Weights:
    """Fit, and then give as much leeway as keeps the precision."""
    cases = [trial.case for trial in training if trial.case and not trial.unscored]
    start = dict.fromkeys(SIGNALS[name], 0.0) | {"bias": -4.0, "leeway": 0.0}
    model, shipped = fitting.fit_captured(cases, name, start, PULL), json.loads(SHIPPED.read_text())
    low, high = -1.0, 3.0
    for _ in range(7):
        leeway = (low + high) / 2
        weights = shipped | {name: model | {"leeway": leeway}}
        _, precision, _ = figures([(trial, given(trial, weights)) for trial in training])
        low, high = (leeway, high) if precision >= PRECISION[name] else (low, leeway)
    return shipped | {name: model | {"leeway": round(low, 2)}}


def held_out(
    everything: Sequence[Trial], name: str, groups: Sequence[object]
) -> list[tuple[Trial, set[int]]]:
    """What each prompt gets from a gate that was fitted without its group."""
    pairs = list(zip(everything, groups, strict=True))
    fits = {group: fit([trial for trial, other in pairs if other != group], name) for group in set(groups)}
    return [(trial, given(trial, fits[group])) for trial, group in pairs]


def report(name: str, how: str, results: Sequence[tuple[Trial, set[int]]]) -> None:
    for project in dict.fromkeys(trial.project for trial, _ in results):
        helped, belong, needed = figures([result for result in results if result[0].project == project])
        print(f"{name:17} {how:20} {project:12} {helped:7.1%} {belong:7.1%} {needed:7.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a scratch folder")
    parser.add_argument("data", type=Path, nargs="*", help="a folder for each project")
    parser.add_argument("--write", action="store_true", help="replace the weights in the package")
    arguments = parser.parse_args()
    prepare_encoder()
    encoder = load_encoder()
    encoder.embed = cache(encoder.embed)  # people repeat their prompts
    print(f"{'model':17} {'fitted':20} {'project':12}  helped  belong  needed")
    for name in SIGNALS:
        folders = [*arguments.data, CASES]
        everything = [t for data in folders for t in trials(data, arguments.work, vectors=name == "captured")]
        folds = [zlib.crc32(trial.session.encode()) % FOLDS for trial in everything]
        report(name, "on other sessions", held_out(everything, name, folds))
        if arguments.data:
            report(name, "on other projects", held_out(everything, name, [t.project for t in everything]))
        weights = fit(everything, name)
        report(name, "on all", [(trial, given(trial, weights)) for trial in everything])
        report(name, "on all, midway", [(trial, given(trial, weights, midway=True)) for trial in everything])
        if arguments.write:
            SHIPPED.write_text(json.dumps(weights, indent=2) + "\n")


if __name__ == "__main__":
    main()
