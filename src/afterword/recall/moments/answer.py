"""The one way in for hooks: an event comes in, and a reply goes out."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from operator import call

from afterword.hosts.events import HookEvent, Reply
from afterword.recall.moments.log import record_reply
from afterword.recall.moments.new_hooks import announce_new_hooks
from afterword.recall.moments.session import Later, Session
from afterword.recall.moments.summaries import has_new_summary
from afterword.recall.ranking.recaller import Recaller


class Moments:
    """Answers the events of any number of sessions, from any thread.

    `patience` is how many seconds a hook waits for a reply before it answers by itself.
    """

    def __init__(self, recaller: Recaller, patience: float = math.inf) -> None:
        self.recaller = recaller
        self._patience = patience

    def answer(self, event: HookEvent, later: Later = call) -> Reply:
        """What to say at this moment. Most of the time, nothing. `later` is handed the logging."""
        session = Session(self.recaller.home, event, self._patience, later)
        reply = self._reply_to(event, session)
        later(lambda: record_reply(session, reply))
        return reply

    def _reply_to(self, event: HookEvent, session: Session) -> Reply:
        # Each moment imports its own module: a hook that answers without the service pays for every import.
        settings = self.recaller.home.config.moments
        self.recaller.store.follow(event.cwd)
        if event.moment == "prompt":
            return self._at_prompt(session)
        if event.moment == "subagent" or (event.moment, event.action) == ("before_tool", "subagent"):
            from afterword.recall.moments.subagent import answer

            return answer(self.recaller, session) if settings.subagents else Reply()
        if event.moment in ("before_command", "before_tool", "after_command", "after_tool", "turn_end"):
            return self._at_action(session)
        if event.moment == "start":
            return self._at_start(session)
        if event.moment == "before_compaction":
            from afterword.recall.moments.compaction import before_compaction

            return before_compaction(session)
        return Reply()

    @cached_property
    def _at_action(self) -> Callable[[Session], Reply]:
        from afterword.recall.moments.actions.answer import Actions

        return Actions(self.recaller).answer

    def _at_start(self, session: Session) -> Reply:
        from afterword.recall.moments.start import give_brief, news

        announce_new_hooks(session)
        if session.event.source == "compact":
            from afterword.recall.moments.compaction import after_compaction

            return Reply(
                context=after_compaction(self.recaller.store, session),
                message=news(self.recaller.store, session),
            )
        if session.event.source == "clear":
            session.reset()
        return Reply(
            context=give_brief(self.recaller.store, session), message=news(self.recaller.store, session)
        )

    def _at_prompt(self, session: Session) -> Reply:
        from afterword.recall.moments.prompt import at_prompt

        if not has_new_summary(session):
            return at_prompt(self.recaller, session)
        from afterword.recall.moments.compaction import after_compaction

        restored = after_compaction(self.recaller.store, session)
        reply = at_prompt(self.recaller, session)
        return replace(reply, context="\n".join(filter(None, [restored, reply.context])))
