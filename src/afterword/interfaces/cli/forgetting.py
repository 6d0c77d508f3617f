"""`forget`."""

from typing import Annotated

import typer

from afterword.interfaces.cli.common import JsonFlag, YesFlag, confirm, print_json, say, warn
from afterword.interfaces.cli.opening import open_memory
from afterword.interfaces.cli.unattended import announce_forgotten
from afterword.manage.forget import carry_out, plan_note, plan_session, preview
from afterword.text.plain import plural

app = typer.Typer()


@app.command()
def forget(
    note: Annotated[
        str | None, typer.Argument(metavar="[NOTE]", help="A note's id, path or file name.")
    ] = None,
    session: Annotated[
        str | None, typer.Option(metavar="ID", help="Erase a session, and whatever rests on it alone.")
    ] = None,
    yes: YesFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Erase a note or a session from every store. This cannot be undone."""
    if bool(note and note.strip()) == bool(session and session.strip()):
        raise typer.BadParameter("Name either a note or a --session.")
    recaller = open_memory()
    recaller.home.require_writable()
    plan = plan_note(recaller.store, note) if note else plan_session(recaller.store, str(session))
    if not yes:
        warn("\n  ".join(["This erases, for good:", *preview(recaller.store, plan)]))
    confirm("Forget?", yes=yes)
    forgotten = carry_out(recaller.store, plan)
    announce_forgotten(recaller.home, plan.notes)
    if as_json:
        print_json(forgotten)
        return
    counts = {"session": len(forgotten.sessions), "note": len(forgotten.notes), "turn": forgotten.turns}
    say(f"Forgot {' and '.join(plural(count, noun) for noun, count in counts.items() if count)}.")
    for sentence in forgotten.unreached:
        say(f"- {sentence}")
