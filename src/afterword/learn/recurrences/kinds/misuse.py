"""A word of the agent's own command that the machine does not know: a program, an option or another name.

The complaint proves it, so it counts whatever the exit status.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from afterword.learn.recurrences.commands import name_of, parts_of
from afterword.learn.recurrences.retries import Retry, fix_of, replacement, retry_of
from afterword.learn.recurrences.stretch import Stretch, has_run
from afterword.learn.recurrences.wording import Wording, code, commonest, worded
from afterword.recall.moments.sentinel.output import is_about_code, plain_lines
from afterword.recall.moments.shell import Command
from afterword.store.incidents import Incident
from afterword.text.patterns import lazy_pattern

_Q = r"[`'\"‘“]?"
_COMPLAINT = lazy_pattern(
    r"(?i)not |no |unknown|unrec|invalid|illegal|unexpected|unsupp|missing|n't |failed to|bad "
)
_NO_PROGRAM = lazy_pattern(
    rf"command not found: ([\w.+-]+)|([\w.+-]+): (?:command )?not found$|env: {_Q}([\w.+-]+)\W?: No such file"
    rf"|{_Q}([\w.+-]+)' is not recognized as|Failed to spawn: `([\w.+-]+)`|^(Python) was not found"
    r"|Unknown command: ([\w.+-]+)$"
)
_NOT_FOUND_STATUS = 127
_SHELL_SAYS = lazy_pattern(r"\S*sh: (?:[^:]{1,12}: )?([\w.+-]+)[:：] ?[^:]+$")  # in the machine's language
_NO_OPTION = lazy_pattern(
    r"(?i)(?:(?:unknown|unrecogni[sz]ed|invalid|illegal|unexpected|unsupported|no such|bad)(?: \w+)?"
    r" (?:flags?|options?|arguments?|switch|command|subcommand|script|task)|missing script"
    r"|no rule to make target"
    r"|flag provided but not defined|no task|invalid choice|script not found|could not find task"
    r"|parameter name|how to build task"
    rf"|does not contain recipe)(?:\(s\))?:? +(?:-- )?{_Q}(-{{0,2}}\w[\w:.-]*\w|-?\w)"
    rf"|(?:command|task|script|recipe|option) {_Q}([\w:-]+)\W? (?:not found|does not exist|is not defined)"
    r"|'([\w-]+)' is not a \w+ command|(-[\w-]+): (?:invalid option|unknown primary)"
)
_NO_NAME = lazy_pattern(
    r"(?i)no such|unknown|not (?:be )?found|does(?: not|n't) (?:exist|contain)|no \w+ (?:\w+ )?named"
    r"|cannot find"
    r"|could not find|did not match any packages|invalid (?:column|object) name|no projects? matched"
)
_THING = lazy_pattern(
    r"(?i)\b(column|table|relation|database|role|field|module|package|label|service|container|scheme|target"
    r"|project|workspace|profile|environment|namespace|simulator|feature|gem)s?\b"
)
_NAMED = lazy_pattern(
    r"[`'\"‘“]([\w@][\w@./ -]{1,50})[`'\"’”]|(?:: |named |column )([\w@][\w@./-]{1,50})(?= |$)"
)
_EVERYWHERE = (
    "cat",
    "head",
    "tail",
    "ls",
    "sed",
    "tr",
    "cut",
    "wc",
    "sort",
    "rm",
)  # so a script broke the PATH
_INSTALLS = lazy_pattern(r" (?:install|add|sync|ci|i|create)\b")


def find(stretch: Stretch, position: int) -> Iterator[Incident]:
    """The first such complaint of a shell call, with what took the word's place."""
    turn = stretch.turns[position]
    is_no_program = turn.exit_code == _NOT_FOUND_STATUS
    if (
        turn.action != "shell"
        or not has_run(turn)
        or not (is_no_program or _COMPLAINT.search(turn.text[:1500]))
    ):
        return
    for line in (line[:300] for line in plain_lines(turn.text[:1500]) if not is_about_code(line)):
        parts = sorted(parts_of(turn.command), key=lambda part: part.core[0] not in line)
        found = _program(line, parts, is_no_program) or _option(line, parts)
        if not found and _NO_NAME.search(line) and stretch.diagnosis(turn).kind != "benign":
            found = _name(line, parts)
        if found:
            incident, part = found
            retry = retry_of(stretch, position, part, line, incident.example)
            if not (retry and any(_INSTALLS.search(name_of(step)) for step in retry.between)):
                fix = _fix(stretch, incident, retry) if retry else ""
                yield replace(
                    incident, turn=turn.number, fix=fix, fix_turn=retry.turn.number if retry else None
                )
            return


