"""A named rule of a linter or a type checker that the agent's code broke, whatever the exit status."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher, get_close_matches
from itertools import pairwise
from pathlib import PureWindowsPath

from afterword.hosts.transcripts.turn import Turn
from afterword.learn.recurrences.commands import CHECKING, as_launched, workers_of
from afterword.learn.recurrences.quoting import quotable, quotable_code
from afterword.learn.recurrences.stretch import Stretch, has_run
from afterword.learn.recurrences.wording import LONGEST_TITLE, Wording, code, commonest, worded
from afterword.recall.moments.sentinel.output import plain_lines
from afterword.store.incidents import Incident
from afterword.text.patterns import lazy_pattern
from afterword.text.plain import one_line

_MOST_RULES = 8
"""More in one run are a project's backlog, and no mistake of the agent's."""
_LONGEST_LINE = 600
_FILE = r"(?P<file>(?:[A-Z]:)?[\w./@~\\\[\]()$+-]{0,300}?(?:\.[A-Za-z]\w{0,9}|[A-Z][a-z]+file))"
_PLACE = lazy_pattern(
    rf"\s*(?:\[[\w:]{{4,20}}\] +|[ew]: +){{0,2}}{_FILE}(?::\[?\d+(?:[:,]\d+)?\]?"
    r"|\(\d+,\d+\)):?(?: -)? +(?P<rest>.+)"
)
_ROW = lazy_pattern(r"\s*(?:Line )?\d+:\d+:? +(?P<rest>.+)")
_HEADING = lazy_pattern(rf"\s*(?:In )?{_FILE}(?: line \d+:)?$")
_POINTER = lazy_pattern(rf"\s*(?:-->|[╭,┌][─-]\[?) ?{_FILE}:\d+")
_CARET = lazy_pattern(r"\s*\^[-^]* (?P<rest>SC\d+ .+)")
_REFUSAL = lazy_pattern(r"✖ +(?P<rest>.+ \[[a-z-]+\])$")  # of a commit message
_LEVEL = lazy_pattern(
    r"^[\s×✖✘⚠!]*(?:\(?(?i:error|warning|info|style|note)\)?(?::|\s\s|\s(?=[A-Z\[])|(?=\[))|[CWERF]: "
    r"|\[(?:Correct\w+|\*)\])?\s*"
)
_NAME = r"[A-Za-z@][\w@/:.-]{2,70}"
_CODE = r"[A-Z]{1,6}\d{3,5}"
_RULE_FIRST = lazy_pattern(
    rf"(?:\[?(?P<code>{_CODE})\]?(?:/[\w/-]+)?:?|(?P<name>[A-Za-z]+(?:/\w+)+:?|[a-z-]+\([\w/-]+\):))(?: +|$)"
)
_RULE_LAST = lazy_pattern(
    rf"(?: \((?P<a>{_NAME})\)| \[(?:-Werror[=,])?(?P<b>-?{_NAME})\]|\s\s(?P<c>{_NAME}))$"
)
_SUBRULE = lazy_pattern(rf"({_CODE}|[a-z][A-Za-z-]{{3,40}}): (?=\S)")
_LINT_NOTE = lazy_pattern(
    r"index\.html#(\w+)|`#\[(?:warn|deny)\((?:clippy::)?(\w+)\)\]`|`-[DW] (?:clippy::)?([\w-]+)`"
)
_SOURCE = lazy_pattern(r"\s*>?\s*\d+ +[|│] +(\S.*)")
# Code that is simply wrong or unfinished. No rule of the project's would have prevented it.
_BROKEN = lazy_pattern(
    r"(?i)undefined(?::| name| variable)|not defined|cannot (?:find|use|be assigned)|not assignable"
    r"|incompatible"
    r"|mismatched|does not exist|has no (?:exported |attribute|member|field)|no (?:overload|method|such)"
    r"|unresolved|could not (?:import|be)|syntax|pars(?:e|ing)|\bexpected\b.*\b(?:got|found)\b|unknown"
    r"|typecheck"
    r"|is missing (?:in|the following)|missing (?:positional|named)|not satisfied|redeclared|['`] expected"
)
_STRICTNESS = lazy_pattern(
    r"'[a-z]+(?:[A-Z][a-z]+)+(?:: true'|' is enabled)"
)  # names the setting that forbids it
# One slip of these says nothing about the project: most of a compiler's own errors, and the like.
_COMMON = lazy_pattern(r"(?i)unused|never (?:used|read)|^(?:TS|CS)\d(?!.*(?:possibl|: true'|is enabled))")
# Leftovers of unfinished work. Nobody means to write them, so there is nothing to be told.
_LEFTOVER = lazy_pattern(
    r"(?i)unused|never (?:used|read)|not used|dead.code|redundant|ineffect|whitespace|blank line"
)
_SAYS_HOW = lazy_pattern(r"(?i)\b(?:consider|must|should|prefix|renam\w+)\b")
_RESPELLING = lazy_pattern(r"(?i)\bcan (?:replace|simplify)\b|\bcan be (?:collapsed|simplified|merged)")
_STOPS_WORK = lazy_pattern(r"build|compile|commit|push")
_REMEDY = lazy_pattern(r"(?i)[.;-] (?:use|prefer) (\S+)(?: instead)?(?:\.?$| for )")
_VALUE = lazy_pattern(r"`[^`]*`?|'[^' ]*'|\"[^\"]*\"|‘[^’]*’")
_WORD = lazy_pattern(r"`[^`]*`|'[^' ]*'|\"[^\"]*\"|‘[^’]*’|\S+")


def find(stretch: Stretch, position: int) -> Iterator[Incident]:
    """One incident for each rule that a command's output names."""
    turn = stretch.turns[position]
    if turn.action != "shell" or not has_run(turn) or not re.search(r":\d+\b|\d,\d|line \d|✖", turn.text):
        return
    found = {rule: rest for rule, *rest in reversed(list(broken_rules(turn.text)))}
    if not found or len(found) > _MOST_RULES or not workers_of(turn.command):
        return
    for rule, (message, file, source) in found.items():
        edit = _edit_of(file, stretch.calls_after(position))
        yield Incident(
            kind="rule",
            key=rule,
            turn=turn.number,
            subject=rule,
            detail=one_line(message, 300),
            example="\n".join([_job_of(turn.command), stretch.shortened(file), one_line(source, 120)]),
            fix=_change_in(edit, rule, source) if edit else "",
            fix_turn=edit.number if edit else None,
            external=turn.origin == "external",
        )


