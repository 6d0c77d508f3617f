"""`team`. Its commands have a table of their own, so that those which use no network import no client."""

import typer

from afterword.interfaces.cli.lazy import LazyGroup, Row


class TeamCommands(LazyGroup):
    """What `afterword team` can be followed by."""

    rows = (
        Row("join", "team.syncing", "Join a team server."),
        Row("sync", "team.syncing", "Send the notes that have an audience, and fetch the team's."),
        Row("status", "team.status", "Show the team, the rules, and what the next sync would send."),
        Row("leave", "team.syncing", "Delete the token and the mirror from this machine."),
        Row("share", "team.sharing", "Give a note or a skill an audience."),
        Row("unshare", "team.sharing", "Make a note or a skill private again."),
        Row("rule", "team.sharing", "Share a project's lessons without marking each."),
        Row("skills", "team.sharing", "List the skills that the team has shared."),
        Row("approve", "team.sharing", "Read a teammate's note or skill, and take it as your own."),
        Row("trust", "team.sharing", "Let a group's rules and guards apply here unasked."),
    )


_HELP = "Share notes with a team, and recall theirs."
app = typer.Typer()
app.add_typer(typer.Typer(cls=TeamCommands, no_args_is_help=True, help=_HELP), name="team")
