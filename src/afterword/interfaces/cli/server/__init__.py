"""`server`. Its commands have a table of their own, so that they can be listed without the extra."""

import typer

from afterword.interfaces.cli.lazy import LazyGroup, Row


class ServerCommands(LazyGroup):
    """What `afterword server` can be followed by."""

    extra = "server"
    rows = (
        Row("init", "server.running", "Create the database, or upgrade it."),
        Row("run", "server.running", "Serve sync, search and remote MCP, and merge every night."),
        Row("audit", "server.running", "Show who pushed, pulled, searched or changed access."),
        Row("export", "server.running", "Write the team's notes as Markdown files."),
        Row("reindex", "server.running", "Embed every note again, after a change of encoder."),
        Row("restored", "server.running", "Say that the database came from a backup."),
        Row("user", "server.accounts", "Add, list and remove members."),
        Row("group", "server.accounts", "Put members in groups, and take them out."),
        Row("token", "server.accounts", "Issue, list and revoke tokens."),
        Row("merge", "server.merging", "Merge what was pushed since the last merge, now."),
        Row("log", "server.merging", "Show the merge's journal."),
        Row("undo", "server.merging", "Take back one move or a whole run."),
    )


_HELP = "Run a team server. Needs the `server` extra."
app = typer.Typer()
app.add_typer(typer.Typer(cls=ServerCommands, no_args_is_help=True, help=_HELP), name="server")
