"""Choosing the stored notes that bear on each part of a session."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest

from afterword.home.errors import LimitError
from afterword.home.projects import Scope
from afterword.learn.capture.digest import Digest, error_lines
from afterword.learn.capture.without_model import placeholders, scope_of
from afterword.learn.moves.prompt import shown
from afterword.learn.recurrences.seen import seen_before
from afterword.models.llm.prompts import as_data
from afterword.recall.ranking.rarity import is_common
from afterword.recall.ranking.recaller import Recaller
from afterword.store import recall_log
from afterword.store.archive import Session
from afterword.store.archive.evidence.wording import words
from afterword.store.archive.own_words import own_words
from afterword.store.archive.projects import project_of
from afterword.store.vault import journal
from afterword.store.vault.note import Note
from afterword.store.vault.parse import read_note

_MOST_NOTES = 24
_MOST_PLACEHOLDERS = 16
_MOST_GIVEN = 8
_MOST_PARTS = 80
_FOR_EACH_PART = 3
_PART_CHARACTERS = 500
_CLOSE_IN_MEANING = 0.45
_CLOSE_IN_WORDS = 0.25
"""The share of the words of a part, or of a note's headline, that the other must have."""


@dataclass(frozen=True)
class Context:
    """What a prompt has beside the session. The model can touch no other notes."""

    notes: Sequence[Note]
    given: frozenset[str]
    """Ids of the notes that were injected into the session."""
    placeholders: Sequence[Note]
    seen_before: Sequence[Mapping[str, object]] = ()


def context_for(recaller: Recaller, session: Session, after: int, digest: Digest) -> Context:
    """The notes that each request or failure touches, those recalled in the session, and those it wrote."""
    home = recaller.home
    rough = placeholders(home, session.key)[:_MOST_PLACEHOLDERS]
    seen = seen_before(home, session.key, after)
    recalled = recall_log.given_to(home, session.key, with_brief=False)[:_MOST_GIVEN]
    written = [entry.note for entry in journal.entries(home, batch=session.key, limit=8) if entry.note]
    repeated = [str(repeat["note"]) for repeat in seen if "note" in repeat]
    rankings = [_bearing_on(recaller, text, scope) for text, scope in _parts(recaller, session, digest)]
    # Every part gets its best note before any part gets a second.
    nearest = (note for rank in zip_longest(*rankings) for note in rank)
    ordered = [*map(recaller.index.get, [*repeated, *written, *recalled]), *nearest]
    left_out = {note.id for note in rough}
    candidates = {
        note.id: note for note in ordered if note and note.type != "page" and note.id not in left_out
    }
    notes = list(_fitting(_as_on_disk(candidates.values()), home.config.capture.prompt_characters // 3))
    del notes[_MOST_NOTES:]
    ids = {note.id for note in (*notes, *rough)}
    seen = [{key: value for key, value in repeat.items() if key != "note" or value in ids} for repeat in seen]
    return Context(notes, frozenset(recall_log.given_to(home, session.key)), rough, seen)


def _parts(recaller: Recaller, session: Session, digest: Digest) -> list[tuple[str, Scope]]:
    """What the person said, what failed and how the agent ended, each with the notes that applied there."""
    home, usual = recaller.home, scope_of(recaller.home, session)
    parts: dict[str, Scope] = {}
    last_words = [turn for turn in digest.turns if turn.role == "assistant"][-1:]
    for before, turn in zip([None, *digest.turns], digest.turns, strict=False):
        if turn.role == "user":
            texts = [own_words(home, turn.text, session.key, with_pastes=True)]
            if before and before.refused:  # "not like that" names its subject only through the call
                texts.append(before.command)
        elif turn.role == "tool" and not turn.refused and (errors := error_lines(turn)):
            texts = [f"{turn.command[:100]} {line}" for line in errors[:3]]
        else:
            texts = [turn.text] if turn in last_words else []
        for text in filter(words, texts):
            project = project_of(home, session, turn)
            parts[text[:_PART_CHARACTERS]] = usual if project == session.project else Scope.of(project)
    step = max(len(parts) / _MOST_PARTS, 1)
    listed = list(parts.items())
    return [listed[int(place * step)] for place in range(min(len(listed), _MOST_PARTS))]


def _bearing_on(recaller: Recaller, text: str, scope: Scope) -> list[Note]:
    asked = _telling(text)
    by_words = recaller.search(text, scope, _FOR_EACH_PART + 2, method="keywords")
    close = [hit.note for hit in by_words if _shares_subject(asked, hit.note)]
    by_meaning = recaller.similar(text, scope, _FOR_EACH_PART)
    similar = [hit.note for hit in by_meaning if (hit.similarity or 0) >= _CLOSE_IN_MEANING]
    both = (note for pair in zip_longest(close, similar) for note in pair if note)
    return list({note.id: note for note in both}.values())[:_FOR_EACH_PART]


def _shares_subject(asked: set[str], note: Note) -> bool:
    headline = _telling(f"{note.title}\n{note.rule}")
    whole = headline | _telling("\n".join([note.description, *note.asked_as, *note.errors, note.body[:2000]]))
    in_headline, anywhere = len(asked & headline), len(asked & whole)
    if in_headline and in_headline >= _CLOSE_IN_WORDS * min(len(asked), len(headline)):
        return in_headline > 1 or len(asked) <= 4 or len(headline) <= 3
    return anywhere >= max(2, len(asked) / 2)


def _telling(text: str) -> set[str]:
    return {word for word in words(text) if not is_common(word)}


def _as_on_disk(notes: Iterable[Note]) -> Iterator[Note]:
    """The index may lag behind an edit, and a revision must start from the file's own text."""
    for note in notes:
        with suppress(OSError, LimitError):
            current = read_note(note.path) if note.place == "vault" else note
            if current.status == "active":
                yield current


def _fitting(notes: Iterable[Note], room: int) -> Iterator[Note]:
    for note in notes:
        if (size := len(as_data(shown(note)))) <= room:
            room -= size
            yield note
