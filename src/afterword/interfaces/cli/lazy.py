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


class LazyGroup(TyperGroup):
    """Help, completion and suggestions come from `rows` alone, so they import nothing."""

    rows: ClassVar[tuple[Row, ...]] = ()
    extra: ClassVar[str] = ""
    """The optional dependencies that the modules import."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        for row in self.rows:
            self.add_command(TyperCommand(row.name, help=row.summary, hidden=not row.summary))

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        """The real command, in place of the entry that stands for it in the listing."""
        name, _, rest = super().resolve_command(ctx, args)
        return name, self.load(name) if name else None, rest

    def load(self, name: str) -> Any:
        """Import a command's module, and build the command."""
        (module,) = (row.module for row in self.rows if row.name == name)
        with needs_extra(self.extra) if self.extra else nullcontext():
            app: typer.Typer = import_module(f"{__package__}.{module}").app
        app.rich_markup_mode = self.rich_markup_mode
        return typer.main.get_group(app).commands[name]
