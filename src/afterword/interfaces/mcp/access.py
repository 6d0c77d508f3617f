"""What one MCP client may reach: active notes that apply in its project and lie inside an indexed tree."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from afterword.home import Home
from afterword.home.errors import InputError, NotFoundError
from afterword.home.projects import Scope, project_at, scope_at
from afterword.recall.ranking.hits import Hit
from afterword.recall.ranking.recaller import Recaller
from afterword.runtime import remote
from afterword.store.repository.files import is_plain
from afterword.store.vault.folders import roots
from afterword.store.vault.note import Note
from afterword.text.plain import one_line, well_formed


@dataclass(frozen=True)
class Access:
    """One call's view of the memory."""

    recaller: Recaller
    folder: Path
    scope: Scope
    channel: str
    """`mcp/<client>`: the source of what this call writes."""

    @property
    def home(self) -> Home:
        """The home that is served."""
        return self.recaller.home

    def note(self, reference: str) -> Note:
        """A note by its id or its path, as it is on disk now. Only the index is asked, never the disk."""
        index, reference = self.recaller.index, well_formed(reference).strip()
        note = index.get(reference, self.scope) or index.at(self.home.vault / reference, self.scope)
        if note:
            self.recaller.store.refresh([note.path])
            note = index.get(note.id, self.scope)
        if note is None or not self.scope.admits(note.project) or not self._is_inside(note):
            raise NotFoundError(f"No active note here has the id {one_line(reference, 80)!r}; use `search`.")
        return note

    def reachable(self, hits: list[Hit]) -> list[Hit]:
        """The hits whose files are not links to somewhere else."""
        return [hit for hit in hits if self._is_inside(hit.note)]

    def _is_inside(self, note: Note) -> bool:
        if note.place == "repository":
            return is_plain(note.path)
        real = Path(os.path.realpath(note.path))
        return any(real.is_relative_to(os.path.realpath(root.path)) for root in roots(self.home))


def open_access(recaller: Recaller, started_in: Path, *, folder: str = "", client: str = "") -> Access:
    """A server that was started in a repository stays there. Elsewhere, a call may name its `folder`."""
    home = recaller.home
    if folder and project_at(started_in) is None:
        if not os.path.isabs(folder) or not os.path.isdir(folder):
            raise InputError(f"{one_line(folder)!r} is not a folder here; give an absolute path, or none.")
        started_in = Path(folder)
    if not remote.is_answering(home):
        recaller.store.refresh()  # nothing has been watching the files
    name = re.sub(r"[^\w.-]+", "-", client).strip("-").lower()[:60] or "unknown"
    return Access(recaller, started_in, scope_at(home, started_in), f"mcp/{name}")
