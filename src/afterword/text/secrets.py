"""Redaction of credentials. It runs before any text is stored, logged or sent to a model.

Every pattern takes linear time, since whole tool outputs pass through.
"""

import re
from functools import cache
from typing import Any

REDACTED = "[redacted]"

_KNOWN_SHAPES = (
    r"gh[pousr]_[A-Za-z0-9]{20,}",
    r"github_pat_\w{20,}",
    r"gl(?:pat|rt|dt|ptt)-[\w.-]{16,}",
    r"sk-(?:ant|proj|svcacct|admin|or)-[\w-]{16,}",
    r"sk-[A-Za-z0-9]{20,}",
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",
    r"whsec_[A-Za-z0-9+/=]{20,}",
    r"(?:xox[abeoprs]|xapp)-[A-Za-z0-9-]{10,}",
    r"hooks\.slack\.com/services/[\w/]{20,}",
    r"discord(?:app)?\.com/api/webhooks/[\w/-]{30,}",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}",
    r"AIza[\w-]{30,}",
    r"(?:ya29\.|GOCSPX-)[\w.-]{20,}",
    r"(?:hf|npm|gsk|ntn|r8|sbp|dop_v1|shpat|shpss|lin_api|secret)_[A-Za-z0-9]{30,}",
    r"(?:xai|pplx|tskey-auth|tskey-api)-[A-Za-z0-9-]{30,}",
    r"pypi-AgE[\w-]{30,}",
    r"(?:dckr_pat_|hvs\.|ATATT)[\w=-]{24,}",
    r"dapi[0-9a-f]{32}",
    r"SG\.[\w-]{16,80}\.[\w-]{16,}",
    r"AGE-SECRET-KEY-1[A-Z0-9]{40,}",
    r"eyJ[\w-]{8,2000}+\.[\w-]{8,20000}+\.[\w-]*",
    r"afw_[\w-]{30,}",  # our own team tokens
)
# Also after a JSON, URL or terminal escape, whose last letter would otherwise hide the word boundary.
_BOUNDARY = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=\\u[0-9a-f]{4})|(?<=%[0-9A-F]{2})|(?<=[\[\d]m))"
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:[\sA-Za-z0-9+/=\\:,]|-(?!----))*+(?:-----END [A-Z ]{0,40}-----)?"
)
_URL_PASSWORD = r"(://[^\s:/@]{0,100}:)([^\s/@]{3,300})(?=@)"
_AUTHORIZATION = r"\b((?:[Bb]earer|Basic|[Tt]oken) +)([\w.~+/=-]{16,})"
_NAME = (
    r"(?:pass(?:word|wd|phrase)|[_-]pwd|secret|token|credentials?"
    r"|(?:api|access|account|private|secret|auth|signing|encryption|license)[_-]?key(?:[_-]base)?)"
)
_ASSIGNMENT = rf"""(?i)({_NAME}(?:\\?["'])?(?:[ \t]{{0,4}}(?:=>|:=|[=:])[ \t]{{0,4}}| is | )(?:\\?["'`])?)"""
_VALUE = r"""([^\s"'`,;\\]{6,})"""
_NOT_A_VALUE = (
    r"[$<{\[(%*~=]|\.{0,2}/[a-z._-]+/|\w+://|[\w.]+[(\[]|[\d_.:/-]+$"
    r"|[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\W?$|[a-z_]+(?:[./][a-z_][a-z0-9_-]*)+\W?$"
)


@cache
def _pattern(source: str) -> re.Pattern[str]:
    # Compiled on first use: most processes that import this module never redact.
    return re.compile(source, re.ASCII)


def redact(text: str) -> str:
    """Replace credentials with `[redacted]`. Prose that merely mentions a password is left alone."""
    if "PRIVATE KEY" in text:
        text = _pattern(_PRIVATE_KEY).sub(REDACTED, text)
    text = _pattern(f"{_BOUNDARY}(?:{'|'.join(_KNOWN_SHAPES)})").sub(REDACTED, text)
    text = _pattern(_URL_PASSWORD).sub(_hide_url_password, text)
    text = _pattern(_AUTHORIZATION).sub(_hide_value, text)
    return _pattern(_ASSIGNMENT + _VALUE).sub(_hide_value, text)


def has_secret(text: str) -> bool:
    """Whether `redact` would change the text."""
    return redact(text) != text


def redact_json(value: Any) -> Any:
    """Redact every string in a JSON-like value, reading each key as the name of its value."""
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, list | tuple):
        return [redact_json(item) for item in value]
    if isinstance(value, dict):
        return {redact_json(key): _redact_named(key, item) for key, item in value.items()}
    return value


def _redact_named(key: object, value: Any) -> Any:
    if isinstance(value, str) and _pattern(f"(?i){_NAME}$").search(str(key)):
        return redact(f"password={value}").removeprefix("password=")
    return redact_json(value)


def _hide_url_password(match: re.Match[str]) -> str:
    return match[0] if match[2][0] in "$<{[%*" else match[1] + REDACTED


def _hide_value(match: re.Match[str]) -> str:
    lead, value = match[1], match[2]
    if _pattern(_NOT_A_VALUE).match(value):
        return match[0]
    if lead.endswith((" is ", "=", '"', "'")) or ":" in lead or "=" in lead:
        # A shell variable such as DB_PASSWORD= holds a secret even when it is a plain word.
        is_variable = lead.isupper() and lead.rstrip("\"'").endswith("=")
        is_secret = is_variable or _looks_generated(value, 7 if lead[:4].lower() == "pass" else 12)
    else:
        is_secret = _looks_generated(value, 16)
    return lead + REDACTED if is_secret else match[0]


def _looks_generated(value: str, length: int) -> bool:
    if len(value) < length:
        return False
    case_changes = len(_pattern("[a-z][A-Z]").findall(value))
    return bool(_pattern(r"[A-Za-z]\d|\d[A-Za-z]").search(value)) or case_changes > len(value) / 5
