"""The rule for what a person states outright: "remember that…", and standing preferences.

It prefers missing one, which the model may still find, to saving a sentence that was only about today's task.
"""

import re
from collections.abc import Iterator

from afterword.hosts.transcripts.turn import Origin, Turn
from afterword.store.vault.note import Draft, Source
from afterword.text.cues import WISH
from afterword.text.patterns import lazy_pattern
from afterword.text.plain import one_line
from afterword.text.secrets import REDACTED
from afterword.text.sentences import first_sentence, sentences

_TYPED_LENGTH = 1500
"""A longer message is mostly pasted (a plan, a log, a review), and its "always" is not the person's."""
_LONGEST = 600
_NOT_OWN_WORDS = lazy_pattern(
    r"```.*?(?:```|\Z)|<(\w{1,30})>.{0,5000}?</\1>|^(?:>|\t|    )[^\n]*", re.S | re.M
)
_OPENING = (
    r"(?:[/$][\w:-]{1,60} )?"  # a command's or a skill's name
    r"(?:(?:ok(?:ay)?|also|and|but|oh|so|no|yes|please|pls|btw|by the way|thanks|great|good|important|note"
    r"|one more thing|just|bitte|und)\b[\s,:;!–—-]*){0,4}"
)
_WAYS_TO_ASK = (
    r"(?:(?:can|could) you (?:please )?|i want you to )?(?:remember|make a note)(?: this| that)?"
    r"(?: (?:for (?:next time|later|the future|future sessions)|in future|from now on))?"
    # "Remember to push" is a task, and "remember when…" a question.
    r"(?:(?<=that) |\s*[:,–—-]\s*| that | (?=(?:we|i|our|my) |to (?:always|never) )(?:to )?)",
    r"(?:for future reference|note for (?:the future|next time|later))\s*[:,–—-]\s*",
    r"merke? dir(?: bitte)?[:,]\s*(?:dass )?",
    r"(?:souviens-toi|retiens|recuerda|lembre-se(?: de)?)(?: que |\s*:\s*)",
    r"запомни[:,]\s*(?:что )?",
    r"请?记住[：:，,]?\s*",
    r"覚えておいて(?:ください)?[：:、]\s*",
    r"기억해\s?(?:줘|둬)?[:,]\s*",
)
_REQUEST = lazy_pattern(f"{_OPENING}(?:{'|'.join(_WAYS_TO_ASK)})", re.IGNORECASE)
_LASTING = (
    r"(?:from now on|from here on|going forward|in future sessions|as a (?:general )?rule|ab jetzt|désormais)"
)
_PREFERENCE = lazy_pattern(
    _OPENING + rf"(?:{_LASTING}\b|in (?:the )?future,? (?:please|always|never|don't|do not|use)\b"
    r"|(?:in (?:this|our|all|every) (?:repo|repository|projects?|codebase|team),? )?"
    r"(?:(?:we|you should|you must) )?(?:always|never|don't ever) "
    r"(?!mind|been|had|have|got|saw|seen|thought|knew|did|ran|heard|said|the\b|a\b|\w+ed\b|\w+ing\b|\w+[^s]s\b)"
    r"|i (?:(?:always|generally|usually|strongly|much) prefer|(?:always|never) (?:want|use|like)"
    r"|prefer (?!the |your |option|[a-z1-9]\b[.,]?$)))"
    rf"|.*\b{_LASTING}\W*$",
    re.IGNORECASE,
)
_ONLY_NOW = lazy_pattern(
    r"\b(?:for now|this (?:time|once|one|case|task|session|chat|conversation|branch|pr)|just for|today"
    r"|right now|option \w|for the moment)\b",
    re.IGNORECASE,
)
_NEEDS_CONTEXT = lazy_pattern(
    r"(?:\S+ ){0,4}(?:it|that|this(?! repo| project| codebase)|them|these|those|the (?:former|latter))\b",
    re.I,
)
_EVERYWHERE = lazy_pattern(
    r"\b(?:(?:all|every|any)(?: of)?(?: my| our)? (?:projects?|repo\w*)|everywhere)\b", re.I
)
_FORBIDDEN = lazy_pattern(
    r"\b(?:never|don't|do not)(?: ever)? (?:run|use|call) `([a-z][\w.-]* [^`]{1,60})`"
    r"(?!.* (?:unless|without|before|on|in|when|if) )",  # a guard cannot tell those cases apart
    re.I,
)
_ABOUT_SELF = lazy_pattern(r"(?:i am|i'm|i work|i live|my (?:name|role|job|time ?zone))\b", re.IGNORECASE)


