"""Judging a value by its looks: generated, chosen by a person, or only standing in for a secret."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

REDACTED = "[redacted]"
Span = tuple[int, int]

QUOTED_OR_BARE = (
    r"""(?:\\?"(?P<double>[^"\n]{1,4000}?)\\?"|'(?P<single>[^'\n]{1,4000}+)'"""
    r"""|(?P<bare>[^\s"'`\\]{1,4000}+))"""
)
"""One word of a command line. `word_span` reads it."""

_FOLLOWERS = (
    "a:bcdfgiklmnprstuvwxyz b:aceijlorsuy c:acehiklmorstuy d:abdeilnorstuy e:abcdefgiklmnopqrstuvwxy "
    "f:aefilorstu g:aeghilnorsu h:aeiortu i:abcdefgklmnoprstvxz j:aeosu k:aeilnsw l:acdefilnopstuy "
    "m:abdeilmopstuy n:acdefgiklnopstuvy o:abcdefgiklmnoprstuvwxy p:adehiloprstuy q:lu "
    "r:abcdefgiklmnoprstuvwy s:acefghiklmnopqrstuwy t:acdefhilmnoprstuwy u:abcdefgilmnoprst v:aeio "
    "w:adehinors x:aceipt y:eimnopst z:aeio"
)
"""The letters that commonly follow each letter in English words and identifiers."""
_COMMON_PAIRS = frozenset(row[0] + letter for row in _FOLLOWERS.split() for letter in row[2:])
_STAND_IN = (
    r"\$[A-Z_][A-Z0-9_]*(?![a-z\d$])|\$[a-z_][A-Za-z_]*\d?(?![\w$@!#%*^])|\$[{(]|\$\d\W?$|%[\w(]*\)?[s%]\W?$"
    r"|<[^<>]*>|<[A-Za-z_%=-]+$|\{[{%\w.\[\]'-]*(?:\}|$)|#\{|\[[\w .-]*(?:\]|$)|@[a-z_-]+$|![A-Za-z]+$"
    r"|(?:~|\.{1,2})/|/(?:[a-z._-][a-z\d._-]*|Users|Library)/|[A-Za-z]:\\|[a-z][a-z\d+]*://|(?:arn|urn|vault):"
    r"|ENC[\[(]|[\w./-]+\.(?:json|ya?ml|pem|key|txt|env|p8|p12|crt|pub|gpg|enc|toml|jks|[jt]sx?|py|go|md)\b"
)
_FILLER = (
    r"(?i)\[redacted|xxxx|\*\*\*|\.\.\.|…|•|(?<![a-z\d])(?:your|example|placeholder|dummy|fake|sample|redacted"
    r"|insert|todo|mock|not.?a?.?real|goes.?here)(?-i:(?![a-z]))"
    r"|^tbd$|(?:change|replace).?(?:me|this|it|with)|[_-]here$"
)
_CODE = r"[A-Za-z_$][\w$]*(?:(?:\??\.|::|->)[A-Za-z_$][\w$]*)*(?:[(\[<]|!\()"
_REFERENCE = r"[&*]?[A-Za-z_$][\w$-]*(?:(?:\??\.|::|->|/)[A-Za-z_$][\w$-]*)+!?$|[A-Z][A-Z\d]*(?:_[A-Z\d]+)+$"
_TERMS = (
    r"(?i)(?:argon2(?:id?|d)?|base(?:32|58|64)(?:url)?|sha-?\d+|md5|pbkdf2|utf-?\d+|aes-?\d+|rsa-?\d+|[her]s\d{3}"
    r"|ed25519|x\.?509|oauth2|[2m]fa|1password|auth0|k8s|u?int\d+|v\d+|\d+\+?(?:-?[a-z]{1,10})?)(?:[-_/].*)?"
)


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Compiled on first use: most processes that import this package never redact."""
    return re.compile(source, re.ASCII)


def matches(source: str, text: str) -> Iterator[re.Match[str]]:
    """Each match of a pattern."""
    return pattern(source).finditer(text)


def word_span(match: re.Match[str]) -> Span:
    """Where the word that `QUOTED_OR_BARE` matched stands, without its quotes."""
    return max(match.span(name) for name in ("double", "single", "bare"))


def words_of(name: str) -> list[str]:
    """`apiKey2` and `API_KEY_2` as `api`, `key`."""
    return [word.lower() for word in pattern(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+").findall(name)]


def is_stand_in(value: str) -> bool:
    """Whether it is a variable, path or placeholder, which says where a secret is or goes."""
    return (
        bool(pattern(_STAND_IN).match(value) or pattern(_FILLER).search(value, 0, 80)) or len(set(value)) < 3
    )


def is_code(value: str) -> bool:
    """Whether it is a call, an attribute or a constant's name."""
    found = pattern(_CODE).match(value) or pattern(_REFERENCE).match(value)
    if found is None or is_generated(found[0], 6):
        return False
    return found.end() > 6 or not is_generated(value, 10)


def is_generated(value: str, length: int) -> bool:
    """Whether it is this long, and too unlike words and numbers for a person to have made it up."""
    if len(value) < length:
        return False
    if pattern(r"[0-9a-fA-F]{16}|[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}").search(value):
        return len(set(value)) > 6
    odd = [_oddness(*pair) for run in pattern("[A-Za-z0-9]+").findall(value[:64]) for pair in pairwise(run)]
    counted = [weight for weight in odd if weight is not None]
    counted += [1] * len(pattern(r"[A-Za-z\d][!@#$%^&*][A-Za-z\d]").findall(value[:64]))
    return sum(counted) >= 3.5 and sum(counted) >= 0.33 * len(counted)


def is_chosen(value: str) -> bool:
    """Whether it looks like a password and unlike a word: letters mixed with digits or signs."""
    is_mixed = pattern("[A-Za-z]").search(value) and pattern(r"\d|[@#$%^]|.[&*+]|[!?~].").search(value)
    return len(value) >= 6 and bool(is_mixed) and not pattern(_TERMS).fullmatch(value)


def is_password(value: str) -> bool:
    """Whether a value that stands where only a password can stand is a real one."""
    generic = (
        r"(?i)(?:my|the|db|new|old|user|test|some)?[_-]?(?:pass(?:w(?:or)?d)?|pwd?|secret|token|key|value)"
    )
    is_generic = pattern(generic).fullmatch(value) or pattern(r"[A-Z]+(?:_[A-Z]+)+").fullmatch(value)
    return len(value) >= 4 and not is_generic and not is_stand_in(value)


@cache
def _oddness(first: str, second: str) -> float | None:
    if first.isdigit() or second.isdigit():
        return None if first.isdigit() and second.isdigit() else 1
    if first.islower() and second.isupper():
        return 0.7
    return 0 if (first + second).lower() in _COMMON_PAIRS else 1
