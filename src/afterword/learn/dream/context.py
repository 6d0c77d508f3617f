"""One run of the dream: what its stages share, and the only way that they write or call a model."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from afterword.home.errors import ChangedError, LimitError, NotFoundError
from afterword.home.files import stamp
from afterword.learn.capture import steps
from afterword.learn.dream.backlog import Backlog, Stage, Task
from afterword.learn.dream.neighbours import Neighbours
from afterword.learn.dream.report import Report
from afterword.learn.moves.proposal import BadProposalError
from afterword.learn.recurrences import notes as recurrences
from afterword.models import llm
from afterword.store import incidents
from afterword.store.flags import substance
from afterword.store.vault import journal
from afterword.store.vault.changes import Change, SetFields
from afterword.store.vault.journal import Entry
from afterword.store.vault.note import Note
from afterword.store.vault.parse import parse_note, revision_of
from afterword.store.vault.plan import text_at

if TYPE_CHECKING:
    from pydantic import BaseModel

    from afterword.recall.ranking.recaller import Recaller

ACTOR = "dream"
_AGENTS_FILES = "memories"
"""The memory tool's folder. An agent finds these files by path, so none is merged or rewritten."""
_MOST_UNANSWERED = 2
"""So many calls in a row with no answer end a stage's calls."""
_MOST_KEPT = 5_000
Progress = Callable[[int, int], None]
Reply = TypeVar("Reply", bound="BaseModel")


class _NoCallError(Exception):
    """The task needs the model, and this run has no call left for it."""


class _UnansweredError(Exception):
    """The call failed in a way that its prompt or an outage could cause."""


