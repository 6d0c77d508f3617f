"""Bringing the stored map up to date with the index."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from afterword.interfaces.map.layout import lay_out, layout_limit, turned_like
from afterword.interfaces.map.naming import name_regions, sample_dots
from afterword.interfaces.map.neighbours import Floats, Ints, nearest_dots
from afterword.interfaces.map.numbering import numbered
from afterword.interfaces.map.placing import place
from afterword.interfaces.map.regions import MIN_NOTES, find_regions
from afterword.interfaces.map.word_vectors import word_vectors
from afterword.store.index.index import Index
from afterword.store.map_cache import Atlas, load_atlas, save_atlas
from afterword.store.vault.note import Draft
from afterword.text.plain import plural

Progress = Callable[[str, float], None]
"""Called with the name of a step and the share of it that is done."""

EMBED_LIMIT = 1_000
"""The most notes that the map waits for the encoder to read. With more, it is drawn from their words."""

_OUTGROWN_FACTOR, _OUTGROWN_NOTES = 4, 30
_RENAME_SHARE = 0.02
_REGROUP_SHARE, _REGROUP_NOTES = 0.1, 8


def update_map(index: Index, progress: Progress, *, redraw: bool = False) -> Atlas:
    """The map of every note in use. New ones drop in, and no dot moves.

    It is laid out afresh on request, when it is outgrown, and when it was drawn from words and the
    encoder has since read the notes.
    """
    home, notes = index.home, _titles(index)
    stored = load_atlas(home)
    atlas = stored.keeping(notes)
    if notes and (redraw or atlas.by_words or len(atlas.ids) < len(notes)):
        ids = sorted(notes, key=notes.__getitem__)  # by title, so that the same texts give the same map
        vectors = _encoder_vectors(index, ids, progress)
        redraw = redraw or (atlas.by_words and vectors is not None) or _is_outgrown(atlas, len(ids))
        if redraw or len(atlas.ids) < len(ids):
            by_words = vectors is None
            vectors = _word_vectors(index, ids, progress) if vectors is None else vectors
            if redraw:
                atlas = replace(_laid_out(atlas, ids, vectors, progress), by_words=by_words)
            else:
                atlas = _with_new_dots(atlas, ids, vectors, progress)
    regroups = _needs_new_regions(atlas, stored)
    if atlas.changes and (regroups or atlas.changes > _RENAME_SHARE * len(atlas.ids)):
        progress("Naming the regions", 0)
        regions = _new_regions(atlas) if regroups else atlas.regions
        progress("Naming the regions", 0.3)
        sample = {dot: note for dot in sample_dots(atlas.ids) if (note := index.get(atlas.ids[dot]))}
        atlas = replace(atlas, regions=regions, names=name_regions(regions, sample), changes=0)
    if atlas is not stored and home.is_writable():
        with home.lock("map"):
            # Drawing can take a minute. A note that was forgotten meanwhile must not be written back.
            current = atlas.keeping(_titles(index))
            save_atlas(home, atlas if current is atlas else current.unnamed())
    return atlas


def _needs_new_regions(atlas: Atlas, stored: Atlas) -> bool:
    """Borders move only once the map has grown by a step, so that one new note recolours no other."""
    step = max(int(_REGROUP_SHARE * (len(atlas.ids) - atlas.added)), _REGROUP_NOTES)
    has_grown = atlas.added // step > stored.added // step
    return has_grown or not atlas.regions or len(atlas.ids) < MIN_NOTES


def _new_regions(atlas: Atlas) -> list[Ints]:
    levels = find_regions(atlas.positions)
    if levels:
        levels[0] = numbered(levels[0], atlas.positions, next(iter(atlas.regions), None))
    return levels


def _titles(index: Index) -> dict[str, str]:
    return {line.id: line.title for line in index.listing()}


def _encoder_vectors(index: Index, ids: list[str], progress: Progress) -> Floats | None:
    """The vector of each note, or None if some note has none and cannot soon be given one."""
    while True:
        found, vectors = index.note_vectors()
        row_of = {note_id: row for row, note_id in enumerate(found)}
        missing = sum(note_id not in row_of for note_id in ids)
        if not missing:
            return vectors[[row_of[note_id] for note_id in ids]]
        if missing > EMBED_LIMIT or not index.home.is_writable() or not _embed(index, missing, progress):
            return None


def _embed(index: Index, notes: int, progress: Progress) -> int:
    # First passages come first, and a note needs no more than that for its dot.
    step = f"Reading {plural(notes, 'note')}"
    return index.embed_pending(notes, lambda done, _: progress(step, done / notes))


def _word_vectors(index: Index, ids: list[str], progress: Progress) -> Floats:
    step = f"Reading the words of {plural(len(ids), 'note')}"

    def notes() -> Iterator[Draft]:
        for done, note_id in enumerate(ids):
            progress(step, 0.5 * done / len(ids))
            yield index.get(note_id) or Draft(title="", body="")

    return word_vectors(notes(), lambda done: progress(step, 0.5 + 0.5 * done))


def _is_outgrown(atlas: Atlas, total: int) -> bool:
    """Whether so few of the notes were there for the layout that it no longer has a place for each topic."""
    laid_out = len(atlas.ids) - atlas.added
    is_small_part = total - laid_out >= _OUTGROWN_NOTES and total > _OUTGROWN_FACTOR * laid_out
    return not atlas.ids or is_small_part


def _laid_out(before: Atlas, ids: list[str], vectors: Floats, progress: Progress) -> Atlas:
    step = f"Laying out {plural(len(ids), 'note')}"
    positions = lay_out(vectors, lambda done: progress(step, done), layout_limit())
    if len(before.ids) >= 3:
        positions = turned_like(positions, positions[_rows(before.ids, ids)], before.positions)
    return Atlas(ids, positions).unnamed()


def _with_new_dots(atlas: Atlas, ids: list[str], vectors: Floats, progress: Progress) -> Atlas:
    new_ids = sorted(set(ids) - set(atlas.ids))
    step = f"Placing {plural(len(new_ids), 'new note')}"
    new, old = vectors[_rows(new_ids, ids)], vectors[_rows(atlas.ids, ids)]
    positions = place(new, old, atlas.positions, lambda done: progress(step, done))
    closest = nearest_dots(positions, atlas.positions)
    return replace(
        atlas,
        ids=atlas.ids + new_ids,
        positions=np.vstack([atlas.positions, positions]),
        regions=[np.concatenate([level, level[closest]]) for level in atlas.regions],
        added=atlas.added + len(new_ids),
        changes=atlas.changes + len(new_ids),
    )


def _rows(wanted: list[str], ids: list[str]) -> list[int]:
    row_of = {note_id: row for row, note_id in enumerate(ids)}
    return [row_of[note_id] for note_id in wanted]
