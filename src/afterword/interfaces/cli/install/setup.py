"""`afterword setup`: ask, then carry the plan out."""

import sys
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import typer

from afterword.home import Home
from afterword.home.config import set_config
from afterword.home.errors import InputError
from afterword.home.marks import set_mark
from afterword.home.projects import Scope, project_at
from afterword.hosts.host import MemoryFolder
from afterword.hosts.registry import HOSTS
from afterword.hosts.wiring import apply_all, problems
from afterword.interfaces.cli.common import confirm, print_json, progress, say, warn
from afterword.interfaces.cli.install.model import describe_environment, keep_and_try, plan_environment
from afterword.interfaces.cli.install.plan import (
    OFFERED_PAST_SESSIONS,
    Choices,
    Plan,
    configured_backend,
    describe,
    make_plan,
)
from afterword.interfaces.cli.install.questions import ask_choices, note_answers
from afterword.interfaces.mcp.guide import place_guide
from afterword.learn import capture
from afterword.learn.recurrences.past import search_past
from afterword.models.encoder.models import ModelError
from afterword.models.encoder.prepare import prepare_encoder
from afterword.recall.moments.actions.trial import try_checks
from afterword.recall.opening import open_recaller, open_store
from afterword.runtime import control, remote
from afterword.runtime.launcher import install_launchers
from afterword.store.archive import Archive, search
from afterword.store.repository.records import is_trusted_by_setting
from afterword.store.skills import library
from afterword.store.vault.folders import add_folder
from afterword.text.plain import plural

Tell = Callable[[str], None]
_EMBEDDING_SECONDS = 15
"""Past this, the worker goes on in the background while keywords already answer."""


def run_setup(
    named: list[str],
    choices: Choices,
    *,
    dry_run: bool,
    yes: bool,
    as_json: bool,
    ci: bool = False,
) -> None:
    """Show the plan, and carry it out if the user agrees."""
    home, tell = Home(), warn if as_json else say
    asking = sys.stdin.isatty() and not (yes or dry_run)
    if ci:
        backend = choices.backend or configured_backend(home) or "none"
        choices = replace(choices, backend=backend, past_sessions=choices.past_sessions or "skip")
    plan = make_plan(home, named, choices)
    settings = _ci_settings(home, plan) if ci else {}
    plan = replace(plan, needs_model=plan.needs_model and not ci)
    if asking:
        plan = ask_choices(home, plan, choices)
    plan, environment = plan_environment(home, plan, asking=asking)
    for line in (*describe(home, plan), *describe_environment(home, environment)):
        tell(line)
    for key, value in settings.items():
        tell(f"Setting {key} to {value}.")
    if dry_run:
        tell("\n\n".join([*(edit.diff for edit in plan.edits), "This was a dry run; nothing was written."]))
    else:
        is_change = plan.changes_anything(home) or any(describe_environment(home, environment))
        confirm("Go ahead?", yes=yes or not is_change)
        for key, value in settings.items():
            set_config(home.config_file, key, value)
        _wire(home, plan, tell)
        keep_and_try(home, environment, tell)
        note_answers(home, plan, asked=asking)
        has_more_to_embed = _index(home, plan, tell)
        sessions = _archive(home, plan.transcripts, tell)
        if sessions:
            _find_recurrences(home, tell)
        queued = _offer_learning(
            home, sessions, tell, asked_for=choices.past_sessions == "learn", asking=asking
        )
        if queued or has_more_to_embed:
            control.start_worker(home)
        if ci:  # a job has one session, and on a busy runner a hook that answers alone may be too slow
            remote.connect(home).search("ready", Scope(), 1)
        _next_steps(home, plan, tell)
    if as_json:
        changes = [{"path": edit.file.path, "diff": edit.diff} for edit in plan.edits]
        print_json({"dry_run": dry_run, "hosts": plan.clients, "llm": plan.backend, "changes": changes})


def _ci_settings(home: Home, plan: Plan) -> dict[str, object]:
    """Keywords in place of a download, and trust in the repository that the command runs in."""
    settings: dict[str, object] = {"encoder.model": "none"} if plan.needs_model else {}
    if (project := project_at(Path())) is None:
        warn("This folder is in no repository, so none is trusted; list yours in repository.trusted.")
    elif not is_trusted_by_setting(home, project):
        settings["repository.trusted"] = [*home.config.repository.trusted, project.name]
    return settings


