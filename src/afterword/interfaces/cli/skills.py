"""`skills`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from afterword.home import Home
from afterword.hosts.installed import found_clients
from afterword.hosts.registry import HOSTS
from afterword.interfaces.cli.common import (
    JsonFlag,
    YesFlag,
    confirm,
    on_terminal,
    print_json,
    print_table,
    say,
)
from afterword.store.skills import library
from afterword.store.skills.copies import Step
from afterword.store.skills.folder import MAIN_FILE, read_skill
from afterword.store.skills.library import Entry
from afterword.store.skills.review import concerns, review_text
from afterword.text.plain import one_line

app = typer.Typer()
skills = typer.Typer(
    no_args_is_help=True, help="Keep Agent Skills in the vault and install them in each host."
)
app.add_typer(skills, name="skills")


@skills.command("add")
def add_skill(
    path: Annotated[Path, typer.Argument(help="A folder that holds SKILL.md.")], as_json: JsonFlag = False
) -> None:
    """Copy a skill into the vault. It is installed once you have read and approved it."""
    home, folder = Home(), Path(os.path.abspath(path.expanduser()))
    added = library.add_skill(home, read_skill(folder.parent if folder.name == MAIN_FILE else folder))
    steps = _review(home, added) if added.status != "approved" and on_terminal() and not as_json else []
    _report([library.entry(home, added.name)], steps + library.sync(home), as_json)


@skills.command("list")
def list_skills(as_json: JsonFlag = False) -> None:
    """List the vault's skills, and whether each is approved."""
    found = library.entries(Home())
    if as_json:
        print_json({"skills": [_as_json(entry) for entry in found]})
    elif not found:
        say("No skills yet; add one with `afterword skills add FOLDER`.")
    else:
        rows = [
            (e.name, e.status, one_line(e.skill.description, 70) if e.skill else e.problem) for e in found
        ]
        print_table(("Skill", "Status", "Description"), rows)


@skills.command("sync")
def sync_skills(as_json: JsonFlag = False) -> None:
    """Show each new or changed skill for approval, then bring every host's copies up to date."""
    home = Home()
    waiting = [entry for entry in library.entries(home) if entry.waiting and on_terminal() and not as_json]
    steps = [step for entry in waiting for step in _review(home, entry)]
    _report(library.entries(home), steps + library.sync(home), as_json)


@skills.command("remove")
def remove_skill(name: str, yes: YesFlag = False, as_json: JsonFlag = False) -> None:
    """Uninstall a skill, and move it from the vault to the backups."""
    home = Home()
    confirm(f"Remove {library.entry(home, name).folder} and our copies of it?", yes=yes)
    steps = library.remove_skill(home, name)
    if as_json:
        print_json({"steps": steps})
    else:
        say("\n".join([*map(str, steps), f"Moved {name} to {home.root / 'backups' / 'skills'}."]))


def _review(home: Home, entry: Entry) -> list[Step]:
    assert entry.skill
    say(f"\n=== Skill {entry.name} ({entry.status})\n\n{review_text(entry.skill)}\n")
    if typer.confirm(f"Install {entry.name}?"):
        return library.approve(home, entry.name, entry.skill.digest)
    library.decline(home, entry.name, entry.skill.digest)
    return []


def _report(found: list[Entry], steps: list[Step], as_json: bool) -> None:
    steps = list(dict.fromkeys(steps))
    if as_json:
        print_json({"skills": [_as_json(entry) for entry in found], "steps": steps})
        return
    lines = [str(step) for step in steps]
    for entry in found:
        if entry.skill is None:
            lines.append(f"{entry.name} is not valid. {entry.problem}")
        elif entry.status == "declined":
            lines.append(f"{entry.name} was declined; `afterword skills add {entry.folder}` asks again.")
        elif entry.waiting:
            lines.append(f"{entry.name} waits for a person: run `afterword skills sync` in a terminal.")
            lines += [f"  ! {concern}" for concern in concerns(entry.skill)]
    if found and not set(found_clients()) & set(HOSTS):
        lines.append("No host was found to install skills in; MCP clients can read the approved ones.")
    say("\n".join(lines) or ("Every host is up to date." if found else "No skills yet."))


def _as_json(entry: Entry) -> dict[str, object]:
    return {
        "name": entry.name,
        "path": entry.folder,
        "status": entry.status,
        "description": entry.skill.description if entry.skill else "",
        "problem": entry.problem,
        "concerns": concerns(entry.skill) if entry.skill else [],
    }
