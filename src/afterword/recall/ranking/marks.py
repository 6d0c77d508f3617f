"""A person's marks on past recalls, applied to prompts that are like the marked ones."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from math import sqrt
from typing import TYPE_CHECKING

from afterword.recall.ranking.query import Query
from afterword.recall.ranking.rarity import general_weight
from afterword.recall.ranking.trivial import subject_terms
from afterword.store import recall_log
from afterword.store.index.index import Index
from afterword.store.recall_log import Mark

if TYPE_CHECKING:
    from afterword.recall.ranking.meaning import Meaning

_LIKE_IN_WORDS, _LIKE_IN_MEANING = 0.6, 0.55
_MOST_MARKS = 500
_MOST_EMBEDDED = 3
"""For each prompt: the marked prompts that share most words with it."""


def marks_for(index: Index, query: Query, meaning: Meaning | None) -> dict[str, Mark]:
    """By note id, the mark that it got at the prompt most like this one, if any is like it."""
    marked = recall_log.marked_prompts(index.home, _MOST_MARKS)
    asked = _weighted(query.text) if marked else {}
    likeness = {prompt: _cosine(asked, _weighted(prompt)) / _LIKE_IN_WORDS for prompt, _, _ in marked}
    if meaning:
        for prompt in sorted(likeness, key=likeness.__getitem__, reverse=True)[:_MOST_EMBEDDED]:
            by_meaning = meaning.cosine_with(Query.of(prompt).text) / _LIKE_IN_MEANING
            likeness[prompt] = max(likeness[prompt], by_meaning)
    # The most alike, and of those the newest, comes last and so replaces the others.
    ordered = sorted(marked, key=lambda each: likeness[each[0]], reverse=True)
    return {note: mark for prompt, note, mark in reversed(ordered) if likeness[prompt] >= 1}


@lru_cache(maxsize=2 * _MOST_MARKS)
def _weighted(prompt: str) -> dict[str, float]:
    return {term: general_weight(term) for term in subject_terms(Query.of(prompt).text)}


def _cosine(first: Mapping[str, float], second: Mapping[str, float]) -> float:
    shared = sum(first[term] for term in first.keys() & second.keys())
    return shared / sqrt(sum(first.values()) * sum(second.values())) if shared else 0.0
