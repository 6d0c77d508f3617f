"""Bringing a draft into the vault: find its neighbours, decide, apply, and update the index."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from afterword.home import Home
from afterword.home.errors import ChangedError, LimitError, NotFoundError, UnwritableError
from afterword.home.files import read_text
from afterword.home.projects import Scope
from afterword.learn.moves.checks import checked_move, target_of
from afterword.learn.moves.clear_cases import clear_case, contradicts, repeats
from afterword.learn.moves.decide import decide
from afterword.learn.moves.proposal import Proposal
from afterword.models import llm
from afterword.recall.ranking.recaller import Recaller
from afterword.store.flags import doubt
from afterword.store.store import Store
from afterword.store.vault.changes import Add, Confirm, Conflict, Move, Outcome, Revise, Skip
from afterword.store.vault.clean import cleaned
from afterword.store.vault.copies import parse_at
from afterword.store.vault.note import MAX_NOTE_BYTES, Draft, Note

_QUERY_CHARACTERS = 2000


def settle(
    recaller: Recaller,
    draft: Draft,
    *,
    actor: str,
    use_model: bool = False,
    scope: Scope | None = None,
    batch: str | None = None,
) -> Outcome:
    """Make the one move that a draft calls for. Without a model, what is unclear is added."""
    draft = cleaned(draft)
    if not (use_model and llm.is_configured(recaller.home)):
        return _settle_by_rule(recaller, draft, actor, scope, batch)
    shown = related(recaller, draft, scope, by_meaning=True)
    move = decide(draft, shown, partial(llm.ask, recaller.home, purpose="decide"))
    return _apply_judged(recaller, move, shown, actor, scope, batch)


def settle_proposed(
    recaller: Recaller,
    draft: Draft,
    proposal: Proposal,
    shown: Sequence[Note],
    *,
    actor: str,
    scope: Scope | None = None,
    batch: str | None = None,
) -> Outcome:
    """Check and make a move that a model proposed after reading `shown`.

    Raises `BadProposalError`, having changed nothing, if it names any other note.
    """
    draft = cleaned(draft)
    if proposal.move in ("revise", "extend", "conflict"):
        target = target_of(proposal, shown)
        is_same = repeats(draft, target) and (proposal.move != "revise" or repeats(target, draft))
        proposal = replace(proposal, move="confirm") if is_same else proposal
    return _apply_judged(recaller, checked_move(proposal, draft, shown), shown, actor, scope, batch)


def related(
    recaller: Recaller, draft: Draft, scope: Scope | None = None, limit: int = 5, *, by_meaning: bool = False
) -> list[Note]:
    """The active notes most like a draft, as they are on disk now. `by_meaning` loads the encoder."""
    scope = scope if scope and scope.admits(draft.project) else Scope.of(draft.project)
    query = f"{draft.title}\n{draft.body}"[:_QUERY_CHARACTERS]
    rankings = [recaller.search(query, scope, limit + 3, method="keywords")]
    if by_meaning:
        rankings.append(recaller.similar(query, scope, limit + 3))
    ranked = sorted(((rank, hit.note) for hits in rankings for rank, hit in enumerate(hits)), key=_rank)
    own_id = draft.id if isinstance(draft, Note) else None
    notes = {note.path: note for _, note in ranked if note.type != "page" and note.id != own_id}
    current = (_reread(recaller.home, note) for note in list(notes.values())[:limit])
    return [note for note in current if note and note.status == "active"]


def _rank(entry: tuple[int, Note]) -> int:
    return entry[0]


def _reread(home: Home, note: Note) -> Note | None:
    if note.place != "vault":
        return note
    try:
        return parse_at(home, read_text(note.path, MAX_NOTE_BYTES), note.path)
    except (OSError, LimitError):
        return None


def _settle_by_rule(
    recaller: Recaller, draft: Draft, actor: str, scope: Scope | None, batch: str | None, *, warn: bool = True
) -> Outcome:
    # From the search to the index's commit: equal drafts that arrive together must see each other.
    with recaller.home.lock("settle", timeout=120):
        candidates = related(recaller, draft, scope, limit=10)
        move = _repeated_proposal(recaller.store, draft, candidates) or decide(draft, candidates)
        outcome = _naming_holder(recaller.store.write(move, actor=actor, batch=batch), draft, candidates)
        if warn and outcome.move == "add" and outcome.id and draft.origin != "external":
            for note in candidates[:3]:
                if _may_doubt(note, draft) and contradicts(draft, note):
                    with suppress(UnwritableError):
                        recaller.store.write(doubt(note.id, outcome.id), actor=actor, batch=batch)
    return outcome


def _may_doubt(note: Note, draft: Draft) -> bool:
    return note.place == "vault" and note.project == draft.project and not note.stale


def _repeated_proposal(store: Store, draft: Draft, candidates: Sequence[Note]) -> Move | None:
    """Confirm a waiting proposal that a draft from outside repeats, so that it is reviewed only once."""
    if draft.origin != "external" or clear_case(draft, candidates):
        return None
    waiting = (note for note in store.index.proposals() if note.project == draft.project)
    return next((Confirm(note.id, draft) for note in waiting if repeats(draft, note)), None)


def _naming_holder(outcome: Outcome, draft: Draft, candidates: Sequence[Note]) -> Outcome:
    """A lesson that a folder already holds is skipped, and the caller is told where it stands."""
    for note in candidates if outcome.move == "skip" else ():
        if note.place != "vault" and repeats(draft, note):
            return replace(outcome, id=note.id, path=note.path, title=note.title)
    return outcome


def _apply_judged(
    recaller: Recaller, move: Move, shown: Sequence[Note], actor: str, scope: Scope | None, batch: str | None
) -> Outcome:
    """Apply a move that was chosen a model call ago, when the vault may have looked different."""
    if move == Add(move.draft) and not move.draft.supersedes:
        return _settle_by_rule(recaller, move.draft, actor, scope, batch, warn=False)
    with suppress(NotFoundError):
        try:
            return recaller.store.write(move, actor=actor, batch=batch)
        except ChangedError:
            if not isinstance(move, Revise):
                raise
        late = Conflict(move.target, move.draft, "the note was edited while this revision was being written")
        return recaller.store.write(late, actor=actor, batch=batch)
    # The target is gone. A rewrite carries its text, which must not come back by this route.
    if isinstance(move, Revise | Confirm):
        return recaller.store.write(
            Skip(move.draft, "the note was deleted meanwhile"), actor=actor, batch=batch
        )
    return _settle_by_rule(recaller, move.draft, actor, scope, batch, warn=False)
