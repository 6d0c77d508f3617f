"""Choosing the move for one pushed note. The decider sees notes of its own audience, and no others."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import sqlalchemy as sa

from afterword.learn.moves.clear_cases import contradicts
from afterword.learn.moves.decide import Ask, decide
from afterword.learn.moves.proposal import BadProposalError, MoveName
from afterword.models.encoder.encoder import Encoder
from afterword.models.encoder.probes import PROBES
from afterword.store.vault.changes import Add, Confirm, Conflict, Extend, Move, Revise, Skip
from afterword.store.vault.clean import clean_text, cleaned
from afterword.store.vault.note import Note
from afterword.team.protocol import MAX_NOTE_BYTES, Identity
from afterword.team.server import accounts, audiences, vectors
from afterword.team.server.combine import Combined, Wording
from afterword.team.server.context import Server
from afterword.team.server.search import Found, ranked
from afterword.team.server.tables import Row, notes
from afterword.text.terms import terms

_CANDIDATES = 5
_LINKS = 3
_NEAR = 0.4
"""Of the way from the cosine of unrelated text to 1."""
_SHARED_TERMS = 0.4
_MAX_COMBINED = 2 * MAX_NOTE_BYTES


@dataclass(frozen=True)
class Decision:
    """A move, with the target as the decider saw it."""

    move: MoveName
    target: Row | None = None
    wording: Wording | None = None
    links: tuple[str, ...] = ()
    by_model: bool = False


def judge(server: Server, row: Row, standing: sa.ColumnElement[bool], ask: Ask | None) -> Decision:
    """Decide on a note, against the `standing` notes of its audience and project. Model errors propagate."""
    incoming = Combined.alone(row).as_note(row.key)
    peers, others = _neighbours(server, row, incoming, standing)
    rows = {found.row.key: found.row for found in peers}
    candidates = {key: Combined.shown(peer).as_note(key) for key, peer in rows.items()}
    near = [found.row.key for found in peers if _is_near(server, incoming, found)]
    move, by_model = decide(incoming, list(candidates.values())), False
    if isinstance(move, Add) and near and ask:
        move, by_model = _with_model(incoming, [candidates[key] for key in near], ask), True
    elif isinstance(move, Add):
        rival = next((key for key in near if contradicts(incoming, candidates[key])), None)
        move = Conflict(rival, incoming) if rival else move
    links = [found.row.key for found in others if _is_near(server, incoming, found)]
    decision = replace(_as_decision(move, incoming, rows), by_model=by_model)
    links += near if decision.move == "add" else []
    return replace(decision, links=tuple(links[: 2 * _LINKS]))


def _neighbours(
    server: Server, row: Row, incoming: Note, standing: sa.ColumnElement[bool]
) -> tuple[list[Found], list[Found]]:
    """Notes that it might be merged with, and notes in its author's other audiences, to link to."""
    text = f"{incoming.title}\n{incoming.body[:2000]}"
    with server.database.read() as db:
        vector = vectors.vector_of(db, row.id) if server.encoder else None
        author = Identity(user=row.author, groups=accounts.groups_of(db, row.author), read_only=True)
        elsewhere = [audience for audience in audiences.readable(db, author) if audience.id != row.audience]
        mergeable = standing & (notes.c.project == row.project)
        peers = ranked(db, text, vector, [audiences.get(db, row.audience)], mergeable, _CANDIDATES)
        return peers, ranked(db, text, vector, elsewhere, None, _LINKS) if elsewhere else []


def _with_model(incoming: Note, candidates: Sequence[Note], ask: Ask) -> Move:
    try:
        move = decide(incoming, candidates, ask)
        if isinstance(move, Revise) and len(candidates) > 1:
            # A rewrite may quote any note in its prompt, and would keep the quote after that note was
            # withdrawn. So the text that is kept comes from a prompt with the two notes alone.
            return decide(incoming, [note for note in candidates if note.id == move.target], ask)
    except BadProposalError:
        return Add(incoming)
    return move


def _as_decision(move: Move, incoming: Note, rows: dict[str, Row]) -> Decision:
    if isinstance(move, Add | Skip):
        return Decision("add" if isinstance(move, Add) else "skip")
    target = rows[move.target]
    shown = Combined.shown(target)
    # A laptop that was offline for a year must not overturn last week's decision.
    is_stale = isinstance(move, Revise) and "" < incoming.updated[:10] < shown.content.updated[:10]
    if isinstance(move, Conflict) or is_stale:
        return Decision("conflict", target)
    if len(shown.model_dump_json()) + 2 * len(incoming.body) > _MAX_COMBINED:
        return Decision("add")
    if isinstance(move, Confirm):
        return Decision("confirm", target)
    draft = cleaned(move.draft)
    history = "" if isinstance(move, Extend) else clean_text(move.history)
    wording = Wording(title=draft.title, description=draft.description, body=draft.body, history=history)
    return Decision("extend" if isinstance(move, Extend) else "revise", target, wording)


def _is_near(server: Server, incoming: Note, found: Found) -> bool:
    """Whether two notes may be about one thing. It decides what is worth a model call, and a link."""
    if server.encoder and found.cosine is not None:
        floor = _unrelated_cosine(server.encoder)
        if found.cosine - floor >= _NEAR * (1 - floor):
            return True
    other = Combined.shown(found.row).content
    ours, theirs = (set(terms(f"{note.title}\n{note.body[:2000]}")) for note in (incoming, other))
    return len(ours & theirs) >= _SHARED_TERMS * math.sqrt(len(ours) * len(theirs)) > 0


@cache
def _unrelated_cosine(encoder: Encoder) -> float:
    """The cosine that unrelated texts have, which differs between encoders."""
    encoded = encoder.encode([answer for _, answer in PROBES])
    return float((encoded @ encoded.T)[np.triu_indices(len(encoded), 1)].mean())
