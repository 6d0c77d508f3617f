"""Turning bytes and untrusted strings into plain text."""

import hashlib

from afterword.text.patterns import lazy_pattern

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_UNMARKED_UTF_16 = ["utf_16_le", "utf_16_be"]
_ANY_MESS = 100.0  # by default, text full of symbols (a table, a log) is rejected in every encoding
_SURROGATES = lazy_pattern("[\ud800-\udfff]")
_TERMINAL_CODES = lazy_pattern(r"\x1b\[[0-?]{0,40}[ -/]?[@-~]")
# Joiners (U+200C, U+200D) and one variation selector (U+FE0F) stay: Persian and emoji need them.
_INVISIBLE = lazy_pattern(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u00ad\u061c\u180e\u200b\u200e\u200f\u202a-\u202e"
    "\u2060-\u206f\ufe00-\ufe0d\ufeff\ufff9-\ufffb\U000e0000-\U000e01ef]"
)


def decode(data: bytes) -> str:
    """Decode UTF-8, UTF-16, UTF-32 or cp1252, with or without a byte-order mark. Never raises."""
    text = data.decode("utf-8-sig", "replace")
    # UTF-8 is never left to a guess: one stray byte would make mojibake of every accent.
    damaged = text.count("\ufffd")
    if "\0" not in text and (not damaged or sum(character > "\x7f" for character in text) > 2 * damaged):
        return text
    from charset_normalizer import from_bytes  # too slow to import for hooks, which never get here

    # Almost any bytes pass for Chinese in UTF-16, so that is on offer only where zero bytes suggest it.
    encodings = _ENCODINGS + _UNMARKED_UTF_16 * ("\0" in text)
    return str(from_bytes(data, cp_isolation=encodings, threshold=_ANY_MESS).best() or text)


def well_formed(text: str) -> str:
    """Replace lone surrogates, which JSON and the command line let in and UTF-8 cannot hold."""
    return text if text.isascii() else _SURROGATES.sub("\ufffd", text)


def visible(text: str) -> str:
    """Drop what a reader cannot see and a model can: control, direction and tag characters."""
    return _INVISIBLE.sub("", _TERMINAL_CODES.sub("", well_formed(text)))


def one_line(text: str, limit: int = 200) -> str:
    """Collapse white space, and cut to `limit` characters with an ellipsis."""
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def plural(count: int, noun: str) -> str:
    """`1 note`, `1,500 notes`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def digest(*texts: str) -> str:
    """A short stand-in for text that must be recognised later but not stored."""
    return hashlib.blake2b("\0".join(texts).encode(errors="replace"), digest_size=8).hexdigest()
