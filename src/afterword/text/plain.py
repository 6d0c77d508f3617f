"""Turning bytes and untrusted strings into plain text."""

import codecs
import hashlib
import re

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SURROGATES = re.compile("[\ud800-\udfff]")
_SENTENCE_END = re.compile(r"(?<=\w\w[.!?])\s|(?<=[。！？])|\n")
_TERMINAL_CODES = re.compile(r"\x1b\[[0-?]{0,40}[ -/]?[@-~]")
# Joiners (U+200C, U+200D) and one variation selector (U+FE0F) stay: Persian and emoji need them.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u00ad\u061c\u180e\u200b\u200e\u200f\u202a-\u202e"
    "\u2060-\u206f\ufe00-\ufe0d\ufeff\ufff9-\ufffb\U000e0000-\U000e01ef]"
)


def decode(data: bytes) -> str:
    """Decode UTF-8, UTF-16, UTF-32 or cp1252, with or without a byte-order mark. Never raises."""
    for bom, encoding in _BOMS:
        if data.startswith(bom):
            return data.decode(encoding, "replace")
    sample = data[:2000]
    if sample.count(0) > len(sample) // 5:
        little_endian = sample[1::2].count(0) > sample[::2].count(0)
        return data.decode("utf-16-le" if little_endian else "utf-16-be", "replace")
    try:
        return data.decode()
    except UnicodeDecodeError:
        text = data.decode(errors="replace")
    # A few bad bytes in a UTF-8 file must not turn all of its accents into mojibake.
    damaged = text.count("\ufffd")
    intact = sum(character > "\x7f" for character in text) - damaged
    return text if intact > damaged else data.decode("cp1252", "replace")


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


def first_sentence(text: str) -> str:
    """A title for a text that has none."""
    return one_line(_SENTENCE_END.split(text.strip()[:400])[0].rstrip(".。"), 80)


def plural(count: int, noun: str) -> str:
    """`1 note`, `1,500 notes`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def digest(*texts: str) -> str:
    """A short stand-in for text that must be recognised later but not stored."""
    return hashlib.blake2b("\0".join(texts).encode(errors="replace"), digest_size=8).hexdigest()
