"""Fit the weights and the term priors that ship, and print cross-validated figures.

    python -m benchmarks.fit_ranker DATA WORK [--write]

Every prompt is asked of vaults of several sizes, so that one gate serves them all. Nothing is fitted
to the "unseen" prompts.
"""

import argparse
import json
import random
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from statistics import fmean, linear_regression

from afterword.home.projects import Scope
from afterword.models.encoder.encoder import load_encoder
from afterword.recall.opening import open_recaller
from afterword.recall.ranking import fitting, rarity
from afterword.recall.ranking.choosing import choose
from afterword.recall.ranking.gathering import own_share
from afterword.recall.ranking.trivial import is_trivial
from afterword.recall.ranking.weights import SHIPPED, Weights, load_weights, set_odds
from afterword.store.index.passages import plain
from afterword.text.terms import terms
from benchmarks.corpus import CASES, Corpus, Question, duplicates, notes_in, questions_in

WORDS = ("keywords", "contrast", "passage", "phrases", "sentence")
GATE = ("strength", "phrases", "sentence", "coverage", "rarity", "vault", "bias")
SIGNALS = {
    "rank": ("cosine", "topic", "synonyms", *WORDS),
    "gate": ("cosine", "topic", "chat", "surplus", *GATE),
    "keyword rank": WORDS,
    "keyword gate": ("score", "evidence", "title", "prompt", *GATE),
}
METHODS = {"whole": ("rank", "gate"), "keywords": ("keyword rank", "keyword gate")}
SMALL_VAULTS = {3: 16, 25: 8, 400: 2}  # how many of each size
WRONG_RATES = {
    "all": {"unrelated": 0.045, "real": 0.1},
    "25": {"unrelated": 0.025, "real": 0.035, "absent": 0.14},
}
"""By vault, among the prompts that are not trivial."""
FOLDS = 5


@dataclass(frozen=True)
class Trial:
    prompt: str
    group: str
    vault: str
    method: str
    case: fitting.Case

    @property
    def fold(self) -> int:
        return zlib.crc32(self.prompt.encode()) % FOLDS


def priors(corpus: Corpus, prompts: list[Question]) -> dict[str, dict[int, str]]:
    """The common terms of notes, and the terms that are common in every source's prompts."""
    with corpus.index.database.reading() as db:
        notes = [
            set(f"{title} {text}".split()) for title, text in db.execute("SELECT title, passages FROM words")
        ]
    by_source = defaultdict(list)
    for question in prompts:
        by_source[question.kind].append(set(terms(question.prompt[:2000])))
    first, *others = (_counts(texts, 0.01) for texts in by_source.values())
    shared = {term: min([count, *(other.get(term, 0) for other in others)]) for term, count in first.items()}
    return {"notes": _grouped(_counts(notes, 0.002)), "prompts": _grouped(shared)}


def _counts(texts: list[set[str]], least: float) -> dict[str, int]:
    counts = Counter(term for text in texts for term in text if term.replace("'", "").isalnum())
    shares = {term: count / len(texts) for term, count in counts.items()}
    return {term: int(float(f"{share * rarity.PER:.2g}")) for term, share in shares.items() if share >= least}


def _grouped(counts: dict[str, int]) -> dict[int, str]:
    values = sorted(set(counts.values()) - {0}, reverse=True)
    return {value: " ".join(sorted(term for term in counts if counts[term] == value)) for value in values}


def ask(corpus: Corpus, vault: str, groups: dict[str, list[Question]]) -> Iterator[Trial]:
    recallers = {method: open_recaller(corpus.home, vectors=method == "whole") for method in METHODS}
    for group, questions in groups.items():
        for question in questions:
            answers = [corpus.id_of(name) for name in question.answers]
            for method, recaller in recallers.items():
                case = fitting.case_of(recaller, question.prompt, Scope(), answers)
                case = replace(case, gathered=replace(case.gathered, meaning=None))  # it holds every cosine
                yield Trial(question.prompt, group, vault, method, case)


