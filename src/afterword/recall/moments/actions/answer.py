"""The replies before and after a call, and at a turn's end."""

from afterword.hosts.events import Reply
from afterword.recall.moments.actions import guard
from afterword.recall.moments.actions.call import Call
from afterword.recall.moments.actions.checks import Checks
from afterword.recall.moments.actions.missing import at_missing_path
from afterword.recall.moments.actions.reminders import remind
from afterword.recall.moments.actions.table import Table, Tables
from afterword.recall.moments.session import Session
from afterword.recall.moments.tasks import claim_the_rest
from afterword.recall.ranking.recaller import Recaller


class Actions:
    """Answers calls and the ends of turns, and keeps the tables between them."""

    def __init__(self, recaller: Recaller) -> None:
        self._recaller = recaller
        self._tables = Tables(recaller.index)

    def answer(self, session: Session) -> Reply:
        """What to say at the session's event."""
        moment, table = session.event.moment, self._tables.at(session.scope)
        if moment == "turn_end":
            return Checks(table, session).at_turn_end()
        if moment in ("before_command", "before_tool"):
            return before_call(table, session)
        return after_call(self._recaller, table, session)


def before_call(table: Table, session: Session) -> Reply:
    """Stop the call if a guard or a check says so."""
    settings, call = session.home.config.moments, Call.of(session.event)
    warning = guard.before_command(table, session, call) if settings.guard else Reply()
    if warning.decision:
        return warning
    if (stop := Checks(table, session).before(call)).decision:
        return stop
    # A patch that is typed into Codex's shell has no event after it.
    is_patch = settings.triggers and "apply_patch" in call.command[:200]
    return joined(warning, remind(table, session, call)) if is_patch else warning


def after_call(recaller: Recaller, table: Table, session: Session) -> Reply:
    """What explains a failure, or else the notes that the call triggers."""
    settings, event, call = session.home.config.moments, session.event, Call.of(session.event)
    has_happened = bool(call.command) or not event.failed
    if has_happened:
        Checks(table, session).after(call)
    replies = [guard.after_command(table, session, call) if settings.guard else Reply()]
    found = at_missing_path(table, session, call) if settings.triggers else Reply()
    if not found.context and settings.sentinel and event.moment == "after_command":
        from afterword.recall.moments.failure import after_command  # its rules are slow to load

        found = after_command(recaller, session)
    if settings.triggers and has_happened:
        replies.append(remind(table, session, call))
    return joined(found, *replies, claim_the_rest(recaller, session))


def joined(*replies: Reply) -> Reply:
    """One reply that says what all of these do."""
    return Reply(
        context="\n".join(reply.context for reply in replies if reply.context),
        message=" ".join(reply.message for reply in replies if reply.message),
    )
