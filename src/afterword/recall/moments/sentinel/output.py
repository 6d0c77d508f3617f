"""Picking the lines that matter out of a command's output."""

import re
from itertools import chain

from afterword.text.patterns import lazy_pattern
from afterword.text.plain import visible

HEAD_CHARACTERS = 4_000
TAIL_CHARACTERS = 12_000
_HEAD_LINES = 15
_TAIL_LINES = 60
_LINE_CHARACTERS = 700

# Lines that show code, a diff, a stack frame or a test's name: an error named there did not happen.
_QUOTATION = lazy_pattern(
    r"""\s*+(?: >?\s*+\d*+\s*+\|\s | File\ " | at\ \S+(?:\ \(|\(|:\d) | [✓✔✕●○√] | (?:not\ )?ok\ \d
          | (?:---|===)\ (?:RUN|PASS|FAIL|SKIP) | test\ \S+\ \.\.\. | \#\ (?!fail\ [1-9]) | //\ | LINE\ \d+:
          | (?:assert|raise|throw|def|except|return|import)\b
          | (?:Expected|Received|Actual|expected|actual|left|right|want|got|symbol|location): )
      | [-+>]\ {2,} | \+{1,3}\  | \S+\ (?:PASSED|SKIPPED)\b | [\w./-]+\.\w{1,4}:\d+:(?![\d ]|in\ )""",
    re.VERBOSE,
)
_WARNING = lazy_pattern(
    r"(?i)W: |.{0,40}?(?:\bwarn(?:ing)?\b|[a-z]Warning:|\b(?:debug|info|note|notice)\b[]: ])"
)
_ERROR = lazy_pattern(
    r"""# a level, first in the line or in capitals
        ^\W{0,6}(?i:error|fatal|panic|failure|failed|denied|err!|npm\ err(?:or)?|unable\ to|could\ not)\b
      | \b(?i:error|fatal)(?:\[\w+\]|\ [A-Z]+\d+)?: | \b(?:ERROR|FATAL|FAILED|FAIL)\b | ^E:?\s
      # a program's name or a code, then a complaint
      | ^[\w./@-]{1,60}:\ .{0,300}
        (?:[Cc]annot|[Cc]ould\ not|[Ff]ailed|[Uu]nable\ to|not\ found|No\ such|denied|error)
      | ^[A-Z]{5,12}\ [A-Z][a-z]+\ .{0,80}(?:required|denied) | ^curl:\ \(\d
      # a crash
      | ^Traceback\s | [a-z](?:Error|Exception)(?::|$|\ \[) | panicked\ at | Segmentation\ fault
      | ^Node\.js\ v\d
      # the end of a build or a test run
      | \*\*\*.{0,200}Error | \b[1-9]\d{0,5}\ (?:failed|failing|errors?)\b | ^[\#ℹ]\ fail\ [1-9]
      # a server's answer
      | ^HTTP/[\d.]+\ [45] | <title>[45]\d\d\s | An\ error\ occurred
      | "errors?"\s?:\s?(?:["{]|\[\s?[{"]) | ^\W{0,6}message":""",
    re.VERBOSE,
)
_PLACED = lazy_pattern(r"[\w./-]{1,200}\.\w{1,5}(?::\d+|\(\d+,\d+\))(?::\d+)?:? +\S+ \S")
_ABOUT_CODE = lazy_pattern(
    r"\s*+(?:[\w./-]++(?::\d+:\d+|\(\d+,\d+\))|\w+_test\.go:\d|\d+:\d+ +error|error\[E\d)"
)
# Error lines that say only that something failed.
_SUMMARY = lazy_pattern(
    r"""(?i)^traceback | \*\*\* | exit(?:ed|ing)?\ (?:with\ )?(?:code|status|failure) | error\ code\ \w+$
      | (?:build|task|command|tests?)\ fail | ^\W*(?:found\ )?\d+\ (?:failed|errors?) | ^fail\s
      | ^tests?\b.{0,20}\d\ failed | could\ not\ compile | aborting\ due | not\ recoverable | ^collect2
      | failed\ to\ push\ some | ^node\.js | complete\ log | for\ more\ information | --help | \[help""",
    re.VERBOSE,
)
_TEST_RUN = lazy_pattern(
    r"""=+\ .*\b(?:failed|passed)\b | \d+\ (?:failed|passed)\b.*\ in\ \d | Tests?:?\ .*\d\ (?:failed|passed)
      | FAILED\ (?:\S+::|\() | ---\ FAIL | FAIL\s+\S+\s+\d | test\ result: | \d+\ (?:failing|examples?,)
      | .{0,10}Tests\ run:\ \d | [#ℹ]\ fail\ \d | \d+\ (?:runs|tests),\ \d+\ (?:assertions|failures?)
      | Tests:\ \d+,\ Assertions""",
    re.VERBOSE,
)
_USAGE = lazy_pattern(r"(?i)usage:(?: |$)")
# A name that the program did not know is the caller's word, whatever it spells.
_QUOTED = r"""["'`‘“«][^"'`’”»]{1,80}["'`’”»]"""
_UNKNOWN_NAME = lazy_pattern(
    rf"""\b(?:undefined|undeclared|uninitiali[sz]ed|unknown|unrecogni[sz]ed|unused|no\ such|no\ rule\ to\ make
            |nonexistent|cannot\ find|can't\ find|could\ not\ find|invalid\ (?:input|value|choice|argument))
          [a-z ()]{{0,40}}:?\ {_QUOTED}
      | \b(?:no\ such\ (?:table|column|function|module|key|field)|undefined(?:\ variable)?|notfound\w+):
          \ [\w$.]+
      | {_QUOTED}\ (?:does\ not\ exist|doesn't\ exist|(?:is\ |was\ )?not\ (?:found|defined|declared|a\ valid))
      | \$\w+ | \bor\ you\ (?:have\ no|do\ not\ have|don't\ have)\ \w+  # a guess at why a name is unknown
    """,
    re.VERBOSE,
)
_SUCCESS = lazy_pattern(
    r"(?i)\b(?:succe(?:ss|ssful|ssfully|eded)|done|completed?|finished|passed|ok|recovered|falling back)\b"
)
_DOUBT = lazy_pattern(
    r"(?i)\b(?:not|cannot|before|until|fail\w*|errors?)\b(?<!\b0 errors)(?<!\b0 failed)|n't"
)
_LOGGED = lazy_pattern(r"\W{0,2}\d{4}[-/]\d\d[-/]\d\d|[^:]{0,30}\d\d:\d\d:\d\d")