def stated(turn: Turn, session: str, project: str | None, *, headless: bool = False) -> Iterator[Draft]:
    """Drafts for what a user's message asks to have kept. A script's prompt states no preferences."""
    is_typed = len(turn.text) <= _TYPED_LENGTH
    text = _NOT_OWN_WORDS.sub("", turn.text if is_typed else turn.text[:_LONGEST].partition("\n")[0])
    for line in re.sub(r"(?i)(remember(?: this| that)?:)\s*\n", r"\1 ", text).splitlines():
        said = sentences(line)
        for position, sentence in enumerate(said):
            plain = sentence.replace("’", "'")
            if request := _REQUEST.match(plain):
                fact = " ".join([sentence[request.end() :], *_reason(said[position + 1 :])])
                if not sentence.endswith("?") or re.search(r"(?i)(?:can|could) you", request[0]):
                    yield from _draft(fact.rstrip("?"), sentence, turn, session, project)
            elif is_typed and not headless and _is_preference(plain):
                fact = " ".join([sentence, *_reason(said[position + 1 :])])
                yield from _draft(re.sub(f"(?i)^{_OPENING}", "", fact), sentence, turn, session, project)


def is_request(sentence: str) -> bool:
    """Whether the sentence asks in so many words to be remembered."""
    return bool(_REQUEST.match(sentence.replace("’", "'")))


def _is_preference(sentence: str) -> bool:
    match = _PREFERENCE.match(sentence)
    if not match or "?" in sentence or len(sentence.split()) < 3:
        return False
    return not _NEEDS_CONTEXT.match(sentence[match.end() :].lstrip(", ") or sentence)


def _reason(following: list[str]) -> list[str]:
    """The next sentence, if it goes on about the same thing."""
    goes_on = r"(?i)(?:because|otherwise|it|it's|they|that's|that way|not|never|the reason)\b[^?]*$"
    return [s for s in following[:1] if re.match(goes_on, s) and not _is_preference(s)]


def _draft(fact: str, sentence: str, turn: Turn, session: str, project: str | None) -> Iterator[Draft]:
    fact = fact.strip()
    if not 10 <= len(fact.encode()) <= _LONGEST * 3 or REDACTED in fact or _ONLY_NOW.search(sentence):
        return
    is_wish = not is_request(sentence) or bool(WISH.search(fact))
    source = Source(session, turn.number, one_line(sentence, 300))
    yield statement_draft(fact, source, turn.origin, project, is_wish=is_wish)


def statement_draft(
    fact: str, source: Source, origin: Origin, project: str | None, *, is_wish: bool
) -> Draft:
    """A person's statement as a note, with the type, reach and guard that its words show."""
    first_word = fact.split()[0].rstrip(",")
    if first_word.lower() in ("the", "we", "our", "my", "i", "always", "never", "from", "in", "going", "you"):
        fact = fact[0].upper() + fact[1:]
    kind = "user" if _ABOUT_SELF.match(fact) else "feedback" if is_wish else "reference"
    return Draft(
        title=first_sentence(fact, 90),
        body=fact,
        type=kind,
        project=None if kind == "user" or _EVERYWHERE.search(fact) else project,
        origin=origin,
        guard=tuple(_FORBIDDEN.findall(fact.replace("’", "'"))),
        sources=(source,),
    )