def _wire(home: Home, plan: Plan, tell: Tell) -> None:
    install_launchers(home)
    if plan.is_backend_chosen and plan.backend != configured_backend(home):
        set_config(home.config_file, "llm.backend", plan.backend)
    for refusal in (refusals := apply_all(home, plan.edits)):
        warn(refusal)
    if updated := len(plan.edits) - len(refusals):
        tell(f"Updated {plural(updated, 'file')}.")
    for folder in (*plan.folders, *(MemoryFolder(path, None) for path in plan.vaults)):
        try:
            add_folder(home, folder.path, folder.project or "")
        except InputError as error:
            warn(str(error))
    place_guide(home)
    for step in library.sync(home):
        tell(str(step))


def _index(home: Home, plan: Plan, tell: Tell) -> bool:
    """Returns whether embedding was cut short."""
    store = open_store(home)
    index = store.index
    with progress("Indexing") as report:
        store.refresh(progress=report)
    store.follow(Path())
    try_checks(store.index)
    if plan.needs_model:
        tell("Fetching the search model…")
        try:
            prepare_encoder(home.config.encoder)
        except ModelError as error:
            warn(f"{error} Until then, notes are found by keywords.")
    with progress("Embedding") as report:
        is_partial = bool(
            index.embed_pending(progress=report, seconds=_EMBEDDING_SECONDS) and index.pending()
        )
    if notes := index.count():
        rest = "; keywords work now, and search by meaning fills in behind" if is_partial else ""
        tell(f"Indexed {plural(notes, 'note')}{rest}.")
    return is_partial


def _archive(home: Home, transcripts: list[Path], tell: Tell) -> list[str]:
    archive, sessions, unreadable = Archive(home), [], 0
    with progress("Archiving past sessions") as report:
        for done, path in enumerate(transcripts):
            report(done, len(transcripts))
            try:
                session = archive.add_transcript(path)
            except (InputError, FileNotFoundError, PermissionError) as error:
                warn(f"Skipped {path}: {error}")
                unreadable += 1
            else:
                sessions += [session.key] if session else []
        search.update(home)  # or the first search would wait for it
    set_mark(home, OFFERED_PAST_SESSIONS, True)
    if transcripts:
        skipped = f" ({unreadable:,} unreadable)" if unreadable else ""
        tell(f"Archived {plural(len(sessions), 'session')}{skipped} for `afterword search --transcripts`.")
    return sessions


def _find_recurrences(home: Home, tell: Tell) -> None:
    batch = f"setup-{time.time_ns() // 1_000_000:x}"
    with progress("Looking for what recurs") as report:
        findings = search_past(open_recaller(home), batch, report)
    for line in findings.lines(batch):
        tell(line)


def _offer_learning(home: Home, sessions: list[str], tell: Tell, *, asked_for: bool, asking: bool) -> bool:
    """Queue the sessions for capture if the user wants that. `--yes` alone never does: it costs calls."""
    if not sessions:
        return False
    cost = capture.estimate(home, sessions)
    if cost.calls:
        tell(f"Learning from them takes {cost}.")
    if asked_for or (asking and typer.confirm("Learn from them, in the background?", err=True)):
        capture.enqueue(home, sessions)
        tell("Queued, the most promising first; `afterword status` shows how far it is.")
        return True
    tell("To learn more from them, run `afterword distil`.")
    return False


def _next_steps(home: Home, plan: Plan, tell: Tell) -> None:
    for _, problem in problems(home):
        warn(problem)
    for host in (HOSTS[name] for name in plan.clients if name in HOSTS):
        is_rewired = any(edit.file.path == host.hooks_file for edit in plan.edits)
        if host.trust_step and (is_rewired or host.untrusted_events() != []):
            tell(f"One step is yours. {host.trust_step}")
    tell(f"Done. Notes go to {home.vault}. Start a new agent session; `afterword doctor` checks the loop.")
