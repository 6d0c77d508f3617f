"""What needs no model: flagging stale notes, dropping old proposals, and choosing what the brief lists."""

import os
import time
from collections import Counter
from contextlib import suppress
from datetime import date
from functools import cache, partial
from pathlib import Path

from afterword.home import Home
from afterword.home.errors import ChangedError, NotFoundError
from afterword.home.marks import get_mark, set_mark
from afterword.home.projects import clones_of, project_at
from afterword.learn.dream.context import DreamRun
from afterword.learn.moves.review import day_of, dismissal, has_expired
from afterword.learn.recurrences.upkeep import retirements
from afterword.recall.moments.brief import PRELOAD
from afterword.store.recall_log import Use, use_counts
from afterword.store.vault.changes import SetFields
from afterword.store.vault.note import Note
from afterword.text.plain import one_line

_FILES_GONE = "its files are gone: "
_AGED = "nothing has confirmed it since "
_USE_DAYS = 60
_PRELOADED = 30


def flag_stale(run: DreamRun) -> None:
    """Flag notes whose files have gone and project state that has aged, and clear what no longer holds."""
    own = partial(run.recaller.index.notes, places=["vault"])
    checkouts = cache(partial(_checkouts, run.home))
    candidates = [*own(having="files"), *own(types=["project"]), *own(having="stale")]
    for note in {note.id: note for note in candidates}.values():
        roots = checkouts(note.project)
        reason = _files_gone(note, roots) or _aged(run.home, note)
        with suppress(ChangedError, NotFoundError):  # someone is editing it; look again tomorrow
            if reason:
                run.flag(note, SetFields(note.id, {"stale": reason}, "flag", note.revision))
            elif note.stale.startswith(_AGED) or (note.stale.startswith(_FILES_GONE) and roots):
                run.apply(SetFields(note.id, {"stale": None}, "unflag", note.revision))
                run.backlog.unsee(note.id, note.stale)


def expire_proposals(run: DreamRun) -> None:
    """Remove the proposals that nobody has answered in time."""
    index = run.recaller.index
    for proposal in index.proposals():
        if has_expired(run.home, proposal):
            with suppress(ChangedError, NotFoundError):
                for change in dismissal(proposal, index.get(proposal.conflicts_with), "expire"):
                    run.apply(change)


def retire_notes(run: DreamRun) -> None:
    """Remove the notes that rules wrote, that nobody has touched, and that have proved needless."""
    for change, reason in retirements(run.recaller.store):
        with suppress(ChangedError, NotFoundError):
            run.apply(change, reason)


def choose_preload(run: DreamRun, new_ids: list[str]) -> None:
    """Rank the notes that have been of most use and most often confirmed, some for each project."""
    uses = use_counts(run.home, time.time() - _USE_DAYS * 86_400)
    ids = {*uses, *new_ids[: 10 * _PRELOADED], *get_mark(run.home, PRELOAD, [])}
    notes = filter(None, map(run.recaller.index.get, ids))
    scored = [(_worth(note, uses.get(note.id)), note.updated, note.id, note.project) for note in notes]
    taken: Counter[str | None] = Counter()
    chosen = []
    for worth, _, note_id, project in sorted(scored, reverse=True):
        taken[project] += 1
        if worth > 0 and taken[project] <= _PRELOADED:
            chosen.append(note_id)
    set_mark(run.home, PRELOAD, chosen)


def _worth(note: Note, use: Use | None) -> float:
    if note.stale or note.muted or (note.origin == "external" and not note.approved):
        return 0
    sessions = len({source.session for source in note.sources})
    used = use.injected**0.5 + 2 * use.helpful - 4 * use.wrong if use else 0
    return float(1 + min(sessions, 5) + (note.type == "page") + used)


def _checkouts(home: Home, project: str | None) -> list[Path]:
    """The project's working trees that are here now. One that is unmounted or deleted proves nothing."""
    if project is None:
        return []
    roots = {
        Path(root)
        for root in (project, *(str(root) for root, _ in clones_of(home, project)))
        if os.path.isabs(root)
    }
    roots = {root for root in roots if (found := project_at(root)) and found.root == root}
    return [*roots, *(tree for root in roots for tree in _linked_worktrees(root))]


def _linked_worktrees(root: Path) -> list[Path]:
    trees = []
    for pointer in root.glob(".git/worktrees/*/gitdir"):
        with suppress(OSError):
            trees.append(Path(os.fsdecode(pointer.read_bytes()).strip()).parent)
    return trees


def _files_gone(note: Note, roots: list[Path]) -> str:
    gone = [name for name in note.files if _is_gone(os.path.expanduser(name), roots)]
    return _FILES_GONE + one_line(", ".join(gone), 150) if gone else ""


def _is_gone(name: str, roots: list[Path]) -> bool:
    if any(mark in name for mark in "*?\0"):
        return False
    if os.path.isabs(name):
        return os.path.isdir(os.path.dirname(name)) and not os.path.lexists(name)
    return bool(roots) and not any(os.path.lexists(root / name) for root in roots)


def _aged(home: Home, note: Note) -> str:
    days, last = home.config.dream.stale_days, day_of(note.updated) or day_of(note.created)
    is_old = note.type == "project" and last is not None and 0 < days < (date.today() - last).days
    return f"{_AGED}{last}" if is_old else ""
