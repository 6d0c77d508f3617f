"""The nightly merge: one move for each pushed note.

Deciding may take a model call, so it holds no lock. Applying is one transaction that first checks that
neither note has changed. A crash therefore leaves a note either pending or settled and journalled.
"""

import json
import secrets
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import sqlalchemy as sa

from afterword.learn.moves.decide import Ask
from afterword.learn.moves.verdict import Verdict
from afterword.models import llm
from afterword.team.server import audiences, audit, grants, keywords, store, vectors, work_queue
from afterword.team.server.combine import Combined
from afterword.team.server.context import Server
from afterword.team.server.database import set_fact
from afterword.team.server.journal import Line
from afterword.team.server.judge import Decision, judge
from afterword.team.server.tables import Row, journal, notes

Progress = Callable[[int, int], object]

_BATCH = 200
_MAX_BAD_REPLIES = 3
_PENDING = notes.c.state == sa.literal_column("'pending'")  # a parameter would hide the partial index


@dataclass
class Report:
    """What one worker did, or would do."""

    run: str
    dry_run: bool
    moves: Counter[str] = field(default_factory=Counter)
    changes: list[Line] = field(default_factory=list)
    """Every move but `add`."""
    waiting: int = 0
    """Notes that need the model. They can be read meanwhile, and the next merge takes them up."""
    model_problem: str = ""

    def summary(self) -> str:
        """`3 add, 1 confirm`."""
        return ", ".join(f"{count:,} {move}" for move, count in self.moves.most_common()) or "no moves"


def merge(
    server: Server,
    *,
    dry_run: bool = False,
    ask: Ask | None = None,
    progress: Progress = lambda *_: None,
) -> Report:
    """Settle the pending notes. Any number of workers may do so at once. `ask` replaces the home's model."""
    vectors.embed_pending(server, progress)
    worker = _Worker(server, dry_run, ask or _model_of(server), progress)
    work_queue.work_through(server.database, _PENDING, worker.step)
    if not dry_run:
        with server.database.write() as db:
            keywords.compact(db)
            audit.prune(db, server.settings.audit_days)
            grants.drop_expired(db)
            set_fact(db, "merged", str(time.time()))
            audit.record(db, audit.OPERATOR, "merge", f"{worker.report.run}: {worker.report.summary()}")
        server.database.scrub()
    return worker.report


def _model_of(server: Server) -> Ask | None:
    if not llm.is_configured(server.home):
        return None
    return lambda system, prompt, schema: llm.ask(server.home, system, prompt, schema, "team merge")


class _Worker:
    def __init__(self, server: Server, dry_run: bool, ask: Ask | None, progress: Progress) -> None:
        self._server, self._model, self._progress = server, ask, progress
        self._done, self._total = 0, work_queue.count(server.database, _PENDING)
        self.report = Report(time.strftime("%Y%m%d-%H%M%S-", time.gmtime()) + secrets.token_hex(2), dry_run)
        self._reached: dict[int, int] = {}
        self._would_be_merged: list[int] = []
        self._bad_replies = 0
        self._outage: llm.ModelError | None = None

    def step(self, audience: int) -> bool:
        """Settle the audience's next notes, oldest first, and say whether there may be more."""
        if audience not in self._reached:
            self._would_be_merged.clear()
        later = notes.c.pushed > self._reached.get(audience, 0)
        query = sa.select(notes.c.id, notes.c.pushed).where(notes.c.audience == audience, _PENDING, later)
        with self._server.database.read() as db:
            batch = db.execute(query.order_by(notes.c.pushed).limit(_BATCH)).all()
        for note_id, pushed in batch:
            # A second try is for a target that changed while the model was thinking.
            if not (self._settle(note_id) or self._settle(note_id)):
                self.report.waiting += 1
            self._reached[audience] = pushed
            self._done += 1
            self._progress(self._done, max(self._done, self._total))
        return len(batch) == _BATCH

    def _settle(self, note_id: int) -> bool:
        with self._server.database.read() as db:
            row = store.load(db, note_id)
        if row.state != "pending":
            return True
        try:
            decision = judge(self._server, row, self._standing(row), self._ask if self._model else None)
        except llm.ModelError as error:
            self.report.model_problem = str(error)
            self.report.waiting += 1
            return True
        entry = None
        if not self.report.dry_run and not (entry := _apply(self._server, self.report.run, row, decision)):
            return False
        if self.report.dry_run and decision.move in ("confirm", "extend", "revise"):
            self._would_be_merged.append(row.id)
        self.report.moves[decision.move] += 1
        if decision.move != "add":
            self.report.changes.append(Line.of(entry, self.report.run, decision.move, row, decision.target))
        return True

    def _standing(self, row: Row) -> sa.ColumnElement[bool]:
        settled = notes.c.state == "settled"
        if not self.report.dry_run:
            return settled
        # Nothing is settled in a dry run, so earlier notes stand in for what they would have become.
        return sa.or_(settled, (notes.c.pushed < row.pushed) & notes.c.id.not_in(self._would_be_merged))

    def _ask(self, system: str, prompt: str, schema: type[Verdict]) -> Verdict:
        if self._outage or not self._model:
            raise self._outage.with_traceback(None) if self._outage else llm.NoModelError()
        try:
            verdict = self._model(system, prompt, schema)
        except llm.ModelError as error:
            self._bad_replies += 1
            if not error.may_be_the_prompt or self._bad_replies >= _MAX_BAD_REPLIES:
                self._outage = error
            raise
        self._bad_replies = 0
        return verdict


def _apply(server: Server, run: str, row: Row, decision: Decision) -> int | None:
    """Make the move and return its journal entry, unless either note has changed since it was read."""
    move, target = decision.move, decision.target
    with server.database.write() as db:
        audiences.lock(db, row.audience)
        if any(store.load(db, seen.id).position != seen.position for seen in (row, target) if seen):
            return None
        done = {"move": move, "target": target.id if target else None}
        line = journal.insert().values(
            **done,
            time=time.time(),
            run=run,
            note=row.id,
            pushed=row.pushed,
            by_model=decision.by_model,
            undone=False,
        )
        entry: int = db.execute(line.returning(journal.c.id)).scalar_one()
        if target and (move == "confirm" or move == "extend" or move == "revise"):
            wording = decision.wording and decision.wording.model_dump_json()
            store.publish(db, row, None, **done, state="merged", entry=entry, wording=wording)
            store.show_combined(
                db, target, Combined.shown(target).plus(Combined.alone(row), move, decision.wording)
            )
        else:
            store.change(db, row, **done, state="settled", entry=entry, links=json.dumps(decision.links))
            if target:
                store.change(db, target)  # which is now disputed
        stale = [head for head in [store.load(db, target.id)] if head.needs_vectors] if target else []
    vectors.embed(server, stale)  # the next note may be about the same thing
    return entry
