"""Credentials with no name of their own, in places that hold nothing else: URLs, headers, known files."""

from collections.abc import Callable, Iterator

from afterword.text.secrets.values import (
    Span,
    is_chosen,
    is_generated,
    is_password,
    is_stand_in,
    matches,
    pattern,
)

_Q = r"""\\?["']"""
_IN_QUOTES = rf"""{_Q}(?P<secret>[^"'\n\\]{{1,200}}+){_Q}"""
_PLAIN_COOKIES = r"(?i)_ga|_gid|_gcl|_fbp|_hj|ajs_|utm_|optanon"


def _is_token(value: str) -> bool:
    return is_generated(value, 12) and not is_stand_in(value)


def _is_chosen(value: str) -> bool:
    return (is_chosen(value) or is_generated(value, 8)) and not is_stand_in(value)


def _is_encoded(value: str) -> bool:
    return len(value) >= 8 and len(value) % 4 == 0 and (value.endswith("=") or is_generated(value, 8))


_PLACES: tuple[tuple[str, str, Callable[[str], bool]], ...] = (
    (
        "://",
        r"://(?P<user>[^\s:/\"'<>]{0,100}+):(?!\d{1,5}(?:[/?#,\s\"']|$)|(?P=user)@)"
        r"(?P<secret>[^\s/\"'\\]{1,300}|[^\s@\"'\\]{1,100})@(?=[\w\[$({/<])",
        is_password,
    ),
    ("://", r"://(?P<secret>[\w.~%+=-]{16,300}+)(?::(?:x-oauth-basic|x)?)?@", _is_token),
    ("@tcp(", r"\w:(?P<secret>[^\s:\"']{1,100})@tcp\(", is_password),
    ("jdbc:oracle", r"jdbc:oracle:\w+:\w+/(?P<secret>[^\s@]{1,100}+)@", is_password),
    ("bearer ", r"(?i)bearer +(?P<secret>[\w.~+/=|:%-]{12,}+)", _is_token),
    ("basic ", r"\b(?:Basic|BASIC) (?P<secret>[A-Za-z0-9+/]{6,}+={0,2})", _is_encoded),
    (
        "authorization",
        rf"(?i)authorization{_Q}?[:=,] ?{_Q}?(?!AWS4)[\w-]{{2,20}} (?P<secret>[\w.~+/=|:%-]{{8,}}+)",
        _is_chosen,
    ),
    ("identified ", rf"(?i)identified (?:with \w+ )?by {_IN_QUOTES}", is_password),
    ("identified ", r"(?i)identified by (?P<secret>[\w#$!@]{6,100}+)", is_chosen),
    ("password '", rf"(?:PASSWORD|(?i:with|encrypted|login) password) {_IN_QUOTES}", is_password),
    (
        "auth|.login(|credential",
        r"(?:[Aa]uth(?:entication)?(?: ?= ?)?|\.login|Credentials?|\.authenticate)"
        rf"""\({_Q}[^"'\n]{{1,100}}+["'], ?{_IN_QUOTES}""",
        is_password,
    ),
    ("login ", r"\blogin \S{1,100}+\s++password (?P<secret>\S{6,200}+)", lambda v: not is_stand_in(v)),
    (
        ":5432:|:6432:|:5433:|:5439:|:*:",
        r"(?m)(?:^|\\n|[→\t])[\w.*-]{1,100}+:(?:\d{4,5}|\*):[\w*-]++:[\w*-]++:(?P<secret>[^\s\\]++)",
        is_password,
    ),
    (":$", r"\w:(?P<secret>\$(?:apr1|2[aby]|[156y])\$[\w./$=]{20,}+)", bool),
    ('"kty', rf"{_Q}(?:d|p|q|dp|dq|qi|k){_Q}: ?{_Q}(?P<secret>[\w-]{{20,}}+)", _is_token),
    ("\ttrue\t|\tfalse\t", r"\t(?:TRUE|FALSE)\t\d++\t\S++\t(?P<secret>\S++)", _is_token),
    ("auth ", r"\bAUTH (?:[a-z]{1,20} |PLAIN )?(?P<secret>[^\s\"']{6,200}+)", _is_chosen),
    ("vault ", r"\bvault (?:login|operator unseal) (?P<secret>[\w.+/=-]{16,}+)", _is_token),
    ("securestring", rf"(?i)ConvertTo-SecureString (?:-String )?{_IN_QUOTES}", is_password),
    (".dockerc", rf"\.dockerc(?:onfigjson|fg){_Q}?: ?{_Q}?(?P<secret>[A-Za-z0-9+/]{{20,}}+=*)", bool),
    ("unseal key", r"Unseal Key \d++: (?P<secret>\S++)", _is_token),
    (
        "password|passphrase|api key",
        r"(?i)(?<!\S)[`\"']?(?P<secret>[^\s`\"']{6,100}+)[`\"']? (?:as|is) the (?:\w{1,20} ){0,2}"
        r"(?:password|passphrase|api key)\b(?! [a-z]*(?:hash|field|ing|er)\b)",
        _is_chosen,
    ),
    (
        "login|log in|sign in|cred",
        r"(?i)\b(?:log ?in|sign in|cred(?:ential)?s)"
        r"(?: (?:with|as|is|are)|(?: for [\w -]{1,40})?(?::| are| is))"
        r" `?[\w.@-]{2,60}+`?(?: / |:|/(?=\S{0,40}[!@#$%]))`?(?P<secret>[^\s`/]{6,100}+)(?!/)",
        _is_chosen,
    ),
    (
        "mnemonic|phrase",
        r"(?i)(?:mnemonic|seed.phrase|recovery.phrase)\W{1,5}(?:is:? )?"
        r"(?P<secret>[a-z]{3,8}(?: [a-z]{3,8}){11,23})\b",
        lambda words: not {"the", "and", "for", "with"} & set(words.split()),
    ),
)
"""Words of which the text must have one, the pattern, and the test of what it finds."""


def find(text: str, lower: str) -> Iterator[Span]:
    """A pattern runs only on text that has one of its words."""
    for words, source, is_secret in _PLACES:
        if any(word in lower for word in words.split("|")):
            yield from (found.span("secret") for found in matches(source, text) if is_secret(found["secret"]))
    if "cookie" in lower or "curl " in lower:
        yield from _cookies(text)
    if "kind: secret" in lower or '"kind": "secret"' in lower:
        yield from _kubernetes_data(text)


def _cookies(text: str) -> Iterator[Span]:
    header = rf"""(?:(?i:cookies?)(?:{_Q}?[:=,] ?| = | )| -b ){_Q}?((?:[\w.-]++=[^\s;"'\\]*+(?:; ?)?)++)"""
    for line in matches(header, text):
        for cookie in pattern(r"([\w.-]++)=([^\s;]*+)").finditer(text, *line.span(1)):
            if _is_token(cookie[2]) and not pattern(_PLAIN_COOKIES).match(cookie[1]):
                yield cookie.span(2)


def _kubernetes_data(text: str) -> Iterator[Span]:
    """Every value of a Secret's `data`, whatever its name."""
    entry = r"\r?\n(?: *+\d++[→\t])? ++\"?[\w.-]++\"?: \"?([A-Za-z0-9+/]++={0,2})\"?,?(?=\r?\n|\Z)"
    for block in matches(rf"\bdata\"?:(?: \{{)?(?:{entry})++", text):
        for item in pattern(entry).finditer(text, *block.span()):
            if _is_encoded(item[1]):
                yield item.span(1)
