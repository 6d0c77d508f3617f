"""Finding the requests in what a person typed, and the words by which one is known again."""

import re
from collections.abc import Iterator
from functools import lru_cache

from afterword.text.patterns import lazy_pattern
from afterword.text.secrets import REDACTED
from afterword.text.sentences import sentences
from afterword.text.terms import terms

_LONGEST_SENTENCE = 140
_NEXT_STEP = lazy_pattern(r"\s+-+>?\s+|,? (?:and )?then |; ")
_OPENING = lazy_pattern(
    r"(?i)(?:[\s,.:!)*-]|\d\b|\b(?:ok(?:ay)?|yes|yeah|yep|no(?=[,.!])|nope|hmm+|ah|oh|wait|also|and|but"
    r"|so|now|then"
    r"|please|pls|just|maybe|actually|again|great|good|cool|thanks|first|question|q|btw|y|und)\b)*"
)
_ASKING = lazy_pattern(
    r"(?i)(?:(?:can|could|would|will|should|shall)(?:n['’]?t|['’]t)? (?:you|we)|let['’]?s"
    r"|(?:you|we) (?:should|must|need to|have to|forgot to)|i(?:['’]d| would)? (?:like|want"
    r"|need)(?: you| us)? to"
    r"|(?:make|be) sure(?: to| that| you| we)*|remember to|don['’]?t forget to|did (?:you|we)"
    r"|(?:i (?:told|asked) you|i said)(?: to)?|te (?:he dicho|dije) que|wie gesagt"
    r"|i(?= (?:do not|don['’]?t) (?:want|like))|(?:you|u)(?= forgot)"
    r"|we(?= (?:do not|don['’]?t|never|always|use)\b))\b[ ,]*"
)
_CLOSING = lazy_pattern(
    r"(?i)(?:\W{1,3}(?:please|pls|bitte|porfa|por favor|too|as well|again"
    r"|for (?:this|that|it|me)))*[\s.?!。？！]*$"
)
_FORBIDDING = lazy_pattern(
    r"(?i)^(?:don['’]?t|do not|never(?! mind)|no need to|no(?= (?:\w+ ){0,2}\w+s\b)"
    r"|stop(?= \w+ing)|avoid|quit) "
    r"|^(?:bitte )?(?:keine?n?|nie(?:mals)?|nunca|sin|jamais|não|non|не|никогда) |^no \w+[ae]s\b"
    r"|^ne \w+ (?:pas|jamais)\b"
    r"|\b(?:bitte nicht|nicht (?!vergessen)\w+en$)"
    r"|不要|不用|别(?![的人])|禁止|ないで|しないこと|不要です|지 ?마"
)
_OBJECTION = lazy_pattern(r"(?i)why (?:did|do|are|would|have) (?:you|u) (?!not\b|think|say)(?=\S+ \S)")
_NORM = lazy_pattern(r"(?i)(?:\w+ )?\w+[^\Ws]s (?:should|must|go|belong)\b")  # of all things of a kind
# Going on, reporting that it still fails, choosing an option, or declining an offer.
_ABOUT_NOW = lazy_pattern(
    r"(?i)\b(?:still|yet|thanks|both|(?:the|that) (?:first|second|last|other)|changes? needed|weiter"
    r"|immer noch|noch nicht|funktioniert|erste|zweite|sigue|siguiente|todavía|aún|funciona|no veo|ainda"
    r"|toujours pas|дальше|не работает)\b|^only the\b"
    r"|まだ|次の|続け|ないです|继续|下一|还是|不行|方案|不用了|계속|다음|아직"
)
# Words that say how to work, in the languages that agents are most used in.
_MANNER = lazy_pattern(
    r"(?i)^(?:use|prefer|keep|stick|follow|(?:answer|reply|respond|write|speak)(?: \w+){0,3} in)\b"
    r"|\b(?:always|instead|rather than|before|first|each|every|only|without|directly)\b|, not "
    r"|\b(?:immer|statt|zuerst|bevor|nur|verwende|nutze|benutze|auf deutsch|siempre|sempre|antes|usa"
    r"|utiliza|en vez"
    r"|en lugar|em vez|en español|em português|toujours|avant|utilise|au lieu|en français|invece|всегда"
    r"|вместо"
    r"|сначала"
    r"|перед|используй|по-русски|на русском)\b"
    r"|必ず|常に|ではなく|代わりに|前に|使って|日本語で"
    r"|总是|始终|必须|每次|之前|而不是|请用|使用"
    r"|用中文"
    r"|항상|반드시|대신|말고|전에|한국어로|한글로"
)
# Questions and reports are about the work in hand.
_NO_REQUEST = lazy_pattern(
    r"(?i)(?:wh(?:at|y|ere|en|ich|o)|how|is|are|was|were|does|did|has|have|if|i|it|its|this|that|these"
    r"|those|the"
    r"|a|an|there|they|my|our|we|you|at|for|to|as|with|like|or|because|since|here|looks?|seems?|sounds?"
    r"|option"
    r"|explain|tell|show|summari[sz]e|give|help|look|see|think|try|go|do|keep going|continue|proceed"
    r"|implement"
    r"|start|investigate|figure|find|read|list|not sure|don['’]?t (?:know|think|see|understand))(?:n['’]t)?\b"
)
_REPORTS = lazy_pattern(
    r"(?i)^(?:\S+ ){0,3}(?:is|are|was|were|has|had|will|would|means|should)\b|^\w+(?:ing|ed)\b"
)
_PERMISSION = lazy_pattern(r"(?i)\bif (?:you|u) (?:need|want|like|have to)|\bfeel free\b|^you (?:can|may)\b")
_NOT_PROSE = lazy_pattern(r"^[\W\d]{2}|^[^\"]*\"[^\"]*$|[{}=|\t]|^\S+:\d|^/")
_POLITE = lazy_pattern(
    r"(?:して)?(?:ください|下さい|もらえますか|くれる)|して$|해$|お願い(?:します)?|해? ?(?:주세요|줘)"
    r"|请你?|帮我|一下"
)
_SMALL_WORDS = """
    a about again all also an and any anything are as at be by can do don't double for from have here i if
    in into is it just least me more my never new no not now of on one our out please quick quickly simple
    so some take that the them then there these this those to too up us we well with you your
    did dont like must pls should u want why
    bitte das dem den der die ein eine im kein keine und el en la las los por favor porfa sin también un una y
"""
_SMALL = frozenset(terms(_SMALL_WORDS))


