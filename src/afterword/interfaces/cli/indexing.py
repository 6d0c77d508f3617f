"""Commands that choose what is indexed, and index it."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from afterword.home import Home
from afterword.interfaces.cli.common import JsonFlag, print_json, print_table, progress, say, warn
from afterword.interfaces.cli.opening import forget_as_elsewhere
from afterword.models.encoder.models import NO_MODEL, ModelError
from afterword.models.encoder.prepare import prepare_encoder, prepare_reranker
from afterword.recall.opening import open_store
from afterword.store.index.index import Index
from afterword.store.store import Store
from afterword.store.vault.folders import add_folder, remove_folder, roots
from afterword.text.plain import plural

app = typer.Typer()
folders = typer.Typer(
    no_args_is_help=True, help="Index other Markdown trees in place. They are never written to."
)
app.add_typer(folders, name="folders")

_Folder = Annotated[Path, typer.Argument(help="A folder of Markdown files.")]
_MOST_THREADS = 8
_PASSAGES_A_MINUTE = 1500  # on one core


@app.command()
def index(
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Read every file again, changed or not.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Bring the index fully up to date, downloading the encoder if it is missing."""
    store = _writable_store()
    notes = store.index
    notes.repair()
    with progress("Reading notes") as advance:
        refreshed = store.rebuild(advance) if rebuild else store.refresh(progress=advance)
    store.follow(Path())
    forget_as_elsewhere(store)
    _name_unreadable(notes)
    embedded = _embed(notes)
    status = notes.status()
    for root in status.missing_roots:
        warn(f"{root} is missing or unmounted; its notes are kept until it returns, or until you remove it.")
    if as_json:
        print_json(asdict(status) | asdict(refreshed) | {"embedded": embedded})
    elif status.notes:
        changes = f"{refreshed.changed:,} read, {refreshed.removed:,} removed"
        say(f"{plural(status.notes, 'note')} indexed ({changes}), {plural(embedded, 'passage')} embedded.")
        say("Try `afterword search`.")
    else:
        say("There are no notes yet; add some with `afterword remember` or `afterword folders add`.")


@folders.command("add")
def add(
    path: _Folder,
    everywhere: Annotated[
        bool, typer.Option("--global", help="Apply in every project, even if it lies in a repository.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Index a folder. Its notes are found by keywords as soon as this returns."""
    store = _writable_store()
    notes = store.index
    root = add_folder(notes.home, path, "" if everywhere else None)
    with progress("Reading notes") as advance:
        store.refresh([root.path], advance)
    _name_unreadable(notes)
    count = notes.count_under(root.path)
    if as_json:
        print_json({"path": root.path, "project": root.project, "notes": count})
        return
    where = f"in {root.project}" if root.project else "everywhere"
    say(f"Added {root.path}: {plural(count, 'note')}, recalled {where}.")
    if count and notes.home.config.encoder.model != NO_MODEL:
        say("Keywords work now. Run `afterword index` to match by meaning too, or leave that to the worker.")


@folders.command("list")
def list_folders(as_json: JsonFlag = False) -> None:
    """List the folders, with their projects and how many notes each holds."""
    notes = Index(Home())
    rows = [
        {
            "path": root.path,
            "project": root.project,
            "notes": notes.count_under(root.path),
            "missing": not os.path.isdir(root.path),
        }
        for root in roots(notes.home)
        if root.place == "folder"
    ]
    if as_json:
        print_json({"folders": rows})
    elif rows:
        lines = [
            (
                row["notes"],
                row["project"] or "everywhere",
                f"{row['path']}{' (missing)' if row['missing'] else ''}",
            )
            for row in rows
        ]
        print_table(("Notes", "Project", "Folder"), lines)
    else:
        say("There are no folders; add one with `afterword folders add PATH`.")


@folders.command("remove")
def remove(path: _Folder, as_json: JsonFlag = False) -> None:
    """Stop indexing a folder. Its files stay as they are."""
    store = _writable_store()
    notes = store.index
    remove_folder(notes.home, path)
    removed = store.refresh().removed
    notes.purge()
    if as_json:
        print_json({"path": os.path.abspath(path), "removed": removed})
    else:
        say(f"Removed {plural(removed, 'note')} from the index. The files are untouched.")


def _writable_store() -> Store:
    home = Home()
    home.require_writable()
    return open_store(home)


def _name_unreadable(notes: Index) -> None:
    for path, why in notes.unreadable().items():
        warn(f"Skipped {path}: {why}")


def _embed(notes: Index) -> int:
    from afterword.models.encoder.encoder import load_encoder

    config = notes.home.config
    if config.encoder.model == NO_MODEL:
        return 0
    try:
        prepare_encoder(config.encoder)
    except ModelError:
        warn("Keywords are indexed, and recall works with them alone.")
        raise
    if config.recall.reranker:
        prepare_reranker(config.recall.reranker)
    if not (waiting := notes.pending()):
        return 0
    if 0 < config.recall.skim_above < waiting:
        prepare_encoder(config.encoder, skimming=True)
    load_encoder(config.encoder)  # raises if it fails its self-check
    threads = min(os.cpu_count() or 1, _MOST_THREADS)
    if (minutes := waiting // (_PASSAGES_A_MINUTE * threads)) > 1:
        warn(f"Embedding {waiting:,} passages takes about {minutes} minutes. It is safe to interrupt.")
    with progress("Embedding") as advance:
        return notes.embed_pending(progress=advance, threads=threads)