class DreamRun:
    """In a dry run, changes are only collected, and `note` answers as if they had been made."""

    def __init__(self, recaller: Recaller, report: Report, calls: int, progress: Progress | None) -> None:
        self.recaller = recaller
        self.home = recaller.home
        self.report = report
        self.vault = recaller.store.vault
        self.backlog = Backlog(self.home, dry_run=report.dry_run)
        self.neighbours = Neighbours(recaller)
        self.has_model = llm.is_configured(self.home)
        self._calls_left = calls
        self._reserved = 0
        self._unanswered = 0
        self._doubted: list[Task] = []
        self._progress = progress
        self._done = 0
        self._pretended: dict[str, Note | None] = {}
        self._read: dict[str, tuple[str | None, Note]] = {}
        self._added_pages: dict[str, Path] = {}
        """The index hears of them only at the end of their stage."""

    def work_through(self, stage: Stage, do: Callable[[str], None], reserve: float = 0) -> None:
        """Run a stage's tasks, each finished or left whole. `reserve` is the share of calls to leave."""
        self._reserved, self._unanswered = int(self._calls_left * reserve), 0
        total = self._done + self.backlog.size()
        for task in self.backlog.tasks(stage):
            if not (task.needs_model and self.has_model and self._calls_left <= self._reserved):
                self._attempt(task, do)
            self._done += 1
            if self._progress:
                self._progress(self._done, total)
        while self._doubted and self.report.calls:  # the model answers other prompts, so it is no outage
            self.backlog.postpone(self._doubted.pop(), failed=True)

    def ask(self, system: str, prompt: str, schema: type[Reply]) -> Reply:
        """Call the model. If that cannot be done, the task in hand waits for the next dream."""
        if self._calls_left <= self._reserved or self._unanswered >= _MOST_UNANSWERED:
            self.report.stopped = self.report.stopped or "It made its share of model calls (dream.max_calls)."
            raise _NoCallError
        self._calls_left -= 1
        try:
            reply = llm.ask(self.home, system, prompt, schema, ACTOR)
        except llm.BadReplyError:
            self.report.calls += 1
            raise
        except llm.ModelError as error:
            self.report.stopped = str(error)
            if error.may_be_the_prompt:
                self._unanswered += 1
                raise _UnansweredError from error
            self._calls_left = 0
            raise _NoCallError from error
        self.report.calls += 1
        self._unanswered = 0
        return reply

    def apply(self, change: Change, reason: str = "") -> Entry:
        """Make a change, or in a dry run work out what it would do."""
        if not self.report.dry_run:
            outcome = self.recaller.store.write(change, actor=ACTOR, batch=self.report.batch, reason=reason)
            entry = journal.entry(self.home, outcome.entry) if outcome.entry else Entry(move=outcome.move)
            if entry.note and entry.after:  # or the next dream would take this one's work for news
                after = parse_note(entry.after, self.home.vault / str(entry.path))
                self.backlog.see(entry.note, substance(after))
                if after.type == "page" and entry.before is None:
                    self._added_pages[entry.note] = after.path
            self.neighbours.forget(entry.note or "")
            self._read.pop(entry.note or "", None)
            return entry
        entry = self.vault.preview(change)
        if entry.note and entry.path and entry.before != entry.after:
            self.report.changes.append(replace(entry, reason=entry.reason or reason))
            if entry.before is not None:  # its revision stays that of the file, which later changes check
                path = self.home.vault / entry.path
                revision = parse_note(entry.before, path).revision
                pretended = entry.after and replace(parse_note(entry.after, path), revision=revision)
                self._pretended[entry.note] = pretended or None
        return entry

    @contextmanager
    def unchanged(self, notes: Iterable[Note]) -> Iterator[None]:
        """Hold the vault's lock for a write that copies from notes, which may have been forgotten since."""
        with self.home.lock("vault", timeout=60):
            for note in notes:
                if self.note(note.id) is None or revision_of(text_at(note.path) or "") != note.revision:
                    raise ChangedError(f"{note.path} was changed meanwhile; the next dream looks again.")
            yield

    def flag(self, note: Note, flag: SetFields) -> None:
        """Mark a note as possibly stale, unless it is, or a person has dismissed this very flag."""
        if not note.stale and not self.backlog.has_seen(note.id, flag.fields["stale"]):
            self.apply(flag, flag.fields["stale"])
            self.backlog.see(note.id, flag.fields["stale"])

    def note(self, note_id: str) -> Note | None:
        """An active vault note as it is now, whatever the index last saw."""
        note = self._pretended[note_id] if note_id in self._pretended else self._from_file(note_id)
        return note if note and note.id == note_id and note.status == "active" else None

    def model_wording(self, note: Note) -> Entry | None:
        """The entry in which a model gave the note its present text, having seen the notes around it."""
        for entry in journal.entries(self.home, note=note.id):
            before, after = (
                text and substance(parse_note(text, note.path)) for text in (entry.before, entry.after)
            )
            if before != after:
                was_asked = any(each.asked for each in incidents.of_note(self.home, note.id))
                is_models = entry.actor == steps.ACTOR or (entry.actor == recurrences.ACTOR and was_asked)
                return entry if is_models and after == substance(note) else None
        return None

    def _from_file(self, note_id: str) -> Note | None:
        """A file is parsed again only once it has changed."""
        seen, note = self._read.get(note_id, (None, None))
        if note and stamp(note.path) == seen:
            return note
        if not (path := self._added_pages.get(note_id) or self._path_of(note_id)):
            return None
        try:
            seen, note = stamp(path), self.vault.get(str(path))
        except (NotFoundError, LimitError):
            return None
        if len(self._read) >= _MOST_KEPT:
            self._read.clear()
        self._read[note_id] = seen, note
        return note

    def _path_of(self, note_id: str) -> Path | None:
        note = self.recaller.index.get(note_id)
        is_ours = (
            note and note.place == "vault" and not note.path.is_relative_to(self.home.vault / _AGENTS_FILES)
        )
        return note.path if note and is_ours else None

    def _attempt(self, task: Task, do: Callable[[str], None]) -> None:
        try:
            do(task.key)
        except _NoCallError:
            self.backlog.postpone(task)
        except _UnansweredError:
            self.backlog.put_last(task)
            self._doubted.append(task)
        except (llm.BadReplyError, BadProposalError):
            self.report.refused += 1
            self.backlog.postpone(task, failed=True)
        except (ChangedError, NotFoundError, LimitError):  # someone is editing; their version comes first
            self.backlog.postpone(task, failed=True)
        else:
            self.backlog.finish(task)
