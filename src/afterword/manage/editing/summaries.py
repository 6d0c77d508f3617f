"""Keeping a note's title, description and rule in step with a correction of its text."""

import re
from difflib import SequenceMatcher

from afterword.store.vault.note import Note
from afterword.text.sentences import first_sentence

_WORD = re.compile(r"\w+(?:['’.:/-]\w+)*")
_SHORT_AND_TELLING = ("no", "not", "on", "off")
_MOST_WORDS = 2_000
_LONGEST_SWAP = 2


def outdated_summaries(before: Note, after: Note) -> dict[str, str]:
    """New wording for each summary that was left as it was and repeats what the text no longer says.

    It takes the same swap of words as the text. Failing that, the title becomes the text's first
    sentence, and a description or rule becomes "".
    """
    if before.body == after.body or not after.body:
        return {}
    old, new = _WORD.findall(before.body), _WORD.findall(after.body)
    gone = set(filter(_is_telling, map(str.casefold, old))) - set(map(str.casefold, new))
    swaps = {
        word: swap for word, swap in _swaps(old[:_MOST_WORDS], new[:_MOST_WORDS]).items() if word in gone
    }
    found = {}
    for name in ("title", "description", "rule"):
        summary = getattr(after, name)
        lost = gone.intersection(map(str.casefold, _WORD.findall(summary)))
        is_opening = first_sentence(summary) == first_sentence(before.body) != first_sentence(after.body)
        if summary != getattr(before, name) or not (lost or is_opening):
            continue
        if lost <= swaps.keys() and not is_opening:
            found[name] = _WORD.sub(lambda word: swaps.get(word[0].casefold(), word[0]), summary)
        else:
            found[name] = first_sentence(after.body) if name == "title" else ""
    return found


def _is_telling(word: str) -> bool:
    return len(word) > 2 or word in _SHORT_AND_TELLING or not word.isalpha()


def _swaps(old: list[str], new: list[str]) -> dict[str, str]:
    """The words that were replaced one for one, in a text that otherwise stayed much the same."""
    matcher = SequenceMatcher(None, old, new)
    if matcher.ratio() < 0.5:
        return {}
    return {
        word.casefold(): swap
        for kind, start, end, new_start, new_end in matcher.get_opcodes()
        if kind == "replace" and end - start == new_end - new_start <= _LONGEST_SWAP
        for word, swap in zip(old[start:end], new[new_start:new_end], strict=True)
    }
