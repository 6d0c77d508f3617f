"""Whether a dream's time follows what is new, and whether recall is as good afterwards. No model is used.

    python -m benchmarks.dreaming FOLDER QUESTIONS [--vectors HOME] [--command PYTHON]

FOLDER is a tree of notes, which is copied into a scratch vault. QUESTIONS has one JSON object a line: a
`prompt`, and the path of the `note` that answers it. HOME is an Afterword home that has indexed FOLDER;
its vectors save embedding the notes again. With --command it times only the first dream, as the whole
`afterword dream` of that interpreter's install, which may be an earlier release.
"""

import argparse
import json
import random
import shutil
import tempfile
import time
from pathlib import Path

from afterword.home import Home
from afterword.home.projects import Scope
from afterword.learn.dream.backlog import Backlog
from afterword.learn.dream.report import Report
from afterword.learn.dream.run import dream
from afterword.recall.opening import open_recaller
from afterword.recall.ranking.hits import Hit
from afterword.store.flags import MERGED, ids_in, substance
from afterword.store.vault.files import Root, note_files
from afterword.store.vault.parse import read_note
from benchmarks.process import measured

NEW = (20, 20, 20, 200)
Question = tuple[str, str]


def bring(home: Home, folder: Path, paths: list[Path]) -> None:
    """Copy notes into the vault and index them, as the service would have before a dream."""
    for path in paths:
        copy = home.vault / path.relative_to(folder)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)
    index = open_recaller(home).index
    index.refresh()
    index.embed_pending()


def timed_dream(home: Home, label: str) -> Report:
    wall, processor = time.perf_counter(), time.process_time()
    report = dream(open_recaller(Home(home.root)))
    wall, processor = time.perf_counter() - wall, time.process_time() - processor
    print(f"  {label:12} {wall:7.2f} s ({processor:.2f} s of CPU)  {report.summary()}", flush=True)
    return report


def found(home: Home, questions: list[Question]) -> dict[str, list[bool]]:
    """For each question, whether its note, or the one that it was merged into, is among the first four."""
    recaller = open_recaller(home)

    def has(hits: list[Hit], note_id: str) -> bool:
        return any(note_id in (hit.note.id, *ids_in(hit.note, MERGED)) for hit in hits)

    return {
        "search": [has(recaller.search(prompt, Scope(), 4), note) for prompt, note in questions],
        "recall": [has(recaller.recall(prompt, Scope()).hits, note) for prompt, note in questions],
    }


def first_dream(home: Home, asked: list[Question]) -> bool:
    """Dream over every note, and say whether recall is no worse for it."""
    questions = [(prompt, read_note(home.vault / name).id) for prompt, name in asked]
    before = found(home, questions)
    timed_dream(home, "all new")
    after = found(home, questions)
    for way in before:
        pairs = list(zip(before[way], after[way], strict=True))
        changes = f"{pairs.count((True, False))} lost, {pairs.count((False, True))} gained"
        print(f"  {way}: {sum(before[way])} of {len(pairs)} before, {sum(after[way])} after ({changes})")
    return all(sum(after[way]) >= sum(before[way]) for way in before)


def first_dream_as_command(home: Home, python: str) -> None:
    home.db.close()
    home.state_file.unlink()  # it is still empty, and an earlier release would refuse it
    seconds, megabytes = measured(home.root, "dream", python=python)
    print(f"  all new {seconds:.2f} s of CPU, {megabytes:.0f} MB", flush=True)


def pass_over(home: Home) -> None:
    """Mark every note as dreamt already, since that first dream takes minutes."""
    with home.transaction():
        for note in open_recaller(home).index.notes():
            Backlog(home).see(note.id, substance(note))
    dream(open_recaller(home))


def later_dreams(home: Home, folder: Path, new: list[Path]) -> None:
    timed_dream(home, "nothing new")
    for count in NEW:
        bring(home, folder, new[:count])
        new = new[count:]
        timed_dream(home, f"{count} new")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--vectors", type=Path, metavar="HOME")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1_500, 15_000], help="of the vault")
    parser.add_argument("--whole-up-to", type=int, default=1_500, help="largest vault to dream over whole")
    parser.add_argument("--command", metavar="PYTHON")
    arguments = parser.parse_args()
    folder = arguments.folder.absolute()
    rows = [json.loads(line) for line in arguments.questions.read_bytes().splitlines() if line.strip()]
    asked = [(row["prompt"], row["note"]) for row in rows]
    targets = sorted({folder / name for _, name in asked})
    others = sorted(set(note_files(Root(folder, "folder"))).difference(targets))
    random.Random(0).shuffle(others)
    new, old = others[: sum(NEW)], [*targets, *others[sum(NEW) :]]
    held = []
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            home = Home(scratch)
            if arguments.vectors:
                shutil.copytree(Home(arguments.vectors).index, home.index)
            print(f"{size:,} notes", flush=True)
            bring(home, folder, old[: max(size, len(targets))])
            if arguments.command:
                first_dream_as_command(home, arguments.command)
                continue
            if size <= arguments.whole_up_to:
                held.append(first_dream(home, asked))
            else:
                pass_over(home)
            later_dreams(home, folder, new)
    return int(not all(held))


if __name__ == "__main__":
    raise SystemExit(main())
