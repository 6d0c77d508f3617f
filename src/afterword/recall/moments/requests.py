"""Prompts that ask about earlier sessions, told by their wording. Mostly English."""

import re

from afterword.text.patterns import lazy_pattern

_LONGEST = 300  # a longer prompt brings its own task

_WE = r"(?:we|i|you|it|things)"
_EARLIER = (
    r"(?:yesterday|last (?:time|night|week)|(?:the|our|my|your) (?:last|previous|prior|earlier) "
    r"(?:session|conversation|chat)|(?:last|previous) session)"
)
_RESUME = r"(?:continue|carry on|resume|pick (?:it |this |things )?(?:back )?up|keep going|go on|finish)"
_GOING_ON = lazy_pattern(
    rf"\bwhere {_WE}(?:'d| had| have)? (?:left|stopped)\b(?: (?:it|things))?(?: off\b|\W*$| {_EARLIER})"
    rf"|\bwhere (?:did|had) {_WE} (?:leave (?:it |things )?off|left off|get to|(?:stop|leave it)\W*$)"
    rf"|\bwhere (?:were we|was i)\W*(?:$|{_EARLIER})|\b{_RESUME} (?:from )?where (?:we were|i was)\b"
    r"|\bwhat (?:were we|was i|were you) (?:last )?(?:working on|doing)(?: last)?\W*$"
    r"|^\W*(?:(?:please|ok|okay|let's|lets)\W+)*(?:continue|carry on|resume|keep going)(?:\W+please)?\W*$"
    r"|\bwo wir (?:\w+ )?(?:aufgehört|stehen ?geblieben)|\boù (?:on|nous) (?:s'est|nous sommes|en éta?i)"
    r"|\bdonde (?:lo dejamos|nos quedamos)|\bгде мы остановились|继续上次|前回の続き",
)
_LAST_SESSION = lazy_pattern(
    rf"\b(?:{_RESUME}|left off|leave off|catch me up|recap)\b.{{0,40}}?\b{_EARLIER}"
    rf"|\bwhat (?:were we|was i|did we|did i) (?:working on|work on|doing|do) (?:in )?{_EARLIER}",
)
# Every wording above has one of these. They spare a hook with no service the compiling of both patterns.
_GOING_ON_CUES = ("where", "what w", "continue", "carry on", "resume", "keep going", "wo wir", "donde")
_EARLIER_CUES = ("yesterday", "last ", "previous", "prior", "earlier")
_ABOUT_THE_PAST = lazy_pattern(
    r"\b(?:what (?:else )?(?:do|did) (?:you|we) (?:already |still )?"
    r"(?:know|remember|recall|learn) (?:about|of)"
    r"|(?:do|can) you (?:remember|recall)(?: anything about| (?:how|when|why|what) (?:we|i|you))?"
    r"|(?:how|why|when|where|what) did (?:we|i)|how did you(?=.*\b(?:last|before))"
    r"|how (?:have we|were we able to)|have we (?:ever|already|previously)|remind me (?:how|what|why|about))"
    r"\b(?P<subject>[^?!\n]+)",
)
# When it was, and verbs that an account of the work need not use.
_BESIDE_THE_SUBJECT = lazy_pattern(
    rf"\b(?:(?:in )?{_EARLIER}|last \w+|before|previously|earlier|again|the other day|back then|so far"
    r"|did|do|about|end(?:ed)? up|(?:decid|choo?s|(?:re)?solv|handl|manag)(?:e|ed|ing)|pick(?:ed)?"
    r"|dealt?|say|said|figured? out|sort(?:ed)? out|our|my)\b",
)


def asks_to_go_on(prompt: str) -> bool:
    """Whether a prompt says to carry on, as "continue where we left off" does."""
    may_be = _has_any(prompt, _GOING_ON_CUES) or not prompt.isascii()
    return (may_be and _found(_GOING_ON, prompt) is not None) or names_last_session(prompt)


def names_last_session(prompt: str) -> bool:
    """Whether it says outright that the work to carry on is another session's."""
    return _has_any(prompt, _EARLIER_CUES) and _found(_LAST_SESSION, prompt) is not None


def past_subject(prompt: str) -> str:
    """The X of "what do you know about X" or "how did we do X", or "" for any other prompt."""
    found = _found(_ABOUT_THE_PAST, prompt)
    return " ".join(_BESIDE_THE_SUBJECT.sub(" ", found["subject"]).split()) if found else ""


def _has_any(prompt: str, cues: tuple[str, ...]) -> bool:
    return any(cue in prompt[:_LONGEST].lower() for cue in cues)


def _found(pattern: re.Pattern[str], prompt: str) -> re.Match[str] | None:
    # In lower case, since a pattern that ignores case is slow to compile.
    return pattern.search(prompt.lower().replace("’", "'")) if len(prompt) <= _LONGEST else None
