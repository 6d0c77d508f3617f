"""What the tools that write do. Their origin is `agent` at most, whatever the client claims."""

from collections.abc import Sequence

from afterword import memory
from afterword.home.errors import ChangedError, InputError
from afterword.home.projects import Scope
from afterword.interfaces.mcp.access import Access
from afterword.interfaces.mcp.reading import PAGE_CHARACTERS
from afterword.learn.moves.proposal import Proposal
from afterword.learn.moves.retire import retire
from afterword.learn.moves.settle import settle_proposed
from afterword.recall.ranking.render import wrap
from afterword.recall.tool_shapes import Saved
from afterword.store import scratch as pad
from afterword.store.vault.changes import Outcome
from afterword.store.vault.note import Draft, Source

_MESSAGES = {
    "add": "Saved as a new note.",
    "confirm": "That was already known; the note now has one more source.",
    "extend": "Added to the note on that topic.",
    "revise": "Revised. What used to hold is in the note's History.",
    "retire": "Retired: it is no longer recalled. The user can bring it back or erase it.",
}


def remember(
    access: Access,
    text: str,
    title: str,
    type: str | None,
    guard: Sequence[str],
    *,
    rule: str,
    triggers: Sequence[str],
    checks: Sequence[str],
    everywhere: bool,
    outside: bool,
) -> Saved:
    """Settle a new piece of knowledge."""
    outcome = memory.remember(
        access.recaller,
        text,
        Scope() if everywhere else access.scope,
        channel=access.channel,
        origin="external" if outside else "agent",
        title=title or None,
        type=type,
        rule=rule,
        guard=guard,
        triggers=triggers,
        checks=checks,
    )
    return _saved(access, outcome)


def revise(
    access: Access, reference: str, text: str, title: str, revision: str, *, append: bool, outside: bool
) -> Saved:
    """Propose to rewrite or extend a note. The same checks as on capture's proposals have the last word."""
    note = access.note(reference)
    if revision and revision != note.revision:
        raise ChangedError(f"The note {note.id} has changed since it was read; fetch it again.")
    if not text.strip():
        raise InputError("The text is empty; to retire the note, use `forget`.")
    draft = Draft(
        title=title or note.title,
        body=text,
        type=note.type,
        project=note.project,
        origin="external" if outside else "agent",
        sources=(Source(access.channel),),
    )
    proposal = Proposal("extend" if append else "revise", note.id)
    outcome = settle_proposed(
        access.recaller, draft, proposal, [note], actor=access.channel, scope=access.scope
    )
    return _saved(access, outcome)


def forget(access: Access, reference: str, reason: str) -> Saved:
    """Retire a note. The user is told when it was one that they stood behind, shared or were guarded by."""
    outcome = retire(access.recaller.store, access.note(reference), actor=access.channel, reason=reason)
    return _saved(access, outcome)


def scratch(access: Access, text: str) -> str:
    """Add to the project's pad, or read its latest page."""
    if text:
        pad.append(access.home, access.folder, text)
        return "Noted on the scratch pad."
    lines = "\n".join(f"- {jotting.text}" for jotting in pad.read(access.home, access.folder))
    return wrap(lines[-PAGE_CHARACTERS:]) if lines else "The scratch pad is empty."


def _saved(access: Access, outcome: Outcome) -> Saved:
    if outcome.move == "skip":
        message = f"Nothing was saved: {outcome.reason}."
    elif outcome.id and access.recaller.store.vault.get(outcome.id).status == "proposed":
        message = "It is not recalled until the user accepts it with `afterword review`; tell them so."
    else:
        message = _MESSAGES.get(outcome.move, "Saved.")
    path = str(outcome.path) if outcome.path else None
    return Saved(move=outcome.move, id=outcome.id, path=path, message=message)
