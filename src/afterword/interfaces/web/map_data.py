"""The map as the page's script reads it (static/map/model.js): one list a property, one entry a dot."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from afterword.home import Home
from afterword.interfaces.map.layout import EXACT_LIMIT, layout_limit
from afterword.models.encoder.models import NO_MODEL
from afterword.store.index.catalogue import Listing
from afterword.store.map_cache import Atlas
from afterword.store.vault.note import Note
from afterword.text.plain import visible

_UNIT = 100_000


def dots_and_regions(atlas: Atlas) -> dict[str, Any]:
    """What every map has. It names no note, and no region that has no dot."""
    across, down = (atlas.positions * _UNIT).round().astype(int).T.tolist()
    regions = []
    for level, names in zip(atlas.regions, atlas.names, strict=True):
        used = set(members := level.tolist())
        shown = [name if number in used else "" for number, name in enumerate(names)]
        regions.append({"names": shown, "of": members})
    return {"x": across, "y": down, "regions": regions}


def titles_and_types(notes: Sequence[Note | Listing]) -> dict[str, Any]:
    """What lets a dot be told from the others."""
    return {"titles": [visible(note.title) for note in notes], "type": grouped([note.type for note in notes])}


def advice(atlas: Atlas, home: Home) -> list[str]:
    """How this map could be better."""
    lines = []
    if atlas.by_words and home.config.encoder.model != NO_MODEL:
        lines.append("This map is drawn from shared words. After `afterword index`, it follows meaning.")
    if len(atlas.ids) > layout_limit() == EXACT_LIMIT:
        lines.append("For a sharper map of so many notes, install the `map` extra and redraw it.")
    return lines


def grouped(values: Sequence[str]) -> dict[str, Any]:
    """The distinct values, in the order of their first dots, and the number of each dot's value."""
    number_of = {value: number for number, value in enumerate(dict.fromkeys(values))}
    return {"names": list(number_of), "of": [number_of[value] for value in values]}


def age_in_days(note: Listing, today: date) -> int:
    """Days since the note last changed: by its header, or else by its file."""
    try:
        return (today - date.fromisoformat(note.updated[:10])).days
    except ValueError:
        return (today - date.fromtimestamp(note.modified)).days
