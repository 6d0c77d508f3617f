"""Embedded chunks, from which a store is drawn for each question."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import normalize

from afterword.latent.chunks import Chunk
from afterword.latent.design import Design
from afterword.latent.facts import Fact
from afterword.latent.module import Stores
from afterword.latent.vectors import Embedder

# Learned attention knows only the training data. Widening the gaps between titles keeps it from
# overruling the encoder on which note is meant.
_BETWEEN_TITLES, _WITHIN_TITLE = 3.0, 0.7
_GAP = -1.0


class Library:
    """Chunks are known by their place. Each has a key, by which it is found, and a value, which is read."""

    def __init__(self, chunks: Sequence[Chunk | Fact], embedder: Embedder, design: Design) -> None:
        self.values = embedder.embed([chunk.text if design.keys else chunk.excerpt for chunk in chunks])
        self.keys = embedder.embed([chunk.key for chunk in chunks]) if design.keys else self.values
        self._added: Tensor | None = None
        if design.balance:
            titles = embedder.embed([chunk.title for chunk in chunks])
            beyond_title = self.keys - (self.keys * titles).sum(-1, keepdim=True) * titles
            self._added = normalize(beyond_title, dim=-1, eps=0.01)
        numbers: dict[str, int] = {}
        self._titles = torch.tensor([numbers.setdefault(chunk.title, len(numbers)) for chunk in chunks])

    def stores(self, questions: Tensor, members: Sequence[Sequence[int]]) -> Stores:
        """For each question, a store of these chunks. All are of one length; -1 is a gap."""
        places = torch.tensor(members, dtype=torch.long)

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
