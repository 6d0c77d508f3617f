"""The short pieces of a chunk that a question could ask for, each with the ways to ask."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

SMALL_WORDS = frozenset(
    """a an the this that these those my our your their its his her some any each every all no another other
    i we you they it he she me us them who which what when where why how there here
    is are was were be been being am do does did have has had can could will would should must may might
    of in on at to for from by with as into about over under via per than between through without within
    and or but if so because then while not also just only very more most now please like such""".split()  # noqa: SIM905
)
_UNITS = "second|minute|hour|day|week|month|year"
_NAMES = "Who|Where|Which tool|Which service|Which team|Which site|Which library|Which page|Which system"
_CODE = "Which command|Which method|Which function|Which option|Which setting|Which parameter|Which tool"
_NUMBERS = "How many|How many|What value|What number|What size|What limit"
_MEMBERS = "Which method|Which function|Which setting|Which property|Which field"
# The first shape that fits says how a span is asked for.
_SHAPES = [
    (re.compile(shape), openings.split("|"))
    for shape, openings in {
        rf"(?i).* ({_UNITS})s?": "How long|How often|How soon|When",
        r"(?i).*(day|\d ?[ap]m|\d:\d\d)|(19|20)\d\d(-\d\d)*": "When|What time|On what date",
        r"v?\d+(\.\w+)+": "Which version|Which release|What value",
        r"[$£€].*\d.*|.*%": "How much|What share|What amount",
        r"\d.*|(?i:two|three|four|five|six|ten)": _NUMBERS,
        r"--?\w.*": "Which flag|Which option|Which argument",
        r"#\S+": "Which channel|Which Slack channel|Where|Which tag",
        r"\S+@\S+": "Which address|Which email|Who",
        r"\S+\.(com|org|io|gov|uk|net)\S*": "Which domain|Which site|Which URL|Where",
        r"\S*\.[a-z]{2,4}|\S*/\S*": "Which file|Which path|Which directory|Where",
        r"[A-Z\d]+_[A-Z\d_]+": "Which environment variable|Which variable|Which constant",
        r"(?i)<?(ctrl|cmd|alt|shift|c-)\b.*": "Which shortcut|Which keys|Which keystroke",
        r"\w+(-\w+)+": "Which package|Which repository|Which role|Which resource|Which tool|What name",
        r"\S*(\(\)|\w[_.#:]+\w|[a-z][A-Z])\S*": _MEMBERS,
    }.items()
]
# For each kind: how it is found, how often it is wanted, and how to ask when its shape says nothing.
_KINDS = [
    (re.compile(pattern), weight, openings.split("|"))
    for pattern, weight, openings in (
        (r"(?<!\w)`([^`{\s][^`{]{0,39})`(?!\w)", 10, _CODE),
        (r"^\**[\w -]{2,40}?\**:\** (\w.{0,30}?)\.?$", 4, "What is the"),
        (r"(?:\*\*|(?<!\S)[\"“_])(\w[^*\"”_:]{1,30}):?(?:\*\*|[\"”_](?!\w))", 4, "What|What name|Which term"),
        (r"\[(\w[^\]`]{1,30})\][(\[]", 3, _NAMES),
        (rf"(?<![\w./:#-])([$£€]?\d(?:[\d.,:/-]*\d)?\w*%?(?: (?:\w+ )?(?:{_UNITS})s?)?)", 5, "What"),
        (rf"\b((?:two|three|four|five|six|ten)(?: (?:{_UNITS})s)?)\b", 4, "What"),
        (r"(?<![^\s\"'(=\[])((?:--?|#|/)[a-zA-Z][\w/-]+|\w+(?:[_./:@-]+\w+)+|[a-z]+[A-Z]\w+)", 4, _CODE),
        (r"(?<=[\w,:] )([A-Z]\w+(?: [A-Z\d]\w*){0,3})(?![\w.-]\w)", 4, _NAMES),
        (r"^([A-Z]\w+(?: [A-Z]\w+){0,2})(?= is | are | has |:| - | \(| \w+s )", 2, _NAMES),
        (
            r"^(?:\$ |sudo )*([a-z][\w-]+(?: -{0,2}[a-z][\w-]*)?)(?: [^a-z].*)?$",
            3,
            "Which command|Which tool",
        ),
        (
            r"\b(?:an?|the|use|using|called|by|with|as) ((?:[a-z]{3,} )?[a-z]{3,})(?=[.,;]|$| \w{2,4} )",
            1,
            "What",
        ),
    )
]
_TARGET = re.compile(r"(?<=\])\([^)]*\)?")
_ADDRESS = re.compile(rf"{_TARGET.pattern}|https?://\S+")


@dataclass(frozen=True)
class Span:
    """A place in a chunk's text."""

    start: int
    end: int
    weight: float
    openings: list[str]
    """Words that a question about it could begin with."""


def spans(text: str) -> Iterator[Span]:
    """Code, values, names and short phrases. None is part of a link's address or of a likelier span."""
    taken = [found.span() for found in _ADDRESS.finditer(text)]
    for pattern, weight, openings in _KINDS:
        for found in pattern.finditer(text):
            (start, end), value = found.span(1), found[1]
            edges = set(value.lower().split()[:1] + value.lower().split()[-1:])
            if not edges or edges & SMALL_WORDS or any(start < last and first < end for first, last in taken):
                continue
            taken.append((start, end))
            shaped = next((ways for shape, ways in _SHAPES if shape.fullmatch(value)), openings)
            yield Span(start, end, weight, shaped)


def plain_words(text: str) -> list[str]:
    """The words of a text, without markup and the addresses of links."""
    return re.findall(r"[^\W_]+(?:['./_-]+[^\W_]+)*", _ADDRESS.sub(" ", text))


def without_targets(text: str) -> str:
    """The text with blanks where its links lead, so that every other character keeps its place."""
    return _TARGET.sub(lambda found: " " * len(found[0]), text)
