"""What the routes of one running app share."""

import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, Query, Request
from fastapi.responses import HTMLResponse, RedirectResponse
from markupsafe import Markup

from afterword.home.errors import AfterwordError, ChangedError, InputError, NotFoundError
from afterword.home.project_names import short_names
from afterword.home.projects import Scope, scope_at
from afterword.interfaces.web.drawing import Drawing
from afterword.interfaces.web.markdown import render_markdown
from afterword.interfaces.web.templating import TEMPLATES
from afterword.manage.inbox import inbox
from afterword.manage.report.switches import switched_off
from afterword.recall.ranking.muting import is_muted
from afterword.recall.ranking.recaller import Recaller
from afterword.store.index.catalogue import Listing
from afterword.store.skills import library
from afterword.store.vault.changes import Change, Outcome
from afterword.store.vault.note import Note
from afterword.text.plain import one_line

ACTOR = "web"
"""How the journal names changes made here."""

_FEW_NOTES, _SCAN_SECONDS = 2_000, 20


@dataclass(frozen=True)
class Flash:
    """What the last action did, shown once. `undo` is its journal entry or batch."""

    lines: tuple[str, ...]
    undo: int | str | None = None


class Site:
    """One home, as seen by the person who opened the app."""

    def __init__(self, recaller: Recaller, folder: Path) -> None:
        self.recaller = recaller
        self.home = recaller.home
        self.index = recaller.index
        self.store = recaller.store
        self.vault = recaller.store.vault
        self.drawing = Drawing(recaller.index)
        self.launch_scope = scope_at(self.home, folder)
        self._lock = threading.Lock()
        self._listing: tuple[int, dict[str, Listing]] = (-1, {})
        self._next_scan = 0.0
        self._flash: Flash | None = None

    def index_outside_changes(self) -> None:
        """Index what other programs have written. A large vault is not scanned at every request."""
        with self._lock:
            if time.monotonic() >= self._next_scan:
                self.store.refresh()
                self._next_scan = time.monotonic() + _SCAN_SECONDS * (self.index.count() > _FEW_NOTES)

    def listing(self) -> dict[str, Listing]:
        """A line about each note in use, by id, newest first."""
        if (generation := self.index.generation) != self._listing[0]:
            self._listing = (generation, {line.id: line for line in self.index.listing()})
        return self._listing[1]

    def note(self, note_id: str) -> Note:
        """A note of any place and status, by its id only: an address never names a file."""
        indexed = self.index.get(note_id)
        if indexed and indexed.place != "vault":
            return replace(indexed, muted=is_muted(self.home, indexed))
        if re.fullmatch(r"[\w-]+", note_id):
            with suppress(NotFoundError):
                if (note := self.vault.get(note_id)).id == note_id:
                    return note
        raise NotFoundError(
            f"There is no note {one_line(note_id, 70)!r}; it may have been removed or forgotten."
        )

    def own_note(self, note_id: str) -> Note:
        """A note that may be changed."""
        note = self.note(note_id)
        if note.place != "vault":
            raise InputError(f"Afterword only reads {note.path}; it changes no note outside its vault.")
        return note

    def as_seen(self, note_id: str, revision: str) -> Note:
        """`own_note`, unless it has changed since it was shown: pinning and sharing vouch for its text."""
        note = self.own_note(note_id)
        if note.revision != revision:
            raise ChangedError("The note changed after you opened it; read it again, then repeat this.")
        return note

    def markdown(self, text: str, note: Note, part: str | None = None) -> Markup:
        """Text of `note` as HTML, with its links to other notes working."""

        @cache
        def address(name: str) -> str | None:
            beside = note.path.parent / f"{name.removesuffix('.md')}.md"
            target = self.index.at(beside) or self.index.named(name) or self.index.get(name)
            return f"/notes/{target.id}" if target else None

        return render_markdown(text, address, part)

    def scope(self, project: str) -> Scope:
        """What an agent sees in a project, or outside any."""
        return self.launch_scope if project == self.launch_scope.project else Scope.of(project or None)

    def project_choices(self) -> list[tuple[str, str]]:
        """The projects that have notes or sessions, and the one that the app was opened in, with labels."""
        names = {line.project for line in self.listing().values()} | {self.launch_scope.project}
        labels = short_names(names | self.store.archive.projects())
        return sorted(labels.items(), key=lambda choice: choice[1].casefold())

    def apply(self, change: Change) -> Outcome:
        """Change the vault so that the next prompt sees it."""
        return self.store.write(change, actor=ACTOR)

    def _waiting(self) -> int:
        """How many questions the inbox has."""
        return len(inbox(self.recaller.store)) + sum(entry.waiting for entry in library.entries(self.home))

    def page(self, request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
        """Render a whole page."""
        flash, self._flash = self._flash, None
        with suppress(AfterwordError):  # a page that reports a broken index or config must still open
            values["switches"] = switched_off(self.home)
            if "waiting" not in values:
                values["waiting"] = self._waiting()
        theme = request.cookies.get("afterword-theme")
        theme = theme if theme in ("light", "dark") else "auto"
        html = TEMPLATES.get_template(template).render(request=request, flash=flash, theme=theme, **values)
        return HTMLResponse(html, status)

    def done(self, address: str, *lines: str, undo: int | str | None = None) -> RedirectResponse:
        """Go to a page, and say there what was done."""
        self._flash = Flash(lines, undo) if lines else None
        return RedirectResponse(address, 303)


def own_address(address: str) -> str:
    """An address that a form names to go back to, if it is one of this app's."""
    return address if re.fullmatch(r"/(?:\w[\w/-]*)?(?:[?#][!-~]*)?", address, re.ASCII) else "/notes"


def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    if request.method == "GET" and not request.url.path.startswith("/api/"):
        site.index_outside_changes()
    return site


TheSite = Annotated[Site, Depends(_site)]
PageNumber = Annotated[int, Query(ge=1, le=1_000_000)]
