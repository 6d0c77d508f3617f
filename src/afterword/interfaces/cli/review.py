"""`review`: the inbox, one key an item."""

from typing import Annotated

import typer

from afterword.home.errors import ChangedError, InputError, NotFoundError
from afterword.interfaces.cli.common import (
    JsonFlag,
    on_terminal,
    print_json,
    print_table,
    say,
    warn,
)
from afterword.interfaces.cli.display import note_json, print_sources
from afterword.interfaces.cli.opening import open_memory
from afterword.learn.moves.review import Item
from afterword.manage.inbox import LABELS, inbox, resolve
from afterword.store.store import Store
from afterword.store.vault.note import Note

app = typer.Typer()
_KEYS = {
    "approve": "a",
    "reject": "r",
    "use_new": "n",
    "keep_old": "o",
    "keep_both": "b",
    "still_true": "t",
    "retire": "r",
    "update": "c",
    "keep_private": "p",
    "take": "a",
    "decline": "d",
    "withdraw": "w",
    "stand": "b",
}
_SKIP, _QUIT = "s", "q"


@app.command()
def review(
    only_list: Annotated[bool, typer.Option("--list", help="List what waits, and ask nothing.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Walk through proposals, conflicts and stale notes. Answering needs a terminal."""
    recaller = open_memory()
    items = inbox(recaller.store)
    if not as_json and sum(item.kind == "team" for item in items) > 1:
        say("`afterword team approve --all` or `afterword team trust GROUP` takes teammates' rules together.")
    if as_json:
        print_json({"items": [_item_json(item) for item in items]})
    elif not items:
        say("Nothing waits for review.")
    elif only_list or not on_terminal():
        rows = ((item.kind, item.note.id, item.note.title, item.reason) for item in items)
        print_table(("KIND", "NOTE", "TITLE", "WHY"), rows)
        say("\nA person answers these: run `afterword review` in a terminal, or use `afterword ui`.")
    else:
        _walk(recaller.store, items)


def _item_json(item: Item) -> dict[str, object]:
    other = item.other and note_json(item.other)
    facts = {"kind": item.kind, "reason": item.reason, "expires": item.expires or None, "other": other}
    return note_json(item.note) | facts


def _walk(store: Store, items: list[Item]) -> None:
    answered = 0
    for number, item in enumerate(items, 1):
        _show(item, f"{number} of {len(items)}")
        answers = {_KEYS[answer]: answer for answer in item.answers}
        choices = [f"[{key}] {LABELS[answer]}" for key, answer in answers.items()]
        say("\n" + "  ".join([*choices, f"[{_SKIP}] Skip", f"[{_QUIT}] Quit"]))
        while (key := typer.getchar().lower() or _QUIT) not in (*answers, _SKIP, _QUIT):
            continue
        if key == _QUIT:
            break
        if key in answers:
            try:
                resolve(store, item.note.id, answers[key], revision=item.revision, actor="review")
            except (ChangedError, InputError, NotFoundError) as error:
                warn(str(error))
                continue
            answered += 1
            say(f"{LABELS[answers[key]]}: done.")
    way_back = " `afterword undo` takes back the last answer." if answered else ""
    say(f"\nAnswered {answered} of {len(items)}.{way_back}")


def _show(item: Item, position: str) -> None:
    expiry = f" It expires on {item.expires}." if item.expires else ""
    say(f"\n── {item.kind.capitalize()}, {position}: {item.reason}.{expiry}")
    is_pair = item.kind in ("conflict", "repository")
    if is_pair and item.other:
        show_note("Old", item.other)
    show_note("New" if is_pair else "Note", item.note)
    if item.kind in ("stale", "dispute") and item.other:
        show_note("Later" if item.kind == "stale" else "Theirs", item.other)


def show_note(label: str, note: Note) -> None:
    """All of it: an approval covers everything that the note can put in front of an agent."""
    say(f"\n{label} ({note.id}, {note.type}, origin {note.origin}, {note.project or 'all projects'})")
    for line in "\n".join(filter(None, (note.title, note.description, note.body))).splitlines():
        say(f"  │ {line}")
    grants = {
        "Stops": note.guard,
        "Explains": note.errors,
        "Answers": note.asked_as,
        "Shared with": note.audience,
    }
    for name, values in (grants | {"Hides": note.supersedes}).items():
        if values:
            say(f"  {name}: {', '.join(values)}")
    print_sources(note, limit=3)
