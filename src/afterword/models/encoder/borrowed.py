"""An encoder that another process has loaded, since loading one costs far more than a few texts do."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from afterword.models.encoder.embedding import Embedding
from afterword.models.encoder.encoder import MAX_CHARACTERS, Encoder, encoder_of
from afterword.models.encoder.models import PreparedModel

Ask = Callable[[dict[str, Any]], Any]
"""Has the other process run `lend` on a request. Returns None if it cannot."""
_MOST_REQUESTS = 300
"""Bulk work is done here, at this process's priority, where it cannot delay the lender's prompts."""


class BorrowedEncoder(Encoder):
    """Gives the lender's results, until that fails or has done its share. Then it loads the model."""

    def __init__(self, model: PreparedModel, ask: Ask) -> None:
        self.id, self._model, self._ask = model.id, model, ask
        self._requests_left = _MOST_REQUESTS
        self.dimensions = len(np.load(model.folder / "centre.npy"))

    def embed(self, text: str, *, query: bool = False) -> Embedding:
        vector, tokens = self._request("embed", text, query)
        return Embedding(np.asarray(vector, np.float32), tokens)

    def skim(self, text: str) -> Embedding:
        return encoder_of(self._model).skim(text)  # only bulk work is skimmed

    def tokenize(self, text: str, *, query: bool = False) -> list[int]:
        return list(self._request("tokenize", text, query))

    def words(self, text: str) -> list[tuple[str, list[int]]]:
        return [(word, tokens) for word, tokens in self._request("words", text, False)]

    @cached_property
    def _table(self) -> NDArray[np.int8] | None:
        path = self._model.folder / "tokens.npy"
        return np.asarray(np.load(path, mmap_mode="r")) if path.name in self._model.files else None

    def _request(self, what: str, text: str, query: bool) -> Any:
        request = {"model": self.id, "what": what, "text": text[:MAX_CHARACTERS], "query": query}
        self._requests_left -= 1
        if self._requests_left >= 0 and (reply := self._ask(request)) is not None:
            return reply
        self._requests_left = 0
        return lend(encoder_of(self._model), request)


def lend(encoder: Encoder | None, request: dict[str, Any]) -> Any:
    """The answer to a borrower's request, fit for JSON. None if it wants another model."""
    if encoder is None or encoder.id != request["model"]:
        return None
    text, query = request["text"], request["query"]
    if request["what"] == "embed":
        vector, tokens = encoder.embed(text, query=query)
        return vector.tolist(), tokens
    return encoder.words(text) if request["what"] == "words" else encoder.tokenize(text, query=query)
