"""Comparing a working tree with its default branch, and telling the person what that now lays down."""

from contextlib import suppress
from pathlib import Path

from afterword.home import Home
from afterword.home.errors import InputError
from afterword.home.files import write_atomic
from afterword.home.notices import announce, clear_fault, report_fault, withdraw
from afterword.home.projects import Project
from afterword.store.repository import default_branch, files, records
from afterword.store.repository.reading import parse, speaks
from afterword.store.repository.records import Worktree
from afterword.text.plain import digest, one_line, plural

_STAGE = "repository"
_MOST_NAMED = 5


def update(home: Home, project: Project, is_trusted: bool) -> tuple[Worktree, bool]:
    """Save the working tree as it is now. Also returns whether git could read the default branch."""
    path, root = str(project.worktree), str(project.root)
    try:
        texts = default_branch.notes(project) or {}
    except default_branch.GitError as error:
        message = f"The default branch of {root} cannot be read ({error}); until it can, no new rule applies."
        report_fault(home, _STAGE, message)
        reviewed = next((tree.reviewed for tree in records.worktrees(home, path)), {})
        records.save(home, tree := Worktree(path, root, project.name, is_trusted, reviewed))
        return tree, False
    clear_fault(home, _STAGE)
    reviewed = {name: files.text_digest(text) for name, text in texts.items()}
    speaking = {name: text for name, text in texts.items() if speaks(parse(text, Path(name)))}
    tree = Worktree(path, root, project.name, is_trusted, reviewed)
    _place_stand_ins(home, tree, speaking if is_trusted else {})
    with home.transaction():
        _announce(home, project, tree, {name: reviewed[name] for name in speaking})
        records.save(home, tree)
    return tree, True


def _place_stand_ins(home: Home, tree: Worktree, texts: dict[str, str]) -> None:
    """A branch can no more take a rule away than add one, unless it was this home's own edit."""
    edits, folder = records.edits(home, tree.root), records.stand_ins(home, tree.path)
    wanted = {}
    for name, text in texts.items():
        here = _digest_at(tree.folder / name)
        edit = edits.get((tree.root, name, here or tree.reviewed[name]))
        is_ours = edit is not None and (edit.grants if here else edit.is_removal)
        if here != tree.reviewed[name] and not is_ours:
            wanted[name] = text
    for path in files.note_paths(folder):
        if path.name not in wanted:
            path.unlink()
    for name, text in wanted.items():
        if _digest_at(folder / name) != tree.reviewed[name]:
            write_atomic(folder / name, text)


def _digest_at(path: Path) -> str:
    with suppress(OSError, InputError):
        return files.text_digest(files.read(path)) if path.is_file() else ""
    return ""


def _announce(home: Home, project: Project, tree: Worktree, speaking: dict[str, str]) -> None:
    key, name = f"repository/{tree.root}", project.name
    if not speaking and not tree.is_trusted:
        records.unhear(home, tree.root)
        return
    was_known, heard = records.swap_heard(home, tree.root, speaking if tree.is_trusted else None)
    count = plural(len(speaking), "note")
    if not tree.is_trusted:
        if not was_known:
            announce(
                home, key, f"{name} has {count} with rules or guards; `afterword repo trust` lets them apply."
            )
    elif heard is None and speaking and records.is_trusted_by_setting(home, project):
        announce(home, key, f"{name} is trusted through the setting repository.trusted, so its rules apply.")
    elif heard is None:
        withdraw(home, key)
    elif changes := _changes(home, tree, heard, speaking):
        message = f"The default branch of {name} changed its rules: {changes}. See `afterword repo list`."
        announce(home, f"{key}/{digest(changes)}", message)


def _changes(home: Home, tree: Worktree, old: dict[str, str], new: dict[str, str]) -> str:
    """What differs, apart from this home's own edits."""
    edits, changes = records.edits(home, tree.root), []
    for name in sorted({*old, *new}):
        edit = edits.get((tree.root, name, new.get(name) or old[name]))
        is_ours = edit is not None and (edit.grants if name in new else edit.is_removal)
        if old.get(name) != new.get(name) and not is_ours:
            verb = "added" if name not in old else "changed" if name in new else "dropped"
            changes.append(f"{verb} {one_line(name, 50)}")
    more = f" and {len(changes) - _MOST_NAMED} more" if len(changes) > _MOST_NAMED else ""
    return ", ".join(changes[:_MOST_NAMED]) + more
