"""Embedded chunks, from which a store is drawn for each question."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize

from afterword.latent.chunks import Passage
from afterword.latent.design import Design
from afterword.latent.module import Stores
from afterword.latent.vectors import Embedder

# Learned attention knows only the training data. Widening the gaps between titles keeps it from
# overruling the encoder on which note is meant.
_BETWEEN_TITLES, _WITHIN_TITLE = 3.0, 0.7
_GAP = -1.0
_NEAREST, _FOLLOWED = 8, 4


class Asked(NamedTuple):
    """A batch of questions, each with its own store, as text and as vectors."""

    questions: Sequence[str]
    passages: Sequence[Sequence[Passage]]
    stores: Stores

    def ranked(self, row: int, count: int, scores: Tensor | None = None) -> list[int]:
        """The places of one store's best chunks: by the batch's `scores`, or else by similarity."""
        present = self.stores.present[row]
        scores = self.stores.similarity if scores is None else scores.cpu()
        order = scores[row, : len(present)].argsort(descending=True, stable=True)
        return order[present[order]][:count].tolist()

    def excerpts(self, row: int, count: int, scores: Tensor | None = None) -> list[str]:
        """Those chunks as they are written into a prompt."""
        return [self.passages[row][place].excerpt for place in self.ranked(row, count, scores)]

    def candidates(self, row: int) -> list[int]:
        """Where the pointer looks: the nearest chunks, and what follows the very nearest in their notes."""
        passages = self.passages[row]
        nearest = self.ranked(row, min(_NEAREST, len(passages)))
        following = [
            place + 1
            for place in nearest[:_FOLLOWED]
            if place + 1 < len(passages)
            and self.stores.present[row, place + 1]
            and passages[place + 1].before == passages[place].text
        ]
        return list(dict.fromkeys(nearest + following))


class Library:
    """Chunks are known by their place. Each has a key, by which it is found, and a value, which is read."""

    def __init__(self, chunks: Sequence[Passage], embedder: Embedder, design: Design) -> None:
        self.chunks = chunks
        self.values = embedder.embed([chunk.text if design.keys else chunk.excerpt for chunk in chunks])
        self.keys = embedder.embed([chunk.key for chunk in chunks]) if design.keys else self.values
        self._added: Tensor | None = None
        if design.balance:
            titles = embedder.embed([chunk.title for chunk in chunks])
            beyond_title = self.keys - (self.keys * titles).sum(-1, keepdim=True) * titles
            self._added = normalize(beyond_title, dim=-1, eps=0.01)
        numbers: dict[str, int] = {}
        self._titles = torch.tensor([numbers.setdefault(chunk.title, len(numbers)) for chunk in chunks])

    def ask(self, questions: Sequence[str], vectors: Tensor, members: Sequence[Sequence[int]]) -> Asked:
        """For each question and its vector, a store of these chunks. -1 is a gap."""
        length = max(1, *map(len, members))
        places = torch.tensor([[*store, *[-1] * (length - len(store))] for store in members])
        passages = [[self.chunks[place] for place in store] for store in members]
        return Asked(questions, passages, self._stores(vectors, places))

    def _stores(self, questions: Tensor, places: Tensor) -> Stores:
        def cosines(vectors: Tensor) -> Tensor:
            # Half precision would round away the small differences that pick the chunk.
            with torch.autocast("cpu", enabled=False):
                return (vectors[places] @ questions[..., None])[..., 0].masked_fill(places < 0, _GAP)

        similarity = cosines(self.keys)
        if self._added is not None:
            similarity = balanced(similarity, cosines(self._added), self._titles[places])
        return Stores(questions, similarity, self.values[places], places >= 0)


def balanced(cosines: Tensor, added: Tensor, titles: Tensor) -> Tensor:
    """Rank titles by their best cosine, and the chunks under one title by what they add to it.

    By cosine alone, the chunk that adds least to its title is nearest to every question that names the title.
    """

    def best_under_title(scores: Tensor) -> Tensor:
        best = scores.new_full((len(scores), int(titles.max()) + 1), _GAP)
        return best.scatter_reduce(1, titles, scores, "amax").gather(1, titles)

    top = cosines.amax(1, keepdim=True)
    between, within = best_under_title(cosines) - top, added - best_under_title(added)
    return top + _BETWEEN_TITLES * between + _WITHIN_TITLE * within
