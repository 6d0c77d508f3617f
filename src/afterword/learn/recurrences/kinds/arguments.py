"""An option or a value that the person asked for, and that the agent then passed to a command or a tool."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from afterword.hosts.transcripts.turn import Turn
from afterword.learn.recurrences.commands import is_client, name_of, workers_of
from afterword.learn.recurrences.kinds.calls import is_plain, short_name
from afterword.learn.recurrences.requests import requests_in
from afterword.learn.recurrences.stretch import Stretch, arguments_of
from afterword.learn.recurrences.wording import Wording, as_said, code, worded
from afterword.store.incidents import Incident
from afterword.text.patterns import lazy_pattern
from afterword.text.plain import one_line
from afterword.text.sentences import sentences
from afterword.text.terms import terms

_LONGEST_PROMPT = 300
# What is asked for on one occasion, and would do harm as a habit.
_ONE_OFF = lazy_pattern(
    r"force|hard|soft|amend|continue|abort|skip|delete|admin|verify|all|help|version|fix|check|list"
    r"|show|local"
    r"|global|staged|cached|merge|run|test|watch|prod|yes|auto|dry|new|update|write|build|debug|verbose"
)
_SEARCHES = lazy_pattern(r"(?i)search|list|get|read|find|query|fetch|resolve|view")
_FREE_TEXT = lazy_pattern(r"(?i)text|title|body|message|query|prompt|content|description|element|^name$")
_LOOKUP = "to look something up"
"""Such a command serves many ends, so an option of it is less likely to be wanted each time."""
_NEGATION = lazy_pattern(r"(?i)\b(?:not|no|never|without|stop)\b|n['’]t\b")


def find(stretch: Stretch, position: int) -> Iterator[Incident]:
    """Each word of a short prompt that became a switch of a command, or a value in a call."""
    prompt, typed = stretch.turns[position], stretch.typed(position)
    if not 0 < len(typed) <= _LONGEST_PROMPT:
        return
    said = [(set(terms(each)), each) for each in sentences(typed) if not _NEGATION.search(each)]
    for turn in stretch.calls_after(position):
        for call, argument, needed in _arguments(turn) if not turn.failed else ():
            wanted = set(terms(needed))
            if sentence := next((text for words, text in said if wanted and wanted <= words), ""):
                yield Incident(
                    kind="argument",
                    key=f"{call} {argument}",
                    turn=prompt.number,
                    subject=call,
                    detail=one_line(sentence, _LONGEST_PROMPT),
                    example=_LOOKUP if turn.action == "shell" and turn.origin == "external" else "",
                    fix=argument,
                    fix_turn=turn.number,
                )


def word(incidents: Sequence[Incident]) -> Wording | None:
    """The argument as a standing wish, with the shortest way in which the person put it."""
    if len(incidents) < (3 if incidents[0].example == _LOOKUP else 2):
        return None
    call, argument = incidents[0].subject, incidents[0].fix
    requests = [request for each in incidents for _, request in requests_in(each.detail)]
    wanted = set(terms(argument.rpartition(": ")[2].strip("-").replace("-", " ")))
    said = min(
        (text for text in requests if wanted <= set(terms(text))), key=len, default=incidents[0].detail
    )
    lesson = f"Use {code(short_name(call))} with {code(argument)}"
    check = f"{'run' if argument.startswith('--') else 'tool'} {call} needs {argument.replace(': ', '=')}"
    wording = worded(
        f"{lesson}, as the user keeps asking: “{said}”",
        lesson,
        details=[as_said(each.detail for each in incidents)],
    )
    return wording and replace(wording, checks=() if is_client(call) else (check,))


def _arguments(turn: Turn) -> Iterator[tuple[str, str, str]]:
    """The call's name, an argument, and the words that a person would use to ask for it."""
    if turn.action == "shell":
        for part in workers_of(turn.command):
            words = part.core if "/" not in part.words[0] else ()  # a program of the project's is being built
            for word, following in zip(words[1:], [*words[2:], "-"], strict=False):
                is_switch = re.fullmatch(r"--[a-z][a-z-]{3,30}", word) and following.startswith("-")
                if is_switch and not any(map(_ONE_OFF.fullmatch, word.split("-"))):
                    yield name_of(part), word, word[2:].replace("-", " ")
    elif turn.action == "other" and turn.origin == "external" and not _SEARCHES.match(short_name(turn.tool)):
        for name, value in arguments_of(turn).items():
            if (
                not _FREE_TEXT.search(name)
                and is_plain(name)
                and is_plain(value)
                and re.fullmatch(r"[^\W\d][^\d\s]+", str(value))
            ):
                yield turn.tool, f"{name}: {value}", str(value)
