"""Forgiving slips of the hand in a short prompt, where one lost word may be all that it says."""

from collections.abc import Iterator
from dataclasses import replace

from afterword.recall.ranking.query import Query
from afterword.recall.ranking.rarity import is_known
from afterword.store.index.keywords import Keywords
from afterword.text.patterns import lazy_pattern
from afterword.text.terms import terms

_LONGEST_PROMPT = 200  # characters
_MOST_WORDS = 2  # more unknown ones are another language
_GUESSED = 0.8  # the emphasis of a corrected word
_VOWELS = "aeiou"
# A word by itself, and no part of a name, path or flag.
_PLAIN_WORD = lazy_pattern(r"(?<!\S)[A-Za-z][a-z]{4,15}(?=[.,;:!?]?(?:\s|$))")


def respelt(query: Query, keywords: Keywords) -> Query:
    """The query, with each word that neither the notes nor common use know replaced by a note's like word."""
    if len(query.text) > _LONGEST_PROMPT:
        return query
    words = {terms(word)[0]: word.lower() for word in _PLAIN_WORD.findall(query.text)}
    unknown = [term for term in words if not is_known(term) and not keywords.frequency(term)]
    if len(unknown) > _MOST_WORDS:
        return query
    meant = {}
    for term in unknown:
        best = max(terms(" ".join(_near(words[term]))), key=keywords.frequency)
        if keywords.frequency(best):
            meant[term] = best
    if not meant:
        return query
    typed = {term: emphasis for term, emphasis in query.terms.items() if term not in meant}
    return replace(
        query,
        mended={meant[term]: words[term] for term in meant},
        terms=dict.fromkeys(meant.values(), _GUESSED) | typed,
        pairs=frozenset(
            (meant.get(first, first), meant.get(second, second)) for first, second in query.pairs
        ),
        sentences=tuple(frozenset(meant.get(term, term) for term in each) for each in query.sentences),
    )


def _near(word: str) -> Iterator[str]:
    """The word with one usual slip undone. Its first letter is seldom wrong."""
    for at in range(1, len(word)):
        start, letter, end = word[:at], word[at], word[at + 1 :]
        if start.endswith(letter):  # without any other letter, a name often becomes a word
            yield start + end
        yield start + end[:1] + letter + end[1:]
        for missing in _VOWELS + letter:
            yield start + missing + letter + end
        if letter in _VOWELS:
            yield from (start + vowel + end for vowel in _VOWELS)
