"""The doctor: each stage is tested by itself, so that the broken one is named."""

import os
import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from afterword.home import Home
from afterword.home.errors import AfterwordError
from afterword.home.notices import faults
from afterword.hosts import wiring
from afterword.hosts.host import Host
from afterword.hosts.registry import HOSTS
from afterword.learn import capture
from afterword.manage import old_secrets
from afterword.models import llm
from afterword.models.encoder.models import model_problem
from afterword.recall.moments.sentinel.failure_rules import user_rules
from afterword.recall.opening import open_store
from afterword.runtime import environment
from afterword.runtime.health.canary import check_hooks
from afterword.runtime.health.check import Check, failed, noted, passed
from afterword.runtime.health.mended import clear_mended, forget_faults_of_ended_processes
from afterword.runtime.health.status import ago
from afterword.runtime.launcher import launcher_problem
from afterword.runtime.missing import report_missing
from afterword.runtime.schedule import spooled
from afterword.store import recall_log
from afterword.store.archive import Archive
from afterword.store.vault import mount
from afterword.store.vault.copies import clashes
from afterword.store.vault.copy_names import original_of
from afterword.store.vault.store import Vault
from afterword.store.vault.triggers import mistakes
from afterword.text.plain import plural

_LOW_DISK_BYTES = 50_000_000
_LATE_SECONDS = 3600
Stage = Callable[[Home], Iterator[Check]]


def run_checks(home: Home, *, canary: bool = True) -> list[Check]:
    """Test every stage. The `canary` test plants a note, runs the registered hooks, and removes the note."""
    checks = _run(home, {"home": _home, "config": _config, "state": _state})
    if not all(check.ok for check in checks):
        return checks  # everything else would only repeat this
    checks += _run(
        home, {"vault": _vault, "model": _model, "index": _index, "triggers": _triggers, "hosts": _hosts}
    )
    if canary:
        forget_faults_of_ended_processes(home)
        checks += _run(home, {"hook": check_hooks})
    checks += _run(home, {"queue": _queue, "capture": _capture, "llm": _llm})
    checks += _run(home, {"secrets": partial(_secrets, seconds=30 if canary else 2)})
    user_rules(home)  # reading them reports a bad rule, or clears the fault of a mended one
    clear_mended(home, checks, try_again=canary)
    reported = faults(home)
    said = {check.detail for check in checks}
    kept = [check for check in checks if not (check.ok and check.stage in reported)]
    return kept + [failed(stage, message) for stage, message in reported.items() if message not in said]


def _run(home: Home, stages: dict[str, Stage]) -> list[Check]:
    checks: list[Check] = []
    for name, stage in stages.items():
        try:
            checks.extend(stage(home))
        except (AfterwordError, OSError, sqlite3.Error) as error:
            checks.append(failed(name, str(error)))
    return checks


def _home(home: Home) -> Iterator[Check]:
    home.require_writable()
    if shutil.disk_usage(home.root).free < _LOW_DISK_BYTES:
        yield failed("home", f"The disk that holds {home.root} is full.", "Free some space.")
    elif home.root.stat().st_mode & 0o077:
        yield noted("home", f"Other users can enter {home.root}.", "Give it mode 700 with chmod.")
    else:
        yield passed("home", str(home.root))


def _config(home: Home) -> Iterator[Check]:
    if unknown := home.config.unknown_keys:
        detail = f"{home.config_file} has keys that mean nothing: {', '.join(unknown)}."
        yield noted("config", detail, "`afterword config list` shows the real ones.")
    else:
        yield passed("config", "The settings are valid.")


def _state(home: Home) -> Iterator[Check]:
    verdict = home.db.execute("PRAGMA quick_check(1)").fetchone()[0]
    if verdict == "ok":
        yield passed("state", "state.db is sound.")
    else:
        yield failed(
            "state", f"state.db is damaged ({verdict}).", "Restore it from a backup, or move it away."
        )


def _vault(home: Home) -> Iterator[Check]:
    Vault(home).reconcile()
    for copy, original in [pair for pair in clashes(home) if not original_of(pair[0])][:10]:
        detail = f"{copy} has the same id as {original}; each is treated as a note of its own."
        yield noted("vault", detail, "If it is a sync conflict, delete one; if not, remove its `id` line.")
    if problem := mount.problem(home):
        yield failed("vault", problem)
    elif home.vault.is_dir() or home.vault.is_relative_to(home.root):
        yield passed("vault", str(home.vault))
    else:
        yield failed("vault", f"{home.vault} is missing.", "Mount or create it, or correct vault.path.")


def _model(home: Home) -> Iterator[Check]:
    from afterword.models.encoder.encoder import load_encoder

    report_missing(home)
    settings = home.config.encoder
    if settings.model == "none":
        yield noted("model", "No encoder is chosen, so recall uses keywords alone.")
    elif problem := model_problem(settings):
        yield failed("model", faults(home).get("model", problem))
    else:
        load_encoder(settings)
        yield passed("model", f"{settings.model} ranks known sentences rightly.")


