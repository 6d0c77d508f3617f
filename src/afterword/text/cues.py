"""The English words by which a sentence is known for a rule, a decision or an open problem."""

import re

from afterword.text.patterns import lazy_pattern
from afterword.text.sentences import sentences

_ALWAYS_OR_NEVER = r"always|never|do not|don['’]?t"
_DECIDING = (
    r"decid\w+|decision|agreed|chosen?|settled on|opted|go(?:ing)? with|switch(?:ed|ing) to|instead of"
    r"|rather than|root cause|from now on|(?:(?:we|i)(?:['’]ll| will)|let['’]?s) (?:use|keep|stick)"
)


def _any_of(*cues: str) -> re.Pattern[str]:
    return lazy_pattern(rf"\b(?:{'|'.join(cues)})\b", re.IGNORECASE)


RULE = _any_of(_ALWAYS_OR_NEVER, "must")
WISH = _any_of(_ALWAYS_OR_NEVER, "prefer|i (?:like|want|hate)")
DECISION = _any_of(_DECIDING)
INSTRUCTION = _any_of(
    _ALWAYS_OR_NEVER, _DECIDING, "must|only|no longer|instead|make sure|keep|avoid|actually"
)
"""Wide enough to rank a person's messages by, and too wide to pick sentences with."""
OPEN_PROBLEM = lazy_pattern(
    r"\b(?:todo|fixme|unresolved|unfixed|not (?:yet )?fixed|(?:open|known|remaining) (?:bug|issue|problem)s?"
    r"|still (?:fail|broken|crash|leak|flak|open|need|does ?n|wrong)\w*)\b|^\W{0,4}bug:",
    re.IGNORECASE,
)


def prose(text: str) -> str:
    """A message less its code blocks and bold marks."""
    return " ".join(text.split("```")[::2]).replace("**", "")


def decisions(text: str, *, is_users: bool = False) -> list[str]:
    """The sentences of a message that settle something. A user's rules count among them."""

    def has_cue(part: str) -> bool:
        return bool(DECISION.search(part) or (is_users and RULE.search(part)))

    if not has_cue(text):
        return []
    found = (sentence.strip("-* ") for sentence in sentences(prose(text)) if not sentence.startswith("#"))
    fewest_words = 2 if is_users else 4  # an agent's "Decision made." says nothing
    return [s for s in found if has_cue(s) and len(s.split()) >= fewest_words and not s.endswith(("?", ":"))]


def open_problems(text: str) -> list[str]:
    """The sentences of a message that say something is still to do or still broken."""
    return [sentence for sentence in sentences(text) if OPEN_PROBLEM.search(sentence)]
