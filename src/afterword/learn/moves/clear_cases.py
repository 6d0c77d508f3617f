"""The cases that are clear without a model.

They rest on equal wording, never on similarity: notes about two services, versions or environments
differ in one word, and that word is the point.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from afterword.learn.moves.proposal import Proposal
from afterword.store.vault.note import Draft, Note
from afterword.text.patterns import lazy_pattern
from afterword.text.secrets import REDACTED, redact
from afterword.text.statements import as_markdown, literal_words, share, statements, topic_words, wording

_NEGATIONS = frozenset(
    {
        "not",
        "never",
        "no",
        "longer",
        "don't",
        "doesn't",
        "nicht",
        "nie",
        "kein",
        "keine",
        "ne",
        "pas",
        "nunca",
    }
)
_AUXILIARIES = frozenset({"do", "does", "always"})
_BEFORE_A_VALUE = frozenset(
    {"is", "are", "to", "at", "on", "of", "=", "port", "after", "every", "within", "for", "now", "takes"}
)
_LONGEST_COMPARED = 1000
_KEPT = 1024  # texts: each rule reads the same few, and a dream meets the same neighbours again
_REPORTS_A_CHANGE = lazy_pattern(
    r"\b(?:no longer|any ?more|instead of|(?:switched|moved|changed|migrated) (?:away )?from|replaced by)\b",
    re.IGNORECASE,
)


def clear_case(draft: Draft, candidates: Sequence[Note]) -> tuple[Proposal, Draft] | None:
    """The move that needs no judgement, with the draft to apply; None if this case needs some."""
    if reason := nothing_to_keep(draft):
        return Proposal("skip", reason=reason), draft
    ours_first = sorted(candidates, key=lambda note: note.place == "repository")
    if note := next((note for note in ours_first if repeats(draft, note)), None):
        return Proposal("confirm", note.id), draft
    for note in candidates:
        if news := _continuation(draft, note):
            return Proposal("extend", note.id), replace(draft, body=as_markdown(news))
        if draft.origin != "user" and _revives(draft, note):
            return Proposal("conflict", note.id, reason="it repeats what that note has retired"), draft
    return None


def nothing_to_keep(draft: Draft) -> str | None:
    """Why a draft holds no knowledge at all, if it holds none."""
    text = _redacted(draft.body.strip() or draft.title)
    if any(character.isalnum() for character in text.replace(REDACTED, "")):
        return None
    return "it holds nothing but a secret" if REDACTED in text else "it holds no text"


def repeats(draft: Draft, note: Draft) -> bool:
    """Whether the note already makes each of the draft's statements, about the same thing."""
    said = _wordings(draft.body or draft.title)
    known = _wordings(note.body or note.title)
    # In order and unbroken: "Stop the queue. Then migrate." is not the same advice backwards.
    return bool(said) and _as_lines(said) in _as_lines(known) and _same_subject(draft, note)


def contradicts(draft: Draft, note: Note) -> bool:
    """Whether the draft seems to deny the note. Enough to warn a reader, never enough to rewrite."""
    if not are_comparable(draft, note):
        return False
    for statement in filter(_REPORTS_A_CHANGE.search, _statements(draft.body)):
        words, known = topic_words(statement), topic_words(f"{note.title}\n{note.body}")
        names_it = share(topic_words(note.title), words | topic_words(draft.title)) >= 0.6
        if names_it and len(words & known) >= 3:
            return True
    # A title that only repeats the text names no subject of its own.
    if _subject(draft) and _subject(note) and _subject(draft) != _subject(note):
        return False
    denials = (new for new in _statements(draft.body) if ", not " in new)
    if any(_corrects(new, old) for new in denials for old in _statements(note.body)):
        return True
    theirs, ours = _wordings(note.body), _wordings(draft.body)
    new, old = set(ours).difference(theirs), set(theirs).difference(ours)
    negated = {words for words in new | old if _NEGATIONS.intersection(words)}
    return any(
        _differ_in_a_value(one, other) if (one in negated) == (other in negated) else _are_alike(one, other)
        for one in new
        for other in old
    )


