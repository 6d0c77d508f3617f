"""Prompts that only steer the conversation, and so have nothing to look up."""

import re

from afterword.text.machine import is_machine_turn, opens_with_added_block
from afterword.text.terms import terms

# Words of assent, thanks and pointing. None names a subject, so a prompt made only of them has none.
_STEERING = frozenset(
    """
    a about actually again agree agreed ah ahead all almost alright also an and anything approved are awesome
    b back be both but c can carry continue cool correct could did do does don't done dont else exactly fine
    finish first for from go going good got great ha haha have hello here hey hi hm hmm how i i'm is it it's
    its just k keep last later let let's lets lgtm like look looks makes maybe me mean more much my nah never
    next nice no nope not now of oh ok okay on one oops option or other perfect please pls proceed ready
    really rest resume retry right same second see sense so sorry sounds still stop sure thank thanks that
    that's thats the them then there these think third this those thx to too try ty understood undo us very
    wait was we well what what's why will with work worked works would wow wrong y yea yeah yep yes yet you
    yup bitte danke genau gut ja mach nein weiter d'accord merci non oui vale bien gracias sigue sí si sim
    да нет спасибо давай продолжай
    好 好的 是 是的 对 不 可以 继续 谢谢 はい いいえ 続けて ありがとう 네 아니요 계속 감사합니다
    """.split()  # noqa: SIM905 - as a list it would fill pages
)
_WORD = re.compile(r"\w+(?:['+#]+\w*)?")
_SLASH_COMMAND = re.compile(r"\s*/[\w:-]+\s*")
_LONGEST = 200
_STEERING_TERMS = _STEERING.union(terms(" ".join(filter(str.isascii, _STEERING))))
# Commands that work the host itself, and ask nothing of the agent.
_HOST_COMMANDS = frozenset(
    """
    about add-dir agents auth clear compact compress config context cost doctor exit export help hooks ide
    init login logout mcp memory model new permissions plugin quit resume rewind settings skills stats status
    theme tools usage vim
    """.split()  # noqa: SIM905
)

CHAT = (
    "Go ahead and make those changes, then tell me what is left.",
    "That's not quite what I meant, can you redo it the way we discussed?",
    "Commit this and open a pull request.",
    "Let's move on to the next step of the plan.",
    "Why did you change that? Put it back as it was.",
    "Have a look at the review comments and fix the ones that matter.",
    "It still doesn't work, I see the same thing as before.",
    "Do we really need this here, or could we simplify it?",
    "Update the tests and the docs to match what we just did.",
    "I think the second option is better. What do you think?",
    "Explain how this part of our code works.",
    "Add a setting for that, and rename the function while you're at it.",
    "Can you review the changes on this branch and tell me if anything is missing?",
    "Is there test coverage for this case? If not, add some.",
    "I got this feedback from a reviewer, is it valid?",
    "Let's plan this first, don't write any code yet.",
    "Wouldn't it be cleaner to move that into a shared helper?",
    "Are we handling this the same way everywhere else in the codebase?",
    "Run the linter and the tests, and fix whatever fails.",
    "Where is this function called from, and can we remove it?",
    "Check the logs and work out what happened in that last run.",
    "Implement the plan that we agreed on.",
    "I tried it and the output looks wrong, can you investigate?",
    "We should also show that in the command's output, behind a flag.",
    "Merge main into this branch and resolve the conflicts.",
    "Write a summary of what changed for the changelog.",
    "What happens in our implementation if the user does this twice?",
    "OK, that makes sense. Do we need to keep the old behaviour too?",
)
"""Turns that lean on the conversation and seldom have a use for a note. Model-written."""


def is_subject(term: str) -> bool:
    """Whether a term may name something, unlike those of assent and pointing."""
    return term not in _STEERING_TERMS


def subject_terms(text: str) -> list[str]:
    """The terms of a text that may name something, in order."""
    return list(filter(is_subject, terms(text)))


def command_words(prompt: str) -> str:
    """The words in the name of a bare slash command that sets the agent a task, or ""."""
    name = prompt.strip()[1:] if _SLASH_COMMAND.fullmatch(prompt[:_LONGEST]) else ""
    return "" if name in _HOST_COMMANDS else " ".join(re.split("[-_:]+", name))


def is_trivial(prompt: str) -> bool:
    """Whether a prompt is a reply such as "yes, go on", a bare slash command, or a host's own message."""
    start = prompt[:_LONGEST]
    if is_machine_turn(start) or opens_with_added_block(start) or _SLASH_COMMAND.fullmatch(start):
        return True
    words = _WORD.findall(start.casefold().replace("’", "'"))
    is_short = len(prompt.strip()) <= _LONGEST
    return is_short and all(word in _STEERING or (word.isdigit() and len(word) < 3) for word in words)