def requests_in(text: str, *, is_reason: bool = False) -> Iterator[tuple[str, str]]:
    """Each sentence that asks for something, with the request in it less its politeness.

    Whatever is typed as the reason for refusing a call counts, even a question.
    """
    for sentence in (part.strip() for whole in sentences(text) for part in _NEXT_STEP.split(whole)):
        if len(sentence) > _LONGEST_SENTENCE or REDACTED in sentence or _NOT_PROSE.search(sentence):
            continue
        request = _CLOSING.sub("", _without(_OPENING, _without(_ASKING, _without(_OPENING, sentence))))
        is_request = is_reason or is_forbidding(request) or not _NO_REQUEST.match(request)
        if (
            is_request
            and not _PERMISSION.search(sentence)
            and len(content(request)) > 1 - is_forbidding(request)
        ):
            yield sentence, request


@lru_cache(maxsize=4096)
def content(request: str) -> tuple[str, ...]:
    """The stems that carry a request's meaning, each once."""
    return tuple(dict.fromkeys(word for word in terms(_POLITE.sub(" ", request)) if word not in _SMALL))


def is_forbidding(request: str) -> bool:
    """Whether it says what not to do."""
    return bool(_FORBIDDING.search(request) or is_objection(request)) and not re.match(
        r"(?i)not sure|don['’]?t (?:know|think|see|worry)", request
    )


def is_objection(request: str) -> bool:
    """Whether it asks the agent why it did something."""
    return bool(_OBJECTION.match(request))


def is_about_now(request: str) -> bool:
    """Whether it is about how far the work in hand has come."""
    return bool(_ABOUT_NOW.search(request))


def overlap(one: str, other: str) -> float:
    """The share of their words that two requests both have."""
    first, second = content(one), content(other)
    return 2 * len({*first} & {*second}) / max(len(first) + len(second), 1)


def is_imperative(request: str) -> bool:
    """Whether nothing marks it as a question or a report."""
    return not (_NO_REQUEST.match(request) or _REPORTS.search(request))


def is_standing(request: str) -> bool:
    """Whether it says how to work, and not what to do next."""
    is_manner = _MANNER.search(request) and is_imperative(request)
    return is_forbidding(request) or bool(is_manner or _NORM.match(request))


def _without(start: re.Pattern[str], text: str) -> str:
    return text[match.end() :] if (match := start.match(text)) else text
