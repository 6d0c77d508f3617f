"""Recognising a note's words where nothing cites it: in replies, in later sessions, in logs."""

import re
from collections.abc import Iterable, Iterator

from afterword.home import Home
from afterword.hosts.transcripts.turn import Turn
from afterword.store.archive import Archive
from afterword.store.vault.note import Note
from afterword.text.links import without_links
from afterword.text.statements import holds, literal_words, share, statements, topic_words

_MAX_STATEMENTS = 2000
_MAX_SEARCHES = 20
_HITS = 200
_MIN_WORDS = 4
"""A shorter statement, such as a bare command, turns up by chance."""
_CODE = re.compile(r"(?!\d{4}-\d\d-\d\d)(?=.*\d).{6,}")


class Echoes:
    """The statements and quotes of every version of some notes. `others` are the texts that stay."""

    def __init__(self, versions: Iterable[Note], others: Iterable[str] = ()) -> None:
        said: dict[str, None] = {}
        for note in versions:
            parts = statements(without_links(f"{note.body}\n\n{note.history}"))
            said |= dict.fromkeys([note.title, note.description, *parts, *(s.quote for s in note.sources)])
        self._words = {text: topic_words(text) for text in [*filter(None, said)][:_MAX_STATEMENTS]}
        self._phrases = {
            _plain(text): text for text, words in self._words.items() if len(words) >= _MIN_WORDS
        }
        self._codes = {word for text in self._words for word in literal_words(text) if _CODE.match(word)}
        self._own_words = {word for words in self._words.values() for word in words}
        for text in others:
            self._codes -= {code for code in self._codes if code in text}
            self._own_words -= topic_words(text) if self._own_words else set()

    def stand_in(self, text: str | None) -> bool:
        """Whether a text holds one of the statements word for word."""
        plain = _plain(text or "") if self._phrases else ""
        return any(phrase in plain for phrase in self._phrases)

    def are_told_in(self, text: str) -> bool:
        """Whether a text holds a statement, nearly all of its words, or a code that no other note has."""
        words = topic_words(text)
        is_restated = any(len(said) > 1 and share(said, words) >= 0.8 for said in self._words.values())
        return is_restated or self.stand_in(text) or self._has_code(text)

    def are_hinted_in(self, text: str) -> bool:
        """Whether a text has so much as a word that only these notes had."""
        return not self._own_words.isdisjoint(topic_words(text)) or self.are_told_in(text)

    def turns(self, home: Home, near: dict[str, set[int]]) -> Iterator[tuple[str, int, bool]]:
        """The archived turns that tell of the notes, each with whether that is sure enough to erase it.

        `near` has the sessions that wrote or were given a note, each with the turns that are cited.
        """
        archive = Archive(home)
        queries = [*self._phrases.values()][:_MAX_SEARCHES] + sorted(self._codes)[:_MAX_SEARCHES]
        hits = {hit.session for query in queries for hit in archive.search(query, limit=_HITS)}
        for session in sorted({*near, *hits}):
            for turn in archive.turns(session):
                text = f"{turn.command}\n{turn.text}"
                if self.stand_in(text) or (session in near and self._is_source_or_echo(turn, near[session])):
                    yield session, turn.number, True
                elif self._has_code(text):
                    yield session, turn.number, session in near

    def _is_source_or_echo(self, turn: Turn, cited: set[int]) -> bool:
        if turn.number in cited:
            return True
        if turn.role == "tool":  # a long output holds most words of any sentence
            return turn.action == "memory" and self.are_told_in(f"{turn.command}\n{turn.text}")
        if turn.role == "assistant" and turn.number - 1 in cited:  # "Noted: the code is…"
            words = topic_words(turn.text)
            return any(len(said & words) >= 2 for said in self._words.values())
        return self.are_told_in(turn.text)

    def _has_code(self, text: str) -> bool:
        return any(code in text and holds(text, code) for code in self._codes)


def _plain(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())
