"""One prepared model in memory: its tokenizer, its graph, and the token table that feeds the graph."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from afterword.models.encoder.embedding import Floats
from afterword.models.encoder.models import SKIMMING_GRAPH, DamagedModelError, PreparedModel


class Network:
    """Runs one text at a time, so that none waits for padding. More `threads` make it sooner and dearer."""

    def __init__(self, model: PreparedModel, threads: int = 1) -> None:
        self._model = model
        self.table: NDArray[np.int8] | None = None
        """Each token's embedding, up to a scale. A ready ONNX file keeps its table to itself."""
        try:
            self.tokenizer = Tokenizer.from_file(str(model.folder / "tokenizer.json"))
            self._session = _open(model.folder / "graph.onnx", threads)
            if "tokens.npy" in model.files:
                self.table = np.asarray(np.load(model.folder / "tokens.npy", mmap_mode="r"))
                self._scales = np.load(model.folder / "token_scales.npy")
        except Exception as error:  # both libraries raise bare exceptions
            raise DamagedModelError(model.settings, "it does not load") from error
        self.tokenizer.enable_truncation(model.max_tokens)
        self.tokenizer.encode_special_tokens = True  # "[SEP]" in a note is text
        self._inputs = [given.name for given in self._session.get_inputs()]

    def run(
        self, tokens: Sequence[int], segments: Sequence[int] | None = None, *, skimming: bool = False
    ) -> Floats:
        """The model's first output for one text. With `skimming`, a coarser one if it has such a graph."""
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
        session = self._skimming_session if skimming else self._session
        output: Floats = session.run(None, {name: known[name] for name in self._inputs})[0][0]
        return output

    @cached_property
    def _skimming_session(self) -> onnxruntime.InferenceSession:
        if SKIMMING_GRAPH not in self._model.files:
            return self._session
        try:
            return _open(self._model.folder / SKIMMING_GRAPH)
        except Exception as error:
            raise DamagedModelError(self._model.settings, f"{SKIMMING_GRAPH} does not load") from error


def _open(graph: Path, threads: int = 1) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")  # or they spin on after each text
    options.enable_mem_pattern = False  # every text has another length
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
