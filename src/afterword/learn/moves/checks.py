"""Turning a proposal into a move that is safe to apply. A model proposes; this code has the last word."""

from collections.abc import Sequence
from dataclasses import replace

from afterword.learn.moves.prompt import MAX_SHOWN
from afterword.learn.moves.proposal import BadProposalError, Proposal
from afterword.store.flags import outranks
from afterword.store.repository.offers import offering
from afterword.store.vault.changes import Add, Confirm, Conflict, Extend, Move, Revise, Skip
from afterword.store.vault.compose import wikilink
from afterword.store.vault.note import STANDING_TYPES, Draft, Note
from afterword.store.vault.trust import permitted
from afterword.text.plain import one_line
from afterword.text.sentences import first_sentence
from afterword.text.statements import as_markdown, lost, statements


def checked_move(proposal: Proposal, draft: Draft, shown: Sequence[Note]) -> Move:
    """The proposed move, or the nearest one that trust, audience and project allow."""
    if proposal.move == "skip":
        return Skip(draft, one_line(proposal.reason) or "it is of no lasting use")
    if proposal.move == "add":
        return Add(draft)
    target = target_of(proposal, shown)
    if target.type == "page":
        return Add(draft)  # a page is rebuilt from its notes, and would lose this
    if draft.audience and set(draft.audience) != set(target.audience):
        return Add(draft)  # even a link would show the other note's name to new readers
    if target.place != "vault":
        return _beside_read_only(proposal, draft, target)
    if proposal.move == "confirm":
        return permitted(Confirm(target.id, draft), target)
    if proposal.move == "conflict":
        return Conflict(target.id, draft, one_line(proposal.reason))
    move = _changing_text(proposal, draft, target)
    if proposal.move == "extend" and isinstance(move, Add) and draft.title == target.title:
        # The addition stands alone, and the other note's title does not say what it holds.
        return replace(move, draft=replace(move.draft, title=first_sentence(draft.body, 120) or draft.title))
    return move


def target_of(proposal: Proposal, shown: Sequence[Note]) -> Note:
    """The note that a proposal names. A model may touch only what it was shown."""
    for note in shown:
        if note.id == proposal.target.strip():
            return note
    raise BadProposalError(
        f"The model proposed to {proposal.move} a note that it was not shown, so nothing was changed."
    )


def _changing_text(proposal: Proposal, draft: Draft, target: Note) -> Move:
    is_correction = proposal.move == "revise" and draft.origin == "user"
    if draft.project and not target.project and not is_correction:
        if proposal.move == "revise" and outranks(target, draft):
            return Conflict(target.id, draft, f"text of origin {draft.origin} cannot overrule this note")
        # What holds in one project must not reach the others through a note that applies everywhere.
        return Add(_linked(draft, target))
    if proposal.move == "extend":
        if draft.type in STANDING_TYPES and target.type not in STANDING_TYPES:
            return Add(_linked(draft, target))  # it is about the person, and a team rule may share the other
        retitle = proposal.retitle and not outranks(target, draft)
        return permitted(Extend(target.id, draft, retitle=retitle), target)
    if len(target.body) > MAX_SHOWN:
        return Conflict(target.id, draft, "the note is too long for a model to rewrite safely")
    history = _history(target, draft, proposal.history.strip())
    return permitted(Revise(target.id, draft, target.revision, history), target)


def _carries_forward(target: Note, draft: Draft) -> bool:
    return lost(target.body, draft.body) != statements(target.body)


def _history(target: Note, draft: Draft, summary: str) -> str:
    """What a revision retires: the model's summary, then each old statement that would be lost."""
    if not _carries_forward(target, draft):
        return ""  # the vault then moves the whole old text to History
    history = as_markdown([*filter(None, [summary]), *lost(target.body, f"{draft.body}\n\n{summary}")])
    kept = "\n\n".join([draft.title, draft.description, draft.body, history])
    headings = [text for text in (target.title, target.description) if lost(text, kept)]
    return "\n".join([*headings, history]).strip() or target.title


def _beside_read_only(proposal: Proposal, draft: Draft, target: Note) -> Move:
    """Only the vault is written to. A repository is offered the change."""
    is_unapproved = target.place == "repository" and not target.approved
    if proposal.move == "confirm" and is_unapproved:
        return Add(draft)  # that note grants nothing, and may go with the next checkout
    draft = offering(draft, target, "revise" if proposal.move in ("revise", "conflict") else "extend")
    if proposal.move == "confirm":
        if {*draft.guard, *draft.checks} - {*target.guard, *target.checks}:
            return Add(_linked(draft, target))  # only a vault note can stop a command
        return Skip(draft, f"{target.path} already says this")
    if proposal.move == "extend":
        return Add(_linked(draft, target))
    correction = replace(draft, supersedes=(*draft.supersedes, str(target.path)))
    if proposal.move == "revise" and draft.origin == "user":
        # A teammate's words must not reach the brief as the person's own.
        is_borrowed = (target.place == "team" or is_unapproved) and _carries_forward(target, draft)
        return Add(replace(correction, project=target.project, origin="agent" if is_borrowed else "user"))
    # A person wrote that file, so a person decides. It stays visible while the correction is a proposal.
    return Add(replace(correction, project=draft.project or target.project), proposed=True)


def _linked(draft: Draft, target: Note) -> Draft:
    return replace(draft, body=f"{draft.body.rstrip()}\n\nSee also {wikilink(target)}.")
