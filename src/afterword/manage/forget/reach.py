"""What forgetting cannot erase, or must leave to a person, as sentences."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from shlex import quote

from afterword.home import Home
from afterword.home.errors import LimitError, NotFoundError
from afterword.home.files import read_text
from afterword.home.projects import EVERYWHERE, project_at
from afterword.manage.forget.plan import Plan
from afterword.recall.ranking.recaller import Recaller
from afterword.store.archive import Archive
from afterword.store.repository import editing, records, rules_block
from afterword.store.repository.files import FOLDER
from afterword.store.store import Store
from afterword.store.vault.files import Root, is_note_path
from afterword.team.connection import membership

_LARGEST_FILE = 1_000_000


def hosts_copies(home: Home, plan: Plan) -> Iterator[str]:
    """The transcripts that the hosts keep. Ask before the session is erased."""
    for key in [*filter(None, [plan.session]), *plan.turns]:
        with suppress(NotFoundError):
            if transcript := Archive(home).session(key).transcript:
                yield f"The host keeps its own transcript, {transcript}; delete that yourself."


def repositories_copies(store: Store, plan: Plan) -> Iterator[str]:
    """Copies in repositories, the rules that were written from them, and git's history. Ask beforehand."""
    home, ids = store.home, {note.id for note in (*plan.notes, *plan.trimmed)}
    once_added = [edit for edit in records.edits(home).values() if edit.note in ids]
    names = {(edit.root, edit.name) for edit in once_added}
    for tree in records.worktrees(home) if ids else ():
        project = project_at(tree.path)
        for note in editing.notes_in(store, project) if project else ():
            if note.copy_of in ids or plan.traces.is_verbatim_in(f"{note.title}\n{note.body}"):
                names.add((tree.root, note.path.name))
                if note.review != "stand-in":
                    step = f"there, run `afterword repo remove {note.id}`"
                    yield f"The repository has a copy, {note.path}; {step}."
        if any(root == tree.root for root, _ in names):
            for path in rules_block.files_with_block(Path(tree.path)):
                step = f"once the copy is gone, run `afterword repo rules --file {path.name}`"
                yield f"The block of rules in {path} may state it; {step}."
    for root, name in sorted(names):
        command = f"git filter-repo --invert-paths --path {quote(f'{FOLDER}/{name}')}"
        yield (
            f"If it was committed, git history keeps it, in {root} and in every clone; "
            f"`{command}` and a forced push take the file out, and its `--replace-text` a line of the block."
        )


def other_copies(store: Store, plan: Plan) -> Iterator[str]:
    """Everything else that has the words, or may have. Ask once all else is erased."""
    home = store.home
    for path in dict.fromkeys(_files_with_the_words(Recaller(store, vectors=False), plan)):
        yield f"{path} has some of the same words, and is not Afterword's to change."
    for key in plan.mentions:
        yield f"The session {key} has one of its codes; `afterword forget --session {key}` erases it."
    if plan.turns:
        yield "Other turns of those sessions may allude to it; `forget --session` erases a whole session."
    if any((folder / ".git").exists() for folder in (home.vault, *home.vault.parents)):
        yield "The vault is in a git repository, whose history keeps whatever was committed."
    if any(home.root.glob("latent/*.safetensors")):
        yield "A latent memory that was trained on it now refuses to run; delete it, or train it again."
    if membership(home):
        yield "A shared copy leaves the team server at the next sync, and teammates' machines at theirs."
    yield "Backups, exports and what was sent to a model provider are beyond Afterword's reach."


def _files_with_the_words(recaller: Recaller, plan: Plan) -> Iterator[Path]:
    """Notes in folders and the team's mirror, and files such as skills or an editor's trash."""
    home, elsewhere = recaller.home, ["folder", "team"]
    for note in plan.notes:
        query = f"{note.title}\n{note.body}"[:1000]
        hits = recaller.search(query, EVERYWHERE, method="keywords", places=elsewhere)
        yield from (hit.note.path for hit in hits if plan.traces.is_verbatim_in(hit.note.body))
    vault = Root(home.vault, "vault")
    for path in (*home.vault.rglob("*"), *(home.root / "backups").rglob("*")) if plan.notes else ():
        if not is_note_path(vault, path) and ".git" not in path.parts and path.is_file():
            with suppress(OSError, LimitError):
                if plan.traces.is_verbatim_in(read_text(path, _LARGEST_FILE)):
                    yield path
