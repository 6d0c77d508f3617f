"""Keeping a note for each recurrence that shows a lesson: writing it, confirming it, and wording it anew."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from datetime import date

from afterword.home.errors import ChangedError, NotFoundError
from afterword.learn.recurrences.kinds import SAID, WORDERS
from afterword.learn.recurrences.old_notes import is_old_fix
from afterword.learn.recurrences.quoting import quotable
from afterword.learn.recurrences.requests import content
from afterword.learn.recurrences.wording import Wording
from afterword.store import incidents
from afterword.store.incidents import Incident, Recurrence
from afterword.store.store import Store
from afterword.store.vault import compose, journal, ledger
from afterword.store.vault.changes import Add, Change, Confirm, Outcome, Rewrite
from afterword.store.vault.clean import cleaned
from afterword.store.vault.note import Draft, Note, Source
from afterword.text.periods import day_of
from afterword.text.plain import digest
from afterword.text.terms import terms

ACTOR = "recurrences"
ROUGH_ACTOR = "rules"
"""Writes the notes that rest on one session, which the model that reads that session may still replace."""
MOST_SOURCES = 30
_MOST_ROUGH = 8
"""New notes that one session alone can prove. The others wait until they happen again."""
ABOUT_FILES = ("path", "guess")


def update_notes(store: Store, batch: str, session: str = "", after: int = 0) -> list[Outcome]:
    """Bring the notes of the recurrences that have changed up to date, with no model.

    With a `session`, also write what its turns above `after` prove by themselves.
    """
    home, outcomes, room = store.home, list[Outcome](), _MOST_ROUGH
    with home.lock("recurrences", timeout=120):
        due = incidents.changed(home)
        due += [
            each
            for _, each in incidents.of_session(home, session, after)
            if each.sessions == 1 and not each.note
        ]
        with store.batch() if due else nullcontext():
            for recurrence in sorted(due, key=lambda each: -each.sessions):
                found = incidents.occurrences(home, recurrence, MOST_SOURCES)
                wording = WORDERS[recurrence.kind](found) if found and (room or found[1:]) else None
                room -= bool(wording) and not (found[1:] or recurrence.note)
                if found[1:] and not (wording or recurrence.note):
                    incidents.update(home, recurrence, title=_label(found[0]))
                actor = ROUGH_ACTOR if len(found) == 1 and session == batch else ACTOR
                outcomes += keep(store, recurrence, found, wording, actor=actor, batch=batch)
                incidents.update(home, recurrence, changed=False)
    return outcomes


def keep(
    store: Store,
    recurrence: Recurrence,
    found: Sequence[Incident],
    wording: Wording | None,
    *,
    actor: str,
    batch: str,
) -> list[Outcome]:
    """Write or confirm one recurrence's note. One that a person deleted does not come back."""
    if (
        not found
        or not (wording or recurrence.note)
        or (recurrence.note and _is_unwanted(store, recurrence.note))
    ):
        return []
    draft = _draft(recurrence, found, wording or Wording(title=recurrence.title))
    note = note_of(store, recurrence) or _written_before(store, recurrence, found, draft)
    change: Change | None = None
    if note is None:
        if wording and not _was_removed_before(store, draft):
            change = Add(replace(draft, origin="external") if _is_borrowed(store, found) else draft)
    elif wording and _may_reword(store, note, draft) and not _is_borrowed(store, found):
        change = _reworded(note, draft)
    else:
        change = _confirmation(store, note, draft)
    outcomes = []
    with suppress(ChangedError):  # someone is editing it
        outcomes = [store.write(change, actor=actor, batch=batch)] if change else []
    if kept := next((outcome for outcome in outcomes if outcome.id), note):
        incidents.update(store.home, recurrence, note=kept.id, title=kept.title)
    return outcomes


def note_of(store: Store, recurrence: Recurrence) -> Note | None:
    """A recurrence's note as it is on disk, unless it has gone or another has replaced it."""
    with suppress(NotFoundError):
        if recurrence.note and (note := store.vault.get(recurrence.note)).status != "superseded":
            return note
    return None


