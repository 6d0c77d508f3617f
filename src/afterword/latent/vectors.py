"""Embedding with a cache, since a vault has many more sentences than the index has passages."""

import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import normalize

from afterword.home import Home

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, how much is done, and its total."""

MAX_CACHED = 200_000
_BATCH = 128


class TextEncoder(Protocol):
    """Afterword's own encoder, or one from `transformers`."""

    id: str
    dimensions: int

    def encode(self, texts: Sequence[str], *, query: bool = False) -> NDArray[np.float32]:
        """One unit vector for each text."""


def no_progress(stage: str, done: int, total: int) -> None:
    """Report nothing."""


def cache_file(home: Home) -> Path | None:
    """Where vectors are kept, under hashes of their texts. Forgetting a note removes the folder."""
    return home.index / "latent" / "vectors-1.db" if home.is_writable() else None


class Embedder:
    """An encoder behind a cache. A cache that cannot be used costs time and nothing else."""

    def __init__(self, encoder: TextEncoder, file: Path | None, progress: Progress = no_progress) -> None:
        self.encoder = encoder
        self._file = file
        self._progress = progress

    def question(self, text: str) -> Tensor:
        """A person's question, which is never stored: 1 × width."""
        return torch.from_numpy(self.encoder.encode([text], query=True))

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Tensor:
        """A unit vector for each text. Each distinct text is encoded once."""
        keys = {text: self._key(text, query) for text in texts}
        known = self._read(list(keys.values()))
        missing = sorted((text for text, key in keys.items() if key not in known), key=len)
        for start in range(0, len(missing), _BATCH):
            self._progress("Embedding", start, len(missing))
            batch = missing[start : start + _BATCH]
            vectors = self.encoder.encode(batch, query=query).astype(np.float16)
            fresh = {keys[text]: vector.tobytes() for text, vector in zip(batch, vectors, strict=True)}
            self._write(fresh)
            known |= fresh
        rows = np.frombuffer(b"".join(known[keys[text]] for text in texts), np.float16)
        return normalize(torch.from_numpy(rows.astype(np.float32)).view(-1, self.encoder.dimensions), dim=-1)

    def _key(self, text: str, query: bool) -> bytes:
        return hashlib.sha256(f"{self.encoder.id} {query} {text}".encode(errors="replace")).digest()[:16]

    def _read(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        if self._file is None or not self._file.exists():
            return {}
        try:
            with closing(_connect(self._file)) as db:
                query = "SELECT key, vector FROM vectors WHERE key = ?"
                return dict(row for key in keys for row in db.execute(query, (key,)))
        except sqlite3.OperationalError:  # busy
            return {}
        except sqlite3.DatabaseError:
            self._file.unlink(missing_ok=True)
            return {}

    def _write(self, vectors: dict[bytes, bytes]) -> None:
        if self._file is None:
            return
        with suppress(sqlite3.Error, OSError), closing(_connect(self._file)) as db, db:
            db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", vectors.items())
            db.execute("DELETE FROM vectors WHERE rowid <= last_insert_rowid() - ?", (MAX_CACHED,))


def _connect(file: Path) -> sqlite3.Connection:
    file.parent.mkdir(parents=True, exist_ok=True)
    db = sqlite3.connect(file)
    db.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB UNIQUE, vector BLOB)")
    return db
