"""Recognising a note's words where nothing cites it: in replies, in later sessions, in logs."""

import re
from collections.abc import Iterable

from afterword.store.vault.note import Note
from afterword.text.links import without_links
from afterword.text.patterns import lazy_pattern
from afterword.text.statements import holds, literal_words, share, statements, topic_words

_MAX_STATEMENTS = 2000
_MAX_SEARCHES = 20
_QUOTED_RUN = 5
_NEARLY_ALL = 0.8
_MIN_WORDS = 4
"""A shorter statement, such as a bare command, turns up by chance."""
_CODE = lazy_pattern(r"(?!\d{4}-\d\d-\d\d)(?=.*\d).{6,}")


class Traces:
    """The statements and quotes of every version of some notes. `others` are the texts that stay."""

    def __init__(self, versions: Iterable[Note], others: Iterable[str] = ()) -> None:
        said: dict[str, None] = {}
        titles, stated = set[str](), set[str]()
        for note in versions:
            parts = statements(without_links(f"{note.body}\n\n{note.history}"))
            said |= dict.fromkeys([note.title, note.description, *parts, *(s.quote for s in note.sources)])
            titles.add(note.title)
            stated.update(parts or [note.title])
        self._words = {text: topic_words(text) for text in [*filter(None, said)][:_MAX_STATEMENTS]}
        self._subjects = {title for title in titles - stated if len(topic_words(title)) < _MIN_WORDS}
        self._runs = {run for text in self._words for run in _runs(text)}
        self._phrases = {
            _plain(text): text for text, words in self._words.items() if len(words) >= _MIN_WORDS
        }
        self._codes = {word for text in self._words for word in literal_words(text) if _CODE.match(word)}
        self._own_words = {word for words in self._words.values() for word in words}
        for text in others:
            self._codes -= {code for code in self._codes if code in text}
            self._own_words -= topic_words(text) if self._own_words else set()

    def is_verbatim_in(self, text: str | None) -> bool:
        """Whether a text holds one of the statements word for word."""
        plain = _plain(text or "") if self._phrases else ""
        return any(phrase in plain for phrase in self._phrases)

    def is_quoted_in(self, text: str) -> bool:
        """Whether a text gives away what the notes say, as opposed to being on the same subject.

        This decides for what a person wrote. A short title only names a subject, so it is not enough.
        """
        words = topic_words(text)
        return bool(self._words) and (
            any(_restates(words, said) for line, said in self._words.items() if line not in self._subjects)
            or any(len(words) > 2 and share(words, said) >= _NEARLY_ALL for said in self._words.values())
            or len(topic_words(" ".join(self._runs.intersection(_runs(text))))) > 2
            or self.is_verbatim_in(text)
            or self.has_code_in(text)
        )

    def is_restated_in(self, text: str) -> bool:
        """Whether a text holds a statement or title, nearly all of its words, or one of the codes."""
        words = topic_words(text)
        is_reworded = any(_restates(words, said) for said in self._words.values())
        return is_reworded or self.is_verbatim_in(text) or self.has_code_in(text)

    def is_hinted_in(self, text: str) -> bool:
        """Whether a text has so much as a word that only these notes had."""
        if not self._words:
            return False
        return not self._own_words.isdisjoint(topic_words(text)) or self.is_restated_in(text)

    def shares_two_words_with(self, text: str) -> bool:
        """Whether a text has two words of one statement."""
        words = topic_words(text)
        return any(len(said & words) >= 2 for said in self._words.values())

    def has_code_in(self, text: str) -> bool:
        """Whether a text has a code, such as a key or a ticket number, that no other note has."""
        return any(code in text and holds(text, code) for code in self._codes)

    def queries(self) -> list[str]:
        """What to search for, to find texts that may hold the statements."""
        return [*self._phrases.values()][:_MAX_SEARCHES] + sorted(self._codes)[:_MAX_SEARCHES]


def _restates(words: set[str], said: set[str]) -> bool:
    return len(said) > 1 and share(said, words) >= _NEARLY_ALL


def _runs(text: str) -> set[str]:
    words = re.findall(r"\w+", text.casefold())
    return {" ".join(words[at : at + _QUOTED_RUN]) for at in range(len(words) - _QUOTED_RUN + 1)}


def _plain(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())
