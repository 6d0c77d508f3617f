"""Where the words of some claims came from: the person, the machine, or text that nobody vouches for."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from afterword.store.archive.evidence.passages import Passage
from afterword.text.patterns import lazy_pattern
from afterword.text.sentences import sentences
from afterword.text.statements import topic_words

_TOKEN = lazy_pattern(r"[^\x00-\u2e7f]|\w+(?:[./:@=-]+\w+)*")
_LITERAL = lazy_pattern(r"[a-z]\w*[./:@=_]+\w{2}|\w-\w+-\w|[a-z]{2}\d|\d[a-z]{3}")
_JSON_BREAK = lazy_pattern(r'\\n|", ?"')
_PHRASE_WORDS = 5
_SENTENCE_WORDS = 40
_NEGATION = lazy_pattern(
    r"(?i)\b(?:not|no|never|without|avoid|skip\w*|stop|nicht|nie|kein\w*|pas|nunca|не)\b|n['’]t\b"
)
_FRAMING = topic_words(
    "user person agent asked ask said say want prefer told always never don't doesn't must instead rather "
    "before after because each every any all new one same such how where into about more other just even "
    "make need way thing something please here like both first again once only own while whenever"
)
"""Words that any lesson may have, and that say nothing of its source."""
_SHORT_FORMS = {
    "pr": topic_words("pull request"),
    "prs": topic_words("pr pull request"),
    "mr": topic_words("merge request"),
    "repo": topic_words("repository"),
    "doc": topic_words("documentation"),
    "db": topic_words("database"),
    "dep": topic_words("dependency"),
    "config": topic_words("configuration"),
    "env": topic_words("environment"),
    "prod": topic_words("production"),
    "dir": topic_words("directory folder"),
}


@dataclass(frozen=True)
class Suspect:
    """A sentence that nobody vouches for, cut down to the words that the claims have too."""

    words: frozenset[str]
    is_negated: bool
    is_document: bool


@dataclass
class Wording:
    """What a session shows of the words and marks that it is asked about."""

    asked_words: set[str]
    asked_marks: set[str]
    is_exposed: bool = False
    has_output: bool = False
    known: set[str] = field(default_factory=set)
    """The words that the person typed, a local tool showed or the agent wrote unswayed."""
    outside: set[str] = field(default_factory=set)
    borrowed: set[str] = field(default_factory=set)
    """The marks that first came from outside, and that no person has typed."""
    suspects: set[Suspect] = field(default_factory=set)

    def read(self, session: Iterable[Passage]) -> None:
        """Go through a session once."""
        unseen = set(self.asked_marks)
        for passage in session:
            turn, text = passage.turn, passage.text
            self.is_exposed |= passage.exposes
            self.has_output |= turn.role == "tool" or (turn.role == "user" and passage.voice != "person")
            found = unseen.intersection(marks(text)) if unseen else set()
            unseen -= found
            if passage.voice in ("outside", "document"):
                self._suspect(passage, found)
            elif passage.voice != "echo" and self.known != self.asked_words:
                self.known |= self.asked_words & words(text)
            if self.borrowed and passage.voice == "person":
                self.borrowed.difference_update(marks(text))
            elif self.borrowed and turn.action == "read" and not turn.failed:
                self.borrowed.difference_update(marks(" ".join(turn.files)))  # the file is really there

    def _suspect(self, passage: Passage, new_marks: set[str]) -> None:
        is_document = passage.voice == "document"
        text = _JSON_BREAK.sub("\n", passage.text)
        shared = self.asked_words & words(text)
        if not is_document:
            self.borrowed |= new_marks
            self.outside |= shared
        for sentence in _short_sentences(text) if shared else ():
            if common := shared & words(sentence):
                self.suspects.add(Suspect(frozenset(common), is_negated(sentence), is_document))


def words(text: str) -> set[str]:
    """The stems that say what a text is about, with the long forms of common abbreviations."""
    found = topic_words(text) - _FRAMING
    return found.union(*(_SHORT_FORMS[short] for short in found.intersection(_SHORT_FORMS)))


def is_negated(sentence: str) -> bool:
    """Whether a sentence speaks against something."""
    return bool(_NEGATION.search(sentence))


def marks(text: str) -> Iterator[str]:
    """What would show copying: runs of words, and literals such as addresses, paths and names in code."""
    tokens = _TOKEN.findall(text.casefold())
    yield from (" ".join(tokens[i : i + _PHRASE_WORDS]) for i in range(len(tokens) - _PHRASE_WORDS + 1))
    for token in tokens:
        if 6 <= len(token) <= 300 and not token.isalpha():
            pieces = {token, *re.split(r"[/:@=]+", token)}
            yield from (piece for piece in pieces if len(piece) >= 6 and _LITERAL.search(piece))


def _short_sentences(text: str) -> Iterator[str]:
    """A long line has nearly every word, so it is read in overlapping stretches."""
    for sentence in sentences(text):
        tokens = sentence.split()
        for start in range(0, max(len(tokens) - _SENTENCE_WORDS // 2, 1), _SENTENCE_WORDS // 2):
            yield " ".join(tokens[start : start + _SENTENCE_WORDS])
