"""Controls on held-out questions. The figure that counts is the right store minus the wrong one."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike

from afterword.latent.arms import Trial, chosen_arms
from afterword.latent.checkpoint import Interval, Record, Verdict
from afterword.latent.exams import Case, Exam, states, synthetic_exam, words
from afterword.latent.facts import ABSENT, Arm, Group
from afterword.latent.reader import Reader
from afterword.latent.system import LatentMemory
from afterword.latent.vectors import Progress, no_progress

GROUPS = get_args(Group)
_ASKED_AS: dict[Arm, str] = {"pure": "right", "hybrid": "hybrid", "text": "text_top3"}
_MAX_ANSWER_TOKENS = 40
_BATCH = 25


@dataclass(frozen=True)
class _Outcome:
    accuracy: bool
    """The answer contains the value. A text arm may wrap it in a sentence."""
    exact: bool
    choice: bool
    """The value is likelier than three rivals."""
    abstained: bool
    log_loss: float
    prompt_tokens: int
    seconds: float


def evaluate(
    memory: LatentMemory,
    *,
    questions: int = 300,
    chunks: int = 256,
    seed: int = 0,
    arms: Sequence[str] = (),
    progress: Progress = no_progress,
    real: Exam | None = None,
) -> dict[str, Any]:
    """Run the arms on the `real` exam, or else on a synthetic one, and put the verdict in the record."""
    chosen, exam = chosen_arms(arms), real or synthetic_exam(questions, chunks, seed)
    trial, count = Trial(memory, exam), len(exam.cases)
    outcomes: dict[str, list[_Outcome]] = {}
    for place, arm in enumerate(chosen):
        found: dict[int, _Outcome] = {}
        for number, outcome in _run(memory.reader, trial, arm, exam.cases):
            found[number] = outcome
            progress("Evaluating", place * count + len(found), len(chosen) * count)
        outcomes[arm] = [found[number] for number in range(count)]
    groups = np.array([case.group for case in exam.cases])
    correct = {arm: np.array([outcome.accuracy for outcome in rows], float) for arm, rows in outcomes.items()}
    gains = correct["right"] - correct["wrong"]
    gain, record = interval(gains), memory.record
    record.verdict = Verdict(
        carries_information=gain.low > 0, right_minus_wrong=gain, questions=count, chunks=exam.chunks
    )
    if real and set(_ASKED_AS.values()) <= set(chosen):
        record.best_arm = best_arm(record, correct)
    by_attention, by_similarity = zip(*trial.gold_first, strict=True)
    return record.verdict.model_dump() | {
        "seed": seed,
        "model_frozen": not memory.reader.adapted,
        "default_arm": record.arm,
        "groups": {
            group: {"questions": len(part), "right_minus_wrong": interval(part).model_dump()}
            for group in GROUPS
            if len(part := gains[groups == group])
        },
        "gold_first": interval(by_attention).model_dump(),
        "gold_first_by_similarity": interval(by_similarity).model_dump(),
        "arms": {arm: _summary(outcomes[arm], groups) for arm in chosen},
    }


def best_arm(record: Record, correct: dict[str, np.ndarray]) -> Arm:
    """The most accurate way to ask. The present one stays unless another beats it beyond chance."""
    best = max(_ASKED_AS, key=lambda arm: correct[_ASKED_AS[arm]].mean())
    lead = interval(correct[_ASKED_AS[best]] - correct[_ASKED_AS[record.arm]])
    return best if lead.low > 0 else record.arm


def interval(values: ArrayLike) -> Interval:
    """The mean, with a 95% bootstrap interval. For a paired comparison, pass the differences."""
    sample = np.asarray(values, float)
    random = np.random.default_rng(0)
    low, high = np.quantile([random.choice(sample, len(sample)).mean() for _ in range(2000)], [0.025, 0.975])
    return Interval(mean=round(sample.mean(), 4), low=round(low, 4), high=round(high, 4))


def _run(reader: Reader, trial: Trial, arm: str, cases: Sequence[Case]) -> Iterator[tuple[int, _Outcome]]:
    """Each case's number and outcome. Prompts of like length are answered together, to save padding."""
    began = time.perf_counter()
    prompts = [trial.prompt(arm, number) for number in range(len(cases))]
    making = (time.perf_counter() - began) / len(cases)
    lengths = [reader.count_tokens(prompt) for prompt in prompts]
    order = sorted(range(len(cases)), key=lengths.__getitem__)
    for start in range(0, len(order), _BATCH):
        numbers, began = order[start : start + _BATCH], time.perf_counter()
        options = [[cases[number].answer, *cases[number].rivals] for number in numbers]
        if arm == "swapped":
            options = [[new, old, *others] for old, new, *others in options]
        answers, losses = reader.respond([prompts[number] for number in numbers], _MAX_ANSWER_TOKENS, options)
        seconds = making + (time.perf_counter() - began) / len(numbers)
        for number, answer, (value, *_), loss in zip(numbers, answers, options, losses, strict=True):
            outcome = _Outcome(
                accuracy=states(answer, value) and not states(answer, ABSENT),
                exact=words(answer) == words(value),
                choice=bool(loss[0] < loss[1:].min()),
                abstained=states(answer, ABSENT),
                log_loss=float(loss[0]),
                prompt_tokens=lengths[number],
                seconds=seconds,
            )
            yield number, outcome


def _summary(outcomes: Sequence[_Outcome], groups: np.ndarray) -> dict[str, Any]:
    def means(rows: Sequence[_Outcome]) -> dict[str, Any]:
        columns = {name: [getattr(row, name) for row in rows] for name in vars(rows[0])}
        summary = {name: round(float(np.mean(column)), 4) for name, column in columns.items()}
        return summary | {"accuracy": interval(columns["accuracy"]).model_dump()}

    parts = {group: [outcomes[int(row)] for row in np.flatnonzero(groups == group)] for group in GROUPS}
    return means(outcomes) | {"groups": {group: means(rows) for group, rows in parts.items() if rows}}
