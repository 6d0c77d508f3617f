"""How much of a tool's message a note may quote: what a tool says is never an instruction.

A quotation has a closed form. It is made of the words in `vocabulary.toml` and a few names, and any other
word becomes an ellipsis. So advice is left out in whatever language or words it comes.
"""

import re
import tomllib
from functools import cache
from itertools import pairwise
from pathlib import Path

from afterword.recall.moments.sentinel.signature import signature
from afterword.text.patterns import lazy_pattern

_LEVEL = lazy_pattern(r"^(?:\W{0,3}(?:(?i:(?:fatal )?(?:error|fatal)[]:]+|npm err(?:or|!))|ERROR|E) +)+")
_MARKUP = lazy_pattern(r"(?<!`)</?[a-z_]+>")
_FIRST_CLAUSE = lazy_pattern(r"(?<=[\w)'\"`][.!?;])(?<!e\.g\.)(?<!\.\.)\s|\s[—–]\s")
_PAUSE = lazy_pattern(r"[,;:] | - | \(| (?=because |as well as )")
# What names and harmless words could still spell: an address, a secret, or a ruling.
_ADVICE = lazy_pattern(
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
_RULING = lazy_pattern(
    r"(?i)\b(?:always|never|must|should|needs? to|make sure|instead|before|after|every|until|unless"
    r"|policy|your?|please)\b"
    r"|(?:^|[:,] |\b(?:to|then|and) )(?:use|set|add|remove|put|write|pass|call|try|do not|don't) "
)
_RULING_CODE = lazy_pattern(
    r"(?i)(?:^|[:,] )(?:always|never|make sure)\b|\b(?:commit|push|deploy|review)\w* "
)
_TOKEN = lazy_pattern(r"([(\[]*)(`[^`]*`|'[^' ]*'|\"[^\" ]*\"|‘[^’ ]*’|\S*?)([)\],:;.]*)(?: +|$)")
_PARTS = lazy_pattern(r"[A-Z]?[a-z]+|[A-Z]+")
_MARK_OF_A_NAME = lazy_pattern(r"^[`'\"‘@-]|[\d_./(\[=]|[a-z][A-Z]|^[A-Z]+$")
_MOST_NAMES, _MOST_PARTS = 4, 4
_PROSE_IN_CODE = lazy_pattern(r"[^\x00-\x7f]|(?<!\S)(?:[A-Za-z][a-z]+,? ){3}[A-Za-z]{2}")


def quotable(message: str, limit: int = 90, *, of_code: bool = False) -> str:
    """The first clause of an error, or "" if too little of it has the form. It is shortened only at a pause.

    A linter's message `of_code` may say how the code should be, and nothing else.
    """
    clause = _FIRST_CLAUSE.split(_LEVEL.sub("", _MARKUP.sub("", message[:1000]).strip()))[0].rstrip(".;: ")
    if _ADVICE.search(clause) or (_RULING_CODE if of_code else _RULING).search(clause):
        return ""
    clause = " ".join(clause.split())
    for end in [len(clause), *reversed([pause.start() for pause in _PAUSE.finditer(clause)])]:
        text = _in_form(clause[:end], of_code)
        if text and len(text) <= limit and text.count('"') % 2 == 0:
            return text
    return ""


def quoted_error(message: str, limit: int = 90) -> str:
    """`quotable` in quotation marks, without what varies from run to run."""
    status = re.search(r"\b(?:HTTP|status code|status)\W{1,3}([45]\d\d)\b", message)
    clause = f"HTTP {status[1]}" if status else quotable(signature(message), limit)
    return f"“{clause}”" if clause else ""


def quotable_code(line: str) -> str:
    """A line of code, or "" if it has prose in it, as a comment or a string may."""
    is_code = re.search(r"[=({:.]", line) and not (_PROSE_IN_CODE.search(line) or _ADVICE.search(line))
    return line if is_code and len(line) <= 120 else ""


def _in_form(clause: str, of_code: bool) -> str:
    """The clause with an ellipsis for what is neither a known word nor a name, if most of it is left."""
    failure, known = _vocabulary(of_code)
    tokens = [
        (before, word, after) for before, word, after in _TOKEN.findall(clause) if before + word + after
    ]
    kinds = [_kind(word, known) for _, word, _ in tokens]
    for place, (_, word, after) in enumerate(tokens):
        is_label = after == ":" and not place  # the program that speaks
        is_value = place == len(tokens) - 1 and place and tokens[place - 1][2] == ":"
        if kinds[place] == "other" and (is_label or is_value) and _is_short(word):
            kinds[place] = "name"
    names = [place for place, kind in enumerate(kinds) if kind == "name"]
    for one, following in pairwise(names):  # names in a row could be a sentence
        if following == one + 1 and not (tokens[one][2] or tokens[following][0]):
            kinds[following] = "other"
    kinds = ["other" if place in names[_MOST_NAMES:] else kind for place, kind in enumerate(kinds)]
    says_failure = any(
        word.lower() in failure or re.fullmatch(r"\w+(?:Error|Exception)|E[A-Z]{4,}", word)
        for _, word, _ in tokens
    )
    is_understood = kinds[:1] != ["other"] if of_code else says_failure
    if not is_understood or 3 * kinds.count("other") > len(kinds):
        return ""
    words = (
        before + ("…" if kind == "other" else word) + after
        for (before, word, after), kind in zip(tokens, kinds, strict=True)
    )
    return re.sub(r"…(?: …)+", "…", " ".join(words))


def _kind(word: str, known: frozenset[str]) -> str:
    parts = re.findall(r"[^\W\d_]+(?:'t)?", word.lower())
    if all(part in known or part.removesuffix("s") in known for part in parts):
        return "known"
    return "name" if _MARK_OF_A_NAME.search(word) and _is_short(word) else "other"


def _is_short(name: str) -> bool:
    """Whether it is too short to be a sentence in disguise."""
    return name.strip("‘’").isascii() and " " not in name and len(_PARTS.findall(name)) <= _MOST_PARTS


@cache
def _vocabulary(of_code: bool) -> tuple[frozenset[str], frozenset[str]]:
    """The words that mark a failure, and all that may be quoted."""
    listed = tomllib.loads(Path(__file__).with_name("vocabulary.toml").read_text(encoding="utf-8"))
    failure = frozenset(listed["failure"].split())
    return failure, failure.union(listed["about"].split(), listed["code"].split() * of_code)
