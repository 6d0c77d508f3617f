"""Passage vectors as bytes: how the index stores them, and how they travel between machines."""

import base64
import binascii
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from afterword.home.errors import InputError
from afterword.models.encoder.embedding import Embedder, Embedding, Floats
from afterword.store.index.passages import passages
from afterword.store.vault.note import Draft

_HEADER = 4
_MOST_TOKENS = 512


@dataclass(frozen=True)
class PassageVectors:
    """Packed embeddings by passage digest, with the id of the model that made them."""

    model: str
    vectors: dict[str, bytes]

    def to_json(self) -> dict[str, Any]:
        """A JSON object that `from_json` reads."""
        encoded = {digest: base64.b64encode(data).decode() for digest, data in self.vectors.items()}
        return {"model": self.model, "vectors": encoded}

    @classmethod
    def from_json(cls, value: Any) -> "PassageVectors":
        """Read what `to_json` gave. Raises `InputError` for anything else."""
        try:
            vectors = {
                digest: base64.b64decode(text, validate=True) for digest, text in value["vectors"].items()
            }
            return cls(str(value["model"]), vectors)
        except (AttributeError, KeyError, TypeError, ValueError, binascii.Error) as error:
            raise InputError("These passage vectors are malformed; send the note without them.") from error

    def matrix(self) -> Floats:
        """The unit vectors, one a row, in the order of `vectors`."""
        return np.stack([vector_of(data) for data in self.vectors.values()]).astype(np.float32)


def embed_note(encoder: Embedder, note: Draft) -> PassageVectors:
    """A note's vectors, exactly as an index would store them."""
    return PassageVectors(encoder.id, {p.digest: pack(encoder.embed(p.text)) for p in passages(note)})


def pack(embedding: Embedding) -> bytes:
    """The number of dimensions, the vector as float16, then the distinct tokens. All little-endian."""
    size = len(embedding.vector).to_bytes(_HEADER, "little")
    return (
        size
        + embedding.vector.astype("<f2").tobytes()
        + np.array(sorted({*embedding.tokens}), "<u4").tobytes()
    )


def vector_of(data: bytes) -> NDArray[np.float16]:
    """The vector in packed bytes."""
    return np.frombuffer(data, "<f2", _dimensions(data), _HEADER)


def vectors_of(packed: Sequence[bytes]) -> NDArray[np.float16]:
    """The vectors in several packed ones of one model, one a row."""
    end = _HEADER + 2 * _dimensions(packed[0])
    return np.frombuffer(b"".join([data[_HEADER:end] for data in packed]), "<f2").reshape(len(packed), -1)


def tokens_of(data: bytes) -> NDArray[np.uint32]:
    """The tokens in packed bytes."""
    return np.frombuffer(data, "<u4", offset=_HEADER + 2 * _dimensions(data))


def is_sound(data: bytes, dimensions: int) -> bool:
    """Whether bytes from elsewhere hold a unit vector of the right size, and some tokens."""
    tokens, odd = divmod(len(data) - _HEADER - 2 * dimensions, 4)
    if _dimensions(data) != dimensions or odd or not 0 < tokens <= _MOST_TOKENS:
        return False
    return bool(0.98 < np.linalg.norm(vector_of(data).astype(np.float32)) < 1.02)


def _dimensions(data: bytes) -> int:
    return int.from_bytes(data[:_HEADER], "little")
