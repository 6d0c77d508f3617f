"""How a part of a home says what it stores, how that is erased, and how it is exported."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from afterword.home import Home
from afterword.store.traces import Traces
from afterword.text.plain import plural


@dataclass(frozen=True)
class Target:
    """What is being forgotten."""

    notes: Sequence[str] = ()
    session: str | None = None
    turns: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """The turns that go from sessions which stay."""
    traces: Traces = field(default_factory=lambda: Traces([]))
    """Recognises the notes' words in text that does not name them."""


@dataclass(frozen=True)
class Erasure:
    """One thing that forgetting takes. The preview shows `what`, so nothing can go unlisted."""

    what: str
    run: Callable[[], object]


@dataclass(frozen=True, kw_only=True)
class Part:
    """Some tables of state.db and files of the home that belong together."""

    owner: str
    """The module or package, below `afterword`, that alone runs SQL on the tables."""
    tables: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    """Glob patterns below the home."""
    erase: Callable[[Home, Target], Iterable[Erasure]] | None
    """Finds what must go, and changes nothing itself. None if the part holds nothing of notes or sessions."""
    exported: bool
    """False for a cache, and for what makes sense on one machine only."""
    restore: Callable[[Home], None] | None = None
    """Merges the tables of the attached schema `export`, where adding the missing rows would be wrong."""


def rows(
    home: Home, table: str, condition: str, *values: object, noun: str = "row", of: str = ""
) -> Iterator[Erasure]:
    """The erasure of a table's rows that meet a condition, if any do: "3 `noun`s `of`"."""
    if count := home.db.execute(f"SELECT count(*) FROM {table} WHERE {condition}", values).fetchone()[0]:
        delete = partial(execute, home, f"DELETE FROM {table} WHERE {condition}", *values)
        yield Erasure(f"{plural(count, noun)} {of}", delete)


def execute(home: Home, statement: str, *values: object) -> None:
    """Run one statement in a transaction, as an erasure's `run`."""
    with home.transaction() as db:
        db.execute(statement, values)
