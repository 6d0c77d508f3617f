"""Answering a question from many notes and transcripts, so that the asker need not read them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import TYPE_CHECKING

from afterword.home.errors import InputError, LimitError
from afterword.home.projects import Scope
from afterword.models import llm
from afterword.models.llm.prompts import as_data, read_prompt
from afterword.recall.ranking.muting import is_muted
from afterword.store.store import Store
from afterword.text.plain import one_line, visible
from afterword.text.secrets import redact
from afterword.text.statements import invented, topic_words

if TYPE_CHECKING:
    from afterword.recall.ask.reply import Claim
    from afterword.recall.ranking.recaller import Recaller

READ_TOKENS = 40_000
ANSWER_TOKENS = 1_500
MAX_QUESTION = 10_000
_NOTES, _TURNS, _EXCERPTS = 40, 20, 6
_NOTE_CHARACTERS, _TURN_CHARACTERS = 12_000, 3_000
_WORTH_SHOWING = 0.02
_SHORTEST_QUOTE = 10


@dataclass(frozen=True)
class Citation:
    """A note (`id`, `path`) or a turn (`session`, `turn`), and words that stand in it."""

    label: int
    title: str
    quote: str = ""
    id: str | None = None
    path: str | None = None
    session: str | None = None
    turn: int | None = None

    def line(self) -> str:
        """The citation as an entry in a list of sources."""
        return f"[{self.label}] {self.title} ({self.path or f'{self.session}, turn {self.turn}'})"


@dataclass(frozen=True)
class Answer:
    """`text` refers to its citations as `[1]`. `reason` says why it is empty, or only excerpts."""

    text: str = ""
    citations: list[Citation] = field(default_factory=list)
    used_model: bool = False
    reason: str = ""

    def render(self) -> str:
        """The answer and its sources as plain text."""
        sources = "\n".join(citation.line() for citation in self.citations)
        return "\n\n".join(filter(None, (self.reason, self.text, sources)))


@dataclass(frozen=True)
class _Source:
    citation: Citation
    text: str
    excerpt: str
    about: dict[str, str]


def ask(recaller: Recaller, question: str, scope: Scope) -> Answer:
    """Answer with citations that code has checked or, failing that, with the best excerpts."""
    question = redact(visible(question)).strip()
    if not question:
        raise InputError("The question is empty; say what you want to know.")
    if len(question) > MAX_QUESTION:
        raise LimitError(f"A question may hold at most {MAX_QUESTION:,} characters; shorten it.")
    sources = _gather(recaller, question, scope)
    if not sources:
        return Answer(reason="No note or past session is close to that question.")
    if not llm.is_configured(recaller.home):
        return _excerpts(sources, "No model is set up (llm.backend), so these are the closest excerpts.")
    from afterword.recall.ask.reply import Claims

    data = [{"source": n, **source.about, "text": source.text} for n, source in enumerate(sources, 1)]
    prompt = as_data({"sources": data, "question": question})
    try:
        reply = llm.ask(recaller.home, read_prompt("afterword.recall.ask", "ask"), prompt, Claims, "ask")
    except llm.ModelError as error:
        return _excerpts(sources, f"{error} These are the closest excerpts.")
    if not reply.claims:
        return Answer(used_model=True, reason="The notes and past sessions do not answer that.")
    claims = [claim for claim in (_checked(claim, sources, question) for claim in reply.claims) if claim]
    answer = _composed(claims, Answer(used_model=True))
    unsupported = "The model's answer was not borne out by its sources, so these are the closest excerpts."
    return answer if answer.text else _excerpts(sources, unsupported)


def _gather(recaller: Recaller, question: str, scope: Scope) -> list[_Source]:
    """Two notes to each turn, best first, for as long as they fit."""
    notes, turns = _notes(recaller, question, scope), _turns(recaller.store, question, scope)
    sources, room = [], READ_TOKENS - llm.estimate_tokens(question)
    for group in zip_longest(notes, notes, turns):
        for source in filter(None, group):
            cost = llm.estimate_tokens(as_data([source.about, source.text])) + 10
            if cost <= room:
                sources.append(source)
                room -= cost
    return sources


def _notes(recaller: Recaller, question: str, scope: Scope) -> Iterator[_Source]:
    for hit in recaller.search(question, scope, _NOTES):
        note = hit.note
        if is_muted(recaller.home, note):
            continue
        body = note.body if len(note.body) <= _NOTE_CHARACTERS else f"{hit.excerpt}\n…\n{note.body}"
        about = {"type": note.type, "origin": note.origin, "date": note.updated, "possibly_stale": note.stale}
        warning = f" (possibly stale: {note.stale})" if note.stale else ""
        yield _Source(
            Citation(0, one_line(note.title, 100), id=note.id, path=str(note.path)),
            redact(visible(f"{note.title}\n\n{body[:_NOTE_CHARACTERS]}")),
            redact(visible(hit.excerpt + warning)) if hit.score >= _WORTH_SHOWING else "",
            {key: value for key, value in about.items() if value},
        )


def _turns(store: Store, question: str, scope: Scope) -> Iterator[_Source]:
    """Each matching turn, and the agent's reply if it is a prompt. Text from outside is left out."""
    archive, seen, asked = store.archive, set(), topic_words(question)
    for hit in archive.search(question, scope, _TURNS):
        if asked.isdisjoint(topic_words(hit.excerpt)):
            continue  # it matched on "the"
        for turn in archive.turns(hit.session, hit.turn - 1, hit.turn + (hit.role == "user")):
            if (
                turn.origin != "external"
                and turn.action != "memory"
                and (hit.session, turn.number) not in seen
            ):
                seen.add((hit.session, turn.number))
                title = f"{turn.role}, {turn.time[:10]}".rstrip(", ")
                excerpt = hit.excerpt if turn.number == hit.turn else ""
                yield _Source(
                    Citation(0, title, session=hit.session, turn=turn.number),
                    visible(f"{excerpt}\n…\n" * (len(turn.text) > _TURN_CHARACTERS))
                    + visible(turn.render(_TURN_CHARACTERS)),
                    visible(excerpt),
                    {"type": "turn", "role": turn.role, "date": turn.time[:10]},
                )


