"""Prompts that only steer the conversation, and so have nothing to look up."""

import re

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
_MACHINE = re.compile(
    r"\s*(?:<(?:task-notification|system-reminder|local-command|command-(?:name|message)|bash-(?:std|input)"
    r"|teammate-message|afterword)|\[Request interrupted|/[\w:-]+\s*\Z)"
)
_LONGEST = 200


def is_trivial(prompt: str) -> bool:
    """Whether a prompt is a reply such as "yes, go on", a bare slash command, or a host's own message."""
    if _MACHINE.match(prompt[:_LONGEST]):
        return True
    words = _WORD.findall(prompt[:_LONGEST].casefold().replace("’", "'"))
    is_short = len(prompt.strip()) <= _LONGEST
    return is_short and all(word in _STEERING or (word.isdigit() and len(word) < 3) for word in words)
