"""One prepared model in memory: its tokenizer, its graph, and the token table that feeds the graph."""

from collections.abc import Sequence

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from afterword.models.encoder.embedding import Floats
from afterword.models.encoder.models import DamagedModelError, PreparedModel


class Network:
    """Runs one text at a time on one core, so that no text waits for padding or for a thread pool."""

    def __init__(self, model: PreparedModel) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # every text has another length
        options.log_severity_level = 4
        self.table: NDArray[np.int8] | None = None
        """Each token's embedding, up to a scale. A ready ONNX file keeps its table to itself."""
        try:
            self.tokenizer = Tokenizer.from_file(str(model.folder / "tokenizer.json"))
            self._session = onnxruntime.InferenceSession(
                model.folder / "graph.onnx", options, providers=["CPUExecutionProvider"]
            )
            if "tokens.npy" in model.files:
                self.table = np.asarray(np.load(model.folder / "tokens.npy", mmap_mode="r"))
                self._scales = np.load(model.folder / "token_scales.npy")
        except Exception as error:  # both libraries raise bare exceptions
            raise DamagedModelError(model.settings, "it does not load") from error
        self.tokenizer.enable_truncation(model.max_tokens)
        self.tokenizer.encode_special_tokens = True  # "[SEP]" in a note is text
        self._inputs = [given.name for given in self._session.get_inputs()]

    def run(self, tokens: Sequence[int], segments: Sequence[int] | None = None) -> Floats:
        """The model's first output for one text."""
        ids = np.array([tokens], np.int64)
        kinds = np.array([segments], np.int64) if segments else np.zeros_like(ids)
        if self.table is None:
            known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": kinds}
        else:
            positions = np.arange(len(tokens))[None]
            known = {
                "embeddings": self.table[ids] * self._scales[ids],
                "positions": positions,
                "segments": kinds,
            }
        output: Floats = self._session.run(None, {name: known[name] for name in self._inputs})[0][0]
        return output
