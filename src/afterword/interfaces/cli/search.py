"""`search` and `recall`."""

import os
from collections.abc import Iterator
from textwrap import fill
from typing import Annotated, Any

import typer

from afterword.home import Home
from afterword.home.errors import InputError
from afterword.home.project_names import scope_named
from afterword.home.projects import EVERYWHERE, Scope, scope_at
from afterword.interfaces.cli.common import (
    JsonFlag,
    ProjectOption,
    batch_lines,
    print_json,
    progress,
    say,
    warn,
)
from afterword.recall.moments.past import from_sessions
from afterword.recall.ranking.hits import Hit, Recall
from afterword.recall.ranking.recaller import Recaller
from afterword.recall.ranking.render import render
from afterword.runtime.remote import connect, is_answering
from afterword.store.archive.store import Archive
from afterword.store.projects import project_named
from afterword.store.store import Store
from afterword.text.plain import one_line, plural

app = typer.Typer()

_Batch = Annotated[
    bool, typer.Option("--batch", help='Read one {"prompt": ...} a line, and print one JSON result a line.')
]
_FEW_PASSAGES = 64


@app.command()
def search(
    query: Annotated[list[str] | None, typer.Argument(help="What to look for.")] = None,
    limit: Annotated[int, typer.Option("-n", "--limit", min=1, help="How many results.")] = 10,
    transcripts: Annotated[bool, typer.Option("--transcripts", help="Search archived sessions.")] = False,
    history: Annotated[bool, typer.Option("--history", help="Also match what notes used to say.")] = False,
    everywhere: Annotated[bool, typer.Option("--all", help="Include other projects.")] = False,
    project: ProjectOption = None,
    batch: _Batch = False,
    as_json: JsonFlag = False,
) -> None:
    """List the notes that best match, however far off."""
    home, queries = Home(), _prompts(query, batch)
    scope = EVERYWHERE if everywhere else scope_at(home, os.getcwd())
    if transcripts:
        if project:
            scope = scope_named(home, project, Archive(home).projects())
        for text in queries:
            _search_transcripts(home, text, scope, limit, as_json or batch)
        return
    recaller = _recaller(home)
    if project:
        scope = project_named(recaller.store, project)
    for text in queries:
        hits = recaller.search(text, scope, limit, history=history)
        if as_json or batch:
            empty = {} if hits else {"reason": _why_none(recaller.store, scope)}
            print_json({"notes": [hit.to_json() for hit in hits], **empty})
        elif hits:
            for hit in hits:
                _show(hit)
        else:
            say(_why_none(recaller.store, scope))


@app.command()
def recall(
    prompt: Annotated[list[str] | None, typer.Argument(help="A prompt, as typed to an agent.")] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show each candidate's signals and fate.")
    ] = False,
    batch: _Batch = False,
    as_json: JsonFlag = False,
) -> None:
    """Print what the prompt hook would inject in a new session."""
    home, prompts = Home(), _prompts(prompt, batch)
    recaller, scope = _recaller(home), scope_at(home, os.getcwd())
    for text in prompts:
        found = recaller.recall(text, scope)
        earlier = "" if found.hits else from_sessions(home, text, os.getcwd())
        if as_json or batch:
            print_json(_recall_json(found, explain) | ({"from_sessions": earlier} if earlier else {}))
        elif explain:
            _explain(found)
        else:
            say(render(found.hits) if found.hits else earlier or found.reason)


def _prompts(words: list[str] | None, batch: bool) -> Iterator[str]:
    if batch == bool(words):
        raise typer.BadParameter("give either the text or --batch.")
    return _batch_prompts() if batch else iter([" ".join(words or ())])


def _batch_prompts() -> Iterator[str]:
    for number, item in enumerate(batch_lines(), 1):
        if not isinstance(prompt := item.get("prompt"), str):
            raise InputError(
                f'Object {number} of the input has no text under "prompt"; send {{"prompt": "..."}}.'
            )
        yield prompt


def _recaller(home: Home) -> Recaller:
    """The service's recaller if one runs. Otherwise nothing has watched the files, so look at them now."""
    recaller = connect(home, start=False)
    index = recaller.index
    if home.is_writable() and not is_answering(home):
        with progress("Reading notes") as advance:
            recaller.store.refresh(progress=advance)
        if index.pending() <= _FEW_PASSAGES:
            index.embed_pending(_FEW_PASSAGES)
    if (waiting := index.pending()) > _FEW_PASSAGES:
        warn(f"Still indexing: {waiting:,} passages match by keywords alone; `afterword index` finishes.")
    return recaller


def _why_none(store: Store, scope: Scope) -> str:
    if store.index.count(scope):
        return "No note matches."
    if store.index.count():
        return "All notes belong to other projects; pass --all to search them."
    return "There are no notes yet; add some with `afterword remember` or `afterword folders add`."


def _show(hit: Hit) -> None:
    note = hit.note
    say(f"{hit.score:4.2f}  {one_line(note.title, 100)}{' (possibly stale)' if note.stale else ''}")
    say(f"      {note.path}")
    say(f"      {one_line(hit.excerpt, 240)}\n")


def _recall_json(found: Recall, explain: bool) -> dict[str, Any]:
    def shown(hit: Hit) -> dict[str, Any]:
        return hit.to_json() | ({"reason": hit.reason, "signals": hit.signals} if explain else {})

    result = {"notes": [*map(shown, found.hits)], "verdict": found.verdict, "reason": found.reason}
    return result | ({"passed_over": [*map(shown, found.passed_over)]} if explain else {})


def _explain(found: Recall) -> None:
    say(found.reason or f"{plural(len(found.hits), 'note')} would be injected.")
    for mark, hits in (("+", found.hits), ("-", found.passed_over)):
        for hit in hits:
            signals = "  ".join(f"{name}={value:.2f}" for name, value in hit.signals.items())
            say(f"\n{mark} {hit.score:4.2f}  {one_line(hit.note.title, 100)}")
            say(f"        {hit.note.path}\n        {hit.reason}")
            say(fill(signals, 110, initial_indent=" " * 8, subsequent_indent=" " * 8))


def _search_transcripts(home: Home, query: str, scope: Scope, limit: int, as_json: bool) -> None:
    archive = Archive(home)
    turns = archive.search(query, scope, limit)
    if as_json:
        print_json({"turns": turns})
    elif not turns:
        say("No archived turn matches." if archive.count() else "No session has been archived yet.")
    else:
        for turn in turns:
            say(f"{turn.session}  turn {turn.turn}  {turn.role}  {turn.time[:10]}")
            say(f"      {one_line(turn.excerpt, 400)}\n")
