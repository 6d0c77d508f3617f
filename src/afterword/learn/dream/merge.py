"""Folding a note into an earlier one that it repeats, continues or replaces."""

from dataclasses import replace
from pathlib import Path

from afterword.learn.dream.context import DreamRun
from afterword.learn.dream.neighbours import likeness, overlap
from afterword.learn.moves.clear_cases import are_comparable, clear_case, contradicts, repeats
from afterword.learn.moves.decide import decide
from afterword.store.flags import DOUBTED_BY, MERGED, NO_DOUBT, doubt, ids_in, may_be_summarised, outranks
from afterword.store.vault import journal
from afterword.store.vault.changes import (
    Confirm,
    Conflict,
    Extend,
    Move,
    Remove,
    Revise,
    Rewrite,
    SetFields,
    Skip,
)
from afterword.store.vault.copy_names import original_of
from afterword.store.vault.header import set_fields
from afterword.store.vault.note import STANDING_TYPES, Note, is_opted_out
from afterword.store.vault.parse import revision_of
from afterword.store.vault.sections import history_span
from afterword.text.links import repointed
from afterword.text.periods import day_of
from afterword.text.statements import as_markdown, holds, literals, statements

# Below both, two notes are too far apart to be worth a model call.
_CLOSE_OVERLAP = 0.3
_CLOSE_SIMILARITY = 0.4
_NEARLY_ALL = 0.8
_SHOWN = 4


def merge_note(run: DreamRun, note_id: str) -> None:
    """Put a new or changed note to the decider as if it were arriving now."""
    note = run.note(note_id)
    if note is None or not may_be_summarised(note) or _is_plainly_new(run, note):
        return
    close = _close_notes(run, note)
    if earlier := [other for other in close if _is_earlier(run, other, note)][:_SHOWN]:
        _merge_into(run, note, earlier)
    if journal.is_from_elsewhere(run.home, note.id):  # what is here was merged before this one came
        for later_id in [other.id for other in close if _is_earlier(run, note, other)][:_SHOWN]:
            if (later := run.note(later_id)) and (arrived := run.note(note_id)):
                _merge_into(run, later, [arrived])


def _merge_into(run: DreamRun, note: Note, earlier: list[Note]) -> None:
    was_judged = run.model_wording(note) is not None
    dated = replace(note, day=day_of(note.updated))
    move = decide(dated, earlier, run.ask if run.has_model and not was_judged else None)
    if isinstance(move, Confirm | Extend | Revise | Conflict):
        target = next(other for other in earlier if other.id == move.target)
        _carry_out(run, move, note, target)
    elif isinstance(move, Skip):
        if not note.vouched:  # a model's opinion deletes nothing
            run.flag(note, SetFields(note.id, {"stale": "it may be of no lasting use"}, "flag"))
    elif run.has_model or was_judged:
        _withdraw_doubt(run, note, earlier)
    else:
        for other in earlier:
            # Two recurrences share a form of words, and each has its own evidence.
            if contradicts(note, other) and not all("recurrence" in each.extra for each in (note, other)):
                run.flag(other, doubt(other.id, note.id))


def _is_plainly_new(run: DreamRun, note: Note) -> bool:
    """Whether only rules will judge the note, and they would leave it alone whichever notes were closest."""
    if run.has_model or journal.is_from_elsewhere(run.home, note.id) or run.model_wording(note):
        return False
    near = (other.id for other in run.neighbours.candidates(note) if _shares_words(run, note, other))
    earlier = (other for other in map(run.note, near) if other and _is_earlier(run, other, note))
    return not any(clear_case(note, [other]) or contradicts(note, other) for other in earlier)


def _shares_words(run: DreamRun, note: Note, other: Note) -> bool:
    cosine, contained = likeness(note, other)
    return contained >= _NEARLY_ALL or (
        cosine >= _CLOSE_OVERLAP and (run.has_model or are_comparable(note, other))
    )


def _close_notes(run: DreamRun, note: Note) -> list[Note]:
    """The rules can act only on notes that share their words; a model, on any that are close."""
    near = [other for other in run.neighbours.by_words(note, _SHOWN) if _shares_words(run, note, other)]
    if run.has_model:
        near += run.neighbours.by_meaning(note, _SHOWN, _CLOSE_SIMILARITY) or []
    current = filter(None, map(run.note, {other.id for other in near}))
    close = [other for other in current if may_be_summarised(other) and _have_same_readers(run, note, other)]
    return sorted(close, key=lambda other: (-overlap(note, other), other.path))


def _have_same_readers(run: DreamRun, note: Note, other: Note) -> bool:
    """A team rule shares notes that name no audience, unless they opt out or are about the person."""
    if set(note.audience) != set(other.audience) or is_opted_out(note) != is_opted_out(other):
        return False
    may_be_ruled = note.project and not note.audience and run.home.config.team.rules
    return not may_be_ruled or (note.type in STANDING_TYPES) == (other.type in STANDING_TYPES)


def _is_earlier(run: DreamRun, one: Note, other: Note) -> bool:
    """Homes that share a vault must agree, or each would fold one note into the other and both would go."""
    arrived = [journal.is_from_elsewhere(run.home, note.id) for note in (one, other)]
    if not any(arrived):
        return _age(run, one) < _age(run, other)
    first, second = (
        (bool(note.copy_of or original_of(note.path)), note.created[:10], note.id) for note in (one, other)
    )
    return not all(arrived) and first < second  # two from one home are left to it, which knows their order


