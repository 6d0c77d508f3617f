"""Credentials that follow their name: in code, settings, markup, flags, tables and sentences."""

import re
import string
from collections.abc import Iterator
from typing import Literal

from afterword.text.secrets import values
from afterword.text.secrets.names import KEYWORDS, Kind, kind_of
from afterword.text.secrets.values import Span, matches, pattern, words_of

Setting = Literal["variable", "literal", "loose", "beside"]
"""How surely a value is text that belongs to the name: `NAME=x`; in quotes or tags; `name: x`; `name x`."""

_NAME_CHARACTERS = string.ascii_letters + string.digits + "_.-"
_QUOTE = r"""(?:\\{0,3}["'`])"""
_BREAK = r"(?:\s|\\[nrt]|\d{1,6}[→\t:-])"
_LINKS = (
    # name: DB_PASSWORD, value: x
    rf"(?P<pair>(?:{_QUOTE},|{_QUOTE}?(?={_BREAK})){_BREAK}{{0,60}}+"
    rf"{_QUOTE}?(?i:(?:parameter)?value|default){_QUOTE}? ?[:=] ?"
    rf"|{_QUOTE}? (?:--value|--body|-b)[ =])",
    rf"(?P<tag>{_QUOTE}?(?: [\w:]{{1,20}}=\"[^\"]{{0,200}}\"){{0,3}}>(?:<!\[CDATA\[|\s{{0,60}}<value>)?"
    r"|</(?:key|name)>\s{0,60}<(?:string|value)>)",
    rf"(?P<call>{_QUOTE}, ?(?={_QUOTE})|\((?={_QUOTE})|{_QUOTE}?[\])]? (?:\|\||\?\?|or) (?={_QUOTE}))",
    rf"(?P<block>: [|>]-?{_BREAK}{{1,60}}+)",
    rf"(?P<sign>{_QUOTE}?(?:\]|\*\*)?(?:(?:: ?| )&?(?:str|[Ss]tring)(?= =))?[ \t]{{0,40}}+"
    r"(?:=>|[:?]=|:-|=(?!=)|:(?!:)|：|%3[Dd])(?:\*\*)?[ \t]{0,40}+)",
    rf"(?P<says>{_QUOTE}?"
    rf"(?: (?:for|of|to|on|at|in|from|I|we|you|that|für|de|del|du|da|do|di|della|voor|van|dla)"
    rf"(?: [^\s:]{{1,60}}+){{1,8}}?)?"
    r"(?:(?: (?:is|was|are|ist|lautet|es|est|é|è|är|er|jest|should be|will be|to|as)|'s)"
    r"(?: (?:now|still|just|currently|always|set to|changed to|reset to))?:?|:| =| ->| →| [-–—]) )",
    rf"(?P<space>{_QUOTE}?(?:[ \t]{{1,40}}+(?:\| ++)?|は))",
)
_VALUE = (
    r"""(?:[bfru@]?(?P<quote>\\{0,3}["'`]|[“‘])(?P<quoted>[^\n]{1,300}?)(?:(?P=quote)|[”’])"""
    r"""|(?:\\{0,3}["'`])?(?P<bare>[!#-&(-\[\]-_a-~]{1,300}+))"""
)
_MORE_NAMES = rf"(?:[a-z_]{{0,20}}?(?:{KEYWORDS})[a-z]{{0,8}}+[=:]){{2}}"
"""In `token=token=token=x` only the last names can have a value, and judging each one is slow."""
_REST = r"[!#-%*+\--:=?-Z^_a-z~]*+"
_NEXT_PARAMETER = (
    r"(?<=...)[&;,](?:[a-z_]++|(?:[A-Z][a-z]++|[A-Z]++_?|-)++|[a-z]++(?:[A-Z][a-z]++)++)=|</|\]\]>"
)
_PLAIN_WORDS = (
    r"(?i)true|false|null|none|nil|undefined|str(?:ing)?|text|bytes|bool(?:ean)?|number|varchar.*|optional"
    r"|empty|blank|unset|default|unknown|hidden|invalid|(?:in)?correct|wrong|mismatch|enter|secure|sensitive"
    r"|prompt|auto|include|omit|same-origin|inherit|admin|root|test(?:ing)?|postgres|guest|value|error"
    r"|field|input|always|never|write|read|basic|bearer|[a-z]+(?:ed|ing|ion|ble)"
)
_NAMING_WORDS = frozenset(
    {"password", "passwd", "pass", "pwd", "secret", "secrets", "token", "key", "keys", "auth", "api", "test"}
    | {"credential", "credentials", "creds"}
)


