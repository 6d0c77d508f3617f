"""The one decider. It reads and writes nothing, so `remember`, dreaming and the team server can share it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING

from afterword.learn.moves.checks import checked_move, target_of
from afterword.learn.moves.clear_cases import clear_case, contradicts
from afterword.learn.moves.prompt import decision_prompt, with_moves
from afterword.learn.moves.proposal import BadProposalError, Proposal
from afterword.models.llm.prompts import read_prompt
from afterword.store.flags import outranks
from afterword.store.repository.offers import offering
from afterword.store.vault.changes import Add, Extend, Move, Revise
from afterword.store.vault.note import Draft, Note
from afterword.text.plain import one_line
from afterword.text.statements import (
    as_markdown,
    holds,
    invented,
    literals,
    share,
    statements,
    topic_words,
)

if TYPE_CHECKING:
    from afterword.learn.moves.verdict import Verdict

Ask = Callable[[str, str, "type[Verdict]"], "Verdict"]
"""A model: takes a system prompt, a prompt and the reply's schema."""
_LEAST_KEPT = 0.25
"""The share of the incoming words that even a free paraphrase keeps."""


def decide(draft: Draft, candidates: Sequence[Note], ask: Ask | None = None) -> Move:
    """The move for a draft, given the stored notes that are most like it.

    With no model, whatever is not clear is added, since adding loses nothing. Raises
    `BadProposalError` for a reply that names another note or makes something up.
    """
    candidates = [note for note in candidates if note.type != "page"]
    if clear := clear_case(draft, candidates):
        return checked_move(*clear, candidates)
    if ask is None:
        denied = (note for note in candidates if note.place == "repository" and contradicts(draft, note))
        return Add(offering(draft, note, "revise") if (note := next(denied, None)) else draft)
    from afterword.learn.moves.verdict import Verdict

    verdict = ask(
        with_moves(read_prompt("afterword.learn.moves", "decide")),
        decision_prompt(draft, candidates),
        Verdict,
    )
    proposal = Proposal(verdict.move, verdict.target, verdict.history, verdict.reason)
    # A move that the checks turn into another keeps the draft's own words, not the model's rewrite.
    move = checked_move(proposal, draft, candidates)
    if isinstance(move, Revise):
        rewritten = _rewritten(verdict, draft, target_of(proposal, candidates))
        return checked_move(proposal, rewritten, candidates)
    if isinstance(move, Extend) and (verdict.title or verdict.description):
        return _with_new_headline(verdict, move, target_of(proposal, candidates))
    return move


def _with_new_headline(verdict: Verdict, move: Extend, target: Note) -> Extend:
    """The extension under the title that the model gave the whole note, if that makes nothing up."""
    draft = move.draft
    evidence = "\n".join(_all_text(source) for source in (draft, target))
    if outranks(target, draft) or invented(f"{verdict.title}\n\n{verdict.description}", evidence):
        return move
    title, description = one_line(verdict.title) or target.title, one_line(verdict.description, 300)
    return replace(move, draft=replace(draft, title=title, description=description, rule=""), retitle=True)


def _rewritten(verdict: Verdict, draft: Draft, target: Note) -> Draft:
    """The model's new text for a note, once it is known to rest on the two that it was given."""
    if not verdict.body.strip():
        raise BadProposalError("The model proposed a revision with no text, so nothing was changed.")
    evidence = "\n".join(_all_text(source) for source in (draft, target))
    written = "\n\n".join([verdict.title, verdict.description, verdict.body, verdict.history])
    if addition := invented(written, evidence):
        raise BadProposalError(
            f"The model's revision says {one_line(addition, 60)!r}, which neither note does, "
            "so nothing was changed."
        )
    current = topic_words(f"{verdict.title}\n{verdict.body}")
    if share(topic_words(draft.body), current) < _LEAST_KEPT:
        raise BadProposalError("The model's revision leaves out the new fact, so nothing was changed.")
    dropped = [
        statement
        for statement in statements(draft.body)
        if share(topic_words(statement), current | topic_words(verdict.history)) < _LEAST_KEPT
        or not all(holds(written, literal) for literal in literals(statement))
    ]
    return replace(
        draft,
        title=one_line(verdict.title) or draft.title,
        description=one_line(verdict.description, 300) or draft.description,
        body=f"{verdict.body.strip()}\n\n{as_markdown(dropped)}".strip(),
    )


def _all_text(draft: Draft) -> str:
    dates = [draft.created, draft.updated] if isinstance(draft, Note) else [str(date.today())]
    return "\n".join([draft.title, draft.description, draft.body, *dates])
