"""The Python API."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from afterword.home import Home
from afterword.home.errors import InputError, NotFoundError
from afterword.home.projects import Scope, scope_at
from afterword.learn.moves.settle import settle
from afterword.models.encoder.prepare import prepare_encoder
from afterword.recall.ask.answer import ask
from afterword.recall.moments.actions.trial import try_checks
from afterword.recall.moments.brief import build_brief
from afterword.recall.opening import open_recaller
from afterword.recall.ranking.hits import Hit, Recall
from afterword.recall.ranking.recaller import Recaller
from afterword.recall.ranking.render import render
from afterword.store.vault.changes import Outcome
from afterword.store.vault.clean import clean_text
from afterword.store.vault.note import ORIGINS, Draft, Note, Origin, Source
from afterword.store.vault.sections import split_title
from afterword.store.vault.triggers import MAX_RULE, parse_check, parse_trigger
from afterword.text.sentences import first_sentence

if TYPE_CHECKING:
    from afterword.learn.capture import Report
    from afterword.manage.forget import Forgotten
    from afterword.recall.ask.answer import Answer

_FRESH_SECONDS = 2.0
_FEW_PASSAGES = 40


class Memory:
    """One home's notes, as seen from one folder. Safe across threads and processes.

    `home` defaults to `AFTERWORD_HOME` or `~/.afterword`. `cwd` chooses the project, and defaults to the
    current folder. `client` is recorded as the source of what is remembered.
    """

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        cwd: str | os.PathLike[str] | None = None,
        client: str = "python",
    ) -> None:
        self._home = Home(home)
        self._cwd = os.path.abspath(cwd or os.getcwd())
        self._client = client
        self._recaller = open_recaller(self._home)
        self._fresh_until = 0.0

    def remember(
        self,
        text: str,
        *,
        title: str | None = None,
        type: str | None = None,
        rule: str = "",
        guard: Sequence[str] = (),
        triggers: Sequence[str] = (),
        checks: Sequence[str] = (),
        audience: Sequence[str] = (),
        everywhere: bool = False,
        origin: Origin = "agent",
    ) -> Outcome:
        """Save a note, or add to the one that already says it. The next recall finds it.

        Pass `origin="user"` only for words that the person typed, and `"external"` for text from the web
        or a third party, which then waits for review.
        """
        self._catch_up()
        return remember(
            self._recaller,
            text,
            Scope() if everywhere else self._scope(),
            channel=self._client,
            origin=origin,
            title=title,
            type=type,
            rule=rule,
            guard=guard,
            triggers=triggers,
            checks=checks,
            audience=audience,
        )

    def recall(self, prompt: str, *, exclude: Collection[str] = ()) -> Recall:
        """Up to four notes that are close enough to show an agent, or none. `exclude` holds note ids."""
        self._catch_up()
        return self._recaller.recall(prompt, self._scope(), exclude=exclude)

    def context(self, prompt: str, *, exclude: Collection[str] = ()) -> str:
        """What `recall` finds, as the delimited text that the hooks inject, or "" if nothing is close."""
        hits = self.recall(prompt, exclude=exclude).hits
        return render(hits) if hits else ""

    def search(self, query: str, limit: int = 10) -> list[Hit]:
        """The best notes in order, however far off they are."""
        self._catch_up()
        return self._recaller.search(query, self._scope(), limit)

    def get(self, note: str) -> Note:
        """An active note that applies here, by its id, path or file name."""
        self._catch_up()
        found = self._recaller.index.get(self._recaller.store.note(note).id, self._scope())
        if found is None:
            raise NotFoundError(
                f"The note {note!r} is not active or belongs to another project; search again."
            )
        return found

    def notes(self) -> list[Note]:
        """Every active note that applies here, the most recently updated first."""
        self._catch_up()
        return self._recaller.index.notes(self._scope())

    def brief(self) -> str:
        """What an agent should know at the start of a session."""
        self._catch_up()
        return build_brief(self._recaller.store, self._scope()).text

    def capture(
        self, messages: Sequence[Mapping[str, Any]], *, session: str | None = None, from_person: bool = False
    ) -> Report:
        """Archive an Anthropic- or OpenAI-style message list, and keep its lessons as notes.

        With the same `session`, a longer list adds only its new turns. `from_person` says that a person
        typed the user messages, so that their preferences may become standing facts.
        """
        from afterword.learn.capture import capture_messages

        self._catch_up()
        return capture_messages(
            self._recaller,
            [dict(message) for message in messages],
            session=session,
            project=self._scope().project,
            trusted=from_person,
        )

    def ask(self, question: str) -> Answer:
        """A short answer from notes and past sessions, with checked citations."""
        self._catch_up()
        return ask(self._recaller, question, self._scope())

    def forget(self, note: str) -> Forgotten:
        """Erase a note from every store. This cannot be undone, so keep it out of an agent's tools."""
        from afterword.manage.forget import forget_note

        return forget_note(self._recaller.store, note)

    def index(self, progress: Callable[[int, int], None] | None = None) -> None:
        """Download the encoder if it is missing, and embed every note. Until then, recall uses keywords."""
        self._recaller.store.refresh()
        if self._home.config.encoder.model != "none":
            prepare_encoder(self._home.config.encoder)
            self._recaller.index.embed_pending(progress=progress)

    def _scope(self) -> Scope:
        return scope_at(self._home, self._cwd)

    def _catch_up(self) -> None:
        """Take in files that were edited meanwhile, spending at most a tenth of the time on looking."""
        started = time.monotonic()
        if not self._home.is_writable():
            return
        index = self._recaller.index
        if started >= self._fresh_until:
            self._recaller.store.refresh()
            self._fresh_until = started + max(_FRESH_SECONDS, 10 * (time.monotonic() - started))
        if 0 < index.pending() <= _FEW_PASSAGES:
            index.embed_pending(_FEW_PASSAGES)


