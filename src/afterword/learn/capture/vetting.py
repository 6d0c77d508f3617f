"""Checking each lesson that the model proposes against the transcript, before anything is written."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from afterword.home import Home
from afterword.learn.capture.digest import Digest
from afterword.learn.capture.drafting import LONGEST_BODY, claim_of, draft_of, renames_of
from afterword.learn.capture.fields import Fields
from afterword.learn.capture.nearby import Context
from afterword.learn.capture.reply import Lesson
from afterword.learn.capture.statements import is_request
from afterword.learn.capture.steps import Step, Target
from afterword.learn.moves.clear_cases import clear_case
from afterword.learn.moves.proposal import Proposal
from afterword.learn.recurrences.notes import ABOUT_FILES, has_the_fix
from afterword.store.archive import Session, catalogue
from afterword.store.archive.evidence import Evidence, Traced
from afterword.store.archive.own_words import own_words
from afterword.store.archive.projects import project_of
from afterword.store.flags import outranks
from afterword.store.vault.ledger import are_buried
from afterword.store.vault.note import ORIGINS, Draft, Note, Source
from afterword.text.plain import one_line, plural
from afterword.text.statements import share, statements, topic_words

MOST_LESSONS = 12
_SAME_TITLE = 0.6


class _DroppedError(Exception):
    """Why a lesson is not kept."""


@dataclass
class Vetter:
    """Turns the lessons from one call into steps. What is dropped becomes a step that journals why."""

    home: Home
    session: Session
    after: int
    digest: Digest
    context: Context
    dropped: int = 0
    _claimed: set[str] = field(default_factory=set, init=False)
    """The notes that lessons name. No other lesson takes the place of one of those."""

    def steps_for(self, lessons: Sequence[Lesson]) -> list[Step]:
        """The steps that the lessons come to."""
        lessons, beyond = lessons[:MOST_LESSONS], len(lessons[MOST_LESSONS:])
        claims = [claim_of(lesson, _by_id(self.context.notes, lesson.target)) for lesson in lessons]
        traces = Evidence(self.home, self.session.key, self.after).trace_all(claims)
        self._claimed = {lesson.target.strip() for lesson in lessons if lesson.move != "skip"}
        steps: list[Step] = []
        for lesson, traced in zip(lessons, traces, strict=True):
            try:
                steps += list(self._steps(lesson, traced))
            except _DroppedError as why:
                self.dropped += 1
                # The title may hold the very words that were forgotten.
                is_named = not (traced and self._is_buried(traced))
                steps.append(_journalled(f"dropped {_name(lesson) if is_named else 'a lesson'}: {why}"))
        if beyond:
            self.dropped += beyond
            steps.append(_journalled(f"dropped {plural(beyond, 'lesson')}: a reply may have {MOST_LESSONS}"))
        return steps

    def _steps(self, lesson: Lesson, traced: Traced | None) -> Iterator[Step]:
        named = _by_id(self.context.placeholders, lesson.target)
        if lesson.move == "skip":
            if named and not any(is_request(source.quote) for source in named.sources):
                yield Step(None, Proposal("skip"), replaces=(Target.of(named),))
            return
        if traced is None:
            raise _DroppedError("none of its quotes stands in the session's new turns")
        draft, target = self._draft(lesson, traced), _by_id(self.context.notes, lesson.target)
        step = self._move(lesson, traced, draft, named)
        yield replace(step, renames=tuple(renames_of(lesson, draft, target)))
        lost = traced.left_out.intersection([lesson.title, lesson.rule, *statements(lesson.body)])
        if lost and lesson.move != "confirm":
            what = f"{plural(len(lost), 'sentence')} of “{one_line(draft.title, 80)}”"
            yield _journalled(f"left out {what}: outside text may be the source")

    def _move(self, lesson: Lesson, traced: Traced, draft: Draft, named: Note | None) -> Step:
        history = "" if lesson.history in traced.left_out else lesson.history[:2000]
        proposal = Proposal(lesson.move, lesson.target.strip(), history, retitle=lesson.outdates_title)
        if named and lesson.move in ("confirm", "extend"):
            return self._on(named, draft, proposal, ())
        if named or lesson.move == "add":
            proposal, draft = clear_case(draft, self.context.notes) or (Proposal("add"), draft)
        replaces = tuple(
            Target.of(note)
            for note in self.context.placeholders
            if (note == named or (note.id not in self._claimed and _is_about_the_same(note, draft)))
            and _trust(draft) >= _trust(note)
        )
        if proposal.move in ("add", "skip"):
            return Step(draft, proposal, replaces=replaces)
        if (target := _by_id(self.context.notes, proposal.target)) is None:
            raise _DroppedError(f"it would {proposal.move} a note that the model was not shown")
        return self._on(target, draft, proposal, replaces)

    def _on(self, target: Note, draft: Draft, proposal: Proposal, replaces: tuple[Target, ...]) -> Step:
        if proposal.move == "revise" and self._rests_on_later_session(target):
            raise _DroppedError("the note that it would revise rests on a later session")
        if proposal.move == "revise" and outranks(target, draft):
            proposal = replace(proposal, move="conflict", reason="a less trusted source says otherwise")
        if proposal.move == "extend":
            # The old title with a change in it is a new title. Any other heads the new section.
            is_reworded = share(topic_words(target.title), topic_words(draft.title)) >= _SAME_TITLE
            outdates = proposal.retitle or (is_reworded and draft.title != target.title)
            proposal = replace(proposal, retitle=outdates and not self._rests_on_later_session(target))
        if proposal.move == "confirm":
            draft = self._as_confirmation(target, draft)
        return Step(draft, proposal, Target.of(target), replaces)

    def _as_confirmation(self, target: Note, draft: Draft) -> Draft:
        said_by_agent = {turn.number for turn in self.digest.turns if turn.role == "assistant"}
        own = [source for source in draft.sources if source.turn not in said_by_agent]
        if target.id in self.context.given and not own:
            raise _DroppedError("the agent only repeated a note that it was given")
        if draft.origin == "external":
            raise _DroppedError("outside text confirms nothing")
        # A note gains one source for each session that meets it.
        is_cited = any(source.session == self.session.key for source in target.sources)
        return replace(draft, sources=() if is_cited else tuple(own or draft.sources)[:1])

    def _draft(self, lesson: Lesson, traced: Traced) -> Draft:
        if self._is_buried(traced):
            raise _DroppedError("it quotes a turn whose note was deleted or forgotten")
        if len(lesson.body) > LONGEST_BODY:
            raise _DroppedError(f"its text has more than {LONGEST_BODY:,} characters")
        if lesson.move != "confirm" and not lesson.body.strip():
            raise _DroppedError("it has no text")
        project = project_of(self.home, self.session, traced.turn)
        return draft_of(lesson, traced, self._fields, self.session.key, project)

    def _is_buried(self, traced: Traced) -> bool:
        return any(are_buried(self.home, (Source(self.session.key, turn),)) for turn, _ in traced.sources)

    def _rests_on_later_session(self, note: Note) -> bool:
        """Old sessions are not read in their order, and must not overturn what came after them."""
        sessions = (catalogue.find(self.home, source.session) for source in note.sources[-5:])
        return any(other and other.started > self.session.ended for other in sessions)

    @cached_property
    def _fields(self) -> Fields:
        prompts = (turn.text for turn in self.digest.turns if turn.role == "user")
        said = "\n".join(own_words(self.home, text, self.session.key) for text in prompts)
        return Fields(self.digest.turns, said)


def _journalled(reason: str) -> Step:
    return Step(Draft(title="", body=""), Proposal("skip", reason=reason))


def _name(lesson: Lesson) -> str:
    return f"“{one_line(lesson.title[:1000], 100)}”" if lesson.title.strip() else "a lesson"


def _by_id(notes: Iterable[Note], note_id: str) -> Note | None:
    return next((note for note in notes if note.id == note_id.strip()), None)


def _trust(draft: Draft) -> int:
    return ORIGINS.index(draft.origin)


def _is_about_the_same(placeholder: Note, draft: Draft) -> bool:
    """Whether the lesson quotes what the rule quoted, or has the command that the rule found to work."""
    is_about_a_file = placeholder.extra.get("recurrence") in ABOUT_FILES  # many lessons mention a file
    if placeholder.type == "gotcha" and not is_about_a_file and has_the_fix(draft.body, placeholder):
        return True
    for rough in placeholder.sources:
        for source in draft.sources:
            one, other = (set(re.findall(r"\w+", s.quote.lower())) for s in (rough, source))
            if rough.turn == source.turn and 2 * len(one & other) > min(len(one), len(other)):
                return True
    return False