def find(text: str, lower: str) -> Iterator[Span]:
    """The work for each name is bounded, and names inside a secret are passed over."""
    done = 0
    for keyword in matches(rf"(?:{KEYWORDS})(?:\?a\b)?[\w.-]{{0,60}}+", lower):
        if keyword.start() < done or not (link := pattern("|".join(_LINKS)).match(text, keyword.end())):
            continue
        if pattern(_MORE_NAMES).match(lower, link.end()):
            continue
        head = text[max(keyword.start() - 80, 0) : keyword.start()]
        before = head.rstrip(_NAME_CHARACTERS)
        name = head[len(before) + before.endswith("\\") :] + text[keyword.start() : keyword.end()]
        kind = kind_of(_with_qualifier(name.replace("ñ", "n"), before))
        is_name = not name.endswith(".") and not pattern(r"arn:\S*\Z").search(before)
        if kind and is_name and (span := _secret_after(text, link, name, kind, before)):
            done = span[1]
            yield span
    for said in matches(
        r"(?:密码|密碼|パスワード|비밀번호|[Пп]ароль)[ :：是はは는=]{1,3}([!-~]{6,200}+)", text
    ):
        if values.is_chosen(said[1]) and not values.is_stand_in(said[1]):
            yield said.span(1)


def is_secret_of(name: str, value: str) -> bool:
    """Whether a setting of this name holds a credential, when it has this value."""
    kind = kind_of(words_of(name[-80:]))
    return kind is not None and _is_secret(value, name, kind, "variable" if name.isupper() else "literal")


def _with_qualifier(name: str, before: str) -> list[str]:
    """In a sentence, the word before `key` or `token` says which kind it is."""
    words = words_of(name)
    if len(words) == 1 and name.isalpha() and (previous := pattern(r"([A-Za-z]+) \Z").search(before[-20:])):
        return [previous[1].lower(), *words]
    return words


def _secret_after(text: str, link: re.Match[str], name: str, kind: Kind, before: str) -> Span | None:
    found = pattern(_VALUE).match(text, link.end())
    if found is None:
        return None
    setting = _setting(link, name, before, is_quoted=bool(found["quote"]))
    start, end = found.span("quoted" if found["quote"] else "bare")
    if not found["quote"]:
        end = start + len(_trimmed(found["bare"], setting))
    value = text[start:end]
    if setting in ("variable", "literal") and not found["quote"] and values.is_code(value):
        return None
    is_whole_line = link.lastgroup == "sign" and ":" in link[0] and _is_alone(text, before, end)
    if not (_is_secret(value, name, kind, setting) or (is_whole_line and _is_plain_password(value, kind))):
        return None
    rest = pattern(_REST).match(text, end) if end - start == 300 else None
    return start, rest.end() if rest else end


def _setting(link: re.Match[str], name: str, before: str, *, is_quoted: bool) -> Setting:
    form = link.lastgroup
    if form == "space":
        return "literal" if name.startswith("--") and is_quoted else "loose" if name[0] == "-" else "beside"
    if form == "call":
        is_setter = pattern(r"(?i)(?:^|\.)(?:set|with)|\.password$").search(name) or name.isupper()
        return "literal" if is_setter and link[0] != "(" * name.isupper() else "beside"
    if form == "says":
        return "literal" if is_quoted and "`" not in link.string[link.end()] else "loose"
    if name.isupper() and (is_quoted or form != "sign" or " =" not in link[0]) and len(name) > 4:
        return "variable"
    is_parameter = link[0] == "=" and (before.endswith((";", "?", "&")) or name[0] == "-" or "." in name)
    return "literal" if is_quoted or is_parameter or form != "sign" else "loose"


