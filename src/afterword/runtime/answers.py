"""A hook's reply: that of a command which the person typed, or else that of the moment."""

import math
from dataclasses import replace
from operator import call

from afterword.hosts.commands import command_in
from afterword.hosts.events import HookEvent, Reply
from afterword.hosts.registry import HOSTS
from afterword.recall.moments.answer import Moments
from afterword.recall.moments.learned import learned_line
from afterword.recall.moments.session import Later, Session
from afterword.recall.ranking.recaller import Recaller
from afterword.recall.ranking.render import wrap


class Answers:
    """`Moments`, with the commands and the news of what was learned. `patience` is the same."""

    def __init__(self, recaller: Recaller, patience: float = math.inf) -> None:
        self._recaller = recaller
        self._patience = patience
        self._moments = Moments(recaller, patience)

    def answer(self, event: HookEvent, later: Later = call) -> Reply:
        """What to say to the model and to the person. `later` is handed the logging of a prompt."""
        if event.moment not in ("start", "prompt") or event.subagent:
            return self._moments.answer(event)
        host, session = HOSTS[event.host], Session(self._recaller.home, event, self._patience)
        if command := command_in(host, event.prompt):
            from afterword.runtime.commands import run_command  # a hook on its own pays for every import

            session.note_prompt()
            return run_command(self._recaller, session, *command)
        reply = self._moments.answer(event, later if event.moment == "prompt" else call)
        learned = learned_line(self._recaller.store, session)
        if host.shows_messages:
            return replace(reply, message=" ".join(filter(None, [learned, reply.message])))
        news = " ".join(filter(None, [learned, reply.message if event.moment == "start" else ""]))
        relayed = wrap(f"Pass this on to the user, in one line: {news}") if news else ""
        return replace(reply, context="\n".join(filter(None, [relayed, reply.context])))
