"""The optional second stage, in which a cross-encoder reads the prompt together with each leading passage."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from afterword.home.settings.recall import EncoderSettings
from afterword.models.encoder.models import ModelError, prepared_model
from afterword.models.encoder.reranker import Reranker
from afterword.recall.ranking.candidate import Candidate

RERANKED = 8
_INFLUENCE = 0.2


class RerankStage:
    """Runs the cross-encoder in another thread, so that a stuck one costs only the deadline."""

    def __init__(self) -> None:
        self._loaded: dict[str, Reranker] = {}
        self._busy = threading.Lock()

    def reorder(
        self, model: str, seconds: float, prompt: str, leading: Sequence[Candidate], texts: Sequence[str]
    ) -> None:
        """Shift the odds among the leading candidates. The best odds stay, and so does the gate."""
        scores: list[float] = []
        if not leading or not self._busy.acquire(blocking=False):
            return
        arguments = (model, time.monotonic() + seconds, prompt, texts, scores)
        thread = threading.Thread(target=self._read, args=arguments, daemon=True)
        thread.start()
        thread.join(seconds)
        if len(scores) < len(leading):
            return
        blended = [each.odds + _INFLUENCE * score for each, score in zip(leading, scores, strict=True)]
        shift = leading[0].odds - max(blended)
        for candidate, score, odds in zip(leading, scores, blended, strict=True):
            candidate.signals["reranker"], candidate.odds = score, odds + shift

    def _read(
        self, model: str, deadline: float, prompt: str, texts: Sequence[str], scores: list[float]
    ) -> None:
        try:
            with suppress(ModelError):  # `afterword index` fetches it, and says why if it cannot
                if model not in self._loaded:
                    self._loaded[model] = Reranker(prepared_model(EncoderSettings(model=model)))
                for text in texts:
                    if time.monotonic() < deadline:
                        scores.append(self._loaded[model].score(prompt, text))
        finally:
            self._busy.release()