def word_program(incidents: Sequence[Incident]) -> Wording | None:
    """A missing program: at once if the same work was then done another way, else when it is tried again."""
    program, fix = incidents[0].key, commonest(incident.fix for incident in incidents)[0]
    if not fix and len(incidents) < 2:
        return None
    advice = _advice(fix) or "do not call it"
    return worded(f"{code(program)} is not installed or not on the PATH here: {advice}")


def word_option(incidents: Sequence[Incident]) -> Wording | None:
    """An option or a subcommand that does not exist."""
    unknown, fix = incidents[0].example, commonest(incident.fix for incident in incidents)[0]
    is_option = unknown.startswith("-")
    if len(incidents) < 2 and not (fix or (is_option and incidents[0].fix_turn)):
        return None
    names = list(dict.fromkeys(incident.subject.removesuffix(f" {unknown}") for incident in incidents))[:2]
    lesson = f"{' and '.join(map(code, names))} {'have' if names[1:] else 'has'} no {code(unknown)}"
    advice = _advice(fix) or ("do not pass it" if is_option else "do not call it")
    return worded(f"{lesson}{' option' * is_option} here: {advice}")


def word_name(incidents: Sequence[Incident]) -> Wording | None:
    """A column, a module, a label or the like that is not there."""
    program, thing, name = incidents[0].key.split(" ", 2)
    fix = commonest(incident.fix for incident in incidents)[0]
    if not fix and len(incidents) < 2:
        return None
    advice = _advice(fix) or "do not use it"
    return worded(f"{code(program)} finds no {thing} {code(name)} here: {advice}")


def _advice(fix: str) -> str:
    if fix.startswith(("`", "as ")):
        return f"use {fix.removeprefix('as ')}"
    return f"run it {fix}" if fix.startswith(("after", "with", "from")) else fix


def _fix(stretch: Stretch, incident: Incident, retry: Retry) -> str:
    if incident.kind != "program" and (instead := replacement(retry, incident.example)):
        return code(instead)
    if incident.kind == "program" and incident.key != retry.failed.core[0] == retry.step.words[0]:
        return "leave it out"  # it only wrapped another
    fix = fix_of(stretch, retry) if incident.kind != "option" or incident.example in retry.step.core else ""
    return "" if fix.startswith(("like", "without")) else fix


def _program(line: str, parts: Sequence[Command], is_certain: bool) -> tuple[Incident, Command] | None:
    complaint = _NO_PROGRAM.search(line) or (_SHELL_SAYS.match(line) if is_certain else None)
    if complaint is None or complaint.start() > 80:
        return None
    word = next(filter(None, complaint.groups())).replace("Python", "python")
    incident = Incident(kind="program", key=word, turn=0, subject=f"{word} is not found")
    running = (part for part in parts if word in (part.words[0], part.core[0]) and word in part.words)
    return next(((incident, part) for part in running if word not in _EVERYWHERE), None)


def _option(line: str, parts: Sequence[Command]) -> tuple[Incident, Command] | None:
    complaint = _NO_OPTION.search(line)
    if complaint is None or complaint.start() > 80:
        return None
    for part in parts:
        if unknown := _as_typed(next(filter(None, complaint.groups())), part):
            end = part.core.index(unknown) if unknown in part.core[1:] else len(part.core)
            name = name_of(Command(part.core[:end]))
            shown = f"./{name}" if part.words[0].startswith("./") else name
            key = f"{name.split()[0] if name.startswith('git ') else name} {unknown}"
            return Incident(
                kind="option", key=key, turn=0, subject=f"{shown} {unknown}", example=unknown
            ), part
    return None


def _as_typed(word: str, part: Command) -> str:
    """The argument that a complaint names, with the dashes that programs often leave out."""
    arguments = [argument.partition("=")[0] for argument in part.core[1:]]
    if re.match(r"(?:\./|/tmp/)(?!gradlew|mvnw|node_modules)|(?:go|cargo) run ", " ".join(part.words)):
        return ""  # the program that is being written
    if len(word.lstrip("-")) == 1:
        return f"-{word[-1]}" if any(re.fullmatch(rf"-\w*{word[-1]}\w*", each) for each in arguments) else ""
    return next((each for each in (word, f"--{word}", f"-{word}") if each in arguments), "")


def _name(line: str, parts: Sequence[Command]) -> tuple[Incident, Command] | None:
    thing = _THING.search(line)
    for match in _NAMED.finditer(line) if thing else ():
        name = match[1] or match[2]
        for part in (
            parts if thing and name.lower() != thing[1].lower() and "/" not in name.lstrip("@") else ()
        ):
            if thing and re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", " ".join(part.core[1:])):
                key = f"{part.core[0]} {thing[1].lower()} {name}"
                subject = f"{part.core[0]}: no {thing[1].lower()} {name}"
                return Incident(kind="name", key=key, turn=0, subject=subject, example=name), part
    return None
