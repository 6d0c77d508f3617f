"""`afterword triggers`."""

import os
from dataclasses import asdict
from typing import Annotated, Any

import typer

from afterword.home import Home
from afterword.home.projects import scope_at
from afterword.interfaces.cli.common import JsonFlag, print_json, say
from afterword.interfaces.cli.opening import open_memory
from afterword.recall.moments.actions.checks import why_off
from afterword.recall.moments.actions.table import Table
from afterword.recall.moments.actions.trial import try_checks
from afterword.store import check_records
from afterword.store.vault.note import Note
from afterword.store.vault.triggers import Check
from afterword.text.plain import plural

app = typer.Typer()


@app.command()
def triggers(
    retry: Annotated[
        str,
        typer.Option(metavar="NOTE", help="Clear this note's overrides and marks, and try its checks again."),
    ] = "",
    as_json: JsonFlag = False,
) -> None:
    """List the triggers and checks that hold in this folder. New checks are tried on past sessions first."""
    store = open_memory(vectors=False).store
    home = store.home
    if retry:
        check_records.clear(home, store.note(retry).id)
    if home.is_writable():
        try_checks(store.index)
    table = Table(store.index, scope_at(home, os.getcwd()))
    listed = table.with_notes(store.index.listed("triggers", table.scope))
    found = [{"trigger": line, **_named(note)} for line, note in listed]
    checks = [_check(home, check, note) for check, note in table.with_notes(table.checks)]
    if as_json:
        print_json({"triggers": found, "checks": checks})
        return
    for each in found:
        say(f"{each['trigger']}\n  {each['title']} ({each['id']})")
    for each in checks:
        say(f"{each['check']}\n  {each['title']} ({each['id']})\n  {_standing(each)}")
    if not (found or checks):
        say("No triggers or checks here; `afterword remember TEXT --trigger 'edit *.sql'` adds one.")


def _named(note: Note) -> dict[str, Any]:
    return {"id": note.id, "path": note.path, "title": note.title}


def _check(home: Home, check: Check, note: Note) -> dict[str, Any]:
    record = check_records.find(home, note.id, check)
    off = why_off(home, note.id, check) if home.config.moments.checks else "moments.checks is false"
    trial = asdict(record.trial) if record else None
    return {"check": str(check), **_named(note), "on": not off, "why_off": off, "trial": trial}


def _standing(check: dict[str, Any]) -> str:
    state, trial = "On." if check["on"] else f"Off: {check['why_off']}.", check["trial"]
    if not (trial and trial["sessions"]):
        return state
    return (
        f"{state} Of {plural(trial['sessions'], 'past session')}, it would have stopped "
        f"{trial['rightly']} that the note came from and {plural(trial['wrongly'], 'other')}."
    )
