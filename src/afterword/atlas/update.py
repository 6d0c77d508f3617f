"""Bringing the stored map up to date with the index."""

import random
from collections.abc import Callable, Set
from dataclasses import replace

import numpy as np

from afterword.atlas.cache import Atlas, load_atlas, save_atlas
from afterword.atlas.layout import lay_out, layout_limit, turned_like
from afterword.atlas.naming import SAMPLE_LIMIT, name_regions
from afterword.atlas.neighbours import Floats, nearest_dots
from afterword.atlas.placing import place
from afterword.atlas.regions import find_regions
from afterword.home.text import plural
from afterword.index.index import Index

Progress = Callable[[str, float], None]
"""Called with the name of a step and the share of it that is done."""

_OUTGROWN_FACTOR, _OUTGROWN_NOTES = 4, 30
_RENAME_SHARE = 0.02


def update_atlas(index: Index, progress: Progress, *, redraw: bool = False) -> Atlas:
    """The map of every note in use. New ones drop in and no dot moves, unless it is outgrown or redrawn.

    Notes that cannot be given a vector are left off.
    """
    home, notes = index.home, _ids(index)
    stored = load_atlas(home)
    atlas = stored.keeping(notes)
    if redraw or len(atlas.ids) < len(notes):
        ids, vectors = _vectors(index, notes, progress)
        atlas = _with_every_dot(atlas, ids, vectors, progress, redraw)
    if atlas.changes > _RENAME_SHARE * len(atlas.ids):
        progress("Naming the regions", 1)
        regions = find_regions(atlas.positions)
        atlas = renamed(replace(atlas, regions=regions, changes=0), index)
    if atlas is not stored and home.is_writable():
        with home.lock("map"):
            # Drawing can take a minute. A note that was forgotten meanwhile must not be written back.
            current = atlas.keeping(_ids(index))
            save_atlas(home, atlas if current is atlas else current.unnamed())
    return atlas


def renamed(atlas: Atlas, index: Index) -> Atlas:
    """The same map, with its regions named from the words of the notes that are on it now."""
    dots = range(len(atlas.ids) if atlas.regions else 0)
    sample = random.Random(0).sample(dots, SAMPLE_LIMIT) if len(dots) > SAMPLE_LIMIT else dots
    notes = {dot: note for dot in sample if (note := index.get(atlas.ids[dot]))}
    return replace(atlas, names=name_regions(atlas.regions, notes))


def _ids(index: Index) -> set[str]:
    return {line.id for line in index.listing()}


def _vectors(index: Index, notes: Set[str], progress: Progress) -> tuple[list[str], Floats]:
    ids, vectors = index.note_vectors()
    if missing := len(notes - set(ids)):
        step = f"Reading {plural(missing, 'note')}"
        # First passages come first, and a note needs no more than that for its dot.
        if index.embed_pending(missing, lambda done, total: progress(step, done / max(total, 1))):
            ids, vectors = index.note_vectors()
    row_of = {note_id: row for row, note_id in enumerate(ids) if note_id in notes}
    ordered = sorted(row_of)
    return ordered, vectors[[row_of[note_id] for note_id in ordered]]


def _with_every_dot(atlas: Atlas, ids: list[str], vectors: Floats, progress: Progress, redraw: bool) -> Atlas:
    dot_of = {note_id: dot for dot, note_id in enumerate(atlas.ids)}
    is_old = np.array([note_id in dot_of for note_id in ids], bool)
    old_positions = atlas.positions[[dot_of[note_id] for note_id in ids if note_id in dot_of]]
    new_ids = [note_id for note_id in ids if note_id not in dot_of]
    if not ids or not (new_ids or redraw):
        return atlas
    added, total = atlas.added + len(new_ids), len(atlas.ids) + len(new_ids)
    outgrown = added >= _OUTGROWN_NOTES and total > _OUTGROWN_FACTOR * (total - added)
    if redraw or outgrown or not is_old.any():
        step = f"Laying out {plural(len(ids), 'note')}"
        positions = lay_out(vectors, lambda done: progress(step, done), layout_limit())
        if is_old.sum() >= 3:
            positions = turned_like(positions, positions[is_old], old_positions)
        return Atlas(ids, positions).unnamed()
    step = f"Placing {plural(len(new_ids), 'new note')}"
    positions = place(vectors[~is_old], vectors[is_old], old_positions, lambda done: progress(step, done))
    closest = nearest_dots(positions, atlas.positions)
    return replace(
        atlas,
        ids=atlas.ids + new_ids,
        positions=np.vstack([atlas.positions, positions]),
        regions=[np.concatenate([level, level[closest]]) for level in atlas.regions],
        added=added,
        changes=atlas.changes + len(new_ids),
    )
