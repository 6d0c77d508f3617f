"""The one way in for hooks: an event comes in, and a reply goes out."""

from dataclasses import replace

from afterword.hosts.events import HookEvent, Reply
from afterword.moments.session import Session
from afterword.recall.recaller import Recaller


class Moments:
    """Answers the events of any number of sessions, from any thread."""

    def __init__(self, recaller: Recaller) -> None:
        self.recaller = recaller

    def answer(self, event: HookEvent) -> Reply:
        """What to say at this moment. Most of the time, nothing."""
        # Each moment imports its own module: a hook that answers without the service pays for every import.
        settings = self.recaller.home.config.moments
        session = Session(self.recaller.home, event)
        if event.moment == "prompt":
            return self._at_prompt(session)
        if event.moment == "before_command" and settings.guard:
            from afterword.moments.guard import before_command

            return before_command(self.recaller.index, session)
        if event.moment == "after_command" and settings.sentinel:
            from afterword.moments.failure import after_command

            return after_command(self.recaller, session)
        if event.moment == "start":
            from afterword.moments.start import at_start

            return at_start(self.recaller, session)
        if event.moment == "before_compaction":
            from afterword.moments.start import before_compaction

            return before_compaction(session)
        return Reply()

    def _at_prompt(self, session: Session) -> Reply:
        from afterword.moments.prompt import at_prompt

        if session.event.host != "gemini":
            return at_prompt(self.recaller, session)
        from afterword.moments.start import catch_up_on_compaction

        restored = catch_up_on_compaction(self.recaller, session)
        reply = at_prompt(self.recaller, session)
        return replace(reply, context="\n".join(filter(None, [restored, reply.context])))
