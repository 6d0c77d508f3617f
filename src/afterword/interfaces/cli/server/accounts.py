"""Commands for the server's members, groups and tokens."""

from typing import Annotated

import typer

from afterword.interfaces.cli.common import JsonFlag, YesFlag, confirm, print_json, print_table, say, warn
from afterword.interfaces.cli.server.opening import as_utc, opened, transaction
from afterword.team.server import accounts, intake
from afterword.text.plain import plural

app = typer.Typer()
user = typer.Typer(no_args_is_help=True, help="Add, list and remove members.")
group = typer.Typer(no_args_is_help=True, help="Put members in groups, and take them out.")
token = typer.Typer(no_args_is_help=True, help="Issue, list and revoke tokens.")
for _name, _commands in (("user", user), ("group", group), ("token", token)):
    app.add_typer(_commands, name=_name)

ReadOnlyFlag = Annotated[bool, typer.Option("--read-only", help="The token cannot share or withdraw.")]


@user.command("add")
def add_user(
    name: str,
    groups: Annotated[list[str] | None, typer.Option("--group", help="May be repeated.")] = None,
    read_only: ReadOnlyFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Add a member, and print their token."""
    with transaction() as db:
        name = accounts.add_member(db, name, groups or [])
        number, secret = accounts.issue_token(db, name, read_only=read_only)
        joined = accounts.groups_of(db, name)
    _show_token(name, joined, number, secret, as_json)


@user.command("list")
def list_users(as_json: JsonFlag = False) -> None:
    """List the members and their groups."""
    with opened() as server, server.database.read() as db:
        members = accounts.list_members(db)
    if as_json:
        print_json({"users": [{"user": name, "groups": groups} for name, groups in members.items()]})
    elif members:
        print_table(("Member", "Groups"), [(name, ", ".join(groups)) for name, groups in members.items()])
    else:
        say("No members yet; add one with `afterword server user add NAME`.")


@user.command("remove")
def remove_user(
    name: str,
    erase: Annotated[bool, typer.Option("--erase", help="Also withdraw all that they shared.")] = False,
    yes: YesFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """End a member's access. What they shared with others stays; their notes for "me" are deleted."""
    with opened() as server:
        if erase:
            confirm(f"Remove {name}, and withdraw every note of theirs for good?", yes=yes)
        with server.database.write() as db:
            name = accounts.remove_member(db, name)
            count = intake.withdraw_all(db, name, only_personal=not erase)
        server.database.scrub()
    if as_json:
        print_json({"user": name, "withdrawn": count})
    else:
        say(f"Removed {name} and withdrew {plural(count, 'note')}. Their mirror empties at its next sync.")


@group.command("add")
def add_to_group(
    name: Annotated[str, typer.Argument(metavar="GROUP")], members: list[str], as_json: JsonFlag = False
) -> None:
    """Put members in a group. A group exists by being named."""
    with transaction() as db:
        for member in members:
            accounts.join_group(db, member, name)
    if as_json:
        print_json({"group": name, "added": members})
    else:
        say(f"Added {', '.join(members)} to {name}. Its notes reach them at their next sync.")


@group.command("remove")
def remove_from_group(
    name: Annotated[str, typer.Argument(metavar="GROUP")], members: list[str], as_json: JsonFlag = False
) -> None:
    """Take members out of a group."""
    with transaction() as db:
        for member in members:
            accounts.leave_group(db, member, name)
    if as_json:
        print_json({"group": name, "removed": members})
    else:
        say(f"Removed {', '.join(members)} from {name}. Its notes leave their mirrors at their next sync.")


@token.command("add")
def add_token(
    name: str,
    label: Annotated[str, typer.Option(help="What it is for, such as a machine's name.")] = "",
    read_only: ReadOnlyFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Give a member another token."""
    with transaction() as db:
        name = accounts.find_member(db, name)
        number, secret = accounts.issue_token(db, name, label=label, read_only=read_only)
        joined = accounts.groups_of(db, name)
    _show_token(name, joined, number, secret, as_json)


@token.command("list")
def list_tokens(as_json: JsonFlag = False) -> None:
    """List the tokens, and the assistants that were let in with OAuth."""
    with opened() as server, server.database.read() as db:
        found = accounts.list_tokens(db)
    if as_json:
        print_json({"tokens": found})
    elif found:
        rows = [
            (
                t.id,
                t.user,
                "OAuth" if t.oauth else "personal",
                "read" if t.read_only else "read, write",
                as_utc(t.created),
                t.label,
            )
            for t in found
        ]
        print_table(("Number", "Member", "Kind", "May", "Issued", "Label"), rows)
    else:
        say("No tokens yet; `afterword server user add NAME` issues one.")


@token.command("revoke")
def revoke_token(
    number: Annotated[int, typer.Argument(min=1, max=2**62, help="From `afterword server token list`.")],
    as_json: JsonFlag = False,
) -> None:
    """Revoke a token at once, with every assistant that it let in."""
    with transaction() as db:
        accounts.revoke_token(db, number)
    if as_json:
        print_json({"revoked": number})
    else:
        say(f"Revoked token {number}.")


def _show_token(name: str, groups: tuple[str, ...], number: int, secret: str, as_json: bool) -> None:
    if as_json:
        print_json({"user": name, "groups": groups, "token": secret, "token_id": number})
        return
    say(secret)  # alone on stdout, so that it can be piped
    warn(f"That is {name}'s token, shown only once. They give it to `afterword team join URL`.")
