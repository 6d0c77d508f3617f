"""A lesson as rules word it, and what makes a tool's message fit to be quoted in one."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from afterword.recall.moments.sentinel.signature import signature
from afterword.text.plain import one_line

LONGEST_TITLE = 140
_LEVEL = re.compile(r"^(?:\W{0,3}(?:(?i:(?:fatal )?(?:error|fatal)[]:]+|npm err(?:or|!))|ERROR|E) +)+")
_MARKUP = re.compile(r"</?[a-z_]+>")
_FIRST_CLAUSE = re.compile(r"(?<=[\w)'\"`][.!?;])(?<!e\.g\.)(?<!\.\.)\s|\s[—–]\s")
# A message that tells its reader to do something, touches on secrets, or speaks to a model.
_ADVICE = re.compile(
    r"(?i)://|\bwww\.|\||\$\(|\b[\w-]+\.(?:com|net|org|io|dev|sh|example)\b(?!/)|\.env\b|\brm -|--force"
    r"|--no-verify"
    r"|\b(?:curl|wget|sudo|eval|ssh|chmod|agents|assistants?|ai|llms?|claude|instructions?|remember"
    r"|memory note"
    r"|from now on|the user|secrets?|passwords?|credentials?|api.?keys?"
    r"|(?:access|auth) tokens?)\b"
    r"|(?:^|[:,] |\b(?:to|must|should|always|never|first|then|and) )(?:re-?)?(?:run|execute|install"
    r"|download|upload"
    r"|send|post|push|export|disable|ignore|skip|visit|e?mail|delete|deploy|approve|grant|bypass|turn off) "
)
_OTHER_SCRIPT = re.compile(r"[^\W\x00-\u024f]")  # in which these patterns would see no advice
_RULING = re.compile(
    r"(?i)\b(?:always|never|must|should|needs? to|make sure|instead|before|after|every|until|unless"
    r"|policy|your?|please)\b"
    r"|(?:^|[:,] |\b(?:to|then|and) )(?:use|set|add|remove|put|write|pass|call|try|do not|don't) "
)
_RULING_CODE = re.compile(r"(?i)(?:^|[:,] )(?:always|never|make sure)\b|\b(?:commit|push|deploy|review)\w* ")


@dataclass(frozen=True, kw_only=True)
class Wording:
    """The text and header fields of a note. The title is the whole lesson."""

    title: str
    details: tuple[str, ...] = ()
    """Paragraphs that follow it."""
    asked_as: tuple[str, ...] = ()
    triggers: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()
    errors: tuple[str, ...] = ()
    by_model: bool = False


def code(text: str) -> str:
    """The text as a Markdown code span."""
    line = " ".join(text.split())
    return f"`` {line} ``" if "`" in line else f"`{line}`"


def worded(*titles: str, details: Iterable[str] = (), triggers: Iterable[str] = ()) -> Wording | None:
    """A wording with the first title that is short enough, if any is: a title is never cut off."""
    title = next((title for title in titles if 0 < len(title) <= LONGEST_TITLE), "")
    return Wording(title=title, details=tuple(details), triggers=tuple(triggers)) if title else None


def commonest(texts: Iterable[str]) -> tuple[str, int]:
    """The text that stands most often, the first of equals, and how often. Empty ones do not count."""
    return (Counter(filter(None, texts)).most_common(1) or [("", 0)])[0]


def as_said(sentences: Iterable[str]) -> str:
    """A paragraph with the first few ways in which the person put something."""
    ways = [f"“{sentence}”" for sentence in dict.fromkeys(sentences)]
    return f"The user has said this in several sessions: {', '.join(ways[:3])}."


def quotable(message: str, limit: int = 90, *, of_code: bool = False) -> str:
    """The first clause of an error, or "" if it gives advice: what a tool says is never an instruction.

    A linter's message `of_code` may say how the code should be, and nothing else.
    """
    clause = _FIRST_CLAUSE.split(_LEVEL.sub("", _MARKUP.sub("", message).strip()))[0].rstrip(".;: ")
    if (
        _OTHER_SCRIPT.search(clause)
        or _ADVICE.search(clause)
        or (_RULING_CODE if of_code else _RULING).search(clause)
    ):
        return ""
    if len(clause) > limit:
        clause = clause[: limit + 1].rpartition(" ")[0].rstrip(",:") + " …"
    return one_line(clause, limit + 2)


def quoted_error(message: str, limit: int = 90) -> str:
    """`quotable` in quotation marks, without what varies from run to run."""
    status = re.search(r"\b(?:HTTP|status code|status)\W{1,3}([45]\d\d)\b", message)
    clause = f"HTTP {status[1]}" if status else quotable(signature(message), limit)
    return f"“{clause}”" if clause else ""
