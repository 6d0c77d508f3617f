"""Applying vetted lessons so that a kill at any point loses none and repeats none.

The steps are stored before the first is made. Each is crossed off afterwards, and the journal shows whether
the one in between was made.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

from afterword.home import Home
from afterword.home.errors import ChangedError, InputError, NotFoundError
from afterword.learn.capture import backlog
from afterword.learn.capture.without_model import scope_of
from afterword.learn.moves.proposal import Proposal
from afterword.learn.moves.renames import Rename, rename_everywhere
from afterword.learn.moves.settle import settle_proposed
from afterword.recall.ranking.recaller import Recaller
from afterword.store.archive import Session, captures
from afterword.store.store import Store
from afterword.store.vault import compose, journal
from afterword.store.vault.changes import Outcome, Remove, Rewrite, Skip
from afterword.store.vault.note import Draft, Note, Source
from afterword.text.secrets import redact_json

ACTOR = "capture"


@dataclass(frozen=True)
class Target:
    """A note as the model saw it."""

    id: str
    path: str
    revision: str

    @classmethod
    def of(cls, note: Note) -> "Target":
        """The reference to a note at its present revision."""
        return cls(note.id, str(note.path), note.revision)


@dataclass(frozen=True)
class Step:
    """One move, and the rules' placeholders that it makes needless. With no draft, they just go."""

    draft: Draft | None
    proposal: Proposal
    target: Target | None = None
    replaces: tuple[Target, ...] = ()
    renames: tuple[Rename, ...] = ()


def save(home: Home, key: str, steps: Sequence[Step], until: int) -> None:
    """Record the steps that are left of a reply which covered the turns up to `until`."""
    if not steps:
        backlog.finish(home, key, lessons=None, distilled=until)
        return
    last_entry = max((entry.id for entry in journal.entries(home, limit=1)), default=0)
    left = [{**asdict(step), "proposal": redact_json(asdict(step.proposal))} for step in steps]
    captures.update(home, key, lessons=json.dumps({"until": until, "journal": last_entry, "steps": left}))


def apply_stored(recaller: Recaller, session: Session, *, was_interrupted: bool = False) -> list[Outcome]:
    """Make the stored steps of a session."""
    home, outcomes = recaller.home, []
    if was_interrupted:
        recaller.store.refresh([home.vault])  # also finishes the entry of a write that was cut short
    while stored := captures.progress(home, session.key).lessons:
        plan = json.loads(stored)
        step, *rest = map(_step_from, plan["steps"])
        made = [
            e for e in journal.entries(home, batch=session.key, after_id=plan["journal"]) if e.actor == ACTOR
        ]
        outcome = Outcome(made[-1].move, made[-1].note) if made else _make(recaller, session, step)
        outcomes += [outcome] if outcome and not made else []
        outcomes += _retire(recaller.store, session.key, step, outcome)
        outcomes += _rename(recaller, session, step)
        save(home, session.key, rest, plan["until"])
    return outcomes


def _make(recaller: Recaller, session: Session, step: Step) -> Outcome | None:
    if step.draft is None:
        return None
    if step.proposal.move == "add" and step.replaces:
        rough = step.replaces[0]
        with suppress(ChangedError, NotFoundError):
            # The rule knows this note by its own quote when it meets the lesson again.
            old = recaller.store.vault.get(rough.id)
            by_turn = {s.turn: s for s in (*step.draft.sources, *old.sources)}
            triggers = tuple(dict.fromkeys(old.triggers + step.draft.triggers))
            extra = old.extra | ({"worded": "model"} if "recurrence" in old.extra else {})
            if not step.draft.rule:  # the brief would give the title, which is no longer the whole lesson
                extra.pop("recurrence", None)
            draft = replace(step.draft, sources=tuple(by_turn.values()), triggers=triggers, extra=extra)
            text = compose.new_text(draft, rough.id, date.today())
            refined = Rewrite(rough.id, text, rough.revision, verb="refine")
            return recaller.store.write(refined, actor=ACTOR, batch=session.key)
    shown = []
    if step.target:
        note = recaller.index.at(Path(step.target.path))
        if note is None or note.id != step.target.id:
            return _dropped(recaller.store, session.key, "its note was deleted meanwhile")
        shown = [replace(note, revision=step.target.revision)]
    scope = scope_of(recaller.home, session)
    try:
        return settle_proposed(
            recaller, step.draft, step.proposal, shown, actor=ACTOR, scope=scope, batch=session.key
        )
    except InputError as error:  # this lesson is unusable, and must not hold up the others for ever
        return _dropped(recaller.store, session.key, str(error))


def _dropped(store: Store, key: str, why: str) -> Outcome:
    """The draft is not named, since it may carry the text of a forgotten note."""
    return store.write(Skip(Draft(title="", body=""), f"dropped a lesson: {why}"), actor=ACTOR, batch=key)


def _rename(recaller: Recaller, session: Session, step: Step) -> Iterator[Outcome]:
    if step.draft:
        scope = scope_of(recaller.home, session)
        for rename in step.renames:
            yield from rename_everywhere(recaller.store, rename, step.draft, scope, session.key)


def _retire(store: Store, key: str, step: Step, outcome: Outcome | None) -> list[Outcome]:
    """Remove the placeholders, once what they said is kept elsewhere or is known not to be worth keeping."""
    is_kept = outcome is not None and outcome.id is not None and outcome.move != "conflict"
    removed = []
    for rough in step.replaces if is_kept or step.draft is None else ():
        if outcome is None or outcome.id != rough.id:
            with suppress(ChangedError, NotFoundError):
                removed.append(store.write(Remove(rough.id, revision=rough.revision), actor=ACTOR, batch=key))
    return removed


def _step_from(stored: dict[str, Any]) -> Step:
    draft = None
    if given := stored["draft"]:
        values: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in given.items()}
        draft = replace(Draft(**values), sources=tuple(Source(**source) for source in given["sources"]))
    target = Target(**stored["target"]) if stored["target"] else None
    replaces = tuple(Target(**rough) for rough in stored["replaces"])
    renames = tuple(Rename(**rename) for rename in stored.get("renames", ()))
    return Step(draft, Proposal(**stored["proposal"]), target, replaces, renames)