def _is_unwanted(store: Store, note_id: str) -> bool:
    """Whether a person removed the note, or the model that saw every occurrence. Others only let it lapse."""
    last = journal.entries(store.home, note=note_id, limit=1)
    if last and last[0].after is None:
        return last[0].actor not in ("capture", "dream", ROUGH_ACTOR)
    return ledger.is_deleted(store.home, note_id)


def _was_removed_before(store: Store, draft: Draft) -> bool:
    """After a restore, or on a second machine, only the journal ties a removed note to its recurrence."""
    ids = journal.notes_that_held(store.home, str(draft.extra["signature"]))
    removed = (store.vault.last_version(note_id) for note_id in ids if _is_unwanted(store, note_id))
    return any(note and note.project == draft.project for note in removed)


def has_the_fix(text: str, note: Note) -> bool:
    """Whether a text has every command, option and name that a note's lesson has, but for the error."""
    spans = re.findall(r"`([^`]+)`", re.sub(r"“.*”|, not `[^`]+`", "", note.title))
    return bool(spans) and all(span in text for span in spans)


def _draft(recurrence: Recurrence, found: Sequence[Incident], wording: Wording) -> Draft:
    is_said, project = recurrence.kind in SAID, recurrence.project
    # A folder that is no repository has no notes of its own.
    is_plain_folder = (
        os.path.isabs(project) and os.path.isdir(project) and not os.path.exists(f"{project}/.git")
    )
    return Draft(
        title=wording.title,
        body="\n\n".join(wording.details),
        type="feedback" if is_said else "gotcha",
        project=None if is_plain_folder and recurrence.kind not in ABOUT_FILES else project or None,
        origin="user" if is_said else "agent",
        day=day_of(recurrence.last),
        asked_as=wording.asked_as,
        triggers=wording.triggers,
        checks=wording.checks,
        errors=wording.errors,
        sources=tuple(Source(each.session, each.turn, _quote(each)) for each in reversed(found)),
        extra={
            "recurrence": recurrence.kind,
            "signature": digest(recurrence.kind, recurrence.key),
            **({"worded": "model"} if wording.by_model else {}),
        },
    )


def _label(incident: Incident) -> str:
    """What keeps happening, where it shows no lesson."""
    if incident.kind in SAID:
        return f"Said again: “{incident.detail}”"
    if incident.kind in ABOUT_FILES:
        return f"{incident.subject} is not there"
    return ": ".join(filter(None, [incident.subject, _quote(incident)]))


def _quote(incident: Incident) -> str:
    if incident.kind in SAID:
        return incident.detail
    return "" if incident.external else quotable(incident.detail, 160, of_code=incident.kind == "rule")


def _written_before(
    store: Store, recurrence: Recurrence, found: Sequence[Incident], draft: Draft
) -> Note | None:
    """A note that has this lesson already: ours from before a restore, or one made from the same turns."""
    for note in _citing(store, found):
        if note.extra.get("signature") == draft.extra["signature"]:
            return note
        if recurrence.note and found[2:] and _cites_all(note, found[1:]):
            is_same = True  # a dream merged ours into it
        elif "recurrence" in note.extra:
            is_same = recurrence.kind in ABOUT_FILES and not set(note.triggers).isdisjoint(draft.triggers)
            is_same = is_same or (recurrence.kind in SAID and _is_same_wish(note, found, draft))
        else:
            is_same = not is_old_fix(note) and any(_tells_of(note, incident) for incident in found)
        if is_same and note.status == "active":
            return note
    return None


def _citing(store: Store, found: Sequence[Incident]) -> Iterator[Note]:
    for note_id in sorted(set().union(*(ledger.citing(store.home, each.session) for each in found[:5]))):
        with suppress(NotFoundError):
            if (note := store.vault.get(note_id)).status != "superseded":
                yield note


def _cites_all(note: Note, found: Sequence[Incident]) -> bool:
    return {(each.session, each.turn) for each in found} <= {
        (each.session, each.turn) for each in note.sources
    }


