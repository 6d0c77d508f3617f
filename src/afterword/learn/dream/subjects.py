"""Finding a subject that enough notes cover to be worth a page."""

from dataclasses import dataclass
from functools import cache, lru_cache

from afterword.learn.dream.neighbours import Neighbours
from afterword.store.vault.note import Note
from afterword.text.patterns import lazy_pattern
from afterword.text.statements import topic_words

MIN_NOTES = 5
MAX_NOTES = 40
_RELATED = 0.3
"""Notes whose vectors are further apart than this share a word and no more."""
_NAME = lazy_pattern(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]{2}|[^\W\d_]\w+")
_NO_SUBJECT = (
    "about add after all always any app application avoid bad before best better between bug build call "
    "change check code command common create data decision default don each error every example fact fail "
    "failure file first fix get good guide how instead into issue just keep know learn lesson like make many "
    "more most need never new note off old one other out over overview pattern per practice prefer problem "
    "project reference remember require return right rule run same see set setup some start step stop take "
    "task thing time tip tool two update use user using value via want way where while who why without work "
    "write wrong"
)


@dataclass(frozen=True)
class Subject:
    """A word, and the notes about it."""

    name: str
    stem: str
    notes: list[Note]


def subject_of(note: Note, neighbours: Neighbours) -> Subject | None:
    """The word of a note's title that most of its neighbours have in theirs, if enough do."""
    names = _names(note.title, note.tags)
    if not names:
        return None
    near = neighbours.by_meaning(note, MAX_NOTES - 1, _RELATED)
    if near is None:
        near = neighbours.by_words(note, MAX_NOTES - 1)
    subjects = [
        Subject(name, stem, [note, *(other for other in near if stem in _names(other.title, other.tags))])
        for stem, name in names.items()
    ]
    best = max(subjects, key=lambda subject: len(subject.notes))
    return best if len(best.notes) >= MIN_NOTES else None


@lru_cache(maxsize=20_000)
def _names(title: str, tags: tuple[str, ...]) -> dict[str, str]:
    """The words that could name a subject, by their stems."""
    names: dict[str, str] = {}
    for word in _NAME.findall(" ".join([title, *tags])):
        stem = max(sorted(topic_words(word)), key=len, default="")
        if stem and stem not in _generic_stems():
            names.setdefault(stem, word)
    return names


@cache
def _generic_stems() -> set[str]:
    return topic_words(_NO_SUBJECT)
