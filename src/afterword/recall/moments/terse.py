"""Prompts that are too short to say what they are about, and lean on what the agent said last."""

import os
import re
from pathlib import Path

from afterword.hosts import transcripts
from afterword.hosts.events import HookEvent
from afterword.text.cues import prose
from afterword.text.patterns import lazy_pattern
from afterword.text.sentences import sentences

_MOST_WORDS = 6
_CLOSING_CHARACTERS = 240
_AGREES = lazy_pattern(
    r"\W*(?:y|yes|yea|yeah|yep|yup|sure|ok|okay|please|go|do|let'?s|proceed|sounds good|ja|oui|s[íi])\b",
    re.IGNORECASE,
)
_POINTS = lazy_pattern(r"\b(?:it|them|those|these|both|all|more|again|that one|the rest)\b", re.IGNORECASE)
_DECLINES = lazy_pattern(r"\b(?:no|nope|nah|not|don'?t|never|stop|wait|thanks?)\b", re.IGNORECASE)


def with_last_words(event: HookEvent) -> str:
    """The close of the agent's last message and then the prompt, or "" if the prompt does not lean on it.

    "Yes" takes up only an offer or a question. "Fix them" points at whatever was said.
    """
    prompt = event.prompt.strip()
    if len(prompt.split()) > _MOST_WORDS or _DECLINES.search(prompt):
        return ""
    if not (event.last_words or os.path.isfile(event.transcript)):
        return ""
    points = _POINTS.search(prompt)
    if not points and not _AGREES.match(prompt):
        return ""
    last_words = event.last_words or transcripts.last_message(Path(event.transcript), event.host)
    closing = sentences(prose(last_words)[-4 * _CLOSING_CHARACTERS :])[-2:]
    offers = [sentence for sentence in closing if sentence.endswith(("?", "？"))]
    said = " ".join(offers or (closing if points else ()))[-_CLOSING_CHARACTERS:]
    return f"{_without_opening(said)}\n{prompt}" if said else ""


def _without_opening(offer: str) -> str:
    """ "Commit this?" for "Would you like me to commit this?", as a person would have asked for it."""
    return re.sub(r"(?i)^.{0,30}?\b(?:(?:want|like) me to|(?:shall|should) (?:I|we)|ready to) ", "", offer)