def _is_same_wish(note: Note, found: Sequence[Incident], draft: Draft) -> bool:
    """Whether another kind has made a note of the same sentences, as `--draft` of "open a draft"."""
    said = {(source.session, source.turn) for source in note.sources}
    shared = [each for each in found if (each.session, each.turn) in said]
    words = set(content(draft.title)) & set(content(note.title))
    return note.type == "feedback" and any(len(words & set(content(each.detail))) > 1 for each in shared)


def _tells_of(note: Note, incident: Incident) -> bool:
    turns = {source.turn for source in note.sources if source.session == incident.session}
    wanted = set(content(" ".join(_spans(incident.fix)) or incident.subject))
    has = wanted.intersection(terms(f"{note.title} {note.body}"))
    return not turns.isdisjoint({incident.turn, incident.fix_turn} - {None}) and 3 * len(has) >= 2 * len(
        wanted
    )


def _may_reword(store: Store, note: Note, draft: Draft) -> bool:
    """Only what rules wrote is worded anew, by its own recurrence or by one that says more.

    A file that is guessed at under many names outranks one name, and an option outranks the words for it.
    """
    kinds = (note.extra.get("recurrence"), draft.extra["recurrence"])
    says_more = kinds[1] == "guess" or kinds == ("words", "argument")
    is_its_own = note.extra.get("signature") == draft.extra["signature"] or says_more
    is_changed = note.title != draft.title and note.status == "active"
    return is_its_own and is_changed and "worded" not in note.extra and is_untouched(store, note)


def is_untouched(store: Store, note: Note) -> bool:
    """Whether the note is as we last wrote it, and nobody else has ever changed it."""
    last = journal.entries(store.home, note=note.id, limit=1)
    is_ours = bool(last) and journal.actors_of(store.home, note.id) <= {ACTOR, ROUGH_ACTOR}
    return is_ours and store.vault.text(note.id) == last[0].after


def _confirmation(store: Store, note: Note, draft: Draft) -> Confirm | None:
    """The sessions that the note does not cite yet. It gains no trust, and regains no trigger."""
    known = {source.session for source in note.sources}
    new = replace(draft, origin="agent", sources=tuple(s for s in draft.sources if s.session not in known))
    if not new.sources:
        return None
    return Confirm(
        note.id, new if is_untouched(store, note) else replace(new, triggers=(), checks=(), errors=())
    )


def _reworded(note: Note, draft: Draft) -> Rewrite:
    sources = {source.session: source for source in (*draft.sources, *note.sources)}
    triggers = tuple(dict.fromkeys(draft.triggers + note.triggers))
    whole = replace(
        draft,
        sources=tuple(sources.values()),
        triggers=triggers,
        checks=draft.checks or _still_meant(note, draft),
    )
    day = date.fromisoformat(draft.day) if draft.day else date.today()
    text = compose.new_text(cleaned(whole), note.id, day, created=date.fromisoformat(note.created))
    return Rewrite(note.id, text, note.revision, verb="refine")


def _still_meant(note: Note, draft: Draft) -> tuple[str, ...]:
    """The checks that a note has gained, if only the wording of its lesson changes."""
    return note.checks if has_the_fix(draft.title, note) else ()


def _is_borrowed(store: Store, found: Sequence[Incident]) -> bool:
    """Whether each time the agent had the fix from a page or a third party's tool."""
    fixed = [each for each in found if _spans(each.fix) and each.kind not in SAID]
    return bool(fixed) and all(
        any(
            turn.origin == "external" and any(span in turn.text for span in _spans(each.fix))
            for turn in store.archive.turns(each.session, 0, each.fix_turn or each.turn)
        )
        for each in fixed
    )


def _spans(text: str) -> list[str]:
    """The code in a fix, less what it says not to use."""
    return [span for span in re.findall(r"`([^`]*)`", re.sub(r", not `[^`]*`", "", text)) if len(span) > 5]