def _age(run: DreamRun, note: Note) -> tuple[str, int, int, Path]:
    """Sorts earlier notes first. Of two that are alike but for the file name, the copy has the longer."""
    return note.created[:10], journal.first_id(run.home, note.id), len(note.path.name), note.path


def _carry_out(run: DreamRun, move: Move, note: Note, target: Note) -> None:
    is_own_work = _is_own_work(run, note, target)
    if isinstance(move, Revise) and _is_order_unknown(run, note, target):
        move = Conflict(target.id, note, "the two were written on one day, on two machines")
    if isinstance(move, Conflict) and outranks(target, note) and not is_own_work:
        fields = {"status": "proposed", "conflicts_with": target.id}
        run.apply(SetFields(note.id, fields, "conflict", note.revision), move.reason)
        _withdraw_doubt(run, note, [target])
    elif isinstance(move, Conflict) or (
        isinstance(move, Revise) and (is_own_work or journal.edited_by_person(run.home, target.id))
    ):
        run.flag(target, doubt(target.id, note.id))
    elif not is_own_work and (isinstance(move, Revise) or not _would_be_demoted(note, target)):
        with run.unchanged([note, target]):
            _fold(run, move, note, target)


def _is_order_unknown(run: DreamRun, note: Note, target: Note) -> bool:
    is_mixed = any(journal.is_from_elsewhere(run.home, each.id) for each in (note, target))
    return is_mixed and note.created[:10] == target.created[:10]


def _is_own_work(run: DreamRun, note: Note, target: Note) -> bool:
    """Whether the note is a person's to remove. A file that is a mere copy of another is not."""
    if note.pinned or any(entry.move == "edit" for entry in journal.entries(run.home, note=note.id)):
        return True
    if journal.is_from_elsewhere(run.home, note.id):
        return False
    return journal.edited_by_person(run.home, note.id) and not repeats(note, target)


def _would_be_demoted(note: Note, target: Note) -> bool:
    """The brief states only what a person stands behind."""
    return note.vouched and note.type in STANDING_TYPES and not (target.vouched and target.type == note.type)


def _fold(run: DreamRun, move: Move, note: Note, target: Note) -> None:
    """The earlier note takes all that the later one has before that goes, so a kill loses nothing."""
    if isinstance(move, Confirm) and not clear_case(note, [target]):
        move = _keeping_literals(move, note, target)
    if isinstance(move, Extend) and journal.edited_by_person(run.home, target.id):
        move = replace(move, retitle=False)
    if isinstance(move, Extend | Confirm):
        move = replace(move, revision=target.revision)
    if run.vault.preview(move).note != target.id:
        return  # the vault's rules would make a third note of it
    run.apply(move, f"takes in {note.id}")
    text = run.vault.text(target.id)
    run.apply(Rewrite(target.id, _absorbing(text, note, target), revision_of(text), "absorb"))
    _repoint_links(run, note, target)
    run.apply(Remove(note.id, "merge", note.revision), f"merged into {target.id}")
    run.backlog.add("page", [target.id])


def _keeping_literals(move: Confirm, note: Note, target: Note) -> Move:
    known = f"{target.title}\n{target.body}"
    news = [line for line in statements(note.body) if not all(holds(known, word) for word in literals(line))]
    return Extend(target.id, replace(move.draft, body=as_markdown(news))) if news else move


def _absorbing(text: str, note: Note, target: Note) -> str:
    """The target's file with the other note's id, tags and History."""
    if note.history:
        span = history_span(text)
        end = span[1] if span else len(text)
        heading = "\n" if span else "\n\n## History\n"
        text = f"{text[:end].rstrip()}{heading}{note.history}\n\n{text[end:]}".rstrip() + "\n"
    fields: dict[str, object] = {MERGED: [*ids_in(target, MERGED), *ids_in(note, MERGED), note.id]}
    for key in ("tags", "aliases", "files", "supersedes"):
        if set(getattr(note, key)) - set(getattr(target, key)):
            fields[key] = list(dict.fromkeys([*getattr(target, key), *getattr(note, key)]))
    return set_fields(text, fields | _doubt_cleared(target, note))


def _repoint_links(run: DreamRun, note: Note, target: Note) -> None:
    for linking in run.recaller.index.backlinks(note):
        if linking.place == "vault" and linking.id != note.id and linking.path.exists():
            text = run.vault.text(str(linking.path))
            edited = repointed(text, note.path.stem, target.path.stem, is_self=linking.id == target.id)
            run.apply(Rewrite(str(linking.path), edited, revision_of(text), "relink"))


def _withdraw_doubt(run: DreamRun, note: Note, earlier: list[Note]) -> None:
    """The rules saw a contradiction, and the model has not found for the later note."""
    for other in earlier:
        if fields := _doubt_cleared(other, note):
            run.apply(SetFields(other.id, fields, "unflag", other.revision))


def _doubt_cleared(target: Note, later: Note) -> dict[str, None]:
    return NO_DOUBT if later.id in ids_in(target, DOUBTED_BY) else {}
