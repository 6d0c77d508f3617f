"""What forgetting takes from the notes that stay: links, and words in their earlier versions."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from afterword.home.errors import LimitError, UnwritableError
from afterword.manage.forget.plan import Plan, versions
from afterword.manage.forget.trim import ACTOR
from afterword.store.flags import DOUBTED_BY, NO_DOUBT
from afterword.store.part import Erasure
from afterword.store.store import Store
from afterword.store.vault import journal, ledger
from afterword.store.vault.changes import Rewrite
from afterword.store.vault.header import read_fields, set_fields
from afterword.store.vault.parse import revision_of
from afterword.store.vault.plan import text_at
from afterword.text.links import unlinked
from afterword.text.plain import plural


class OtherNotes:
    """`holders` lists the notes that keep some of the words, once `erasures` has been read to its end."""

    def __init__(self, store: Store, plan: Plan) -> None:
        self._store, self._traces = store, plan.traces
        self._erased = {note.id for note in (*plan.notes, *plan.pages)}
        known = ledger.paths(store.home)
        self._staying = {note_id: path for note_id, path in known.items() if note_id not in self._erased}
        # A name that the note once had may be another note's by now.
        paths = {note.path for note in (*versions(store.home, plan.notes), *plan.pages)}
        self._paths = paths.difference(self._staying.values())
        self.holders: list[str] = []

    def erasures(self) -> Iterator[Erasure]:
        """Each is to be run before the next is asked for, since a rewrite adds to the journal."""
        yield from self._in_files()
        yield from self._in_journal()

    def _in_files(self) -> Iterator[Erasure]:
        for note_id, path in self._staying.items():
            try:
                text = text_at(path) or ""
            except (OSError, LimitError):
                continue  # the index reports it by name
            scrubbed = self._without_names(text)
            if DOUBTED_BY in text and str(read_fields(text).get(DOUBTED_BY)) in self._erased:
                scrubbed = set_fields(scrubbed, NO_DOUBT)
            if self._traces.is_verbatim_in(scrubbed):
                self.holders.append(note_id)
            if scrubbed != text:
                change = Rewrite(note_id, scrubbed, revision_of(text), "relink")
                yield Erasure(f"what points to it in {path.name}", partial(self._rewrite, change))

    def _rewrite(self, change: Rewrite) -> None:
        try:
            self._store.write(change, actor=ACTOR)
        except UnwritableError:
            self.holders.append(change.target)

    def _in_journal(self) -> Iterator[Erasure]:
        home, amended, dropped = self._store.home, [], []
        for entry in journal.scan(home):
            if entry.note in self._erased:
                continue
            before, after = (text and self._without_names(text) for text in (entry.before, entry.after))
            reason = "" if entry.reason and self._traces.is_restated_in(entry.reason) else entry.reason
            if entry.note not in self.holders and self._traces.is_verbatim_in(f"{before}\n{after}"):
                dropped.append(entry.id)
            elif (before, after, reason) != (entry.before, entry.after, entry.reason):
                amended.append(replace(entry, before=before, after=after, reason=reason))
        if dropped:
            what = f"{plural(len(dropped), 'earlier version')} of other notes, with its words"
            yield Erasure(what, partial(journal.erase, home, dropped))
        if amended:
            what = f"its name in {plural(len(amended), 'earlier version')} of other notes"
            yield Erasure(what, partial(journal.amend, home, *amended))

    def _without_names(self, text: str) -> str:
        for path in self._paths:
            if "](" in text or path.stem.lower() in text.lower():
                text = unlinked(text, path.stem).replace(str(path), "forgotten")
        return text
