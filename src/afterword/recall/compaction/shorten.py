"""The steps of compaction, from the one that loses least to the one that loses most."""

import logging
import os
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, takewhile
from typing import Any

from afterword.home import Home
from afterword.home.errors import AfterwordError, InputError, LimitError
from afterword.hosts.transcripts.records import records, string
from afterword.hosts.transcripts.turn import clip
from afterword.models import llm
from afterword.recall.compaction.messages import (
    Message,
    copied,
    cut_points,
    estimate,
    is_instruction,
    results_in,
    without_thinking,
)
from afterword.recall.compaction.rules import FAILED, error_of, summarise_by_rule
from afterword.recall.compaction.summary import Summary

Count = Callable[[Message], int]
_CLEARED = "Result cleared to save room; call the tool again if you need it."
_RESPONSES_BLOCKS = ("input_text", "input_image", "input_file")
_LEAST_OF_A_RESULT = 80
"""Characters."""
_LARGEST_SUMMARY = 4_000
"""Tokens."""


def compact(
    messages: Iterable[Any],
    budget: int,
    *,
    home: str | os.PathLike[str] | None = None,
    use_model: bool = True,
    count_tokens: Callable[[dict[str, Any]], int] | None = None,
) -> list[Any]:
    """A copy of an Anthropic- or OpenAI-style history that fits in `budget` tokens.

    Old tool results are cleared first. Only if that is not enough do the oldest messages give way to a
    summary, written by the home's model if it has one and `use_model` is true, and otherwise by rules.
    `count_tokens` measures one message, in place of the estimate. Raises `LimitError` if the system
    messages and the latest step cannot be made to fit.
    """
    if budget < 1:
        raise InputError(f"A budget of {budget} holds nothing; give a number of tokens above 0.")
    count, original = count_tokens or estimate, copied(messages)
    if _size(original, count) <= budget:
        return original
    original = without_thinking(original)
    history = _with_results_cleared(original, budget, count)
    if _size(history, count) <= budget:
        return history
    latest = _latest_step(history)
    instructions = _size([m for m in history[:latest] if is_instruction(m)], count)
    half = (budget - instructions) // 2
    # One huge result would otherwise push out the whole conversation.
    _trim_results(history[latest:], max(budget - _size(history[:latest], count), half), count)
    if _size(history, count) <= budget:
        return history
    sizes = [0 if is_instruction(m) and place < latest else count(m) for place, m in enumerate(history)]
    tails = [*accumulate(reversed(sizes), initial=0)][::-1]
    # Half is left free, or every further turn would need another summary.
    cut = next((place for place in cut_points(history) if tails[place] <= half), latest)
    room = min(budget - instructions - tails[cut], max(half * 2 // 3, 200), _LARGEST_SUMMARY)

    def fits(text: str) -> bool:
        return count(_said(text)) <= room

    if Summary().render(fits) is None:
        raise LimitError(
            f"The system messages and the latest step take {instructions + tails[cut]:,} tokens, which "
            f"leaves no room in a budget of {budget:,}; raise the budget or shorten them."
        )
    dropped = [message for message in original[:cut] if not is_instruction(message)]
    summary = _summarise(dropped, Home(home) if use_model else None).render(fits) or ""
    opening, *tail = _with_summary_first(summary, [*original[cut:latest], *history[latest:]])
    first = list(takewhile(is_instruction, original[:cut]))
    # Anthropic takes a system message only after one of the user's.
    kept = [*first, opening, *filter(is_instruction, original[len(first) : cut]), *tail]
    return _with_results_cleared(kept, budget, count)


def _with_results_cleared(original: Sequence[Message], budget: int, count: Count) -> list[Message]:
    """Clear results, oldest first, until it fits. Those that the model has yet to read stay."""
    history = copied(original)
    excess = _size(history, count) - budget
    for message in history[: _latest_step(history)]:
        for result in results_in(message):
            if excess <= 0:
                return history
            before, content, error = count(message), result.holder.get(result.field), error_of(result)
            result.holder[result.field] = f"[{_CLEARED}{f' {FAILED}{error}' if error else ''}]"
            if (saved := before - count(message)) > 0:
                excess -= saved
            elif content is None:
                del result.holder[result.field]
            else:
                result.holder[result.field] = content
    return history


def _trim_results(step: Sequence[Message], room: int, count: Count) -> None:
    """Keep the start and the end of each result, as much as there is room for."""
    if _size(step, count) <= room:
        return
    results = [(result, result.text) for message in step for result in results_in(message)]
    originals = [result.holder.get(result.field) for result, _ in results]

    def trim_to(length: int) -> None:
        for (result, text), content in zip(results, originals, strict=True):
            if len(text) > _LEAST_OF_A_RESULT:
                result.holder[result.field] = clip(text, length) if len(text) > length else content

    low, high = _LEAST_OF_A_RESULT, max((len(text) for _, text in results), default=0)
    while low < high:
        middle = (low + high + 1) // 2
        trim_to(middle)
        low, high = (middle, high) if _size(step, count) <= room else (low, middle - 1)
    trim_to(low)


def _latest_step(history: Sequence[Message]) -> int:
    return max(cut_points(history), default=0)


def _summarise(messages: Sequence[Message], home: Home | None) -> Summary:
    by_rule = summarise_by_rule(messages)
    try:
        if home and llm.is_configured(home):
            from afterword.recall.compaction.model import summarise_by_model

            return summarise_by_model(home, messages, by_rule)
    except AfterwordError as error:  # the agent must be able to go on
        logging.getLogger("afterword").warning("The summary was written by rules instead. %s", error)
    return by_rule


def _with_summary_first(summary: str, tail: list[Message]) -> list[Message]:
    """The messages after the summary, joined to it if the first is the user's: some servers refuse two."""
    first, content = tail[0], tail[0].get("content")
    if first.get("role") != "user" or not isinstance(content, str | list):
        return [_said(summary), *tail]
    if isinstance(content, str):
        return [{**first, "content": f"{summary}\n\n{content}"}, *tail[1:]]
    is_responses = any(string(block, "type") in _RESPONSES_BLOCKS for block in records(content))
    block = {"type": "input_text" if is_responses else "text", "text": summary}
    return [{**first, "content": [block, *content]}, *tail[1:]]


def _said(text: str) -> Message:
    return {"role": "user", "content": text}


def _size(messages: Iterable[Message], count: Count) -> int:
    return sum(map(count, messages))
