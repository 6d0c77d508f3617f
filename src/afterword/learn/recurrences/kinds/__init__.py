"""The kinds of incident. Each module finds its own in a stretch of turns, and words their lessons."""

from collections.abc import Callable, Iterator, Sequence

from afterword.learn.recurrences.kinds import (
    arguments,
    calls,
    diagnostics,
    failures,
    misuse,
    omissions,
    paths,
    pitfalls,
    refusals,
    words,
)
from afterword.learn.recurrences.stretch import Stretch
from afterword.learn.recurrences.wording import Wording
from afterword.store.incidents import Incident

SAID = ("words", "argument", "step", "document", "swap", "refusal")
"""The kinds that rest on the person's own words. The rest are the agent's mistakes."""
WORDERS: dict[str, Callable[[Sequence[Incident]], Wording | None]] = {
    "rule": diagnostics.word,
    "pitfall": pitfalls.word,
    "path": paths.word,
    "guess": paths.word_guesses,
    "folder": paths.word_folder,
    "program": misuse.word_program,
    "option": misuse.word_option,
    "name": misuse.word_name,
    "failure": failures.word,
    "blocked": failures.word_blocked,
    "call": calls.word,
    "argument": arguments.word,
    "step": omissions.word_step,
    "document": omissions.word_document,
    "swap": omissions.word_swap,
    "refusal": refusals.word,
    "words": words.word,
}
"""Each is given one incident a session, the latest first, and gives None where they show no lesson."""
_OF_PROMPTS = (arguments.find, omissions.find, refusals.find, words.find)
_OF_CALLS = (
    failures.find_blocked,
    diagnostics.find,
    pitfalls.find,
    misuse.find,
    paths.find,
    failures.find,
    calls.find,
)


def incidents_at(stretch: Stretch, position: int) -> Iterator[Incident]:
    """The incidents of one turn. A failed call counts as the first kind that explains it."""
    role = stretch.turns[position].role
    for find in _OF_PROMPTS if role == "user" else _OF_CALLS if role == "tool" else ():
        found = list(find(stretch, position))
        yield from found
        if found and role == "tool":
            return
