"""Commands that choose what is shared, and what of a teammate's is taken as one's own."""

from pathlib import Path
from typing import Annotated

import typer

from afterword.home import Home
from afterword.home.errors import InputError
from afterword.home.files import read_text
from afterword.home.projects import project_at
from afterword.interfaces.cli.common import (
    JsonFlag,
    NoteArgument,
    YesFlag,
    confirm,
    print_json,
    print_table,
    require_person,
    say,
    warn,
)
from afterword.interfaces.cli.review import show_note
from afterword.interfaces.cli.unattended import announce_unattended
from afterword.recall.opening import open_store
from afterword.store.skills.review import review_text
from afterword.store.vault.parse import revision_of
from afterword.team import approve as approving
from afterword.team import questions, sharing
from afterword.team.offers import find_offer, offers
from afterword.team.project_audiences import set_rule
from afterword.team.protocol import audience_name, groups_in
from afterword.team.sharing import checked_audience
from afterword.text.plain import one_line, plural

app = typer.Typer()

Groups = Annotated[list[str], typer.Argument(metavar="GROUP...", help='Your groups, "everyone" or "me".')]
SkillFlag = Annotated[bool, typer.Option("--skill", help="NOTE is the name of a skill.")]


@app.command()
def share(note: NoteArgument, groups: Groups, skill: SkillFlag = False, as_json: JsonFlag = False) -> None:
    """Give a note or a skill an audience, in place of any that it had."""
    _set_audience(note, groups, skill, as_json)


@app.command()
def unshare(note: NoteArgument, skill: SkillFlag = False, as_json: JsonFlag = False) -> None:
    """Make a note or a skill private again, whatever its project's rule says."""
    _set_audience(note, [], skill, as_json)


@app.command()
def rule(
    groups: Annotated[list[str] | None, typer.Argument(metavar="[GROUP]...")] = None,
    project: Annotated[str | None, typer.Option(help="By default, the repository that you are in.")] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Remove the project's rule.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Share a project's gotchas, patterns, decisions, references and project notes without marking each."""
    if bool(groups) == remove:
        raise typer.BadParameter("Give groups or --remove; `afterword team status` shows the rules.")
    here = project_at(Path.cwd())
    if not (project := project or (here.name if here else None)):
        raise InputError("This folder is in no repository; run this inside one, or pass --project.")
    home = Home()
    audience = checked_audience(home, groups or [])
    project = set_rule(home, project, audience)
    if as_json:
        print_json({"project": project, "audience": groups_in(audience)})
    elif audience:
        say(f"Lessons of {project} go to {audience}. `afterword team sync` shows them, and asks first.")
    else:
        say(f"{project} has no rule. What it shared is withdrawn at the next `afterword team sync`.")


@app.command("skills")
def list_skills(as_json: JsonFlag = False) -> None:
    """List the skills that the team has shared."""
    found = [
        {"name": (skill := offer.skill()).name, "author": offer.author, "key": offer.key}
        | {"approved": offer.is_approved, "description": skill.description}
        for offer in offers(Home())
        if offer.is_skill
    ]
    if as_json:
        print_json({"skills": found})
    elif found:
        rows = [
            (s["name"], s["author"], "yes" if s["approved"] else "no", one_line(str(s["description"]), 60))
            for s in found
        ]
        print_table(("Skill", "Author", "Approved", "Description"), rows)
        say("`afterword team approve NAME` shows one, and installs it if you agree.")
    else:
        say("No shared skill is on this machine; `afterword team sync` fetches them.")


@app.command()
def approve(
    note: Annotated[str | None, typer.Argument(help="A team note's id or path, or a skill's name.")] = None,
    every: Annotated[bool, typer.Option("--all", help="All the rules and guards that wait.")] = False,
) -> None:
    """Read a teammate's note or skill, and take it as your own: only then can it guard or be installed."""
    home = Home()
    if bool(note) == every:
        raise typer.BadParameter("Name a note or a skill, or pass --all.")
    if note is None:
        _approve_all(home)
        return
    offer = find_offer(home, note)
    require_person("Approving")
    if offer.is_skill:
        skill = offer.skill()
        say(f"=== Skill {skill.name}, from {offer.author}\n\n{review_text(skill)}\n")
        typer.confirm(f"Install {skill.name}, in place of any skill of that name?", abort=True)
        say("\n".join([*map(str, approving.approve_skill(home, offer, skill)), f"Approved {skill.name}."]))
        return
    say(text := read_text(offer.path))
    typer.confirm("Copy this into your vault, with any guard, trigger or check that it lists?", abort=True)
    outcome = approving.approve(open_store(home), offer.key, actor="cli", revision=revision_of(text))
    say(f"Copied to {outcome.path}.")


@app.command()
def trust(
    group: Annotated[str, typer.Argument(help='One of your groups, or "everyone".')],
    remove: Annotated[bool, typer.Option("--remove", help="Ask about its new rules again.")] = False,
    yes: YesFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Let the rules and guards that are shared with a group apply here unasked, now and from now on."""
    if not remove:
        require_person("Trusting a group")
        confirm(f"Let anyone in {group} set rules and guards for your agents?", yes=yes)
    approving.set_trusted(open_store(Home()), group, trusted=not remove)
    if as_json:
        print_json({"group": group, "trusted": not remove})
    elif remove:
        say(f"New and changed rules of {group} wait in `afterword review` again. Those that you have stay.")
    else:
        say(f"The rules and guards of {group} apply here. `afterword brief` and `afterword guard` show them.")


def _approve_all(home: Home) -> None:
    require_person("Approving")
    notes = [item.note for item in questions.waiting(home) if item.kind == "team"]
    if not notes:
        say("No rule or guard of the team's waits for you.")
        return
    for note in notes:
        show_note(f"From {note.author}", note)
    typer.confirm(f"\nCopy {plural(len(notes), 'note')} into your vault, with their guards?", abort=True)
    store, by_path = open_store(home), {offer.path: offer for offer in offers(home)}
    with store.batch(index_at_end=True):
        for note in notes:
            approving.approve_offer(store, by_path[note.path], actor="cli", revision=note.revision)
    say(f"Approved {plural(len(notes), 'note')}.")


def _set_audience(name: str, groups: list[str], is_skill: bool, as_json: bool) -> None:
    home, title = Home(), name
    if is_skill:
        sharing.share_skill(home, name, groups)
    else:
        outcome = sharing.share(store := open_store(home), name, groups, actor="cli")
        name, title = outcome.id or name, outcome.title
        if unsent := sharing.obstacle(home, store.vault.get(name)):
            warn(unsent)
    if audience := audience_name(groups):
        way_back = f"run `afterword team unshare {'--skill ' if is_skill else ''}{name}`"
        announce_unattended(home, f"shared/{name}", f"shared “{title}” with {audience}", way_back)
    if as_json:
        print_json({"id": name, "audience": groups_in(audience)})
    else:
        say(f"{name} is {f'for {audience}' if audience else 'private'}. Next: `afterword team sync`.")
