"""Checking notes against what happened in a session."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from afterword.home.errors import NotFoundError
from afterword.home.projects import Scope, scope_at
from afterword.hosts.transcripts.turn import Turn
from afterword.learn.dream.context import DreamRun
from afterword.learn.moves.checks import checked_move, target_of
from afterword.learn.moves.clear_cases import repeats
from afterword.learn.moves.prompt import shown
from afterword.learn.moves.proposal import BadProposalError, Proposal
from afterword.models.llm.prompts import as_data, read_prompt
from afterword.store import recall_log
from afterword.store.archive import Archive, Session, captures
from afterword.store.archive.consent import is_excluded
from afterword.store.archive.evidence import Evidence
from afterword.store.vault import journal
from afterword.store.vault.changes import Conflict, Move, Revise
from afterword.store.vault.note import Draft, Note, Source
from afterword.text.periods import day_of
from afterword.text.plain import one_line
from afterword.text.statements import invented, topic_words

if TYPE_CHECKING:
    from afterword.learn.dream.replies import Correction

_MAX_NOTES = 10
_MAX_QUERIES = 30
_MAX_TURNS = 60
_TURN_CHARACTERS = 1200


def reread_session(run: DreamRun, key: str) -> None:
    """Ask the model which notes a session's new turns contradict, and correct those."""
    try:
        session = Archive(run.home).session(key)
    except NotFoundError:
        return
    if is_excluded(run.home, session.cwd):
        return
    after = run.backlog.last_read(key)
    notes = _notes_in_play(run, session, after) if run.has_model else []
    if turns := _telling_turns(run, session, after, notes):
        from afterword.learn.dream.replies import Corrections

        data = {
            "notes": [{"id": note.id, **shown(note)} for note in notes],
            "date": session.ended[:10],
            "turns": [turn.render(_TURN_CHARACTERS) for turn in turns],
        }
        reply = run.ask(read_prompt("afterword.learn.dream", "reread"), as_data(data), Corrections)
        # Every correction is checked before any is made: one that fails discredits the reply.
        moves = {fix.target: _move(run, session, after, fix, notes, turns) for fix in reply.corrections}
        for move in filter(None, moves.values()):
            run.apply(move, f"contradicted by session {key}")
        run.report.sessions += 1
    run.backlog.mark_read(key, session.turns)


def _notes_in_play(run: DreamRun, session: Session, after: int) -> list[Note]:
    """The notes that the session was given, then those written from it, then those that it touched."""
    recalls = recall_log.entries(run.home, session=session.key, limit=None)
    given = [(entry.moment == "start", note.id) for entry in recalls for note in entry.notes if note.injected]
    written = [entry.note for entry in journal.entries(run.home, batch=session.key) if entry.note]
    ids = [
        *(note_id for in_brief, note_id in given if not in_brief),
        *written,
        *_touched(run, session, after),
        *(note_id for in_brief, note_id in given if in_brief),
    ]
    notes = (run.note(note_id) or _read_only(run, note_id) for note_id in dict.fromkeys(ids))
    fit = (note for note in notes if note and note.type != "page" and _predates(run, note, session))
    return list(islice((note for note in fit if not _was_just_written(run, note, session)), _MAX_NOTES))


def _was_just_written(run: DreamRun, note: Note, session: Session) -> bool:
    """Whether the model has worded the note after reading all that there is of this very session."""
    entry = run.model_wording(note)
    is_read = captures.progress(run.home, session.key).distilled >= session.turns
    return entry is not None and entry.batch == session.key and is_read


def _read_only(run: DreamRun, note_id: str) -> Note | None:
    note = run.recaller.index.get(note_id)
    return note if note and note.place != "vault" else None


def _predates(run: DreamRun, note: Note, session: Session) -> bool:
    """An old session must not correct what was learned after it."""
    if note.sources and note.sources[-1].session == session.key:
        return True
    for entry in journal.entries(run.home, note=note.id):
        if entry.move in ("revise", "edit") and entry.time > session.archived_at:
            return False
    return not session.ended or note.created[:10] <= session.ended[:10]


def _touched(run: DreamRun, session: Session, after: int) -> Iterator[str]:
    scope = scope_at(run.home, session.cwd)
    scope = scope if scope.project else Scope.of(session.project)
    queries = (
        f"{turn.command}\n{turn.text}"[:1000]
        for turn in Archive(run.home).turns(session.key, after)
        if turn.role == "user" or turn.action == "shell"
    )
    for query in islice(queries, _MAX_QUERIES):
        yield from (hit.note.id for hit in run.recaller.recall(query, scope).hits)


def _telling_turns(run: DreamRun, session: Session, after: int, notes: list[Note]) -> list[Turn]:
    """The person's turns, and those that share most with the notes. Outside text is no evidence."""
    if not notes:
        return []
    words = {word for note in notes for word in topic_words(f"{note.title}\n{note.body}")}

    def weight(turn: Turn) -> tuple[bool, int]:
        shared = len(words & topic_words(turn.render(_TURN_CHARACTERS)))
        return turn.origin == "user", shared + 3 * turn.failed

    turns = Archive(run.home).turns(session.key, after)
    usable = (turn for turn in turns if turn.origin != "external" and turn.action != "memory")
    return sorted(heapq.nlargest(_MAX_TURNS, usable, key=weight), key=lambda turn: turn.number)


def _move(
    run: DreamRun, session: Session, after: int, fix: Correction, notes: list[Note], turns: list[Turn]
) -> Move | None:
    proposal = Proposal("revise", fix.target, fix.history)
    target = target_of(proposal, notes)
    written = "\n\n".join([fix.title, fix.description, fix.body, fix.history])
    evidence = Evidence(run.home, session.key, after)
    stored = "\n".join([target.title, target.description, target.body])
    traced = evidence.trace([(quote.turn, quote.quote) for quote in fix.evidence], written, stored)
    known = [target.title, target.description, target.body, target.updated, session.ended]
    if not fix.body.strip() or traced is None or invented(written, "\n".join(known + _texts(turns))):
        raise BadProposalError("The model's correction does not rest on the session, so nothing was changed.")
    first_hand = {turn.number for turn in turns if turn.role != "assistant" and turn.action != "subagent"}
    if not any(number in first_hand for number, _ in traced.sources):
        return None
    draft = Draft(
        title=one_line(fix.title) or target.title,
        description=fix.description,
        body=fix.body,
        type=target.type,
        project=target.project,
        origin=traced.origin,
        day=day_of(traced.turn.time),
        sources=tuple(Source(session.key, number, quote) for number, quote in traced.sources),
    )
    if repeats(draft, target) and repeats(target, draft):
        return None
    move = checked_move(proposal, draft, notes)
    if isinstance(move, Revise) and journal.edited_by_person(run.home, target.id):
        return Conflict(target.id, draft, "a session contradicts a note that was edited by hand")
    return move


def _texts(turns: list[Turn]) -> list[str]:
    return [f"{turn.command}\n{turn.text}" for turn in turns]
