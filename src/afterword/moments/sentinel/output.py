"""Picking the lines that matter out of a command's output, and the error codes out of those."""

import errno
import os
import re
from functools import cache

from afterword.home.text import visible

HEAD_CHARACTERS = 4_000
TAIL_CHARACTERS = 12_000
_HEAD_LINES = 15
_TAIL_LINES = 60
_LINE_CHARACTERS = 600

# Lines that show code, a diff, a stack frame or a test's name: an error named there did not happen.
_QUOTATION = re.compile(
    r"""\s*(?: >?\s*\d*\s*\|\s | File\ " | at\ \S+(?:\ \(|\(|:\d) | [✓✔✕✗×●○√] | (?:not\ )?ok\ \d
      | (?:---|===)\ (?:RUN|PASS|FAIL|SKIP) | test\ \S+\ \.\.\. | (?:assert|raise|throw|def|except|return|import)\b
      | (?:Expected|Received|expected|actual|left|right|want|got):| \#\ | //\ )
    | [-+>]\ {2,} | \+{1,3}\  | \S+\ (?:PASSED|SKIPPED)\b | [\w./-]+\.(?!go:)\w{1,4}:\d+:(?!\d|\ )""",
    re.VERBOSE,
)
_WARNING = re.compile(
    r"(?i)^.{0,40}?(?:\bwarn(?:ing)?\b|[a-z]Warning:|^W: |\b(?:debug|info|notice|hint)\b[]: ])"
)
_ERROR = re.compile(
    r"""^\W{0,6}(?i:error|fatal|panic|failure|err!|npm\ err(?:or)?)\b | \b(?i:error|fatal)(?:\[\w+\]|\ [A-Z]+\d+)?:
      | \b(?:ERROR|FATAL|FAILED|FAIL)\b | ^E:?\  | (?:^|\s)[\w.]{0,80}(?:Error|Exception)(?::|$|\ \[)
      | ^Traceback\  | \*\*\*.{0,200}Error | \b[1-9]\d*\ (?:failed|failing|errors?)\b | panicked\ at
      | ^[\w./-]{1,60}:\ .{0,300}(?:[Cc]annot|[Cc]ould\ not|[Ff]ailed|[Uu]nable\ to|not\ found|No\ such|denied)
      | ^curl:\ \(\d | Segmentation\ fault | An\ error\ occurred | "error"\s*:\s*["{]""",
    re.VERBOSE,
)
# Error lines that say only that something failed.
_SUMMARY = re.compile(
    r"""(?i)^traceback|\*\*\*|exit(?:ed)?\ (?:with\ )?(?:code|status)|complete\ log|build\ fail|^\W*\d+\ (?:failed|errors?)
      |could\ not\ compile|aborting\ due|^\W*fail(?:ed)?\W*$|^tests?\b.{0,20}\d\ failed|failed\ to\ push\ some""",
    re.VERBOSE,
)
_TEST_RUN = re.compile(
    r"""(?m)^(?:=+\ .*\b(?:failed|passed)\b|\d+\ (?:failed|passed)\b.*\ in\ \d|\s*Tests?:?\ .*\d+\ (?:failed|passed)
      |FAILED\ (?:\S+::|\()|\s*---\ FAIL|test\ result:|\s*\d+\ (?:failing|examples?,)|.{0,10}Tests\ run:\ \d|[#ℹ]\ fail\ \d)""",
    re.VERBOSE,
)
_STATUS = re.compile(
    r"""(?:\bhttp(?:/[\d.]+)?|error|status|status_?code|code|returned|response|responded\ with|\bnpm\ err!)
        [\s:="'(]{1,5}e?([45]\d\d)\b(?!\.\d|:\d)
      | \b([45]\d\d)[\s:(-]{1,3}(?:client\ error|server\ error|unauthori|forbidden|too\ many|service\ |bad\ |not\ found
        |payment|gateway|internal)""",
    re.VERBOSE,
)
_CODE = re.compile(
    r"""\b(?:[A-Z][A-Za-z0-9]{1,60}(?:Error|Exception|Exceeded|Denied) | E[A-Z][A-Z0-9_]{2,30}
      | [A-Z]{1,6}-?\d{3,6} | [A-Z]{2,20}(?:_[A-Z0-9]{1,20}){1,6})\b
      | (?i:reason|code|type|error|status|occurred)["']?\s?[:=(]\s?["']?([A-Za-z][a-z]+(?:[A-Z_][A-Za-z]+)+)""",
    re.VERBOSE,
)
_NOT_CODES = frozenset({"ERROR", "ERRORS", "ERR", "EOF", "END", "ENV", "EXIT", "SHA256", "SHA512", "X509"})


def readable_lines(output: str) -> list[str]:
    """The first and last lines of the output, without blank lines, colours or redrawn progress bars."""
    if len(output) > HEAD_CHARACTERS + TAIL_CHARACTERS:
        output = f"{output[:HEAD_CHARACTERS]}\n{output[-TAIL_CHARACTERS:]}"
    lines = [line.rstrip() for line in visible(output).splitlines() if line.strip()]
    if len(lines) > _HEAD_LINES + _TAIL_LINES:
        lines = lines[:_HEAD_LINES] + lines[-_TAIL_LINES:]
    half = _LINE_CHARACTERS // 2
    return [line if len(line) <= _LINE_CHARACTERS else f"{line[:half]} … {line[-half:]}" for line in lines]


def own_words(lines: list[str]) -> list[str]:
    """The lines in which the program speaks, as opposed to quoting code or naming a test."""
    return [
        line
        for before, line in zip(["", *lines], lines, strict=False)
        if not _QUOTATION.match(line) and not (line.startswith("    ") and before.startswith('  File "'))
    ]


def is_warning(line: str) -> bool:
    """Whether the line is below the level of an error."""
    return bool(_WARNING.match(line)) and not line.lower().startswith(("error", "fatal"))


def is_error(line: str) -> bool:
    """Whether the line has the form of an error message."""
    return bool(_ERROR.search(line)) and not is_warning(line)


def is_test_run(lines: list[str]) -> bool:
    """Whether a test runner's report is among the lines."""
    return bool(_TEST_RUN.search("\n".join(lines)))


def telling_line(lines: list[str]) -> str:
    """The line that best says what went wrong: the last exception, or else the first error."""
    errors = [line for line in lines if is_error(line)]
    specific = [line for line in errors if not _SUMMARY.search(line) and len(line.split()) > 2]
    raised = [line for line in specific if re.search(r"[a-z](?:Error|Exception)\b", line)]
    return next(iter(raised[-1:] or specific or errors or lines[-1:]), "").strip()


def searchable(line: str) -> str:
    """The line as rules see it: in lower case, with any HTTP status spelt one way."""
    line = " ".join(line.lower().replace("’", "'").split())
    return line + "".join(f" ; http {first or second}" for first, second in _STATUS.findall(line))


def error_codes(lines: list[str]) -> tuple[str, ...]:
    """Error codes and exception names, with the code that a system message stands for."""
    codes = []
    for line in lines:
        codes += [match[1] or match[0] for match in _CODE.finditer(line)]
        lower = line.lower()
        codes += [name for message, name in _system_messages().items() if message in lower]
        codes += [f"HTTP {first or second}" for first, second in _STATUS.findall(lower)]
    return tuple(code for code in dict.fromkeys(codes) if code not in _NOT_CODES)[:12]


@cache
def _system_messages() -> dict[str, str]:
    return {os.strerror(number).lower(): name for number, name in errno.errorcode.items()}