def word(incidents: Sequence[Incident]) -> Wording | None:
    """The rule and what it says, once the agent has had to mend what it reported."""
    own = [incident for incident in incidents if not incident.external]
    if not own:
        return None
    rule, shared = own[0].subject, _shared(own)
    command, _ = commonest(incident.example.split("\n")[0] for incident in own)
    lesson, remedy = f"Avoid lint error {code(rule)}", _remedy(own[0].detail)
    message = quotable(shared, LONGEST_TITLE - len(f"{lesson}: “”{remedy}"), of_code=True)
    is_told = len(message.replace("…", "").split()) > 1
    is_named = len(re.findall(r"[A-Za-z][a-z]+", rule)) > 1 and len(own) > 1  # its name says as much
    if not (is_told or is_named) or not _is_worth_telling(incidents, f"{rule} {shared}", command):
        return None
    details = [f"{code(command)} enforces this, so write code that passes from the start."] * bool(command)
    details += list(dict.fromkeys(filter(None, map(_example, own))))[:2]
    if fix := next(filter(None, (quotable_code(incident.fix) for incident in own)), ""):
        details.append(f"One edit that followed: {code(fix)}")
    wording = worded(f"{lesson}: “{message}”{remedy}" if is_told else lesson, details=details)
    return wording and replace(wording, errors=(rule.split()[-1],))


def _is_worth_telling(incidents: Sequence[Incident], finding: str, command: str) -> bool:
    """Whether the agent mostly had to mend it, and being told beforehand would have saved work."""
    mended = sum(bool(each.fix_turn or not each.example.split("\n")[1]) for each in incidents)
    if _LEFTOVER.search(finding) and not (
        _SAYS_HOW.search(incidents[0].detail) or _STOPS_WORK.search(command)
    ):
        return False
    needed = 3 if _RESPELLING.search(finding) else 2 if _COMMON.search(finding) else 1
    return len(incidents) >= needed and 5 * mended >= 3 * len(incidents)


def _remedy(message: str) -> str:
    """The one name that a message's next sentence says to use."""
    name = found[1].strip("`'\".") if (found := _REMEDY.search(message)) else ""
    is_name = re.fullmatch(r"\w[\w/]*[.:]+[\w.]+(?:\(\))?", name) and quotable(name, 50, of_code=True)
    return f"; use {code(name)}" if is_name else ""


def broken_rules(output: str) -> Iterator[tuple[str, str, str, str]]:
    """The rule, message, file and source line of each diagnostic that names a rule."""
    lines, heading = [line[:_LONGEST_LINE] for line in plain_lines(output)], ""
    for position, line in enumerate(lines):
        following = lines[position + 1 : position + 14]
        pointer = _POINTER.match(following[0]) if following else None
        if placed := _PLACE.match(line):
            is_logged = line[0].isspace() and not re.search(r"\d[:,]\d", line)  # by a test
            file, text = placed["file"], placed["rest"] * (not is_logged)
        elif refusal := _REFUSAL.match(line):
            file, text = "", refusal["rest"]
        elif row := heading and (_ROW.match(line) or _CARET.match(line)):
            file, text = heading, row["rest"]
        elif pointer:
            file, text = pointer["file"], line
        else:
            heading = named["file"] if (named := _HEADING.match(line)) else heading
            continue
        rule, message = _split(text, following if pointer else [])
        if rule and not re.search(r"[a-z]{2}", message):  # the message has a line of its own
            message = _LEVEL.sub("", "".join(following[:1]))
        is_broken = _BROKEN.search(f"{rule} {_VALUE.sub('`x`', message)}") and not _STRICTNESS.search(message)
        if rule and not is_broken and not (pointer and re.fullmatch(r"E0\d{3}", rule)):
            yield rule, message, file, _source_in(following)


