"""The map, and what its script asks for."""

import json
from dataclasses import asdict
from datetime import date
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import HTMLResponse

from afterword.interfaces.web.drawing import Unfinished
from afterword.interfaces.web.map_data import advice, age_in_days, dots_and_regions, grouped, titles_and_types
from afterword.interfaces.web.site import Site, TheSite
from afterword.interfaces.web.templating import TEMPLATES
from afterword.recall.ranking.hits import Hit
from afterword.store.map_cache import Atlas
from afterword.store.recall_log import use_counts
from afterword.text.plain import plural, visible

router = APIRouter()


@router.get("/map")
def map_page(request: Request, site: TheSite) -> Response:
    """The frame of the map. Its script fetches the dots."""
    site.drawing.start()
    return site.page(
        request,
        "map.html",
        version=site.index.generation,
        has_notes=bool(site.listing()),
        projects=site.project_choices(),
        project=site.launch_scope.project,
    )


@router.get("/api/version")
def notes_version(site: TheSite) -> Response:
    """A number that changes with the notes. An open map asks for it, to show new ones."""
    site.index_outside_changes()
    return _json(site.index.generation)


@router.get("/api/map")
def map_contents(site: TheSite) -> Response:
    """Every dot, or how far the layout has come."""
    atlas = site.drawing.collect()
    if isinstance(atlas, Unfinished):
        return _json({"progress": asdict(atlas)})
    listing = site.listing()
    atlas = atlas.keeping(listing)
    notes = [listing[note_id] for note_id in atlas.ids]
    uses, today = use_counts(site.home), date.today()
    projects, labels = grouped([note.project or "" for note in notes]), dict(site.project_choices())
    crowded = atlas.added > len(atlas.ids) / 4
    return _json(
        dots_and_regions(atlas)
        | titles_and_types(notes)
        | {
            "ids": atlas.ids,
            "project": projects | {"labels": [labels.get(name, name) for name in projects["names"]]},
            "age": [age_in_days(note, today) for note in notes],
            "use": [uses[note.id].injected if note.id in uses else 0 for note in notes],
            "remarks": _remarks(site, atlas, len(listing), crowded),
            "offer_redraw": crowded,
        }
    )


@router.post("/redraw")
def redraw(site: TheSite) -> Response:
    """Lay every note out afresh."""
    site.drawing.start(redraw=True)
    return site.done("/map")


@router.get("/api/notes/{note_id}")
def note_in_brief(site: TheSite, note_id: str) -> Response:
    """A note for the panel beside the map."""
    note = site.note(note_id)
    body = site.markdown(note.body, note)
    return HTMLResponse(TEMPLATES.get_template("reader.html").render(note=note, body=body))


@router.post("/api/recall")
def try_prompt(
    site: TheSite, prompt: Annotated[str, Form()] = "", project: Annotated[str, Form()] = ""
) -> Response:
    """What the prompt hook would inject in a new session. Nothing is logged."""
    site.recaller.warm()  # the page sends an empty prompt as soon as the box has the focus
    recall = site.recaller.recall(prompt, site.scope(project))
    injected, passed_over = ([*map(_summary, hits)] for hits in (recall.hits, recall.passed_over))
    return _json({"injected": injected, "passed_over": passed_over, "reason": recall.reason})


def _summary(hit: Hit) -> dict[str, str]:
    return {"id": hit.note.id, "title": visible(hit.note.title), "reason": hit.reason}


def _remarks(site: Site, atlas: Atlas, notes: int, crowded: bool) -> list[str]:
    remarks = []
    if missing := notes - len(atlas.ids):
        remarks.append(f"{plural(missing, 'new note')} will appear in a moment.")
    if crowded:
        remarks.append(f"The map has gained {plural(atlas.added, 'note')} since it was laid out.")
    return remarks + advice(atlas, site.home)


def _json(value: object) -> Response:
    # FastAPI's own encoder walks every value in Python, which takes seconds for a large map.
    return Response(json.dumps(value, separators=(",", ":")), media_type="application/json")
