"""Keeping a wiki page for each subject that five or more notes cover."""

from collections import Counter
from dataclasses import replace
from datetime import date

from afterword.learn.dream.context import DreamRun
from afterword.learn.dream.page_text import SUBJECT, written
from afterword.learn.dream.subjects import MAX_NOTES, MIN_NOTES, Subject, subject_of
from afterword.store.flags import (
    BUILT_FROM,
    COVERS,
    OUTDATED,
    fingerprint,
    ids_in,
    in_page_order,
    may_be_summarised,
)
from afterword.store.vault import compose, journal, ledger
from afterword.store.vault.changes import Add, Remove, Rewrite, SetFields
from afterword.store.vault.copy_names import original_of
from afterword.store.vault.note import Note
from afterword.store.vault.parse import parse_note
from afterword.store.vault.plan import text_at
from afterword.store.vault.seal import is_sealed
from afterword.store.vault.syncing import is_pushed, keep_folder_out_of_git

FOLDER = "pages"
LOCAL_FOLDER = "pages/local"
"""Takes the new pages of a vault that git pushes. Git ignores it, since it could not merge two rebuilds."""


class Wiki:
    """The pages, and which notes each covers. A note is on one page at most."""

    def __init__(self, run: DreamRun) -> None:
        self._run = run
        self._pages = self._without_twins(run.recaller.index.notes(places=["vault"], types=["page"]))
        self._unfinished: set[str] = set()
        self._page_of = {note_id: page.id for page in self._pages for note_id in ids_in(page, COVERS)}

    def queue_outdated(self, changed: set[str]) -> None:
        """Queue each page that rests on a changed note, or on one that is gone."""
        index = self._run.recaller.index
        gone = set(self._page_of).difference(row.id for row in index.listing(places=["vault"]))
        outdated = {self._page_of[note_id] for note_id in gone | (changed & self._page_of.keys())}
        flagged = {page.id for page in self._pages if page.stale == OUTDATED}
        self._run.backlog.add("page", sorted(outdated | flagged))
        for page in self._pages:
            if page.id in changed:
                self._run.backlog.add("page", self._dropped_from(page))

    def update(self, note_id: str) -> None:
        """Rebuild a page, or give a note the page of its subject."""
        run = self._run
        note = None if note_id in self._page_of else run.note(note_id)
        if note and note.type == "page" and ids_in(note, COVERS):
            self._rebuild(note, [])
        elif note and may_be_summarised(note) and run.home.config.dream.pages:
            self._cover(note, subject_of(note, run.neighbours))

    def _dropped_from(self, page: Note) -> list[str]:
        """The notes that only our rebuild of a page had, if another machine's has taken its place."""
        entries = journal.entries(self._run.home, note=page.id, limit=3)
        ours = [parse_note(e.before, page.path) for e in entries if e.move == "mend" and e.before]
        return [note_id for old in ours for note_id in ids_in(old, COVERS) if note_id not in self._page_of]

    def _without_twins(self, pages: list[Note]) -> list[Note]:
        """Remove a page that repeats one from another machine. Each machine keeps the same one."""
        run = self._run
        pages = [page for page in pages if page.path.exists()]
        if not any(journal.is_from_elsewhere(run.home, page.id) for page in pages):
            return pages
        covered: set[str] = set()
        kept = []
        for page in sorted(pages, key=self._precedence):
            ids = ids_in(page, COVERS)
            if 2 * len(covered.intersection(ids)) > len(ids) and not self._is_by_hand(page):
                run.apply(Remove(page.id, "remove", page.revision), "another machine wrote this page too")
                run.backlog.add("page", sorted(set(ids) - covered))
            else:
                covered.update(ids)
                kept.append(page)
        return kept

    def _precedence(self, page: Note) -> tuple[bool, bool, bool, str]:
        is_local = page.path.is_relative_to(self._run.home.vault / LOCAL_FOLDER)
        return not self._is_by_hand(page), is_local, original_of(page.path) is not None, page.id

    def _is_by_hand(self, page: Note) -> bool:
        """Another machine's rebuild is an outside edit too, so the journal alone cannot tell."""
        return journal.edited_by_person(self._run.home, page.id) and not is_sealed(text_at(page.path) or "")

    def _cover(self, note: Note, subject: Subject | None) -> None:
        if subject is None:
            return
        run, key = self._run, f"{note.project}\n{subject.stem}"
        if key in self._unfinished:
            return  # another of its notes is still queued, and a second try would cost a call
        self._unfinished.add(key)
        free = [other.id for other in subject.notes if other.id not in self._page_of]
        known = [*filter(None, [run.backlog.page_for(key), self._page_of_most(subject.notes)])]
        if page := next(filter(None, map(run.note, known)), None):
            self._rebuild(page, free)
        elif not known or not (run.report.dry_run or ledger.is_deleted(run.home, known[0])):
            self._create(key, subject.name, free)
        self._unfinished.remove(key)

    def _page_of_most(self, notes: list[Note]) -> str | None:
        ((page_id, count),) = Counter(self._page_of.get(note.id) for note in notes).most_common(1)
        return page_id if 2 * count > len(notes) else None

    def _create(self, key: str, name: str, ids: list[str]) -> None:
        run = self._run
        attempt = f"{key}\n{len(ids) // MIN_NOTES}"  # a subject is tried again once it has five notes more
        if len(ids) < MIN_NOTES or run.backlog.has_seen("", attempt):
            return
        notes = self._current(ids)
        if len(notes) >= MIN_NOTES and (draft := written(run, name, notes)):
            with run.unchanged(notes):
                page_id = run.apply(Add(draft, self._folder())).note or ""
            run.backlog.set_page(key, page_id)
            self._page_of |= {note.id: page_id for note in notes}
        else:
            run.backlog.see("", attempt)

    def _folder(self) -> str:
        home = self._run.home
        if not is_pushed(home):
            return FOLDER
        if not self._run.report.dry_run:
            keep_folder_out_of_git(home.vault / LOCAL_FOLDER)
        return LOCAL_FOLDER

    def _rebuild(self, page: Note, more: list[str]) -> None:
        run, covered = self._run, ids_in(page, COVERS)
        is_by_hand = self._is_by_hand(page)
        if more and (is_by_hand or len(covered) >= MAX_NOTES):
            return
        notes = self._current([*covered, *more])
        if fingerprint(notes) == page.extra.get(BUILT_FROM):
            if page.stale == OUTDATED:  # the change was undone
                run.apply(SetFields(page.id, {"stale": None, "muted": None}, "unflag", page.revision))
        elif is_by_hand:
            flag = SetFields(page.id, {"stale": f"it was edited by hand, and {OUTDATED}"}, "flag")
            run.flag(replace(page, stale="") if page.stale == OUTDATED else page, flag)
        elif len(notes) >= MIN_NOTES and (draft := written(run, str(page.extra.get(SUBJECT)), notes)):
            kept = {"created": page.created, "muted": page.muted and page.stale != OUTDATED}
            text = compose.new_text(draft, page.id, date.today(), **kept)
            with run.unchanged(notes):
                run.apply(Rewrite(page.id, text, page.revision, "rebuild"))
            self._page_of |= {note.id: page.id for note in notes}
        elif not more:
            run.apply(Remove(page.id, "remove", page.revision), "its notes no longer make a page")

    def _current(self, ids: list[str]) -> list[Note]:
        notes = [note for note in map(self._run.note, dict.fromkeys(ids)) if note and may_be_summarised(note)]
        return in_page_order(notes[:MAX_NOTES])
