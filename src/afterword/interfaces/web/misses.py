"""Notes that could not come to a prompt at all, which the recall log therefore does not list."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from afterword.home.projects import EVERYWHERE
from afterword.interfaces.map.words import terms
from afterword.interfaces.web.site import Site
from afterword.store.recall_log import Entry
from afterword.store.vault import journal
from afterword.store.vault.note import Note

_MOST_OF_A_KIND = 2
_FEWEST_WORDS, _LEAST_SHARE = 2, 0.4


@dataclass(frozen=True)
class Miss:
    """A note that fits a prompt, and what kept it away."""

    note: Note
    cause: Literal["project", "review"]
    reason: str


class Misses:
    """Looks a prompt up again, beyond its project and among the proposals, in the notes as they are now."""

    def __init__(self, site: Site) -> None:
        self._site = site

    def of(self, entry: Entry) -> list[Miss]:
        """The notes that were already written at the time, and are held back still."""
        if entry.moment != "prompt" or not entry.query:
            return []
        logged = {note.id for note in entry.notes}
        return [
            miss
            for miss in (
                *self._elsewhere(entry)[:_MOST_OF_A_KIND],
                *self._unreviewed(entry)[:_MOST_OF_A_KIND],
            )
            if miss.note.id not in logged and journal.first_time(self._site.home, miss.note.id) <= entry.time
        ]

    @cached_property
    def _projects(self) -> set[str | None]:
        return {line.project for line in self._site.listing().values()}

    @cached_property
    def _proposals(self) -> list[tuple[Note, set[str], set[str]]]:
        notes = self._site.index.proposals()
        return [
            (note, {*_words(note.title)}, {*_words(f"{note.title}\n{note.body[:2000]}")}) for note in notes
        ]

    def _elsewhere(self, entry: Entry) -> list[Miss]:
        scope = self._site.scope(entry.project or "")
        if all(map(scope.admits, self._projects)):
            return []
        return [
            Miss(hit.note, "project", f"It is close, but belongs to another project: {hit.note.project}.")
            for hit in self._site.recaller.recall(entry.query, EVERYWHERE).hits
            if not scope.admits(hit.note.project)
        ]

    def _unreviewed(self, entry: Entry) -> list[Miss]:
        """By shared words, since a proposal is not searchable."""
        asked, scope, found = _words(entry.query), self._site.scope(entry.project or ""), []
        for note, title, whole in self._proposals:
            shared = [written for word, written in asked.items() if word in whole]
            share = max(len(shared) / max(len(asked), 1), len(title.intersection(asked)) / max(len(title), 1))
            if len(shared) >= _FEWEST_WORDS and share >= _LEAST_SHARE and scope.admits(note.project):
                words = ", ".join(f"“{word}”" for word in shared[:4])
                found.append(Miss(note, "review", f"It has {words}, but is waiting for your review."))
        return found


def _words(text: str) -> dict[str, str]:
    return {word: written for word, written in terms(text).items() if " " not in word}
