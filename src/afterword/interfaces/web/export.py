"""The map as one HTML file that needs no server and makes no request."""

import base64
import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any, Literal

import numpy as np
from markupsafe import Markup

from afterword.home.errors import InputError
from afterword.interfaces.map.public import notes_on, screened, screened_once
from afterword.interfaces.map.screen import HeldBack
from afterword.interfaces.map.update import Progress, update_map
from afterword.interfaces.web.map_data import advice, dots_and_regions, titles_and_types
from afterword.interfaces.web.markdown import render_markdown
from afterword.interfaces.web.templating import TEMPLATES
from afterword.store.index.index import Index
from afterword.store.map_cache import Atlas
from afterword.store.vault.ledger import confirmed_audience
from afterword.store.vault.note import Note
from afterword.team.protocol import EVERYONE, ME, normal_name
from afterword.text.plain import one_line

Detail = Literal["dots", "titles", "text"]

_STATIC = Path(__file__).with_name("static")
# In the order in which they depend on each other.
_MODULES = (
    "camera",
    "model",
    "colours",
    "dots",
    "terrain",
    "labels",
    "gestures",
    "view",
    "controls",
    "exported",
)


@dataclass(frozen=True)
class Export:
    """A finished page, and what is and is not on it."""

    html: str
    dots: int
    regions: list[str]
    """Every region name in the file."""
    held_back: list[HeldBack]
    advice: list[str]


def export_map(
    index: Index, progress: Progress, *, detail: Detail, audience: str | None, keywords: Sequence[str]
) -> Export:
    """Draw the notes of one audience, or all. A note that fails the screen gives at most a nameless dot."""
    if detail != "dots" and not audience:
        raise InputError(
            "Titles and text are exported for one audience; add --audience GROUP, or --audience me "
            "for a file that only you will see."
        )
    shared = _shared_with(index, audience) if audience and audience != ME else None
    atlas = update_map(index, progress)
    atlas = _in_map_order(atlas if shared is None else atlas.keeping(shared))
    progress("Screening the notes", 0)
    if detail == "dots":
        (atlas, held_back), details = screened_once(atlas, index, keywords), {}
    else:
        notes = notes_on(atlas, index)
        atlas, held_back = screened(atlas, notes, keywords)
        atlas = atlas.keeping(notes.keys() - {held.id for held in held_back})
        details = _details([notes[note_id] for note_id in atlas.ids], detail)
    data = dots_and_regions(atlas) | details
    names = [name for level in data["regions"] for name in level["names"] if name]
    return Export(_page(data), len(atlas.ids), names, held_back, advice(atlas, index.home))


def _shared_with(index: Index, audience: str) -> set[str]:
    wanted, shared = {normal_name(audience), EVERYONE}, set()
    for line in index.listing(places=["vault"]):
        # An audience that a program typed into the file counts only once a person has confirmed it.
        groups = set(line.audience) & set(confirmed_audience(index.home, line.id) if line.audience else ())
        if wanted.intersection(map(normal_name, groups)):
            shared.add(line.id)
    if not shared:
        raise InputError(
            f"No note is shared with {one_line(audience, 60)!r}; share some, or use --audience me for all."
        )
    return shared


def _in_map_order(atlas: Atlas) -> Atlas:
    """Sort the dots by position, since the stored order would tell which notes are the newest."""
    order = np.argsort(atlas.positions[:, 0])
    ids = [atlas.ids[dot] for dot in order]
    return replace(
        atlas, ids=ids, positions=atlas.positions[order], regions=[r[order] for r in atlas.regions]
    )


def _details(notes: list[Note], detail: Detail) -> dict[str, Any]:
    texts = {"html": [str(render_markdown(note.body)) for note in notes]} if detail == "text" else {}
    return titles_and_types(notes) | texts


def _page(data: dict[str, Any]) -> str:
    style = "".join((_STATIC / name).read_text(encoding="utf-8") for name in ("base.css", "map.css"))
    modules = "".join((_STATIC / "map" / f"{name}.js").read_text(encoding="utf-8") for name in _MODULES)
    script = re.sub(r"(?m)^import .*\n|^export ", "", modules)
    policy = f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; base-uri 'none'"
    return TEMPLATES.get_template("exported.html").render(
        data=data,
        count=len(data["x"]),
        today=date.today(),
        style=Markup(style),
        script=Markup(script),
        policy=policy,
    )


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
