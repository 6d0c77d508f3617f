"""Region names for a map that leaves the machine. The stored ones were made from private notes too."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from afterword.home.files import write_atomic
from afterword.interfaces.map.naming import name_regions, sample_dots
from afterword.interfaces.map.screen import KEYWORDS, HeldBack, screen
from afterword.store.index.index import Index
from afterword.store.map_cache import Atlas, public_names_file
from afterword.store.vault.note import Note


def notes_on(atlas: Atlas, index: Index) -> dict[str, Note]:
    """The note of each dot, by id, but for any that has just gone."""
    return {note_id: note for note_id in atlas.ids if (note := index.get(note_id))}


def screened(
    atlas: Atlas, notes: Mapping[str, Note], keywords: Sequence[str]
) -> tuple[Atlas, list[HeldBack]]:
    """The map named only from those of `notes` that pass the screen, and the notes that did not."""
    held_back = sorted(screen(notes.values(), keywords), key=lambda held: held.path)
    cleared = notes.keys() - {held.id for held in held_back}
    named_from = {dot: notes[atlas.ids[dot]] for dot in sample_dots(atlas.ids) if atlas.ids[dot] in cleared}
    return replace(atlas, names=name_regions(atlas.regions, named_from)), held_back


def screened_once(atlas: Atlas, index: Index, keywords: Sequence[str]) -> tuple[Atlas, list[HeldBack]]:
    """As `screened`, which reads every note, but kept until a note, a region or a keyword changes."""
    home, generation = index.home, index.generation
    inputs = [generation, atlas.ids, [level.tolist() for level in atlas.regions], [*KEYWORDS, *keywords]]
    key = hashlib.sha256(json.dumps(inputs).encode()).hexdigest()
    with suppress(OSError, ValueError, TypeError):
        stored_key, names, held = json.loads(public_names_file(home).read_bytes())
        if stored_key == key:
            return replace(atlas, names=names), [HeldBack(note, Path(path), why) for note, path, why in held]
    atlas, held_back = screened(atlas, notes_on(atlas, index), keywords)
    if home.is_writable():
        with home.lock("map"):
            if index.generation == generation:  # or a note that was forgotten meanwhile would be written back
                held = [(note.id, str(note.path), note.reason) for note in held_back]
                write_atomic(public_names_file(home), json.dumps([key, atlas.names, held]))
    return atlas, held_back
