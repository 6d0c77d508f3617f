"""What the index needs of an encoder, which may live in another process."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


class Embedding(NamedTuple):
    """A text's unit vector, and the tokens that the model read."""

    vector: Floats
    tokens: Sequence[int]


class Embedder(Protocol):
    """Anything that embeds text with a prepared model."""

    @property
    def id(self) -> str:
        """The id of the prepared model."""

    def embed(self, text: str, *, query: bool = False) -> Embedding:
        """Embed a passage, or a prompt if `query`."""

    def skim(self, text: str) -> Embedding:
        """Embed a passage more cheaply, into the same space."""
