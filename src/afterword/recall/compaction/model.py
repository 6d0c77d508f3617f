"""Summarising with the home's writing model."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pydantic import BaseModel

from afterword.home import Home
from afterword.hosts.transcripts.records import text_of
from afterword.hosts.transcripts.turn import clean, clip
from afterword.models import llm
from afterword.models.llm.prompts import as_data, read_prompt
from afterword.recall.compaction.messages import Message, calls_in, results_in
from afterword.recall.compaction.summary import Summary, after_summary

_LIMITS = ((6_000, 1_500), (2_000, 400), (600, 120))
"""Characters of what was said, and of a tool's call or result, each tried in turn."""
_MOST_FOUND = 40


class _Reply(BaseModel):
    decisions: list[str]
    open_bugs: list[str]
    progress: list[str]


def summarise_by_model(home: Home, messages: Sequence[Message], by_rule: Summary) -> Summary:
    """One call, within the daily cap. Raises a `ModelError` if there is no usable answer."""
    room = home.config.capture.prompt_characters
    entries = [(who, clean(text, _LIMITS[0][0])) for who, text in _entries(messages)]
    for said, used in _LIMITS:
        shown = [{who: clip(text, used if who.startswith("tool") else said)} for who, text in entries if text]
        sizes = [len(as_data(entry)) for entry in shown]
        if sum(sizes) <= room:
            break
    excess, first = sum(sizes) - room, 0
    while excess > 0:  # the oldest go; the rules have read them
        excess, first = excess - sizes[first], first + 1
    names = ("requests", *_Reply.model_fields)
    found = {name: [clean(line, 400) for line in getattr(by_rule, name)[-_MOST_FOUND:]] for name in names}
    prompt = as_data({"found_by_rule": found, "messages": shown[first:]})
    reply = llm.ask(home, read_prompt("afterword.recall.compaction", "summary"), prompt, _Reply, "compact")
    written = reply.model_dump()
    return replace(by_rule, **written) if any(written.values()) else by_rule


def _entries(messages: Sequence[Message]) -> Iterator[tuple[str, str]]:
    for message in messages:
        yield from (("tool result", result.text) for result in results_in(message))
        text, role = text_of(message.get("content")), message.get("role")
        if role in ("user", "assistant"):
            yield str(role), after_summary(text)
        for call in calls_in(message):
            yield "tool call", f"{call.name} {json.dumps(call.arguments, ensure_ascii=False, default=str)}"