# What a task runner puts before each line of a task: mise, turbo, pnpm, compose, BuildKit, a CI log.
_RUNNER = lazy_pattern(
    r"""\[(?!(?i:error|fatal|warn|info|debug|note|notice|errno|help))[a-z@][\w:@/.-]{0,40}\][ ]
      | (?:@[\w.-]{1,40}/)?[a-z][\w.-]{0,40}:[a-z][\w:-]{0,30}:[ ]
      | [a-z][\w./-]{0,60}\ (?:lint|test|build|check|typecheck)[\w:-]{0,20}:[ ]
      | [a-z][\w.-]{0,40}[-_]\d{1,2}\ +\|\  | \#\d{1,3}\ \d{1,4}\.\d{1,3}[ ]
      | [^\t]{1,80}\t[^\t]{1,120}\t\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z\ (?:\#\#\[\w+\])?""",
    re.VERBOSE,
)


def plain_lines(output: str) -> list[str]:
    """Each line of the output as its program wrote it: no colours, blank lines or task runner's prefixes."""
    lines = [line.rstrip() for line in visible(output).splitlines()]
    prefixes = [match[0] if (match := _RUNNER.match(f"{line} ")) else "" for line in lines]
    if sum(map(bool, prefixes)) > 1:  # a single one is part of a message
        lines = [line[len(prefix) :] for line, prefix in zip(lines, prefixes, strict=True)]
    return [line for line in lines if line]


