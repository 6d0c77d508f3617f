"""Error codes, and the many spellings of one error."""

import errno
import os
import re
import tomllib
from functools import cache
from pathlib import Path

from afterword.text.patterns import lazy_pattern

_STATUS = lazy_pattern(
    r"""(?:\bhttp(?:/[\d.]+)?|error|status|code|returned|respon(?:se|ded)|failed|occurred|,\ got|\bnpm\ err!)
        (?:\ with)? [\s:="'(\[]{1,5} e?([45]\d\d)\b
        (?![.:,]\d | \ (?:of|(?!access|status)[a-z]+s)\b | [/_-]\w)  # not a number, a count or a name
      | \b([45]\d\d) [\s:(-]{1,3}
        (?:(?:client|server)\ error|unauthori|forbidden|too\ many|(?:service|bad)\s|not\ found|payment|gateway
          |internal)""",
    re.VERBOSE,
)
_CODE = lazy_pattern(
    r"""\b(?:[A-Z][A-Za-z0-9]{1,60}(?:Error|Exception|Exceeded|Denied) | E[A-Z][A-Z0-9_]{2,30}
      | [A-Z]{1,6}-?\d{3,6} | [A-Z]{2,20}(?:_[A-Z0-9]{1,20}){1,6})\b""",
    re.VERBOSE,
)
_FIELD = lazy_pattern(
    r"""(?i:reason|code|type|error|status|occurred)["']?\s?[:=(]\s?["']?([A-Za-z_]{6,60})\b"""
)
_WORD_BREAK = lazy_pattern(r"_|(?<=[a-z])(?=[A-Z])")
_ERRNO = lazy_pattern(r"(?:errno|os error) (\d{1,3})\b")
_COMMONPLACE = lazy_pattern(
    r"""(?:Assertion|Attribute|FileNotFound|Import|Index|Key|ModuleNotFound|Name|OS|Reference|Runtime|Syntax
          |Type|Value)Error | (?:IO|Runtime)Exception | ENOENT | EINVAL""",
    re.VERBOSE,
)
_NOT_CODES = frozenset({"ERROR", "ERRORS", "ERR", "EOF", "END", "ENV", "EXIT", "SHA256", "SHA512", "X509"})


def searchable(line: str) -> str:
    """The line as rules see it: in lower case, followed by the plain English for what it says in other ways.

    `status=403` gains `http 403`, `"code": "tokenExpired"` gains `token expired`, and a system message in
    another language gains its original.
    """
    lower = " ".join(line.lower().replace("’", "'").split())
    readings = [f"http {first or second}" for first, second in _STATUS.findall(lower)]
    readings += [_WORD_BREAK.sub(" ", code).lower() for code in _field_codes(line)]
    readings += [os.strerror(int(number)).lower() for number in _ERRNO.findall(lower)]
    readings += [english for message, english in _translations().items() if message in lower]
    return " ; ".join([lower, *readings])


def error_codes(lines: list[str]) -> tuple[str, ...]:
    """Error codes and exception names, with the code that a system message stands for."""
    codes = []
    for line in lines:
        text = searchable(line)
        # "permission denied for table t" is a database speaking, not the system.
        own = re.sub(r"denied (?:for|to)\b", "", text)
        codes += [name for message, name in _system_messages().items() if message in own]
        codes += [*_field_codes(line), *_CODE.findall(line)]
        codes += [f"HTTP {status}" for status in re.findall(r" ; http (\d+)", text)]
    return tuple(code for code in dict.fromkeys(codes) if code not in _NOT_CODES)[:12]


def is_commonplace(code: str) -> bool:
    """Whether so many unrelated mistakes end in this code that it alone says nothing."""
    return bool(_COMMONPLACE.fullmatch(code))


def _field_codes(line: str) -> list[str]:
    return [value for value in _FIELD.findall(line) if _WORD_BREAK.search(value)]


@cache
def _system_messages() -> dict[str, str]:
    return {os.strerror(number).lower(): name for number, name in errno.errorcode.items()}


@cache
def _translations() -> dict[str, str]:
    table = tomllib.loads(Path(__file__).with_name("translations.toml").read_text(encoding="utf-8"))
    return {message: english for english, messages in table.items() for message in messages}
