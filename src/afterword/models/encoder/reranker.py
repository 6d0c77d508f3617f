"""A cross-encoder, which reads a prompt and a passage together. Accurate, and a hundred times dearer."""

from afterword.models.encoder.embedding import Floats
from afterword.models.encoder.models import DamagedModelError, PreparedModel
from afterword.models.encoder.network import Network
from afterword.models.encoder.probes import PROBES
from afterword.text.plain import well_formed

_MAX_TOKENS = 256
_MAX_CHARACTERS = 2000


class Reranker:
    """A cross-encoder that has just put known sentences in the right order. Safe across threads."""

    def __init__(self, model: PreparedModel) -> None:
        self._network = Network(model)
        self._network.tokenizer.enable_truncation(min(_MAX_TOKENS, model.max_tokens))
        (question, answer), *others = PROBES
        if self._output(question, answer).size != 1:
            raise DamagedModelError(model.settings, "it is not a cross-encoder")
        if any(self.score(question, other) >= self.score(question, answer) for _, other in others):
            raise DamagedModelError(model.settings, "it ranks known sentences wrongly")

    def score(self, prompt: str, passage: str) -> float:
        """The log-odds that the passage answers the prompt."""
        return float(self._output(prompt, passage).item())

    def _output(self, prompt: str, passage: str) -> Floats:
        first, second = (well_formed(text[:_MAX_CHARACTERS]) for text in (prompt, passage))
        pair = self._network.tokenizer.encode(first, second)
        return self._network.run(pair.ids, pair.type_ids)
