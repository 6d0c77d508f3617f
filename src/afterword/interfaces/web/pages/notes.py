"""Finding and reading notes."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel

from afterword.home.errors import NotFoundError
from afterword.home.projects import EVERYWHERE
from afterword.hosts.transcripts import Turn
from afterword.interfaces.web.site import PageNumber, Site, TheSite
from afterword.store.archive import Archive
from afterword.store.index.catalogue import Listing
from afterword.store.map_cache import load_atlas
from afterword.store.recall_log import use_counts
from afterword.store.vault import journal
from afterword.store.vault.note import Note, Source
from afterword.team.sharing import audiences

router = APIRouter()

_PAGE_SIZE = 50
_SEARCH_DEPTH = 200
_MOST_CHANGES = 30
_MOST_TURNS = 20
_KINDS = {
    "pinned": "Pinned",
    "audience": "Shared",
    "guard": "With a guard",
    "stale": "May be stale",
    "muted": "Muted",
    "vault": "In the vault",
    "folder": "In folders",
    "repository": "In repositories",
    "team": "From the team",
    "retired": "Retired",
}
_FIELDS = ("pinned", "audience", "guard", "stale", "muted")
_PLACES = ("vault", "folder", "repository", "team")


class Filters(BaseModel):
    """The query of the list of notes."""

    q: str = ""
    type: str = ""
    project: str = ""
    only: str = ""
    region: int | None = None
    page: PageNumber = 1

    def admit(self, note: Note | Listing) -> bool:
        """Whether a note is of the chosen type, project and place."""
        in_place = self.only == note.place or self.only not in _PLACES
        return in_place and self.type in ("", note.type) and self.project in ("", note.project)


@router.get("/notes")
def list_notes(request: Request, site: TheSite, filters: Annotated[Filters, Query()]) -> Response:
    """The list: the same notes as the map, searchable and without a script."""
    listing = site.listing()
    candidates, excerpts = _candidates(site, filters)
    found = [note for note in candidates if filters.admit(note)]
    if filters.only in _FIELDS:
        wanted = {note.id for note in site.index.notes(places=["vault"]) if getattr(note, filters.only)}
        muted_paths = site.home.config.recall.muted if filters.only == "muted" else ()
        found = [note for note in found if note.id in wanted or str(note.path) in muted_paths]
    region_name = None
    if filters.region is not None:
        region_name, members = _region(site, filters.region)
        found = [note for note in found if note.id in members]
    found = found[:_PAGE_SIZE] if excerpts else found
    end = filters.page * _PAGE_SIZE
    shown = (
        note if isinstance(note, Note) else site.index.get(note.id) for note in found[end - _PAGE_SIZE : end]
    )
    return site.page(
        request,
        "notes.html",
        filters=filters,
        rows=[(note, excerpts.get(note.id) or note.description or note.body) for note in shown if note],
        total=len(found),
        more=len(found) > end,
        has_notes=bool(listing),
        region_name=region_name,
        types=[(name, name) for name, _ in Counter(line.type for line in listing.values()).most_common(30)],
        projects=site.project_choices(),
        kinds=_KINDS.items(),
    )


@router.get("/notes/{note_id}")
def show_note(request: Request, site: TheSite, note_id: str) -> Response:
    """One note, with where it came from and what happened to it."""
    note = site.note(note_id)
    changes = journal.entries(site.home, note=note.id, limit=_MOST_CHANGES + 1)
    return site.page(
        request,
        "note.html",
        note=note,
        body=site.markdown(note.body, note),
        history=site.markdown(note.history, note, "history"),
        sources=_with_turns(site, note.sources),
        changes=[change for change in changes[:_MOST_CHANGES] if change.before != change.after],
        more_changes=len(changes) > _MOST_CHANGES,
        backlinks=site.index.backlinks(note),
        use=use_counts(site.home).get(note.id),
        audiences=list(dict.fromkeys([*audiences(site.home), *note.audience])),
    )


def _candidates(site: Site, filters: Filters) -> tuple[Sequence[Note | Listing], dict[str, str]]:
    """Notes in the order to show them and, for a search, the excerpt of each."""
    if filters.only == "retired":  # the index gives only notes in use
        words = filters.q.casefold().split()
        retired = (note for note in site.vault.notes() if note.status == "superseded")
        return [n for n in retired if all(word in f"{n.title} {n.body}".casefold() for word in words)], {}
    if not filters.q.strip():
        return list(site.listing().values()), {}
    hits = site.recaller.search(
        filters.q,
        site.scope(filters.project) if filters.project else EVERYWHERE,
        _SEARCH_DEPTH,
        types=[filters.type] if filters.type else None,
        places=[filters.only] if filters.only in _PLACES else None,
        history=True,
    )
    return [hit.note for hit in hits], {hit.note.id: hit.excerpt for hit in hits}


def _region(site: Site, number: int) -> tuple[str, set[str]]:
    atlas = load_atlas(site.home)
    if not atlas.names or not 0 <= number < len(atlas.names[0]):
        raise NotFoundError("The map has no such region now; open the map and choose one there.")
    members = {
        note_id for note_id, region in zip(atlas.ids, atlas.regions[0], strict=True) if region == number
    }
    return atlas.names[0][number], members


def _with_turns(site: Site, sources: tuple[Source, ...]) -> list[tuple[Source, Turn | None]]:
    """Newest first. Only the newest are looked up, since each costs a read of a transcript."""
    archive, found = Archive(site.home), []
    for position, source in enumerate(reversed(sources)):
        turn = None
        if source.turn and position < _MOST_TURNS:
            with suppress(NotFoundError):
                key = archive.session(source.session).key
                turn = next(archive.turns(key, after=source.turn - 1, until=source.turn), None)
        found.append((source, turn))
    return found