def are_comparable(draft: Draft, note: Draft) -> bool:
    """Whether a contradiction could be told by rule. Long texts have opposite sentences by chance."""
    return max(len(draft.body), len(note.body)) <= _LONGEST_COMPARED


_statements, _redacted = lru_cache(maxsize=_KEPT)(statements), lru_cache(maxsize=16)(redact)


@lru_cache(maxsize=_KEPT)
def _wordings(text: str) -> list[tuple[str, ...]]:
    return [wording(statement) for statement in _statements(_redacted(text))]


def _as_lines(wordings: list[tuple[str, ...]]) -> str:
    return "\n".join(["", *map(" ".join, wordings), ""])


def _subject(draft: Draft) -> set[str]:
    return topic_words(draft.title) - topic_words(draft.body)


def _same_subject(draft: Draft, note: Draft) -> bool:
    """Equal text under "Staging" and under "Production" is two facts."""
    text = f"{note.title}\n{note.description}\n{note.body}"
    title = draft.title.removesuffix("…").rpartition(" ")[0] if draft.title.endswith("…") else draft.title
    unknown = topic_words(title) - topic_words(text)
    if not unknown:
        return True
    # A model words the title of one lesson differently each time. That is harmless when the text
    # names its own subject, which shows in both titles drawing most of their words from it.
    body = topic_words(draft.body)
    names = literal_words(title) - literal_words(text)
    one_swap = len(unknown) == 1 and len(topic_words(note.title) - topic_words(title) - body) == 1
    return not names and not one_swap and all(share(topic_words(t), body) > 0.5 for t in (title, note.title))


def _continuation(draft: Draft, note: Note) -> list[str]:
    """What a draft adds, if it is the whole note again with more after it."""
    known = _wordings(note.body)
    if not known or _wordings(draft.body)[: len(known)] != known:
        return []
    news = statements(redact(draft.body))[len(known) :]
    if not _same_subject(replace(draft, title="" if _starts_with_title(draft) else draft.title), note):
        return []
    return [] if _REPORTS_A_CHANGE.search(" ".join(news)) else news


def _starts_with_title(draft: Draft) -> bool:
    return " ".join(draft.body.split()).startswith(draft.title.removesuffix("…"))


def _revives(draft: Draft, note: Note) -> bool:
    """Whether the draft says only what the note has moved to History, as a replayed old session would."""
    if not note.history:
        return False
    said = [" ".join(words) for words in _wordings(draft.body)]
    retired = f" {' '.join(wording(note.history))} "
    current = f" {' '.join(wording(note.body))} "
    fresh = [statement for statement in said if f" {statement} " not in current]
    return bool(fresh) and all(len(line) > 15 and f" {line} " in retired for line in fresh)


def _corrects(new: str, old: str) -> bool:
    """Whether `new` is `old` with one thing replaced and named: "It listens on 9090, not 8080"."""
    claim, _, denied = new.partition(", not ")
    said, gone = topic_words(claim), topic_words(old) - topic_words(claim)
    return (
        bool(gone)
        and gone == topic_words(denied)
        and len(said & topic_words(old)) >= 2
        and " not " not in old
    )


def _are_alike(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Whether two statements are the same but for a negation."""
    bare = [topic_words(" ".join(set(words) - _NEGATIONS - _AUXILIARIES)) for words in (one, other)]
    return len(bare[0]) >= 2 and bare[0] == bare[1]


def _differ_in_a_value(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Whether two statements are the same but for one value."""
    if len(one) != len(other) or len(one) < 3:
        return False
    differing = [place for place, word in enumerate(one) if word != other[place]]
    if len(differing) != 1 or (place := differing[0]) < 2:
        return False
    # "Postgres 14 needs…" names another subject; "…is 14" gives another value.
    return one[place][0].isdigit() and other[place][0].isdigit() and one[place - 1] in _BEFORE_A_VALUE