def _trimmed(value: str, setting: Setting) -> str:
    """A value with no quotes, without what follows it in a URL, a call or a sentence."""
    value = pattern(_NEXT_PARAMETER).split(value, maxsplit=1)[0]
    return value.removesuffix("**").rstrip(".,;:)]}" if setting != "variable" else ",;)")


def _is_alone(text: str, before: str, end: int) -> bool:
    return bool(pattern(r"(?:^|\n|\\n)[ \t]*\Z").search(before)) and text[end : end + 1] in "\r\n\\"


def _is_plain_password(value: str, kind: Kind) -> bool:
    """`password: swordfish` on a line of its own."""
    is_words = pattern(r"[a-z]{6,}|[a-z]+(?:-[a-z]+)+|\d{6,}").fullmatch(value)
    return kind == "password" and bool(is_words) and _is_no_name(value) and values.is_password(value)


def _is_secret(value: str, name: str, kind: Kind, setting: Setting) -> bool:
    if values.is_stand_in(value) or pattern(r"(?:sha\d+[:-]|pk_|ssh-|age1|0x[0-9a-fA-F]{40}$)").match(value):
        return False
    if " " in value:
        is_phrase = setting == "variable" or (setting == "literal" and "phrase" in name.lower())
        return kind == "password" and is_phrase and _is_no_name(value) and "phrase" not in value
    if not value.isascii() and kind != "password":
        return False
    if setting in ("loose", "beside") and values.is_code(value):
        return False
    if kind == "maybe":
        return _is_unmistakable(value, name, setting)
    if kind == "password":
        return _is_password(value, name, setting)
    if setting == "beside":
        return values.is_generated(value, 16)
    if values.is_generated(value, 10):
        return True
    is_passphrase = setting == "variable" and "SECRET" in name and not values.is_code(value)
    is_made_up = setting != "loose" and values.is_chosen(value) and not pattern("[-_./:]").search(value)
    return len(value) >= 8 and (is_made_up or (is_passphrase and _is_no_name(value)))


def _is_unmistakable(value: str, name: str, setting: Setting) -> bool:
    """A bare `key` is mostly a map's or a cache's, and those are often hashes, ids and paths."""
    if not pattern(r"[\w+/=.%-]+").fullmatch(value) or not values.is_generated(value, 16):
        return False
    if setting == "variable" or (len(words_of(name)) > 1 and (setting != "beside" or name.isupper())):
        return True
    return value not in (value.lower(), value.upper()) or (setting == "literal" and len(value) == 32)


def _is_password(value: str, name: str, setting: Setting) -> bool:
    if words_of(name)[-1] == "pin":
        return setting != "beside" and value.isdecimal() and 4 <= len(value) <= 8
    if name in ("PWD", "OLDPWD") and value.startswith("/"):
        return False
    if name.lower() == "pass" and setting in ("loose", "beside"):  # a test's verdict, or the verb
        return setting == "loose" and values.is_chosen(value) and not pattern(r"Test|.*[/_.]").match(value)
    if values.is_generated(value, 8) or values.is_chosen(value):
        return setting != "beside" or not pattern(r"[(\[]|[a-z_]+=|[a-z]+[-_/.\]][a-z(]|[\w./-]+:\d").match(
            value
        )
    if setting in ("loose", "beside"):
        return setting == "loose" and pattern(r"[a-z]+(?:-[a-z]+){3,}|\d{6,}").fullmatch(value) is not None
    is_label = setting == "literal" and value.istitle() and value.isalpha()
    return len(value) >= 5 and not is_label and not values.is_code(value) and _is_no_name(value)


def _is_no_name(value: str) -> bool:
    """Whether a value made of words is neither a setting's word nor the name of a secret kept elsewhere."""
    words = words_of(value)
    is_name = bool(words) and words[-1] in _NAMING_WORDS
    return not is_name and not pattern(_PLAIN_WORDS).fullmatch(value)
