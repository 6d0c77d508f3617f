"""The finished map, and its file. It is a cache: one that cannot be read is drawn again."""

import io
import json
import zipfile
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from afterword.home import Home
from afterword.home.files import write_atomic
from afterword.store.part import Erasure, Target

FORMAT = 1
_ARRAYS = ("positions", "regions")


@dataclass(frozen=True)
class Atlas:
    """One dot for each of `ids`. Every array has a row for each dot."""

    ids: list[str] = field(default_factory=list)
    positions: NDArray[np.float32] = field(default_factory=lambda: np.empty((0, 2), np.float32))
    regions: list[NDArray[np.int64]] = field(default_factory=list)
    """For each level, coarse first, the region that each dot is in."""
    names: list[list[str]] = field(default_factory=list)
    """For each level, the name of each region."""
    added: int = 0
    """How many dots were dropped in after the layout was made."""
    changes: int = 0
    """How many dots came or went after the regions were named."""
    by_words: bool = False
    """Laid out without the encoder."""

    def keeping(self, wanted: Container[str]) -> "Atlas":
        """The same map with only the wanted notes."""
        rows = [row for row, note_id in enumerate(self.ids) if note_id in wanted]
        if len(rows) == len(self.ids):
            return self
        return replace(
            self,
            ids=[self.ids[row] for row in rows],
            positions=self.positions[rows],
            regions=[level[rows] for level in self.regions],
            changes=self.changes + len(self.ids) - len(rows),
        )

    def unnamed(self) -> "Atlas":
        """The same dots, with their regions still to be found."""
        return replace(self, regions=[], names=[], changes=len(self.ids))


def atlas_file(home: Home) -> Path:
    """Where the map is kept."""
    return home.index / "map.npz"


def public_names_file(home: Home) -> Path:
    """Where the region names of the last exported map are kept."""
    return home.index / "map-names.json"


def load_atlas(home: Home) -> Atlas:
    """The stored map, or an empty one."""
    try:
        with atlas_file(home).open("rb") as file:
            arrays = np.lib.npyio.NpzFile(file)
            about = json.loads(arrays["about"].tobytes())
            if about.pop("format") != FORMAT:
                return Atlas()
            return Atlas(positions=arrays["positions"], regions=list(arrays["regions"]), **about)
    except (OSError, ValueError, KeyError, EOFError, NotImplementedError, zipfile.BadZipFile):
        return Atlas()


def save_atlas(home: Home, atlas: Atlas) -> None:
    """Replace the stored map. The caller holds the `map` lock."""
    about = {"format": FORMAT} | {key: value for key, value in vars(atlas).items() if key not in _ARRAYS}
    packed = io.BytesIO()
    np.savez(
        packed,
        about=np.frombuffer(json.dumps(about).encode(), np.uint8),
        positions=atlas.positions,
        regions=np.array(atlas.regions, np.int64),
    )
    write_atomic(atlas_file(home), packed.getvalue())


def erase(home: Home, target: Target) -> Iterator[Erasure]:
    """The notes' dots, with the region names, which may hold their words. No other dot moves."""
    if target.notes and (atlas_file(home).exists() or public_names_file(home).exists()):
        yield Erasure("its dot on the map, and the names of the regions", partial(_drop, home, target.notes))


def _drop(home: Home, note_ids: Iterable[str]) -> None:
    with home.lock("map"):
        public_names_file(home).unlink(missing_ok=True)
        if atlas_file(home).exists():
            atlas = load_atlas(home)
            save_atlas(home, atlas.keeping(set(atlas.ids).difference(note_ids)).unnamed())
