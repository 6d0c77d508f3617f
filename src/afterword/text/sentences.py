"""Cutting text into sentences."""

import re

from afterword.text.patterns import lazy_pattern
from afterword.text.plain import one_line

_BREAK = lazy_pattern(
    # What holds a full stop and ends nothing comes first, so that it is stepped over.
    r"`[^`\n]*`"
    r"|\b(?:(?i:e\.g|i\.e|vs|cf|approx|incl|z\. ?b|d\. ?h)|Mrs?|Ms|Dr)\.|\betc\.(?= [a-z])"
    r"|^[ \t]{0,8}(?:\d{1,3}|[A-Za-z])\.(?= )"
    r"|(?P<end>[.!?](?=\s)|[。！？\n])",
    re.MULTILINE,
)


def sentences(text: str) -> list[str]:
    """The sentences of a text, stripped. A line's end closes one; an abbreviation or inline code does not."""
    return [sentence for piece in cut_into_sentences(text) if (sentence := piece.strip())]


def cut_into_sentences(text: str) -> list[str]:
    """The same with their white space, so that joining them gives the text back."""
    ends = [found.end() for found in _BREAK.finditer(text) if found["end"]]
    return [text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True)]


def first_sentence(text: str, limit: int = 80) -> str:
    """A title for a text that has none."""
    return one_line("".join(sentences(text.strip()[:400])[:1]).rstrip(".。"), limit)