def _checked(claim: Claim, sources: list[_Source], question: str) -> tuple[str, list[Citation]] | None:
    """The claim with the citations that hold; None if none does, or if it says what they do not."""
    held = [
        (sources[passage.source - 1], passage.quote)
        for passage in claim.citations
        if 1 <= passage.source <= len(sources)
        and _is_quoted_from(passage.quote, sources[passage.source - 1].text)
    ]
    text = re.sub(r" ?\[\d+\]", "", redact(visible(claim.text))).strip()  # only code numbers citations
    evidence = "\n".join([question, *(f"{source.text}\n{as_data(source.about)}" for source, _ in held)])
    if not held or not text or invented(text, evidence, prose=False):
        return None
    return text, [replace(source.citation, quote=one_line(quote, 200)) for source, quote in held]


def _is_quoted_from(quote: str, text: str) -> bool:
    wanted, whole = (re.sub(r"[\W_]+", "", part.casefold()) for part in (quote, text))
    return len(wanted.encode()) >= _SHORTEST_QUOTE and wanted in whole


def _excerpts(sources: list[_Source], reason: str) -> Answer:
    best = [source for source in sources if source.excerpt.strip()][:_EXCERPTS]
    if not best:
        return Answer(reason="No note or past session is close to that question.")
    return _composed([(source.excerpt.strip(), [source.citation]) for source in best], Answer(reason=reason))


def _composed(claims: list[tuple[str, list[Citation]]], answer: Answer) -> Answer:
    """As many whole claims as fit, with their sources numbered in order of appearance."""
    for text, citations in claims:
        known = {(c.path, c.session, c.turn): c for c in answer.citations}
        labels = {
            known.setdefault((c.path, c.session, c.turn), replace(c, label=len(known) + 1)).label
            for c in citations
        }
        marks = "".join(f"[{label}]" for label in sorted(labels))
        gap = "\n" if text.endswith("```") else " "
        longer = replace(
            answer, text=f"{answer.text}\n\n{text}{gap}{marks}".lstrip(), citations=[*known.values()]
        )
        if llm.estimate_tokens(longer.render()) <= ANSWER_TOKENS:
            answer = longer
    return answer
