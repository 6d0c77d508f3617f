"""Text to vectors."""

import threading
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from typing import Any, ClassVar

import numpy as np
import simsimd
from numpy.typing import NDArray

from afterword.home.settings.recall import EncoderSettings
from afterword.home.system import release_free_memory
from afterword.models.encoder.embedding import Embedding, Floats
from afterword.models.encoder.models import DEFAULT_SETTINGS, DamagedModelError, PreparedModel, prepared_model
from afterword.models.encoder.probes import PROBES
from afterword.text.plain import well_formed

MAX_CHARACTERS = 8000  # more than a model reads, and little enough to tokenize at once
_loaded: dict[str, "Encoder"] = {}
_loading = threading.Lock()


class Encoder:
    """A sentence encoder that has just put known sentences in the right order. Safe across threads."""

    threads: ClassVar[int] = 1
    """The cores that each text gets, in encoders that this process has yet to load."""

    def __init__(self, model: PreparedModel) -> None:
        from afterword.models.encoder.network import Network  # a borrowed encoder needs no ONNX Runtime

        self.id = model.id
        self._model = model
        self._network = Network(model, self.threads)
        questions = self.encode([question for question, _ in PROBES], query=True)
        answers = self.encode([answer for _, answer in PROBES])
        if (questions @ answers.T).argmax(axis=1).tolist() != list(range(len(PROBES))):
            raise DamagedModelError(model.settings, "it ranks known sentences wrongly")
        self.dimensions: int = answers.shape[1]

    def encode(self, texts: Sequence[str], *, query: bool = False) -> Floats:
        """One unit vector for each text."""
        if not texts:
            return np.zeros((0, self.dimensions), np.float32)
        return np.stack([self.embed(text, query=query).vector for text in texts])

    def embed(self, text: str, *, query: bool = False) -> Embedding:
        """Embed a passage, or a prompt if `query`. Text beyond the model's length is left out."""
        return self._embedding(self.tokenize(text, query=query), skimming=False)

    def skim(self, text: str) -> Embedding:
        """Embed a passage at half the cost and a little less exactly, if the model can. Else as usual."""
        return self._embedding(self.tokenize(text), skimming=True)

    def _embedding(self, tokens: list[int], *, skimming: bool) -> Embedding:
        states = self._network.run(tokens, skimming=skimming)
        if states.ndim == 2:  # a ready ONNX file may have pooled already
            states = states[0] if self._model.pooling == "cls" else states.mean(axis=0)
        return Embedding(states / max(np.linalg.norm(states), np.float32(1e-12)), tokens)

    def tokenize(self, text: str, *, query: bool = False) -> list[int]:
        """The tokens that the model reads for a text, with its opening and closing marks."""
        settings = self._model.settings
        prefix = settings.query_prefix if query else settings.passage_prefix
        tokens: list[int] = self._network.tokenizer.encode(prefix + well_formed(text[:MAX_CHARACTERS])).ids
        return tokens

    def words(self, text: str) -> list[tuple[str, list[int]]]:
        """Each word of a text, with its tokens."""
        text = well_formed(text[:MAX_CHARACTERS])
        encoded = self._network.tokenizer.encode(text, add_special_tokens=False)
        pieces = zip(encoded.word_ids, encoded.ids, encoded.offsets, strict=True)
        words = (list(group) for _, group in groupby(pieces, key=lambda piece: piece[0]))
        return [(text[word[0][2][0] : word[-1][2][1]], [token for _, token, _ in word]) for word in words]

    def token_likeness(self, rows: NDArray[Any], columns: NDArray[Any]) -> Floats:
        """The cosine of each pair of tokens, out of context. Without a token table, 1 for equal ones."""
        table = self._table
        if table is None:
            return np.asarray(rows[:, None] == columns, np.float32)
        first, second = (table.take(tokens, axis=0, mode="clip") for tokens in (rows, columns))
        products = np.asarray(simsimd.cdist(first, second, "dot", out_dtype="float32", threads=1))
        lengths = [np.sqrt(np.asarray(simsimd.dot(each, each), np.float32) + 1) for each in (first, second)]
        cosines: Floats = products / lengths[0].reshape(-1, 1) / lengths[1]
        return cosines

    @cached_property
    def _table(self) -> NDArray[np.int8] | None:
        return self._network.table


def load_encoder(settings: EncoderSettings = DEFAULT_SETTINGS) -> Encoder:
    """This process's copy of the prepared encoder. Raises `ModelError`, and never downloads."""
    return encoder_of(prepared_model(settings))


def encoder_of(model: PreparedModel) -> Encoder:
    """This process's copy of a model that has been looked up already."""
    with _loading:
        if model.id not in _loaded:
            _loaded[model.id] = Encoder(model)
            release_free_memory()  # parsing a large tokenizer leaves 170 MB of it
        return _loaded[model.id]
