"""Whether a command is the one that a guard, trigger or check names.

`git push --force` names a program, its subcommands in order, and flags that may stand anywhere.
"""

from collections.abc import Iterable
from itertools import takewhile

from afterword.recall.moments.shell import Command, Words, first_words
from afterword.text.patterns import lazy_pattern

# After the named words, these make it another command, which only looks.
_LOOKING = frozenset({"list", "ls", "show", "status", "view", "describe", "inspect", "help"})
_HARMLESS = frozenset({"--help", "--dry-run", "--dry-run=client", "--dry-run=server"})
# Any other flag in front of a subcommand may have the next word as its value.
_SWITCH = lazy_pattern(r"--no-.*|.*=.*|-[qvPp]|--(?:quiet|silent|verbose|debug|json|bare|paginate)")
_CLUSTER = lazy_pattern(r"-[A-Za-z]{1,5}")
_WORD_FLAGS = frozenset({"go", "find", "java", "terraform", "tofu", "ffmpeg", "xcodebuild", "openssl"})
"""Programs whose `-run` is one flag, not three."""
_SPELLINGS = {"--force": "-f", "--recursive": "-r"}


def run_by(found: Iterable[Command], candidates: Iterable[str]) -> set[str]:
    """Those of the candidates that name one of the commands, with or without its wrappers."""
    wanted = {text: words for text in candidates if (words := first_words(text))}
    programs = {words[0] for words in wanted.values()}
    forms = {form for command in found for form in command.forms() if form[0] in programs} if wanted else ()
    return {text for text, words in wanted.items() if any(_names(words, form) for form in forms)}


def has_word(command: Command, word: str) -> bool:
    """Whether a command has a flag or a `NAME=VALUE`. In doubt it has: `-d` may well be `--draft`."""
    if word in command.words or not word.startswith("-"):
        return word in command.words
    name, _, value = word.partition("=")
    if value:
        return (name, value) in zip(command.words, command.words[1:], strict=False)
    return _has_flag(command.core, word) or (word.startswith("--") and word[1:3] in command.core)


def _names(wanted: Words, form: Words) -> bool:
    if wanted[0] != form[0] or not _HARMLESS.isdisjoint(set(form).difference(wanted)):
        return False
    subcommands = tuple(takewhile(lambda word: not word.startswith("-"), wanted[1:]))
    rest = _after(form[1:], subcommands)
    if rest is None:
        return False
    others = wanted[1 + len(subcommands) :]
    if subcommands and not others:
        return not (rest and rest[0] in _LOOKING)
    operands = iter(form[1:])
    return all(_has_flag(form, word) if word.startswith("-") else word in operands for word in others)


def _after(words: Words, subcommands: Words) -> Words | None:
    """What follows the subcommands, if nothing but options stands before and between them."""
    position = 0
    for subcommand in subcommands:
        may_be_value = False
        while position < len(words) and words[position] != subcommand:
            is_option = words[position].startswith(("-", "+"))
            if not (is_option or may_be_value):
                return None
            may_be_value = words[position].startswith("-") and not _SWITCH.fullmatch(words[position])
            position += 1
        if position == len(words):
            return None
        position += 1
    return words[position:]


def _has_flag(form: Words, flag: str) -> bool:
    if flag in ("-", "--"):
        return flag in form
    given = [word for word in takewhile(lambda word: word != "--", form[1:]) if word.startswith("-")]
    if any(flag in (word, word.partition("=")[0]) for word in given):
        return True
    flag = _SPELLINGS.get(flag, flag)
    if form[0] in _WORD_FLAGS or not _CLUSTER.fullmatch(flag):
        return False
    short = (_SPELLINGS.get(word, word) for word in given)
    return set(flag) <= set("".join(filter(_CLUSTER.fullmatch, short)))
