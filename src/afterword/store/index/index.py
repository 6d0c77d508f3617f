"""The index as the rest of Afterword uses it. Nothing here loads numpy until vectors are asked for."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from afterword.home import Home
from afterword.home.projects import EVERYWHERE, Scope
from afterword.store.index import records
from afterword.store.index.catalogue import Catalogue
from afterword.store.index.database import IndexDamagedError, get_meta, set_meta, tick
from afterword.store.index.selection import Selection

if TYPE_CHECKING:
    from afterword.models.encoder.embedding import Floats
    from afterword.models.encoder.encoder import Encoder
    from afterword.models.encoder.models import PreparedModel
    from afterword.store.index.exchange import PassageVectors
    from afterword.store.index.matrix import Matrix

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Refreshed:
    """How many notes a refresh added or updated, and how many it removed."""

    changed: int
    removed: int


@dataclass(frozen=True)
class IndexStatus:
    """The state of the index, for `status` and `doctor`."""

    notes: int
    passages: int
    pending: int
    """Passages that wait for a vector."""
    model: str
    """The id of the model that made the vectors."""
    model_problem: str | None
    unreadable: dict[str, str]
    """Each file or folder that could not be read, with the reason."""
    missing_roots: list[str]
    bytes: int


class Index(Catalogue):
    """Keywords and vectors for every note of a home. Safe across threads and processes."""

    def __init__(self, home: Home) -> None:
        super().__init__(home)
        self._matrices: dict[bool, Matrix] = {}
        self._lock = threading.Lock()
        self.borrow_encoder: Callable[[PreparedModel], Encoder | None] | None = None
        """Gives an encoder that another process has loaded, if there is one."""

    def refresh(self, paths: Iterable[Path] | None = None, progress: Progress | None = None) -> Refreshed:
        """Index the changes at these files or folders, or everywhere. Keywords work once it returns.

        A missing or damaged index is made again from all the notes.
        """
        from afterword.store.index.refresh import refresh

        if self.database.discard_if_unusable() or not self.database.file.exists():
            paths = None
        try:
            return Refreshed(*refresh(self.database, paths, progress))
        except IndexDamagedError:
            self.database.discard_if_unusable()
            return Refreshed(*refresh(self.database, None, progress))

    def repair(self) -> None:
        """Read the whole index through, so that the next refresh replaces it if any part is damaged."""
        with suppress(IndexDamagedError):
            self.database.verify()

    def rebuild(self, progress: Progress | None = None) -> Refreshed:
        """Read every note again, keeping the vectors of unchanged passages. Searches go on meanwhile."""
        self.database.discard_if_unusable()
        with self.database.writing() as db:
            db.execute("UPDATE notes SET root = ''")
        refreshed = self.refresh(None, progress)
        self.purge()
        return refreshed

    def erase(self, note_id: str) -> None:
        """Leave no trace of a note whose file is gone: no row, term, vector, old segment or free page."""
        from afterword.store.index import keywords

        if self.database.discard_if_unusable() or not self.database.file.exists():
            return
        with self.database.writing() as db:
            rows = db.execute("SELECT path FROM notes WHERE id = ?", (note_id,)).fetchall()
            if keys := [key for (path,) in rows if (key := records.remove(db, Path(os.fsdecode(path))))]:
                keywords.update(self.home, db, keys, ())
                for name in ("generation", "residue"):
                    set_meta(db, name, tick(db))
        self.purge()

    def status(self) -> IndexStatus:
        """Check the index and the model through. Raises `IndexDamagedError` if the index is damaged."""
        from afterword.models.encoder.models import model_problem
        from afterword.store.index import keywords
        from afterword.store.index.refresh import is_away
        from afterword.store.vault.folders import roots

        self.database.verify()
        with self.database.reading() as db:
            keywords.KeywordReader(self.home).current(db)
            return IndexStatus(
                notes=self.count(),
                passages=db.execute("SELECT count(*) FROM passages").fetchone()[0],
                pending=self.pending(),
                model=get_meta(db, "model", ""),
                model_problem=model_problem(self.home.config.encoder),
                unreadable=self.unreadable(),
                missing_roots=[str(root.path) for root in roots(self.home) if is_away(self.home, db, root)],
                bytes=self.database.size(),
            )

    def model(self) -> PreparedModel | None:
        """The configured model, if it is prepared."""
        from afterword.models.encoder.models import ModelError, prepared_model

        try:
            return prepared_model(self.home.config.encoder)
        except ModelError:
            return None

    def encoder(self) -> Encoder | None:
        """The configured encoder, loaded on first use, or None if it is missing or damaged."""
        return self.encoder_of(model) if (model := self.model()) else None

    def matrix(self) -> Matrix | None:
        """The vectors in memory, or None if there is no model. It does not load the encoder."""
        return self.matrix_of(model) if (model := self.model()) else None

    def load_vectors(self) -> None:
        """Bring the vectors in memory up to date now, so that the next search need not."""
        if matrix := self.matrix():
            with self.database.reading() as db:
                matrix.current(db)

    def encoder_of(self, model: PreparedModel) -> Encoder | None:
        """As `encoder`, for a caller that has the model already."""
        from afterword.models.encoder.encoder import encoder_of
        from afterword.models.encoder.models import ModelError

        try:
            return (self.borrow_encoder and self.borrow_encoder(model)) or encoder_of(model)
        except ModelError:
            return None

    def matrix_of(self, model: PreparedModel, *, questions: bool = False) -> Matrix:
        """As `matrix`, for a caller that has the model already, or that of the captured notes' questions."""
        from afterword.store.index.matrix import Matrix
        from afterword.store.index.space import Space

        with self._lock:
            if questions not in self._matrices or self._matrices[questions].model != model.id:
                self._matrices[questions] = Matrix(model.id, Space(model), questions=questions)
            return self._matrices[questions]

    def pending(self) -> int:
        """How many passages `embed_pending` would embed. 0 if there is no model to do it."""
        if (model := self.model()) is None:
            return 0
        with self.database.reading() as db:
            which = "filled IS NULL" if get_meta(db, "model") == model.id else "filled IS NOT 0"
            return int(db.execute(f"SELECT count(*) FROM passages WHERE {which}").fetchone()[0])

    def embed_pending(
        self,
        limit: int | None = None,
        progress: Progress | None = None,
        *,
        seconds: float | None = None,
        threads: int = 1,
    ) -> int:
        """Embed waiting passages, the vault's and each note's first before others, and say how many."""
        if not self.pending() or (encoder := self.encoder()) is None:
            return 0
        from afterword.store.index.filling import embed_pending

        skim_above = self.home.config.recall.skim_above
        return embed_pending(self.database, encoder, limit, seconds, threads, progress, skim_above)

    def note_vectors(
        self, scope: Scope = EVERYWHERE, *, places: Iterable[str] | None = None
    ) -> tuple[list[str], Floats]:
        """The ids of the notes that have vectors, and a centred unit vector for each."""
        import numpy as np

        if (matrix := self.matrix()) is None:
            return [], np.zeros((0, 0), np.float32)
        selection = Selection.of(scope, places, None)
        with self.database.reading() as db:
            ids = dict(
                db.execute(f"SELECT key, id FROM notes WHERE {selection.condition}", selection.parameters)
            )
            keys, vectors = matrix.current(db).by_note(ids)
        return [ids[key] for key in keys], vectors

    def export_vectors(self, note_id: str) -> PassageVectors | None:
        """A note's vectors for another machine, or None unless all of its passages have one."""
        from afterword.store.index.exchange import PassageVectors

        with self.database.reading() as db:
            rows = db.execute(
                "SELECT digest, data FROM notes JOIN passages USING (key) LEFT JOIN vectors USING (digest) "
                "WHERE id = ? AND NOT shadowed AND filled IS NOT 0 AND number >= 0 ORDER BY number",
                (note_id,),
            ).fetchall()
            vectors = dict(map(tuple, rows))
            return PassageVectors(get_meta(db, "model"), vectors) if rows and all(vectors.values()) else None

    def accept_vectors(self, *offers: PassageVectors) -> int:
        """Keep ready-made vectors that are sound and from our model, and say how many they were."""
        if (matrix := self.matrix()) is None:
            return 0
        from afterword.store.index.exchange import is_sound
        from afterword.store.index.filling import keep

        sound = {
            digest: data
            for offer in offers
            for digest, data in offer.vectors.items()
            if offer.model == matrix.model and digest.isascii() and is_sound(data, matrix.space.dimensions)
        }
        if sound:
            if self.database.discard_if_unusable() or not self.database.file.exists():
                self.refresh()
            keep(self.database, matrix.model, sound)
        return len(sound)

    def purge(self) -> None:
        """Remove the old text, terms and vectors that edits and removals have left behind."""
        from afterword.store.index import keywords

        if self.database.discard_if_unusable() or not self.database.file.exists():
            return
        with self.database.writing() as db:
            db.execute("DELETE FROM vectors WHERE digest NOT IN (SELECT digest FROM passages)")
            if get_meta(db, "residue", 0) > get_meta(db, "purged", 0):
                keywords.rebuild(self.home, db)
                set_meta(db, "purged", tick(db))
        with self.database.writing() as db:
            keywords.sweep(self.home, db)
        self.database.empty_log()
