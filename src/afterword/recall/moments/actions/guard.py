"""Before a command: stop it once if a note warns against it."""

from dataclasses import replace

from afterword.home.projects import Scope
from afterword.hosts.events import Reply
from afterword.hosts.registry import HOSTS
from afterword.recall.moments import log
from afterword.recall.moments.actions.call import Call
from afterword.recall.moments.actions.table import Table
from afterword.recall.moments.fitting import clipped, titles
from afterword.recall.moments.session import Session
from afterword.recall.ranking.hits import Hit
from afterword.recall.ranking.render import hit_of, render
from afterword.store.index.index import Index
from afterword.store.vault.note import Note
from afterword.text.plain import digest

_MAX_NOTES = 3
_WARNING = "A saved note warns against this command."
_LEAD = (
    "Afterword stopped this command before it ran, because a saved note warns against it. Read the note "
    "and find another way. If the note does not apply, or the user asked for this, run exactly the same "
    "command again."
)


def guards_at(index: Index, scope: Scope, line: str | None = None) -> list[tuple[str, Note]]:
    """The guards that hold in a place, each with its note: all, or those that match a command line."""
    table = Table(index, scope)
    if line is None:
        return table.with_notes(index.guards(scope))
    return table.guarding(Call(tool="", action="shell", command=line, cwd=""))


def before_command(table: Table, session: Session, call: Call) -> Reply:
    """Deny a guarded command. Once the agent has repeated one, leave that note's commands to the person."""
    event = session.event
    if not (hits := _hits(table, call)):
        return Reply()
    # Only the same line counts as insisting: another may be a parallel call, made before the reason was read.
    line = digest(*event.command.split())
    unsettled = [hit for hit in hits if not session.get(f"insisted:{hit.note.id}")]
    unseen = [hit for hit in unsettled if not session.get(f"denied {line}:{hit.note.id}")]
    if unseen:
        return _deny(session, unseen[:_MAX_NOTES], line)
    session.put({f"insisted:{hit.note.id}": "yes" for hit in unsettled})
    notes = [hit.note for hit in hits[:_MAX_NOTES]]
    if HOSTS[event.host].can_ask(event):
        log.record(session, event.command, "The agent insisted, so the person was asked.", passed_over=hits)
        return Reply(decision="ask", context=" ".join(map(_question, notes)))
    if not unsettled:
        return Reply()
    log.record(session, event.command, "The agent insisted, and this host cannot ask.", passed_over=hits)
    return Reply(message=f"Afterword: the agent insists on a command despite: {titles(notes)}")


def after_command(table: Table, session: Session, call: Call) -> Reply:
    """Warn of a guarded command that could not be denied, where the host dropped the warning before it."""
    if HOSTS[session.event.host].takes_context_before_call or not (hits := _hits(table, call)):
        return Reply()
    told = session.told(table.index)
    unheard = [hit for hit in hits if hit.note.id not in told][:_MAX_NOTES]
    session.add_told(hit.note for hit in unheard)
    return Reply(context=render(unheard, lead=_WARNING)) if unheard else Reply()


def _hits(table: Table, call: Call) -> list[Hit]:
    matches = {note.id: (guard, note) for guard, note in table.guarding(call)}
    return [
        replace(hit_of(note), reason=f"It guards `{clipped(guard, 80)}`.") for guard, note in matches.values()
    ]


def _deny(session: Session, hits: list[Hit], line: str) -> Reply:
    notes = [hit.note for hit in hits]
    if not session.put({f"denied {line}:{note.id}": "yes" for note in notes}):
        # With no record of this denial, every retry would be denied too.
        return Reply(
            context=render(hits, lead=_WARNING),
            message=f"Afterword could not stop a command despite: {titles(notes)}",
        )
    session.add_told(notes)
    log.record(session, session.event.command, "The command was stopped once.", hits)
    return Reply(
        decision="deny",
        context=render(hits, lead=_LEAD),
        message=f"Afterword stopped a command: {titles(notes)}",
    )


def _question(note: Note) -> str:
    summary = clipped(note.description or note.body, 200)
    return f"Afterword's note “{titles([note])}” warns against this command: {summary} ({note.path})"
