"""Adding to a prompt's candidates: captured notes, the notes about its paths, and marked ones."""

import json
import sqlite3
from collections.abc import Collection, Mapping

from afterword.recall.ranking import captured, wording
from afterword.recall.ranking.candidate import Candidate
from afterword.recall.ranking.gathering import Gathered, Gatherer
from afterword.recall.ranking.paths import notes_about_paths
from afterword.recall.ranking.query import Query
from afterword.recall.ranking.rarity import OwnRarity, PromptCounts
from afterword.store.index.index import Index
from afterword.store.index.records import note_with_key
from afterword.store.index.selection import LeftOut, Selection
from afterword.store.vault.note import Note

_NEAREST_QUESTIONS = 12
_MOST_BY_OCCASION = 12
_MOST_KEPT = 500
_CAPTURED = "SELECT key FROM labels WHERE kind = 'field' AND value = 'captured'"
_LISTED = "IN (SELECT value FROM json_each(?))"


class Widener:
    """Finds what the documents' shortlist misses, and measures the captured notes. Safe across threads.

    Counting the person's prompts pays only in a process that answers many.
    """

    def __init__(self, index: Index, gatherer: Gatherer, *, counts_prompts: bool) -> None:
        self._index, self._gatherer, self._counts_prompts = index, gatherer, counts_prompts
        self._prompts = PromptCounts()
        self._notes: dict[tuple[object, ...], Note] = {}

    def widen(
        self,
        db: sqlite3.Connection,
        query: Query,
        selection: Selection,
        found: Gathered,
        marks: Mapping[str, str],
    ) -> None:
        """Fill in `found.added`, and the signals of the captured notes. `marks` are by note id."""
        left_out, _ = self._gatherer.select(db, selection)
        about = notes_about_paths(db, query.text, left_out) if query.is_whole else {}
        marked = {
            key: marks[id_] for key, id_ in _rows(db, f"SELECT key, id FROM notes WHERE id {_LISTED}", marks)
        }
        wanted = {*about, *(key for key, mark in marked.items() if mark == "helpful")}
        has_captured = db.execute(_CAPTURED).fetchone()
        questions = None
        if has_captured:
            wanted.update(_by_occasion(db, query, left_out))
            if found.meaning and (model := self._index.model()):
                questions = found.meaning.questions(self._index.matrix_of(model, questions=True))
                wanted.update(questions.nearest(_NEAREST_QUESTIONS))
        _add(db, query, found, wanted - left_out)
        everything = [*found.candidates, *found.added]
        for candidate in everything:
            candidate.mark = marked.get(candidate.key, "")
            if candidate.mark == "helpful":
                candidate.called_for = "You marked it helpful for a prompt like this one."
            elif candidate.key in about:
                candidate.called_for = f"It is about {about[candidate.key]}."
        if has_captured and (mine := self._captured_among(db, everything)):
            if self._counts_prompts:
                self._prompts.follow(self._index.home)
            captured.add_signals(mine, query, OwnRarity(self._gatherer.keywords.current(db), self._prompts))
            if found.meaning and questions and (embedded := [each for each in mine if each.cosines]):
                found.meaning.add_subjects(embedded, questions)

    def _captured_among(self, db: sqlite3.Connection, candidates: list[Candidate]) -> list[Candidate]:
        """Give each captured candidate its note. The same few come at every prompt, so they are kept."""
        by_key, found = {candidate.key: candidate for candidate in candidates}, []
        query = (
            f"SELECT key, path, revision, generation FROM notes WHERE key IN ({_CAPTURED} AND key {_LISTED})"
        )
        for key, *state in _rows(db, query, by_key):
            if (note := self._notes.get(tuple(state))) is None:
                if len(self._notes) >= _MOST_KEPT:
                    self._notes.clear()
                note = self._notes[tuple(state)] = note_with_key(db, key)
            by_key[key].captured = note
            found.append(by_key[key])
        return found


def _by_occasion(db: sqlite3.Connection, query: Query, left_out: LeftOut) -> list[int]:
    verbs = [clause[0] for clause in captured.clauses(query)]
    rows = _rows(db, f"SELECT key FROM labels WHERE kind = 'occasion' AND value {_LISTED}", verbs)
    return sorted({key for (key,) in rows} - left_out)[-_MOST_BY_OCCASION:]


def _add(db: sqlite3.Connection, query: Query, found: Gathered, keys: set[int]) -> None:
    if not (keys := keys.difference(candidate.key for candidate in found.candidates)):
        return
    found.added.extend(wording.load(db, sorted(keys), history=False))
    if found.meaning:
        rows = found.meaning.rows_of(keys)
        for candidate in found.added:
            if candidate.key in rows:
                found.meaning.add_cosines(candidate, rows[candidate.key])
    if found.added:
        wording.add_signals(found.added, query, found.weights)


def _rows(db: sqlite3.Connection, query: str, values: Collection[object]) -> list[sqlite3.Row]:
    return db.execute(query, (json.dumps(list(values)),)).fetchall() if values else []
