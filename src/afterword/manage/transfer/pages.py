"""Putting imported notes into the vault, each version once."""

from dataclasses import replace

from afterword.home import Home
from afterword.home.errors import NotFoundError
from afterword.learn.moves.clear_cases import nothing_to_keep, repeats
from afterword.learn.moves.settle import related
from afterword.manage.transfer.formats.mem0 import OWNER
from afterword.manage.transfer.items import Page, Report
from afterword.recall.ranking.recaller import Recaller
from afterword.store.vault import journal, ledger
from afterword.store.vault.changes import Add, Change, Confirm, Conflict, Outcome, Revise, SetFields
from afterword.store.vault.clean import clean_text, cleaned
from afterword.store.vault.note import Draft, Note, Source
from afterword.text.plain import digest, one_line

ACTOR = "import"
_FOLDER = "imported"


class PageImporter:
    """Chooses each page's move by rule."""

    def __init__(self, recaller: Recaller, report: Report, *, is_project_chosen: bool) -> None:
        self._recaller = recaller
        self._home = recaller.home
        self._store = recaller.store
        self._report = report
        self._is_project_chosen = is_project_chosen
        self._has_others = recaller.index.count() > 0

    def add(self, page: Page) -> None:
        """Add the page, or bring up to date the note that an earlier export of it became."""
        source = one_line(clean_text(page.source), 200)
        draft = cleaned(replace(page.draft, sources=(Source(source, turn=0),)))
        self._release_if_undone(source)
        versions, version = imported_versions(self._home, source), _version(draft)
        earlier = self._note(next(reversed(versions.values()), None))
        if ledger.are_buried(self._home, draft.sources):
            self._report.skip(source, "its note was deleted or forgotten here")
        elif version in versions:
            self._keep(earlier, draft)
        elif reason := nothing_to_keep(draft):
            self._report.skip(source, reason)
        elif earlier is None:
            record_import(self._home, source, version, self._bring_in(page, draft))
        else:
            self._update(earlier, page, draft, is_untouched=_version(earlier) in versions)
            record_import(self._home, source, version, earlier.id)

    def _release_if_undone(self, source: str) -> None:
        """Undoing an import is how to start it afresh, where deleting a note is for good."""
        for note_id in filter(None, set(imported_versions(self._home, source).values())):
            last = (
                journal.entries(self._home, note=note_id, limit=1)
                if ledger.is_deleted(self._home, note_id)
                else []
            )
            if last and last[0].move == "undo":
                with self._home.transaction() as db:
                    db.execute("DELETE FROM imported_notes WHERE source = ?", (source,))
                    ledger.unbury_source(self._home, note_id, source)

    def _keep(self, earlier: Note | None, draft: Draft) -> None:
        """A note may be moved to the project that the user forgot to name, unless others rest on it too."""
        may_move = self._is_project_chosen and earlier and earlier.sources == draft.sources
        if earlier and may_move and earlier.project != draft.project:
            self._apply(SetFields(earlier.id, {"project": draft.project}))
            self._report.notes.updated += 1
        else:
            self._report.notes.unchanged += 1

    def _bring_in(self, page: Page, draft: Draft) -> str | None:
        others = related(self._recaller, draft) if self._has_others else []
        holder = next((note for note in others if _says_the_same(note, draft)), None)
        if holder and holder.place != "vault":
            self._report.notes.unchanged += 1
            return None
        added = Add(draft, f"{_FOLDER}/{page.format}", page.proposed)
        outcome = self._apply(Confirm(holder.id, draft) if holder else added)
        if outcome.move == "add":
            self._report.notes.added += 1
            self._report.to_review += page.proposed or draft.origin == "external"
        else:
            self._report.notes.unchanged += 1
        return outcome.id

    def _update(self, earlier: Note, page: Page, draft: Draft, *, is_untouched: bool) -> None:
        if is_untouched and earlier.status == "active" and not page.proposed and not earlier.audience:
            outcome = self._apply(Revise(earlier.id, draft, earlier.revision))
        else:
            outcome = self._apply(Conflict(earlier.id, draft, "it changed both here and where it came from"))
        self._report.notes.updated += 1
        self._report.to_review += outcome.move == "conflict"

    def _apply(self, change: Change) -> Outcome:
        return self._store.write(change, actor=ACTOR, batch=self._report.batch)

    def _note(self, note_id: str | None) -> Note | None:
        try:
            return self._store.vault.get(note_id) if note_id and ledger.known(self._home, note_id) else None
        except NotFoundError:
            return None


def imported_versions(home: Home, source: str) -> dict[str, str | None]:
    """The note that each imported version of a source went to, oldest first."""
    query = "SELECT digest, note FROM imported_notes WHERE source = ? ORDER BY rowid"
    return dict(home.db.execute(query, (source,)))


def record_import(home: Home, source: str, version: str, note_id: str | None) -> None:
    """Remember that this version of a source has been dealt with."""
    with home.transaction() as db:
        db.execute("INSERT OR IGNORE INTO imported_notes VALUES (?, ?, ?)", (source, version, note_id))


def _version(draft: Draft) -> str:
    return digest(draft.title, draft.description, draft.body)


def _says_the_same(note: Note, draft: Draft) -> bool:
    return note.extra.get(OWNER) == draft.extra.get(OWNER) and repeats(draft, note)
