"""Private keys, whatever stands before each line: a number, a file name, a diff's sign, a quote."""

from collections.abc import Iterator

from afterword.text.secrets.values import Span, matches, pattern

_MARKER = r"-{4,5} ?(BEGIN|END) (?:[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?|OpenVPN Static key V1) ?-{4,5}"
_FIRST_BYTES = (
    r"b3BlbnNzaC1rZXktdjE|MII[A-Za-z0-9+/]{3}IBA(?:DAN|AK[BC])|MHcCAQEEI|MIGHAgEAMBMG|MC4CAQAwBQYDK2V"
    r"|LS0tLS1CRUdJTiB(?:SU0EgUFJJ|QUklWQVRF|FQyBQUklW|PUEVOU1NIIFBS|FTkNSWVBURUQg)|(?<=Private-Lines: )\d"
)
"""How a key starts in base64, for one whose first line was cut off, or that was encoded once more."""
_LINE = r"(?<![A-Za-z0-9+/])(?=[a-z+/]{0,40}[A-Z0-9])[A-Za-z0-9+/]{32,}+=*"
_SHORT_BODY = r"(?:\s|\\[nr])++[A-Za-z0-9+/=]{6,31}+(?=(?:\s|\\[nr])*+(?:-----END|\Z))"
_LAST_LINE = r"\\?\r?(?:\n|\\n)[^\n]{0,200}?[A-Za-z0-9+/]{2,31}+={1,2}(?![\w\"'])"
_GAP = 300
"""The most that may stand between two lines of one key."""


def find(text: str, lower: str) -> Iterator[Span]:
    """A marker with no key beside it, as in code that parses keys, is left alone."""
    done = 0
    for mark in matches(f"{_MARKER}|{_FIRST_BYTES}", text):
        if mark.start() < done:
            continue
        if mark[1] == "END":
            start, end = _start_of_lines(text, done, mark.start()), mark.end()
            done = end
            if start < mark.start():
                yield start, end
        elif (end := _end_of_lines(text, mark.end() if mark[1] else mark.start())) > mark.end():
            done = end
            yield mark.start(), end


def _end_of_lines(text: str, start: int) -> int:
    short = pattern(_SHORT_BODY).match(text, start, start + _GAP)
    end = short.end() if short else start
    while found := pattern(f"{_MARKER}|{_LINE}").search(text, end, end + _GAP):
        if found[1]:
            return found.end() if found[1] == "END" and end > start else end
        whole = pattern(_LINE).match(text, found.start())  # the window may have cut it
        end = (whole or found).end()
    last = pattern(_LAST_LINE).match(text, end) if end > start else None
    return last.end() if last else end


def _start_of_lines(text: str, earliest: int, end: int) -> int:
    for line in reversed(list(pattern(_LINE).finditer(text, earliest, end))):
        if end - line.end() > _GAP:
            break
        end = line.start()
    return end
