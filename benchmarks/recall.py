"""Recall quality, beside BM25 alone, vectors alone and `qmd search`.

    python -m benchmarks.recall NOTES QUESTIONS [--unrelated FILE]... [--work DIR] [--qmd PATH]
    python -m benchmarks.recall --duplicates ARCHIVE --locomo FILE

NOTES is a folder, or JSON Lines of `id` and `text`. QUESTIONS is JSON Lines of `prompt` and `note`, a path
within NOTES.
"""

import argparse
import json
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

from afterword.home.projects import Scope
from afterword.recall.opening import open_recaller
from afterword.store.index.keywords import KeywordReader
from afterword.store.index.records import note_with_key
from afterword.store.index.selection import Selection
from afterword.text.terms import terms
from benchmarks.corpus import Corpus, Question, duplicates, locomo, notes_in, questions_in

Search = Callable[[str], list[str]]
DEPTH = 10


def methods(corpus: Corpus) -> dict[str, Search]:
    recaller, reader = open_recaller(corpus.home), KeywordReader(corpus.home)

    def bm25(prompt: str) -> list[str]:
        with corpus.index.database.reading() as db:
            keys = reader.current(db).best(dict.fromkeys(terms(prompt), 1.0), Selection(Scope()), (), DEPTH)
            return [corpus.name_of(note_with_key(db, key).path) for key in keys]

    def search(method: str) -> Search:
        return lambda prompt: [
            corpus.name_of(hit.note.path) for hit in recaller.search(prompt, Scope(), DEPTH, method=method)
        ]

    return {"BM25 alone": bm25, "vectors alone": search("vectors"), "search": search("whole")}


def qmd(program: str, corpus: Corpus) -> Search:
    """`qmd search`, with its index in the scratch folder. It respells paths, so they are compared loosely."""
    scratch = str(corpus.root / "qmd")
    env = os.environ | {"HOME": scratch, "XDG_CACHE_HOME": scratch, "XDG_CONFIG_HOME": scratch}
    subprocess.run(
        [program, "collection", "add", corpus.folder, "--name", "notes"], env=env, capture_output=True
    )
    names = {_loosely(name): name for name in (corpus.name_of(line.path) for line in corpus.index.listing())}

    def search(prompt: str) -> list[str]:
        command = [program, "search", "--json", "-n", str(DEPTH), "--", prompt]
        output = subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout
        files = [row["file"].removeprefix("qmd://notes/") for row in json.loads(output)]
        return [names.get(_loosely(file), file) for file in files]

    return search


def _loosely(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def report_ranks(searches: dict[str, Search], questions: list[Question]) -> None:
    for label, search in searches.items():
        ranks = [
            next(
                (rank for rank, name in enumerate(search(question.prompt), 1) if name in question.answers), 0
            )
            for question in questions
        ]
        top, first = fmean(0 < rank <= 4 for rank in ranks), fmean(rank == 1 for rank in ranks)
        print(
            f"{label:14} top four {top:.1%}  first {first:.1%}  MRR {fmean(r and 1 / r for r in ranks):.3f}"
        )


def report_injections(corpus: Corpus, label: str, questions: list[Question]) -> None:
    """The share that get their note, or of unrelated prompts, the share that get any."""
    for vectors in (True, False):
        recaller = open_recaller(corpus.home, vectors=vectors)
        given = [
            {corpus.name_of(hit.note.path) for hit in recaller.recall(q.prompt, Scope()).hits}
            for q in questions
        ]
        share = fmean(bool(names & (q.answers or names)) for q, names in zip(questions, given, strict=True))
        print(f"{label}{'' if vectors else ', keywords only'}: injected for {share:.1%} of {len(questions)}")


def report_locomo(file: Path, work: Path) -> None:
    found: dict[str, list[tuple[float, ...]]] = {}
    for corpus, questions in locomo(file, work):
        for label, search in methods(corpus).items():
            for question in questions:
                names = search(question.prompt)
                shares = (
                    len(question.answers & {*names[:depth]}) / len(question.answers) for depth in (5, 10)
                )
                found.setdefault(label, []).append(tuple(shares))
    for label, shares in found.items():
        five, ten = map(fmean, zip(*shares, strict=True))
        print(f"{label:14} LoCoMo evidence in top 5 {five:.1%}  in top 10 {ten:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("notes", type=Path, nargs="?")
    parser.add_argument("questions", type=Path, nargs="?")
    parser.add_argument(
        "--unrelated", type=Path, action="append", default=[], help="prompts that need no note"
    )
    parser.add_argument("--duplicates", type=Path, help="a tar file in BEIR's layout")
    parser.add_argument("--locomo", type=Path, help="locomo10.json.xz")
    parser.add_argument("--qmd", help="the path of the qmd command")
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "afterword-benchmarks"))
    arguments = parser.parse_args()
    if arguments.questions:
        corpus, questions = (
            Corpus(arguments.work / "all", notes_in(arguments.notes)),
            questions_in(arguments.questions),
        )
        peers = {"qmd search": qmd(arguments.qmd, corpus)} if arguments.qmd else {}
        report_ranks(methods(corpus) | peers, questions)
        for file in (arguments.questions, *arguments.unrelated):
            report_injections(corpus, file.name, questions_in(file))
    if arguments.duplicates:
        corpus, questions = duplicates(arguments.duplicates, arguments.work)
        report_ranks(methods(corpus), questions)
    if arguments.locomo:
        report_locomo(arguments.locomo, arguments.work)


if __name__ == "__main__":
    main()