def readable_lines(output: str) -> list[str]:
    """The first and last lines of the output, as `plain_lines` gives them."""
    if len(output) > HEAD_CHARACTERS + TAIL_CHARACTERS:
        # Whole words only: half of a credential would not be recognised as one.
        head, tail = output[:HEAD_CHARACTERS].rpartition(" ")[0], output[-TAIL_CHARACTERS:]
        output = f"{head}\n{tail.split(None, 1)[-1] if tail.strip() else ''}"
    lines = plain_lines(output)
    if len(lines) > _HEAD_LINES + _TAIL_LINES:
        lines = lines[:_HEAD_LINES] + lines[-_TAIL_LINES:]
    return [line if len(line) <= _LINE_CHARACTERS else _both_ends(line) for line in lines]


def _both_ends(line: str) -> str:
    half = _LINE_CHARACTERS // 2
    return f"{line[:half].rpartition(' ')[0]} … {line[-half:].partition(' ')[2]}"


def own_words(lines: list[str]) -> list[str]:
    """The lines in which the program speaks, as opposed to quoting code, naming a test or giving help."""
    usage = next((position for position, line in enumerate(lines) if _USAGE.match(line)), len(lines))
    lines = [*lines[:usage], *filter(is_error, lines[usage:])]
    return [
        line
        for before, line, after in zip(["", *lines], lines, [*lines[1:], ""], strict=False)
        if not _QUOTATION.match(line)
        and not (line.startswith("    ") and before.startswith('  File "'))
        and not (after and not after.strip("^~ "))
    ]


def without_unknown_names(text: str) -> str:
    """Lower-case text without the names in complaints such as `column "forbidden" does not exist`."""
    return _UNKNOWN_NAME.sub("…", text)


def is_warning(line: str) -> bool:
    """Whether the line is below the level of an error."""
    return bool(_WARNING.match(line)) and not line.lower().startswith(("error", "fatal"))


def is_error(line: str) -> bool:
    """Whether the line has the form of an error message."""
    return bool(_ERROR.search(line)) and not is_warning(line)


def is_about_code(line: str) -> bool:
    """Whether a compiler, a linter or a test is speaking of a place in the code."""
    return bool(_ABOUT_CODE.match(line)) and "fatal error" not in line


def is_message(line: str) -> bool:
    """Whether the line reads like a sentence or a complaint, and not like a row of data."""
    return bool(re.search(r"^\s*[A-Z]\S* |^\S+: +\D", line))


def is_success(line: str) -> bool:
    """Whether the line says that something worked."""
    return bool(_SUCCESS.search(line)) and not _DOUBT.search(line) and not is_error(line)


def is_logged(line: str) -> bool:
    """Whether the line has a time before its message, as in a log."""
    return bool(_LOGGED.match(line))


def is_test_run(lines: list[str]) -> bool:
    """Whether a test runner's report is among the lines."""
    return any(_TEST_RUN.match(line.lstrip()) for line in lines)


def telling_line(lines: list[str]) -> str:
    """The line that best says what went wrong: the last exception, or else the first error."""
    errors = [line for line in lines if is_error(line)]
    specific = [line for line in errors if len(line.split()) > 2 and not _SUMMARY.search(line)]
    raised = [line for line in errors if re.search(r"[a-z](?:Error|Exception)(?::|$)", line)]
    raised = [line for line in raised if not _SUMMARY.search(line)]
    placed = (line for line in lines if _PLACED.match(line.lstrip()) and not is_warning(line))
    worded = [line for line in lines if any(map(str.isalpha, line)) and not _SUMMARY.search(line)]
    plain = worded[:1] if len(worded) <= 4 else worded[-1:]  # a long output ends with its complaint
    return next(chain(raised[-1:], specific, placed, plain, errors), "").strip()
