"""Finding a note's words where nothing cites it: in replies, in later sessions, in other notes."""

import re
from collections.abc import Iterable, Iterator

from afterword.archive import Archive
from afterword.compound.statements import share, statements, topic_words
from afterword.home import Home
from afterword.hosts.transcripts.turn import Turn
from afterword.vault.note import Note

_MAX_PHRASES = 200
_MAX_SEARCHES = 20
_HITS = 200
_MIN_WORDS = 4
"""A shorter statement, such as a bare command, turns up by chance."""


class Echoes:
    """The statements and quotes of every version of some notes."""

    def __init__(self, versions: Iterable[Note]) -> None:
        said: list[str] = []
        for note in versions:
            parts = statements(f"{note.body}\n\n{note.history}")
            said += [*(source.quote for source in note.sources), *parts]
            said += [note.title, note.description]
        self._phrases = {
            _plain(text): text for text in said[: 10 * _MAX_PHRASES] if len(topic_words(text)) >= _MIN_WORDS
        }
        self._words = [topic_words(text) for text in list(self._phrases.values())[:_MAX_PHRASES]]

    def stand_in(self, text: str | None) -> bool:
        """Whether a text holds one of the statements word for word."""
        plain = _plain(text or "") if self._phrases else ""
        return any(phrase in plain for phrase in self._phrases)

    def turns(self, home: Home, cited: dict[str, set[int]]) -> Iterator[tuple[str, int]]:
        """The archived turns that are cited, that restate a cited one, or that hold a statement."""
        archive = Archive(home)
        queries = list(self._phrases.values())[:_MAX_SEARCHES]
        hits = {hit.session for query in queries for hit in archive.search(query, limit=_HITS)}
        for session in sorted({*cited, *hits}):
            numbers = cited.get(session, set())
            for turn in archive.turns(session):
                if (
                    turn.number in numbers
                    or self.stand_in(f"{turn.command}\n{turn.text}")
                    or (numbers and self._is_restated(turn, follows_cited=turn.number - 1 in numbers))
                ):
                    yield session, turn.number

    def _is_restated(self, turn: Turn, *, follows_cited: bool) -> bool:
        if turn.role == "tool":
            return False  # a long output holds most words of any sentence
        words = topic_words(turn.text)
        if follows_cited and turn.role == "assistant":  # "Noted: the code is…"
            return any(len(phrase & words) >= 2 for phrase in self._words)
        return any(share(phrase, words) >= 0.8 for phrase in self._words)


def _plain(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())
