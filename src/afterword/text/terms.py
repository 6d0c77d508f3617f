"""The terms of a text. Notes and prompts go through the same function, so no text is query syntax."""

import unicodedata
from collections.abc import Callable
from itertools import chain

import Stemmer

from afterword.text.patterns import lazy_pattern

_LONGEST_TERM = 80
_LONGEST_CACHED, _MOST_CACHED = 40, 100_000
# Scripts written without spaces, or with particles attached: Thai to Khmer, kana, Han and Hangul.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30fa\u30fc-\u30ff"
    "\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003134f"
)
_UNSPACED_RUNS = lazy_pattern(f"([{_UNSPACED}]+)")
_LETTER = r"(?:[^\W_]|[\u0900-\u0963\u0966-\u0dff])"  # the vowel signs of Indic scripts are not \w
_COMPOUND = lazy_pattern(rf"{_LETTER}++(?:(?:::|[._/'-]|__){_LETTER}++)*+(?:\+\+|#(?!\w))?")
_JOINT = lazy_pattern(r"[._/:+#-]+")
_CASE_CHANGE = lazy_pattern(
    r"(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})"
)
_ACCENTS = lazy_pattern("[\u0300-\u036f]")
_ENGLISH, _RUSSIAN = Stemmer.Stemmer("english", 0), Stemmer.Stemmer("russian", 0)


def terms(text: str) -> list[str]:
    """Word stems in order. An identifier gives its parts and then itself; unspaced scripts give bigrams."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("\u2019", "'")
    return list(chain.from_iterable(map(_CHUNKS.__getitem__, text.split())))


def _of_chunk(chunk: str) -> list[str]:
    found: list[str] = []
    for number, run in enumerate([chunk] if chunk.isascii() else _UNSPACED_RUNS.split(chunk)):
        if number % 2:
            found += [run[start : start + 2] for start in range(max(len(run) - 1, 1))]
        else:
            for compound in _COMPOUND.findall(run):
                found += _COMPOUNDS[compound]
    return found


def _of_compound(compound: str) -> list[str]:
    if compound.isalpha() and compound[1:].islower():
        return [_stem(compound)] if len(compound) <= _LONGEST_TERM else []
    words = [word for word in _JOINT.split(compound) if word]
    found: list[str] = []
    for word in words:
        parts = [word] if word.islower() else _CASE_CHANGE.split(word)
        found += map(_stem, parts)
        if len(parts) > 1:
            found.append(_stem(word))
    if words != [compound]:
        steps = compound.lower().split("/")
        found += [step for step in steps if len(steps) > 1 and _JOINT.search(step)]
        found.append(compound.lower())
    return [term for term in found if 0 < len(term) <= _LONGEST_TERM]


def _stem(word: str) -> str:
    word = word.casefold()
    if "\u0430" <= word[0] <= "\u045f":
        return str(_RUSSIAN.stemWord(word))
    if not word.isascii():
        word = _ACCENTS.sub("", unicodedata.normalize("NFD", word))
    return str(_ENGLISH.stemWord(word))


class _Memo(dict[str, list[str]]):
    """A hit costs a third of one in `lru_cache`, and indexing makes millions."""

    def __init__(self, work_out: Callable[[str], list[str]]) -> None:
        self._work_out = work_out

    def __missing__(self, text: str) -> list[str]:
        found = self._work_out(text)
        if len(self) >= _MOST_CACHED:
            self.clear()
        if len(text) <= _LONGEST_CACHED:
            self[text] = found
        return found


_CHUNKS, _COMPOUNDS = _Memo(_of_chunk), _Memo(_of_compound)
