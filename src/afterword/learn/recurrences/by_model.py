"""One model call that words many recurrences.

The model is shown the person's words, the agent's own calls and errors that are fit to be quoted. Code checks
each lesson against that, and sets its origin from its kind.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator

from afterword.home.projects import Scope
from afterword.learn.recurrences import notes
from afterword.learn.recurrences.kinds import SAID, WORDERS
from afterword.learn.recurrences.quoting import quotable, quotable_code
from afterword.learn.recurrences.requests import content
from afterword.learn.recurrences.wording import LONGEST_TITLE, Wording
from afterword.models import llm
from afterword.models.llm.prompts import as_data, read_prompt
from afterword.recall.ranking.recaller import Recaller
from afterword.store import incidents
from afterword.store.archive import captures, catalogue
from afterword.store.incidents import Incident, Recurrence
from afterword.store.vault.changes import Outcome, Remove, Skip
from afterword.store.vault.note import Draft, Note

_MOST_AT_ONCE = 30
_MOST_SHOWN = 6
_LONGEST_BODY = 700
_REACHES_OUT = re.compile(
    r"(?i)[\w+]+://\S+|\bwww\.\S+|\S+@\S+\.\w+|\b(?:curl|wget|sudo|ssh|scp|chmod)\b|\| *\w*sh\b"
)
_Text = Annotated[str, BeforeValidator(lambda value: value or "")]
_Texts = Annotated[list[str], BeforeValidator(lambda value: value or [])]


class Lesson(BaseModel):
    """What one or more recurrences teach. The prompt explains the fields."""

    ids: list[int]
    move: Literal["write", "known", "drop"] = "write"
    note: _Text = ""
    title: _Text = ""
    body: _Text = ""
    asked_as: _Texts = []
    triggers: _Texts = []


class Worded(BaseModel):
    """The model's reply."""

    lessons: list[Lesson]


@dataclass(frozen=True)
class Case:
    """A recurrence as the model is shown it."""

    recurrence: Recurrence
    found: Sequence[Incident]
    note: Note | None
    near: Sequence[Note]

    @property
    def own_words(self) -> str:
        """All that the person said and that the agent typed."""
        shown = map(_shown, self.found[:_MOST_SHOWN])
        return "\n".join(text for each in shown for name, text in each.items() if name != "error")

    @property
    def errors(self) -> str:
        """What the model is shown of the tools' messages."""
        return "\n".join(_shown(each).get("error", "") for each in self.found[:_MOST_SHOWN])

    @property
    def whole_errors(self) -> str:
        """All that tools said."""
        is_output = self.recurrence.kind in ("rule", "failure", "call")
        return "\n".join(each.detail for each in self.found[:_MOST_SHOWN] if is_output)


