"""What a person could do next, each step with the count that suggests it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from afterword.home.projects import Scope
from afterword.manage.report.lessons import LATELY, Lesson, Recurring
from afterword.recall.ranking.muting import is_muted
from afterword.recall.ranking.recaller import Recaller
from afterword.store.recall_log import use_counts
from afterword.store.repository.suggestions import worth_adding
from afterword.store.store import Store
from afterword.store.vault.note import Note
from afterword.text.plain import plural

Action = Literal["mend", "write", "add_to_repository", "retire"]

_MOST_OF_A_KIND = 3
_OFTEN = 3
_UNNEEDED = 2 * LATELY
_COMMANDS: dict[Action, str] = {
    "mend": "afterword edit {}",
    "write": "afterword remember TEXT",
    "add_to_repository": "afterword repo add {}",
    "retire": "afterword retire {}",
}


@dataclass(frozen=True)
class Step:
    """One suggestion."""

    action: Action
    title: str
    note: str | None
    project: str | None
    reason: str
    command: str


def next_steps(
    store: Store, scope: Scope, lessons: Sequence[Lesson], recurring: Sequence[Recurring]
) -> list[Step]:
    """A few steps of each kind. A note is either to mend or to retire, for its first reason."""
    chosen: dict[Action, list[Step]] = {action: [] for action in _COMMANDS}
    seen = set()
    for step in (
        *_for_marks(store, scope),
        *_for_lessons(lessons),
        *_for_stale(store, scope),
        *_unwritten(store, recurring),
    ):
        if (step.note or step.title) not in seen:
            seen.add(step.note or step.title)
            chosen[step.action].append(step)
    retiring = {step.note for step in chosen["retire"]}
    chosen["add_to_repository"] = [
        step for step in _for_repository(store, scope) if step.note not in retiring
    ]
    return [step for steps in chosen.values() for step in steps[:_MOST_OF_A_KIND]]


def _step(action: Action, title: str, note: str | None, project: str | None, reason: str) -> Step:
    return Step(action, title, note, project, reason, _COMMANDS[action].format(note))


def _about(note: Note, action: Action, reason: str) -> Step:
    return _step(action, note.title, note.id, note.project, reason)


def _for_marks(store: Store, scope: Scope) -> Iterator[Step]:
    for note_id, use in sorted(use_counts(store.home).items(), key=lambda item: -item[1].wrong):
        note = store.index.get(note_id, scope) if use.wrong > use.helpful else None
        if note and note.place == "vault" and not is_muted(store.home, note):
            reason = f"You marked it wrong {plural(use.wrong, 'time')}, and helpful {use.helpful or 'never'}."
            yield _about(note, "retire" if use.wrong >= _OFTEN and not use.helpful else "mend", reason)


def _for_lessons(lessons: Sequence[Lesson]) -> Iterator[Step]:
    for lesson in sorted(lessons, key=lambda each: -each.although_given):
        about = (lesson.title, lesson.note, lesson.project)
        if lesson.unneeded_for >= _UNNEEDED:
            yield _step(
                "retire",
                *about,
                f"It has neither happened nor been given in the last {lesson.unneeded_for} sessions.",
            )
        elif lesson.although_given >= 2 and lesson.is_current:
            reason = f"It happened again in {lesson.although_given} sessions that were given the note."
            yield _step("mend", *about, f"{reason} Sharpen its rule, or give it a check.")


def _for_stale(store: Store, scope: Scope) -> Iterator[Step]:
    for note in store.index.notes(scope, places=["vault"], having="stale"):
        if note.type != "page":
            yield _about(note, "mend", f"It may be out of date: {note.stale}.")


def _for_repository(store: Store, scope: Scope) -> Iterator[Step]:
    for note in worth_adding(store, scope):
        sessions = len({source.session for source in note.sources if source.turn is not None})
        proof = "You stand behind it" if note.vouched else "You marked it helpful"
        proof = f"It came up in {sessions} sessions" if sessions > 1 else proof
        yield _about(note, "add_to_repository", f"{proof}. Its project is {note.project}.")


def _unwritten(store: Store, recurring: Sequence[Recurring]) -> Iterator[Step]:
    """A note that a person wrote is not tied to the recurrence, so it is looked for by its words."""
    recaller = Recaller(store, vectors=False)
    for each in recurring:
        is_open = each.is_current and each.sessions >= _OFTEN and not each.has_had_note
        if is_open and not recaller.recall(each.title, Scope.of(each.project)).hits:
            reason = f"It came up in {each.sessions} sessions. No note was found."
            yield _step("write", each.title, None, each.project, reason)
