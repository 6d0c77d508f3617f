"""Centring vectors. Raw ones share a large common part, so that unrelated texts look alike."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from afterword.models.encoder.embedding import Floats
from afterword.models.encoder.models import PreparedModel


class Space:
    """A model's vectors with what is common to all text taken out, the same in every vault."""

    def __init__(self, model: PreparedModel) -> None:
        self.centre: Floats = np.load(model.folder / "centre.npy")
        self.dimensions = len(self.centre)

    def project(self, vectors: NDArray[Any]) -> Floats:
        """Unit vectors whose cosine is near 0 for unrelated texts."""
        return unit(vectors.astype(np.float32) - self.centre)


def unit(vectors: Floats) -> Floats:
    """Each vector at length 1."""
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32(1e-9))
    return scaled