def cases_due(recaller: Recaller) -> list[Case]:
    """The most frequent recurrences that the model has still to word."""
    home, store, cases = recaller.home, recaller.store, list[Case]()
    for recurrence in incidents.to_word(home, 3 * _MOST_AT_ONCE):
        note = notes.note_of(store, recurrence)
        occurrences = incidents.occurrences(home, recurrence, notes.MOST_SOURCES)
        found = [each for each in occurrences if _may_be_sent(recaller, each.session)]
        is_settled = recurrence.note and not (
            note and notes.is_untouched(store, note) and "worded" not in note.extra
        )
        if is_settled or recurrence.kind in ("pitfall", "folder"):
            incidents.update(home, recurrence, asked=recurrence.sessions)
        elif len(found) < 2:
            incidents.update(home, recurrence, asked=recurrence.sessions // 2 + 1)
        elif len(cases) < _MOST_AT_ONCE:
            hits = recaller.search(recurrence.title, Scope.of(recurrence.project), 3, method="keywords")
            near = [h.note for h in hits if h.note.place == "vault" and "recurrence" not in h.note.extra]
            cases.append(Case(recurrence, found, note, near[:2]))
    return cases


def prompt_for(cases: Sequence[Case]) -> str:
    """The cases as JSON."""
    return as_data({"recurrences": [_as_json(number, case) for number, case in enumerate(cases, 1)]})


def word_cases(recaller: Recaller, cases: Sequence[Case], batch: str, purpose: str) -> list[Outcome]:
    """Ask the model, and write what the evidence bears out. Raises a `ModelError`."""
    home = recaller.home
    try:
        reply = llm.ask(
            home,
            read_prompt("afterword.learn.recurrences", "recurrences"),
            prompt_for(cases),
            Worded,
            purpose,
        )
    except llm.BadReplyError:  # the rules' notes stand, and the same question would only cost again
        reply = Worded(lessons=[])
    left, outcomes = dict(enumerate(cases, 1)), list[Outcome]()
    with home.lock("recurrences", timeout=120), recaller.store.batch():
        for lesson in reply.lessons:
            named = [left.pop(number) for number in lesson.ids if number in left]
            # Something may have been forgotten while the model was at work.
            named = [c for c in named if set(c.found) <= set(incidents.occurrences(home, c.recurrence))]
            outcomes += _apply(recaller, lesson, named, cases, batch) if named else ()
        for case in cases:
            incidents.update(home, case.recurrence, asked=case.recurrence.sessions)
    return outcomes


def _may_be_sent(recaller: Recaller, key: str) -> bool:
    """A session that was only made searchable goes to no model."""
    progress, session = captures.progress(recaller.home, key), catalogue.find(recaller.home, key)
    is_taken_up = progress.ruled > 0 or progress.due is not None
    return bool(session and is_taken_up and (recaller.home.config.capture.headless or not session.headless))


def _as_json(number: int, case: Case) -> dict[str, Any]:
    fields = {
        "id": number,
        "kind": case.recurrence.kind,
        "sessions": case.recurrence.sessions,
        "occurrences": [_shown(incident) for incident in case.found[:_MOST_SHOWN]],
        "saved_as": case.note and case.note.title,
        "near": [{"id": note.id, "title": note.title} for note in case.near],
    }
    return {name: value for name, value in fields.items() if value}


def _shown(incident: Incident) -> dict[str, str]:
    example = incident.example.split("\n")
    if incident.kind == "words":
        fields = {"said": incident.detail, "when": incident.example}
    elif incident.kind in SAID:
        fields = {"said": incident.detail, "then": f"{incident.subject} {incident.fix}".strip()}
    elif incident.kind in ("path", "guess"):
        fields = {"tried": incident.detail, "worked": incident.fix}
    else:
        error = "" if incident.external else quotable(incident.detail, 140, of_code=incident.kind == "rule")
        about = example[0] if incident.kind != "failure" else ""
        tried = (
            example[0] if incident.kind == "failure" else f"{incident.subject} ({about})".removesuffix(" ()")
        )
        worked = incident.fix if incident.kind != "rule" else quotable_code(incident.fix)
        fields = {"tried": tried, "error": error, "worked": worked}
    return {name: text for name, text in fields.items() if text}


def _apply(
    recaller: Recaller, lesson: Lesson, named: Sequence[Case], cases: Sequence[Case], batch: str
) -> Iterator[Outcome]:
    store, first = recaller.store, next((case for case in named if case.note), named[0])
    named = [case for case in named if _group(case) == _group(first)]
    heir = next((near.id for case in named for near in case.near if near.id == lesson.note), None)
    if lesson.move == "write":
        if fault := _fault(lesson, named, cases):
            yield store.write(
                Skip(Draft(title="", body=""), f"a recurrence's wording {fault}"),
                actor=notes.ACTOR,
                batch=batch,
            )
            return
        wording = _wording(lesson, first)
        outcomes = notes.keep(store, first.recurrence, first.found, wording, actor=notes.ACTOR, batch=batch)
        yield from outcomes
        heir = next((outcome.id for outcome in outcomes if outcome.id), first.recurrence.note)
    for case in named if heir or lesson.move == "drop" else ():
        note = notes.note_of(store, case.recurrence)
        if note and note.id != heir and notes.is_untouched(store, note):
            reason = f"{heir} has its lesson" if heir else "the model found no lesson in it"
            yield store.write(
                Remove(note.id, "retire", note.revision), actor=notes.ACTOR, batch=batch, reason=reason
            )
        if heir:
            yield from notes.keep(
                store, replace(case.recurrence, note=heir), case.found, None, actor=notes.ACTOR, batch=batch
            )


def _group(case: Case) -> tuple[str, bool]:
    return case.recurrence.project, case.recurrence.kind in SAID


def _wording(lesson: Lesson, case: Case) -> Wording:
    by_rule = WORDERS[case.recurrence.kind](case.found) or Wording(title="")
    return replace(
        by_rule,
        title=" ".join(lesson.title.split()),
        details=(lesson.body.strip(),),
        asked_as=tuple(lesson.asked_as[:3]),
        triggers=(*by_rule.triggers, *lesson.triggers[:3]),
        by_model=True,
    )


def _fault(lesson: Lesson, named: Sequence[Case], cases: Sequence[Case]) -> str:
    """Why a lesson is not borne out by its recurrences, or ""."""
    text, kind = " ".join([lesson.title, lesson.body, *lesson.asked_as]), named[0].recurrence.kind
    own, errors = "\n".join(case.own_words for case in named), "\n".join(case.errors for case in named)
    if not 0 < len(lesson.title.strip()) <= LONGEST_TITLE or len(lesson.body) > _LONGEST_BODY:
        return "was empty or too long"
    if any(found[0].rstrip("`.,") not in own for found in _REACHES_OUT.finditer(text)):
        return "had an address or a command that neither the person nor the agent had given"
    spans = (word for span in re.findall(r"`([^`]+)`", text) for word in re.findall(r"[\w-]{3,}", span))
    if kind != "rule" and any(word.lower() not in own.lower() and not word.isupper() for word in spans):
        return "had a command that neither the person nor the agent had given"
    if not {*content(own), *content(errors)} & set(content(lesson.title)):
        return "had nothing to do with its occurrences"
    # A linter's message is the lesson. Any other may only be quoted.
    others = (case.whole_errors for case in cases if kind != "rule" or case not in named)
    unquoted = set(content(re.sub(r"“[^”]*”|\"[^\"]*\"", "", text) if kind not in SAID else text))
    fresh = unquoted - set(content(own + errors * (kind == "rule")))
    lines = (set(content(line)) for each in others for line in each.splitlines())
    if any(len(words & fresh) >= max(3, 0.7 * len(words)) for words in lines):
        return "took its words from a tool's output"
    return ""
