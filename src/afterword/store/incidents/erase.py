"""What forgetting takes from the incidents."""

from collections.abc import Iterator
from functools import partial

from afterword.home import Home
from afterword.store.incidents.table import delete, of_note
from afterword.store.part import Erasure, Target
from afterword.text.plain import plural

_TEXTS = ("subject", "detail", "example", "fix")


def erase(home: Home, target: Target) -> Iterator[Erasure]:
    """The incidents of the session, of the turns and of the notes, and those that quote the notes."""
    kinds = {(r.project, r.kind, r.key) for note in target.notes for r in of_note(home, note)}
    rows = [
        row
        for row in home.db.execute("SELECT * FROM incidents")
        if row["session"] == target.session
        or (row["project"], row["kind"], row["key"]) in kinds
        or not {row["turn"], row["fix_turn"]}.isdisjoint(target.turns.get(row["session"], ()))
        or target.traces.is_verbatim_in(text := " ".join(row[column] for column in _TEXTS))
        or target.traces.has_code_in(text)
    ]
    if rows:
        yield Erasure(f"{plural(len(rows), 'incident')} found in sessions", partial(delete, home, rows))
