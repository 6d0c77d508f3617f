"""Checking each lesson that the model proposes against the transcript, before anything is written."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from afterword.home import Home
from afterword.learn.capture.digest import Digest
from afterword.learn.capture.prompt import Context
from afterword.learn.capture.reply import Lesson
from afterword.learn.capture.statements import is_request
from afterword.learn.capture.steps import Step, Target
from afterword.learn.moves.clear_cases import clear_case
from afterword.learn.moves.proposal import Proposal
from afterword.learn.recurrences.notes import has_the_fix
from afterword.store.archive import Session
from afterword.store.archive.evidence import Evidence, Traced
from afterword.store.flags import outranks
from afterword.store.vault.clean import cleaned
from afterword.store.vault.ledger import are_buried
from afterword.store.vault.note import ORIGINS, Draft, Note, Source

MOST_LESSONS = 12
_MOST_QUOTES = 3
_LONGEST_BODY = 14_000
_EVERYDAY_COMMAND = re.compile(
    r"(?:git|gh|npm|npx|pnpm|yarn|pip3?|uv|python3?|node|go|cargo|make|docker|kubectl|sh|bash|sudo|rm|mv|cp|cd|ls"
    r"|cat|grep|find|sed|curl|ssh|pytest)|git (?:add|commit|status|diff|log)|(?:npm|pnpm|yarn|uv) run"
)
_GENERAL_ERROR = re.compile(
    r"(?i)(?:(?:os|io|type|value|key|runtime|assertion)?(?:error|exception)|fail\w*|\D{0,10}\d{1,2})"
)


@dataclass(frozen=True)
class Vetter:
    """Turns the lessons from one call into steps."""

    home: Home
    session: Session
    after: int
    digest: Digest
    context: Context

    def steps_for(self, lessons: Sequence[Lesson]) -> list[Step | None]:
        """The step that each lesson comes to, or None where it is to be dropped."""
        claims = [
            (
                [(quote.turn, quote.quote) for quote in lesson.evidence[:_MOST_QUOTES]],
                "\n".join([lesson.title, lesson.description, lesson.body, *lesson.guard, *lesson.asked_as]),
            )
            for lesson in lessons
        ]
        traces = Evidence(self.home, self.session.key, self.after).trace_all(claims)
        return list(map(self._step, lessons, traces))

    def _step(self, lesson: Lesson, traced: Traced | None) -> Step | None:
        named = _by_id(self.context.placeholders, lesson.target)
        if lesson.move == "skip":
            may_go = named and not any(is_request(source.quote) for source in named.sources)
            return Step(None, Proposal("skip"), replaces=(Target.of(named),)) if named and may_go else None
        draft = self._draft(lesson, traced) if traced else None
        if draft is None:
            return None
        proposal = Proposal(lesson.move, lesson.target.strip(), lesson.history[:2000])
        if named and lesson.move in ("confirm", "extend"):
            return self._on(named, draft, proposal, ())
        if named or lesson.move == "add":
            proposal, draft = clear_case(draft, self.context.notes) or (Proposal("add"), draft)
        replaces = tuple(
            Target.of(note)
            for note in self.context.placeholders
            if (note == named or _is_about_the_same(note, draft)) and _trust(draft) >= _trust(note)
        )
        if proposal.move == "add":
            return Step(draft, proposal, replaces=replaces)
        target = _by_id(self.context.notes, proposal.target)
        return self._on(target, draft, proposal, replaces) if target else None

    def _on(
        self, target: Note, draft: Draft, proposal: Proposal, replaces: tuple[Target, ...]
    ) -> Step | None:
        if proposal.move == "revise" and outranks(target, draft):
            proposal = replace(proposal, move="conflict", reason="a less trusted source says otherwise")
        if proposal.move == "confirm":
            said_by_agent = {turn.number for turn in self.digest.turns if turn.role == "assistant"}
            own = [source for source in draft.sources if source.turn not in said_by_agent]
            if target.id in self.context.given and not own:
                return None  # the agent only repeated what it was told
            # A note gains one source for each session that meets it.
            is_cited = any(source.session == self.session.key for source in target.sources)
            draft = replace(draft, sources=() if is_cited else tuple(own or draft.sources)[:1])
        return Step(draft, proposal, Target.of(target), replaces)

    def _draft(self, lesson: Lesson, traced: Traced) -> Draft | None:
        needs_text = lesson.move != "confirm"
        if len(lesson.body) > _LONGEST_BODY or (needs_text and not lesson.body.strip()):
            return None
        sources = tuple(Source(self.session.key, turn, quote) for turn, quote in dict(traced.sources).items())
        if any(are_buried(self.home, (source,)) for source in sources):
            return None
        return cleaned(
            Draft(
                title=lesson.title,
                body=lesson.body,
                type=lesson.type,
                description=lesson.description,
                asked_as=tuple(lesson.asked_as[:5]),
                project=self.session.project if lesson.scope == "project" else None,
                origin=traced.origin,
                guard=tuple(filter(self._may_guard, lesson.guard[:5])),
                errors=tuple(filter(self._is_error_seen, lesson.errors[:10])),
                files=tuple(self._files(lesson.files[:10])),
                sources=sources,
            )
        )

    def _may_guard(self, guard: str) -> bool:
        """A guard stops every later agent, so it must be a command that was run or named here."""
        words = guard.split()
        if not words or _EVERYDAY_COMMAND.fullmatch(" ".join(words)):
            return False
        pattern = re.compile(r"(?<![\w-])" + r"\s+".join(map(re.escape, words)) + r"(?![\w-])")
        return any(pattern.search(t.text if t.role == "user" else t.command) for t in self.digest.turns)

    def _is_error_seen(self, error: str) -> bool:
        is_distinctive = len(error) >= 3 and not _GENERAL_ERROR.fullmatch(error.strip())
        return is_distinctive and any(error.lower() in turn.text.lower() for turn in self.digest.turns)

    def _files(self, paths: Iterable[str]) -> Iterator[str]:
        """Only files that exist, or the note would be flagged as stale on its first day."""
        root = _worktree_of(self.session.cwd)
        for path in paths if root else ():
            for base in (self.session.cwd, root):
                full = os.path.normpath(os.path.join(base, path))
                if PurePosixPath(full).is_relative_to(root) and full != root and os.path.lexists(full):
                    yield os.path.relpath(full, root)
                    break


def _worktree_of(folder: str) -> str:
    """The top of the checkout that holds a folder, or nothing."""
    places = (PurePosixPath(folder), *PurePosixPath(folder).parents) if folder else ()
    return next((str(place) for place in places if os.path.exists(place / ".git")), "")


def _by_id(notes: Iterable[Note], note_id: str) -> Note | None:
    return next((note for note in notes if note.id == note_id.strip()), None)


def _trust(draft: Draft) -> int:
    return ORIGINS.index(draft.origin)


def _is_about_the_same(placeholder: Note, draft: Draft) -> bool:
    """Whether the lesson quotes what the rule quoted, or has the command that the rule found to work."""
    if placeholder.type == "gotcha" and has_the_fix(draft.body, placeholder):
        return True
    for rough in placeholder.sources:
        for source in draft.sources:
            one, other = (set(re.findall(r"\w+", s.quote.lower())) for s in (rough, source))
            if rough.turn == source.turn and 2 * len(one & other) > min(len(one), len(other)):
                return True
    return False
