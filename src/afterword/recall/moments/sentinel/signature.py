"""What stays the same when a failure happens again. Capture and the sentinel both compare failures by it."""

import re

from afterword.text.patterns import lazy_pattern

_TIME = r"\d{4}-\d\d-\d\d[T ][\d:.,]+(?:Z|[+-]\d\d:?\d\d)?"
_VARYING = lazy_pattern(
    rf"""{_TIME} | \b(?=[a-f-]*\d)[0-9a-f]{{7,}}(?:-[0-9a-f]{{4,}})*\b | \b0x[0-9a-f]+
      | (?<![\w.:/])(?:~|\b[A-Z]:)?[/\\][\w.@+-]+(?:[/\\][\w.@+-]+)+  # an absolute path
      | (?<![A-Za-z_\d])\d[\d.,]*(?<![.,])""",
    re.VERBOSE,
)


def signature(text: str) -> str:
    """The text without its times, counts, ports, hashes and absolute paths. Names and error codes stay."""
    return " ".join(_VARYING.sub("…", text).split())
