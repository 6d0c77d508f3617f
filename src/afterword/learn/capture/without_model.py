"""Running the rules, and finding the notes of theirs that the model may still improve on."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from afterword.home import Home
from afterword.home.errors import NotFoundError
from afterword.home.marks import set_mark
from afterword.home.projects import Scope, scope_at
from afterword.hosts.commands import REMEMBER
from afterword.hosts.transcripts import Turn
from afterword.learn.capture import backlog
from afterword.learn.capture.dictated import dictated, was_taken_back
from afterword.learn.capture.renamed import apply_renames
from afterword.learn.capture.report import Report
from afterword.learn.capture.statements import stated
from afterword.learn.capture.taken_back import withdraw
from afterword.learn.moves.settle import related, settle
from afterword.learn.recurrences.notes import update_notes
from afterword.learn.recurrences.scan import scan
from afterword.learn.recurrences.stretch import REACH
from afterword.recall.ranking.recaller import Recaller
from afterword.store.archive import Archive, Session, captures
from afterword.store.archive.own_words import own_words
from afterword.store.archive.projects import project_of
from afterword.store.vault import journal
from afterword.store.vault.changes import Confirm, Outcome
from afterword.store.vault.note import Draft, Note
from afterword.store.vault.store import Vault
from afterword.text.periods import day_of
from afterword.text.plain import plural

ACTOR = "rules"
MOST_DRAFTS = 40
"""In one reading of a session: a huge transcript must not flood the vault."""


def apply_rules(recaller: Recaller, session: Session, report: Report) -> None:
    """Save what the rules find in the turns that they have not seen. Saving twice makes one note."""
    home = recaller.home
    after = captures.progress(home, session.key).ruled
    if session.key not in report.sessions:
        report.sessions.append(session.key)
    set_mark(home, backlog.LAST_CAPTURE, time.time())
    report.outcomes += withdraw(recaller.store, session, after)
    if session.turns <= after:
        return
    scope = scope_of(home, session)
    drafts = list({draft.body: draft for draft in _drafts(home, session, after)}.values())
    if left_out := len(drafts[:-MOST_DRAFTS]):
        report.warnings.append(
            f"The rules left out {plural(left_out, 'earlier lesson')} of {session.key}: "
            f"they save at most {MOST_DRAFTS} at a time."
        )
    if drafts and (written := journal.paths_of(home, session.key)):
        # An earlier try may have saved a note and failed to index it, which would hide the repeat.
        recaller.store.refresh([home.vault / path for path in written])
    with recaller.store.batch():
        for draft in drafts[-MOST_DRAFTS:]:
            report.outcomes.append(_save(recaller, draft, scope, session.key))
        scan(recaller, session)
        report.outcomes += update_notes(recaller.store, session.key, session.key, after - REACH)
        report.outcomes += apply_renames(recaller.store, session, after, scope)
    captures.update(home, session.key, ruled=session.turns)


def placeholders(home: Home, key: str) -> list[Note]:
    """The notes that rules made from this session, and that nobody and nothing else has touched since."""
    vault, found = Vault(home), []
    for note_id in dict.fromkeys(
        e.note for e in journal.entries(home, batch=key) if e.actor == ACTOR and e.note
    ):
        entries = journal.entries(home, note=note_id)
        is_ours = all((entry.actor, entry.batch) == (ACTOR, key) for entry in entries)
        with suppress(NotFoundError):
            if is_ours and entries[-1].move == "add" and vault.text(note_id) == entries[0].after:
                found.append(vault.get(note_id))
    return found


def scope_of(home: Home, session: Session) -> Scope:
    """The notes that applied in a session, even if its folder has since gone."""
    here = scope_at(home, session.cwd)
    return here if here.admits(session.project) and session.project else Scope.of(session.project)


def _drafts(home: Home, session: Session, after: int) -> Iterator[Draft]:
    for turn in Archive(home).turns(session.key, after, session.turns):
        if turn.role == "user":
            yield from (replace(draft, day=day_of(turn.time)) for draft in _drafts_of(home, session, turn))


def _drafts_of(home: Home, session: Session, turn: Turn) -> Iterator[Draft]:
    project = project_of(home, session, turn)
    if turn.command == REMEMBER:
        drafts = dictated(turn, session.key, project)
        return (draft for draft in drafts if not was_taken_back(home, draft, session.key))
    said = replace(turn, text=own_words(home, turn.text, session.key))
    return stated(said, session.key, project, headless=session.headless and turn.origin != "user")


def _save(recaller: Recaller, draft: Draft, scope: Scope, key: str) -> Outcome:
    for note in related(recaller, draft, scope):
        if _is_reworded(note, draft):
            return recaller.store.write(Confirm(note.id, draft), actor=ACTOR, batch=key)
    return settle(recaller, draft, actor=ACTOR, scope=scope, batch=key)


def _is_reworded(note: Note, draft: Draft) -> bool:
    """Whether the note is what a model made of the same words before."""
    if note.place != "vault" or note.history or note.audience or note.origin != draft.origin:
        return False
    return any(source.quote == draft.sources[0].quote for source in note.sources)
