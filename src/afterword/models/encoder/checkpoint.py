"""Reading safetensors weights. The `safetensors` library cannot give bfloat16 without torch."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from afterword.models.encoder.embedding import Floats

_STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_TASK_PREFIXES = ("bert.", "model.")


class Checkpoint:
    """The tensors of one file, by name, as float32. Raises `ValueError` if the file is cut short."""

    def __init__(self, path: Path) -> None:
        content = np.memmap(path, np.uint8, "r")
        start = 8 + int.from_bytes(content[:8].tobytes(), "little")
        header = json.loads(content[8:start].tobytes())
        header.pop("__metadata__", None)
        self._data = content[start:]
        self._tensors: dict[str, Any] = {_bare(name): entry for name, entry in header.items()}
        if max(entry["data_offsets"][1] for entry in header.values()) != len(self._data):
            raise ValueError(f"{path.name} is cut short")

    def __contains__(self, name: str) -> bool:
        return name in self._tensors

    def __getitem__(self, name: str) -> Floats:
        entry = self._tensors[name]
        start, end = entry["data_offsets"]
        values = np.frombuffer(self._data[start:end], _STORED_AS[entry["dtype"]]).reshape(entry["shape"])
        if entry["dtype"] == "BF16":  # the upper half of a float32
            widened = values.astype(np.uint32)
            widened <<= 16
            return widened.view(np.float32)
        return values.astype(np.float32)


def _bare(name: str) -> str:
    return name.split(".", 1)[1] if name.startswith(_TASK_PREFIXES) else name