def remember(
    recaller: Recaller,
    text: str,
    scope: Scope,
    *,
    channel: str,
    origin: Origin = "agent",
    title: str | None = None,
    type: str | None = None,
    rule: str = "",
    guard: Sequence[str] = (),
    triggers: Sequence[str] = (),
    checks: Sequence[str] = (),
    audience: Sequence[str] = (),
    use_model: bool = False,
) -> Outcome:
    """Settle a piece of text as a note of the scope's project. Every way in shares this."""
    if origin not in ORIGINS:
        raise InputError(f"There is no origin {origin!r}; use one of {', '.join(ORIGINS)}.")
    if len(rule) > MAX_RULE:
        raise InputError(f"A rule may have {MAX_RULE} characters; put the rest into the text.")
    recaller.home.require_writable()
    heading, body = split_title(clean_text(text).strip())
    if not (heading or body or title):
        raise InputError("There is no text to remember; give a sentence or more.")
    draft = Draft(
        title=title or heading or first_sentence(body),
        body=f"{heading}\n\n{body}".strip() if title else body,
        type=type or ("gotcha" if guard else "reference"),
        project=scope.project,
        origin=origin,
        rule=rule,
        guard=_listed(guard),
        triggers=tuple(str(parse_trigger(line)) for line in _listed(triggers)),
        checks=tuple(str(parse_check(line)) for line in _listed(checks)),
        audience=_listed(audience),
        sources=(Source(channel),),
    )
    with recaller.store.batch():
        outcome = settle(recaller, draft, actor=channel, scope=scope, use_model=use_model)
    if checks:
        try_checks(recaller.index)
    if audience and outcome.path:
        from afterword.team.sharing import obstacle  # loads pydantic

        unsent = obstacle(recaller.home, recaller.store.vault.get(str(outcome.path)))
        return replace(outcome, reason=unsent or outcome.reason)
    return outcome


def _listed(values: Sequence[str]) -> tuple[str, ...]:
    return (values,) if isinstance(values, str) else tuple(values)