def quote(corpus: Corpus, name: str) -> Question:
    """An easy prompt, as people also type: a few words from the note's title and text."""
    note, chance = corpus.index.at(corpus.folder / name), random.Random(name)
    words = re.findall(r"\w{4,}", note.title)[: chance.randint(1, 2)]
    body = re.findall(r"\w{4,}", plain(note.body)[:300])
    start = chance.randrange(max(len(body) - 4, 1))
    return Question(
        " ".join(words + body[start : start + chance.randint(1, 4 - len(words))]) or note.title,
        frozenset([name]),
    )


def trials(corpus: Corpus, data: Path, work: Path) -> Iterator[Trial]:
    chance = random.Random(1)
    asked = {
        "questions": questions_in(data / "questions.jsonl"),
        "own": questions_in(CASES / "questions.jsonl"),
    }
    unrelated = questions_in(data / "unrelated.jsonl") + questions_in(CASES / "unrelated.jsonl")
    real = questions_in(data / "real-prompts.jsonl.xz")
    large_only = {
        "harder": questions_in(CASES / "harder-questions.jsonl"),
        "unseen": questions_in(CASES / "unseen-questions.jsonl"),
        "unseen none": questions_in(CASES / "unseen-unrelated.jsonl"),
    }
    yield from ask(corpus, "all", {**asked, **large_only, "unrelated": unrelated, "real": real})
    people, their_questions = duplicates(data / "duplicates.tar.xz", work)
    yield from ask(people, "duplicates", {"duplicates": their_questions})
    everything = [question for questions in asked.values() for question in questions]
    names = sorted(corpus.name_of(line.path) for line in corpus.index.listing())
    for size, copies in SMALL_VAULTS.items():
        for copy in range(copies):
            chance.shuffle(everything)
            here, elsewhere = everything[: min(size, 100)], everything[-200 // copies :]
            held = [name for question in here for name in question.answers]
            small = corpus.subset(work / f"fit-{size}-{copy}", held + chance.sample(names, size - len(held)))
            groups = {
                "questions": here,
                "quotes": [quote(small, name) for name in held[: max(len(held) // 2, 2)]],
                "absent": [Question(question.prompt, frozenset()) for question in elsewhere],
                "unrelated": unrelated[copy::copies],
                "real": real[copy :: 4 * copies],
            }
            yield from ask(small, str(size), groups)
    yield from short_notes(corpus, work, everything, {"unrelated": unrelated, "real": real})


def short_notes(
    corpus: Corpus, work: Path, asked: list[Question], noise: dict[str, list[Question]]
) -> Iterator[Trial]:
    """Vaults of a dozen short notes, as capture writes them."""
    brief = sorted(
        asked,
        key=lambda question: (
            len(corpus.index.at(corpus.folder / min(question.answers)).body),
            question.prompt,
        ),
    )
    for copy in range(8):
        here = brief[copy:96:8]
        small = corpus.subset(work / f"fit-short-{copy}", [min(question.answers) for question in here])
        absent = [Question(question.prompt, frozenset()) for question in brief[96 + copy :: 16]]
        groups = {"unrelated": noise["unrelated"][copy::8], "real": noise["real"][copy::32]}
        yield from ask(small, "12 short", {"questions": here, "absent": absent, **groups})


def fit(training: list[Trial]) -> Weights:
    training = [trial for trial in training if not trial.group.startswith("unseen")]
    weights = {model: dict.fromkeys(signals, 0.0) for model, signals in SIGNALS.items()}
    for method, (rank, gate) in METHODS.items():
        mine = [trial for trial in training if trial.method == method and not is_trivial(trial.prompt)]
        large = [trial.case for trial in mine if trial.vault in ("all", "duplicates")]
        weights[rank] = fitting.fit_rank(large, weights[rank], 4.0)
        sizes = Counter((trial.vault, trial.group) for trial in mine)
        even = [
            replace(t.case, weight=min(200 / sizes[t.vault, t.group], 1.5) * (3 if t.vault == "all" else 0.4))
            for t in mine
        ]
        weights[gate] = fitting.fit_gate(even, weights[rank], weights[gate], 2.0)
        calibrate(mine, weights[rank], weights[gate], 1.0 if method == "whole" else 0.8)
    return weights


def calibrate(trials: list[Trial], rank: fitting.Model, gate: fitting.Model, share: float) -> None:
    """Move the gate so that even odds give `share` of the wrong rates, at both sizes."""
    points = []
    for vault, rates in WRONG_RATES.items():
        noise = {group: [t.case for t in trials if (t.vault, t.group) == (vault, group)] for group in rates}
        needed = max(
            fitting.threshold(noise[group], rank, gate, rate * share) for group, rate in rates.items()
        )
        points.append(
            (
                fmean(case.gathered.context["vault"] for case in noise["real"] if case.gathered.candidates),
                needed,
            )
        )
    slope, intercept = linear_regression(*zip(*points, strict=True))
    gate["vault"], gate["bias"] = round(gate["vault"] - slope, 4), round(gate["bias"] - intercept, 4)


def outcome(trial: Trial, weights: Weights) -> tuple[bool, bool, int]:
    """Whether an answer is in the top four, whether one (or else anything) is injected, and how many are."""
    gathered, answers = trial.case.gathered, trial.case.answers
    set_odds(gathered.candidates, gathered.context, weights)
    ranked = sorted(gathered.candidates, key=lambda candidate: -candidate.odds)[:8]
    chosen = [] if is_trivial(trial.prompt) else choose(ranked, 4, 1.0, lambda _: "")[0]
    injected = any(candidate.key in answers for candidate in chosen) if answers else bool(chosen)
    return any(candidate.key in answers for candidate in ranked[:4]), injected, len(chosen)


def cross_validate(everything: list[Trial]) -> None:
    results = defaultdict(list)
    for fold in range(FOLDS):
        weights = fit([trial for trial in everything if trial.fold != fold])
        for trial in everything:
            if trial.fold == fold:
                results[trial.method, trial.vault, trial.group].append(outcome(trial, weights))
    print(f"{'method':9} {'vault':11} {'prompts':11}     n  top four  injected  notes given")
    for (method, vault, group), outcomes in sorted(results.items()):
        top, injected, given = map(fmean, zip(*outcomes, strict=True))
        print(f"{method:9} {vault:11} {group:11} {len(outcomes):5} {top:9.1%} {injected:9.1%} {given:12.1f}")


def report_own_notes(everything: list[Trial], notes: int, weights: Weights) -> None:
    """The large set again, with some of its notes counted as the vault's own and the rest as a folder."""
    large = [trial for trial in everything if (trial.vault, trial.method) == ("all", "whole")]
    answers, chance = sorted({key for trial in large for key in trial.case.answers}), random.Random(0)
    for size in (25, 400):
        results = defaultdict(list)
        for _ in range(10):
            own = set(chance.sample(answers, min(size, 100)))
            own |= set(chance.sample(range(notes), size - len(own)))
            for trial in large:
                gathered = trial.case.gathered
                marked = [replace(each, is_own=each.key in own) for each in gathered.candidates]
                context = gathered.context | {"own": own_share(size, notes)}
                case = replace(trial.case, gathered=replace(gathered, candidates=marked, context=context))
                group = ("in the vault" if case.answers & own else "in the folder") if case.answers else ""
                results[group or trial.group].append(outcome(replace(trial, case=case), weights)[1])
        shares = "  ".join(f"{group} {fmean(injected):.1%}" for group, injected in sorted(results.items()))
        print(f"Injected with {size} of the notes in the vault: {shares}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("work", type=Path, help="a scratch folder, to be kept between runs")
    parser.add_argument("--write", action="store_true", help="replace the weights and priors in the package")
    arguments = parser.parse_args()
    corpus = Corpus(arguments.work / "all", notes_in(arguments.data / "notes.jsonl.xz"))
    if arguments.write:
        counts = priors(corpus, questions_in(arguments.data / "real-prompts.jsonl.xz"))
        rarity.PRIORS.write_text(json.dumps(counts, ensure_ascii=False, indent=0) + "\n", encoding="utf-8")
    encoder = load_encoder()
    encoder.embed = cache(encoder.embed)  # each prompt is asked many times
    everything = list(trials(corpus, arguments.data, arguments.work))
    cross_validate(everything)
    weights = fit(everything)
    report_own_notes(everything, corpus.index.count(), weights)
    if arguments.write:
        SHIPPED.write_text(json.dumps(load_weights(corpus.home) | weights, indent=2) + "\n")


if __name__ == "__main__":
    main()