def _split(text: str, block: Sequence[str]) -> tuple[str, str]:
    """The rule's name, which stands first, last or in a note below, and the message without it."""
    text = _LEVEL.sub("", _LEVEL.sub("", re.sub(r" \[[^][]*proj[^][]*\]$", "", text)))
    first, last = _RULE_FIRST.match(text), _RULE_LAST.search(text)
    name = next(filter(None, last.groups())) if last else ""
    if re.search(r"\.[a-z]+$|:\d", name) or (first and first["name"]):  # a file, not a rule
        name, last = "", None
    message = _LEVEL.sub("", text[first.end() if first else 0 : last.start() if last else None]).strip()
    if first:
        return " ".join(filter(None, [name, (first["code"] or first["name"]).rstrip(":")])), message
    if name and (inner := _SUBRULE.match(message)):  # a linter that runs several rules
        return f"{name} {inner[1]}", message[inner.end() :]
    for line in [] if name else block[1:]:
        if _POINTER.match(line):
            break
        if note := _LINT_NOTE.search(line):
            return next(filter(None, note.groups())).replace("-", "_"), message
    return name, message


def _source_in(following: Sequence[str]) -> str:
    """The line of code that a diagnostic marks with carets."""
    for line, below in pairwise(following[:7]):
        if _PLACE.match(line):
            break
        if re.match(r"[\s|│·:]*[\^~]", below):
            return numbered[1] if (numbered := _SOURCE.match(line)) else line.strip()
    return ""


def _shared(incidents: Sequence[Incident]) -> str:
    """What most of the messages have in common, with an ellipsis for each name that differs."""
    messages = [incident.detail for incident in incidents]
    texts = [_WORD.findall(re.split(r"(?<!\.)\. ", message)[0]) for message in messages[:9]]
    words = max(texts, key=lambda one: sum(SequenceMatcher(None, one, other).ratio() for other in texts))

    def is_usual(word: str) -> bool:
        is_name = re.search(r"[a-z][A-Z]|[_`'\"]", word)
        return sum(word in text for text in texts) > len(texts) * (0.75 if is_name else 0.5)

    kept = [word if is_usual(word) else "(" * (word[0] == "(" and ")" not in word) + "…" for word in words]
    shared = re.sub(r"…(?: …)+", "…", " ".join(kept))
    shared = re.sub(r"(?<=\w): \w+: .*", "", shared)  # a labelled detail
    if len(re.findall(r": \d", messages[0])) > 2:  # a row of measurements
        return ""
    if shared.count("…") > 2 or len(kept) - kept.count("…") < 2:
        return min(map(" ".join, texts), key=len)
    return re.sub(r": …$| \(\w+ …(?= )", "", shared)


def _example(incident: Incident) -> str:
    source, message = incident.example.split("\n")[2], quotable(incident.detail, 140, of_code=True)
    return f"It rejected {code(source)}: “{message}”." if message and quotable_code(source) else ""


def _job_of(command: str) -> str:
    """The command in a line that most likely checked the code."""
    names = list(map(as_launched, workers_of(command)))
    likely = [name for name in names if "lint" in name] or list(filter(CHECKING.search, names))[-1:]
    return "".join([*likely, *reversed(names)][:1])


def _edit_of(file: str, calls: Iterator[Turn]) -> Turn | None:
    name = PureWindowsPath(file).name  # which takes either kind of slash
    edits = (turn for turn in calls if turn.action == "edit" and not turn.failed)
    return next((turn for turn in edits if any(PureWindowsPath(p).name == name for p in turn.files)), None)


def _change_in(edit: Turn, rule: str, rejected: str) -> str:
    """The line of an edit that answers a finding: it names the rule, or is most like the rejected line."""
    lines = [line.strip() for line in edit.command.split("\n")[len(edit.files) :][:200] if line[:1] != "-"]
    lines = [line.removeprefix("+").strip() for line in lines if 0 < len(line) <= 120 and line != rejected]
    naming = [line for line in lines if any(name in line for name in rule.split() if len(name) > 3)]
    alike = get_close_matches(rejected, lines, 1) if rejected else []
    only = lines if len(lines) == 1 and re.search(r"[=(.:#]", lines[0]) else []
    return [*naming, *alike, *only, ""][0]
