"""`afterword uninstall`."""

import shutil
from pathlib import Path

from afterword.home import Home
from afterword.home.errors import StorageError
from afterword.home.kept_environment import kept_file
from afterword.hosts.registry import HOSTS
from afterword.hosts.wiring import apply_all, plan_uninstall
from afterword.interfaces.cli.common import confirm, print_json, say, warn
from afterword.interfaces.cli.install.plan import edits_in_words
from afterword.runtime import control
from afterword.store.skills import copies


def run_uninstall(*, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Remove our entries, skills and launchers, and stop our processes."""
    home, tell = Home(), warn if as_json else say
    edits, skills, launchers = plan_uninstall(home), _installed_skills(home), home.root / "bin"
    for line in [edit.diff for edit in edits] if dry_run else edits_in_words(edits, "remove"):
        tell(line)
    for path in skills:
        tell(f"{path}: remove our copy of this skill")
    if not (edits or skills or launchers.exists()):
        tell("Afterword is not set up here, so there is nothing to remove.")
    elif dry_run:
        tell("This was a dry run; nothing was written.")
    else:
        confirm("Take Afterword out of your agents?", yes=yes)
        for refusal in apply_all(home, edits):
            warn(refusal)
        kept_file(home).unlink(missing_ok=True)  # it may hold a key
        for step in (copies.uninstall(home, path) for path in skills):
            if step.action == "kept":
                tell(str(step))
        # Open sessions keep the hooks that they started with, and would start the service again.
        shutil.rmtree(launchers, ignore_errors=True)
        control.stop(home)
        kept = {edit.file.path for edit in edits if edit.file.path.exists()}
        for host in HOSTS.values():
            if host.removal_remark and host.hooks_file in kept:
                tell(host.removal_remark)
        tell(f"Done. Your notes are still in {home.root}; `afterword setup` wires them in again.")
    if as_json:
        changes = [{"path": edit.file.path, "diff": edit.diff} for edit in edits]
        print_json({"dry_run": dry_run, "changes": changes, "skills": skills})


def _installed_skills(home: Home) -> list[Path]:
    try:
        return copies.installed_copies(home) if home.state_file.exists() else []
    except StorageError as error:  # a broken home is a common reason to uninstall
        warn(f"{error} Any skills that were installed stay in place.")
        return []