def _index(home: Home) -> Iterator[Check]:
    store = open_store(home)
    index = store.index
    try:
        index.status()
        index.count()
    except AfterwordError as error:
        yield failed(
            "index", str(error), "It is being rebuilt from your files; run `afterword doctor` again."
        )
    store.refresh()
    status = index.status()
    for root in (root for root in status.missing_roots if os.path.isdir(root) and root != str(home.vault)):
        yield failed("folders", f"{root} has become empty.", "Mount it, or use `afterword folders remove`.")
    for path, reason in list(status.unreadable.items())[:10]:
        yield noted("index", f"{path} was left out: {reason}")
    if status.pending and not status.model_problem and home.config.encoder.model != "none":
        detail = f"{plural(status.notes, 'note')}; {plural(status.pending, 'passage')} not embedded yet."
        yield noted("index", detail, "The worker gets to them, or run `afterword index`.")
    else:
        yield passed("index", f"{plural(status.notes, 'note')}.")


def _triggers(home: Home) -> Iterator[Check]:
    index = open_store(home).index
    for note in {n.id: n for field in ("triggers", "checks") for n in index.notes(having=field)}.values():
        for mistake in mistakes(note.triggers, note.checks):
            yield noted("triggers", f"A line in {note.path} is ignored.", mistake)


def _hosts(home: Home) -> Iterator[Check]:
    wired, problems = wiring.wired_hosts(home), wiring.problems(home)
    yield from (failed("hosts", problem) for _, problem in problems)
    if not wired:
        yield failed("hosts", "No host has Afterword's hooks.", "Run `afterword setup`.")
    elif not problems:
        yield passed("hosts", f"Wired into {', '.join(wired)}.")
    for found in (found for name in wired for found in HOSTS[name].obstacles(Path.cwd())):
        if not found.is_certain:
            yield noted("hosts", found.sentence)
    if wired and (problem := launcher_problem(home)):
        yield failed("hook", problem, "Run `afterword setup` again.")
    yield from (_trust(HOSTS[name]) for name in wired if HOSTS[name].trust_step)


def _trust(host: Host) -> Check:
    stage, untrusted = f"{host.name} trust", host.untrusted_events()
    if untrusted is None:
        return noted(stage, f"{host.title} could not be asked whether it trusts the hooks.", host.trust_step)
    if untrusted:
        return failed(stage, f"{host.title} skips {', '.join(untrusted)}.", host.trust_step)
    return passed(stage, f"{host.title} trusts the hooks.")


def _queue(home: Home) -> Iterator[Check]:
    status = capture.status(home)
    times = [int(stamp) / 1e9 for name in spooled(home) if (stamp := name.partition("-")[0]).isdecimal()]
    if times and time.time() - min(times) > _LATE_SECONDS:
        yield failed("queue", f"An event from {ago(min(times))} is still unread.", "Run `afterword capture`.")
    elif status.given_up:
        detail = (
            f"The model's replies for {plural(status.given_up, 'session')} were unusable: {status.last_error}"
        )
        yield noted("queue", detail, "Run `afterword capture` to try again.")
    else:
        yield passed("queue", f"{plural(status.waiting, 'session')} waiting for the model.")


def _capture(home: Home) -> Iterator[Check]:
    status = capture.status(home)
    archived = max((session.archived_at for session in Archive(home).sessions(limit=20)), default=0.0)
    prompts = recall_log.entries(home, moment="prompt", since=archived + _LATE_SECONDS, limit=None)
    unheard = {entry.session for entry in prompts if entry.time < time.time() - _LATE_SECONDS}
    if status.paused:
        yield noted("capture", "Capture is paused.", "Run `afterword resume`.")
    elif len(unheard) >= 3:
        detail = f"The last {len(unheard)} sessions had prompts, and none reached the archive."
        yield failed("capture", detail, "Run `afterword capture TRANSCRIPT` on one of them to see why.")
    elif status.last_capture:
        yield passed("capture", f"Last capture {ago(status.last_capture)}.")
    else:
        yield passed("capture", "Nothing has been captured yet.")


def _llm(home: Home) -> Iterator[Check]:
    settings = home.config.llm
    if not llm.is_configured(home):
        fix = "Choose one with `afterword config set llm.backend NAME`."
        yield noted("llm", "No writing model is chosen, so only rules capture.", fix)
    elif problem := llm.problem(settings, worker := environment.background_environment(home)):
        yield failed("llm", problem)
    elif lacking := [name for name in environment.unanswered(home, settings.backend) if name not in worker]:
        detail = f"This shell has {', '.join(lacking)}, and background calls to {settings.backend} do not."
        yield noted("llm", detail, "Run `afterword setup`.")
    else:
        today = llm.spend(home)[0]
        yield passed("llm", f"{settings.backend}; {today.calls} of {settings.daily_calls} calls used today.")


def _secrets(home: Home, seconds: float) -> Iterator[Check]:
    found = old_secrets.find(home, seconds)
    if found.notes or found.sessions:
        counts = f"{plural(len(found.notes), 'note')} and {plural(len(found.sessions), 'archived session')}"
        fix = "Run `afterword doctor --clean-secrets`."
        yield noted("secrets", f"A secret seems to be stored in {counts}.", fix)
    elif found.unread:
        detail = f"{plural(found.unread, 'file')} still to be read for secrets."
        yield noted("secrets", detail, "`afterword doctor` goes on with them.")
    else:
        yield passed("secrets", "No note or session holds a known kind of secret.")
