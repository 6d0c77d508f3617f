"""The arms of an evaluation, and the prompt that each makes of a question."""

from collections.abc import Iterator, Sequence
from itertools import chain

import torch
from torch.nn.functional import normalize

from afterword.home.errors import InputError
from afterword.latent.exams import Case, Exam, states
from afterword.latent.facts import EXCERPTS
from afterword.latent.library import Asked, Library
from afterword.latent.module import Stores
from afterword.latent.reader import Prompt
from afterword.latent.system import LatentMemory

ARMS = {
    "right": "the right store, as vectors",
    "wrong": "another store of the same size",
    "none": "no memory",
    "gold_removed": "the right store without the note",
    "swapped": "the note with a new value, scored against that",
    "mean_vector": "the mean of all chunks (not trained for)",
    "best_vector": "the nearest chunk alone",
    "text_top1": "the nearest chunk, as text",
    "text_top3": "the three nearest chunks, as text",
    "gold_text": "the chunk with the answer, as text",
    "hybrid": "vectors, and the three most attended chunks as text",
    "hybrid_wrong": "the same text, with the wrong store's vectors",
}


def chosen_arms(names: Sequence[str]) -> list[str]:
    """The named arms with `right` and `wrong`; all of them if none is named."""
    if unknown := set(names) - set(ARMS):
        raise InputError(f"There is no arm named {min(unknown)!r}; choose from {', '.join(ARMS)}.")
    return [arm for arm in ARMS if arm in ("right", "wrong", *(names or ARMS))]


class Trial:
    """Makes prompts for an exam's cases. The `right` arm goes first, since the hybrids use its attention."""

    def __init__(self, memory: LatentMemory, exam: Exam) -> None:
        self._memory, self._cases = memory, exam.cases
        self._library = Library(exam.passages, memory.embedder, memory.record.plan.design)
        self._attended: dict[int, list[str]] = {}
        self._questions = torch.cat([memory.embedder.question(case.question) for case in exam.cases])
        self.gold_first: list[tuple[bool, bool]] = []
        """For each case, whether attention and whether similarity alone put the right note first."""

    @torch.no_grad()
    def prompt(self, arm: str, number: int) -> Prompt:
        """What one arm gives the model for one case."""
        case = self._cases[number]
        if arm == "none":
            return Prompt(case.question)
        members = list(chain.from_iterable(_store(arm, case)))
        asked = self._library.ask([case.question], self._questions[number, None], [members])
        if "text" in arm:
            return Prompt(case.question, excerpts=_as_text(arm, case, asked))
        hybrid = arm.startswith("hybrid")
        vectors, attention, _ = self._memory.read(_reduced(arm, asked), hybrid=hybrid)
        if arm == "right":
            self._attended[number] = asked.excerpts(0, EXCERPTS, attention)
            attended, nearest = asked.ranked(0, 1, attention)[0], asked.ranked(0, 1)[0]
            self.gold_first.append((members[attended] in case.gold, members[nearest] in case.gold))
        return Prompt(case.question, vectors[0], self._attended[number] if hybrid else [])


def _store(arm: str, case: Case) -> Iterator[range]:
    if arm in ("wrong", "hybrid_wrong"):
        yield from case.wrong
        return
    if arm != "gold_removed":
        yield case.twin if arm == "swapped" else case.gold
    if arm != "gold_text":
        yield from case.others


def _as_text(arm: str, case: Case, asked: Asked) -> list[str]:
    if arm != "gold_text":
        return asked.excerpts(0, 1 if arm == "text_top1" else EXCERPTS)
    excerpts = asked.excerpts(0, len(case.gold))
    return [next((excerpt for excerpt in excerpts if states(excerpt, case.answer)), excerpts[0])]


def _reduced(arm: str, asked: Asked) -> Asked:
    """A store of one vector, for the two arms that ask for that. A mean has no words to copy."""
    if arm not in ("mean_vector", "best_vector"):
        return asked
    stores, best = asked.stores, asked.ranked(0, 1)
    # Both keep the nearest chunk's similarity, or the null chunk would simply outbid the mean.
    one = Stores(
        stores.questions, stores.similarity[:, best], stores.values[:, best], stores.present[:, best]
    )
    if arm == "best_vector":
        return Asked(asked.questions, [[asked.passages[0][best[0]]]], one)
    return Asked(asked.questions, [[]], one._replace(values=normalize(stores.values.mean(1, True), dim=-1)))
