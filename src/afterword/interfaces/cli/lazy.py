"""A group of commands that imports a command's module only when that command runs."""

from contextlib import nullcontext
from importlib import import_module
from typing import Any, ClassVar, NamedTuple

import typer
from typer.core import TyperCommand, TyperGroup

from afterword.home.errors import needs_extra


class Row(NamedTuple):
    """A command, the module of this package whose `app` defines it, and its line in `--help`."""

    name: str
    module: str
    summary: str
    """Empty for a hidden command."""


class Heading(NamedTuple):
    """The job of the rows that follow it."""

    title: str


class LazyGroup(TyperGroup):
    """Help, completion and suggestions come from `rows` alone, so they import nothing."""

    rows: ClassVar[tuple[Row | Heading, ...]] = ()
    aliases: ClassVar[tuple[tuple[str, str], ...]] = ()
    """Other spellings, each with the name that it stands for."""
    extra: ClassVar[str] = ""
    """The optional dependencies that the modules import."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._modules = {}
        for row in self.rows:
            if isinstance(row, Row):
                self._modules[row.name] = row.module
                self.add_command(TyperCommand(row.name, help=row.summary, hidden=not row.summary))

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """List the commands under their headings. A summary that is too long is wrapped, never cut."""
        width = max(map(len, self.commands))
        sections: list[tuple[str, list[tuple[str, str]]]] = [("Commands", [])]
        for row in self.rows:
            if isinstance(row, Heading):
                sections.append((row.title, []))
            elif row.summary:
                sections[-1][1].append((row.name.ljust(width), row.summary))
        for title, lines in sections:
            if lines:
                with formatter.section(title):
                    formatter.write_dl(lines)

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        """The real command, in place of the entry that stands for it in the listing."""
        if args[0] == "help" and not ctx.resilient_parsing:
            args = [*args[1:], "--help"]
            if args[0].startswith("-"):
                typer.echo(ctx.get_help())
                ctx.exit()
        name, _, rest = super().resolve_command(ctx, [dict(self.aliases).get(args[0], args[0]), *args[1:]])
        return name, self.load(name) if name else None, rest

    def load(self, name: str) -> Any:
        """Import a command's module, and build the command."""
        with needs_extra(self.extra) if self.extra else nullcontext():
            app: typer.Typer = import_module(f"{__package__}.{self._modules[name]}").app
        app.rich_markup_mode = self.rich_markup_mode
        return typer.main.get_group(app).commands[name]
