"""What `setup` would do, worked out without writing anything."""

import os
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from afterword.home import Home
from afterword.home.errors import InputError
from afterword.home.files import read_text
from afterword.home.marks import get_mark
from afterword.home.settings.capture import BACKENDS
from afterword.hosts.host import MemoryFolder
from afterword.hosts.installed import found_clients
from afterword.hosts.registry import CLIENTS, HOSTS
from afterword.hosts.transcripts import past_transcripts
from afterword.hosts.wiring import Edit, plan_setup
from afterword.interfaces.cli.install.obsidian import unindexed_vaults
from afterword.models import llm
from afterword.models.encoder.models import model_problem
from afterword.store.vault.folders import roots
from afterword.text.plain import plural

OFFERED_PAST_SESSIONS = "setup.offered_past_sessions"
OFFERED_VAULTS = "setup.offered_vaults"
REFUSED_RULES = "setup.refused_rules"


@dataclass(frozen=True)
class Choices:
    """What the flags have settled. None leaves a choice to a question, or to its default."""

    backend: str | None = None
    past_sessions: str | None = None
    allow_reading: bool | None = None
    obsidian: bool | None = None


@dataclass(frozen=True)
class Plan:
    """The changes, and the backend that will write notes."""

    clients: list[str]
    edits: list[Edit]
    backend: str
    is_backend_chosen: bool
    """False for a `none` that only means that no CLI was found, so that a later run looks again."""
    folders: dict[MemoryFolder, str]
    """Hosts' own memory folders that are not indexed yet, each with its host's title."""
    unplaced_folders: list[Path]
    needs_model: bool
    transcripts: list[Path]
    allow_reading: bool
    vaults: list[Path]
    """Obsidian vaults to index."""
    offered_vaults: list[Path]
    """Those that the person has not yet been asked about."""

    def changes_anything(self, home: Home) -> bool:
        """Whether there is anything to agree to."""
        is_new_backend = self.backend != home.config.llm.backend
        to_add = (self.edits, self.folders, self.vaults, self.transcripts)
        return any(to_add) or self.needs_model or is_new_backend


def make_plan(home: Home, named: list[str], choices: Choices) -> Plan:
    """Raises `InputError` for an unknown name, or for settings that do not parse."""
    for value, known, option in (
        *((name, CLIENTS, "--host") for name in named),
        (choices.backend, BACKENDS, "--llm"),
    ):
        if value is not None and value not in known:
            raise InputError(f"{option} cannot be {value!r}; choose one of {', '.join(known)}.")
    clients = list(dict.fromkeys(named)) or found_clients()
    memories = {name: HOSTS[name].memory_folders() for name in clients if name in HOSTS}
    indexed = {root.path for root in roots(home)}
    allow_reading = not _mark(home, REFUSED_RULES) if choices.allow_reading is None else choices.allow_reading
    vaults, offered = unindexed_vaults(home), _mark(home, OFFERED_VAULTS) or []
    backend = choices.backend or configured_backend(home) or _default_backend(clients)
    return Plan(
        clients=clients,
        edits=plan_setup(home, clients, allow_reading=allow_reading),
        backend=backend or "none",
        is_backend_chosen=backend is not None,
        folders={
            folder: HOSTS[name].title
            for name, (placed, _) in memories.items()
            for folder in placed
            if folder.path not in indexed
        },
        unplaced_folders=[
            path for _, unplaced in memories.values() for path in unplaced if path not in indexed
        ],
        needs_model=model_problem(home.config.encoder) is not None,
        transcripts=past_transcripts() if _wants_past_sessions(home, choices.past_sessions) else [],
        allow_reading=allow_reading,
        vaults=vaults if choices.obsidian else [],
        offered_vaults=[path for path in vaults if choices.obsidian is None and str(path) not in offered],
    )


def configured_backend(home: Home) -> str | None:
    """The backend that the config names. A `none` that was chosen differs from the default."""
    backend = home.config.llm.backend
    document = tomllib.loads(read_text(home.config_file)) if home.config_file.exists() else {}
    table = document.get("llm")
    return backend if isinstance(table, dict) and "backend" in table else None


def describe(home: Home, plan: Plan) -> Iterator[str]:
    """The plan in words."""
    if plan.clients:
        yield f"Setting up for {', '.join(CLIENTS[client].title for client in plan.clients)}."
    if not set(plan.clients) & set(HOSTS):
        yield f"No hooks will be registered. Name your agent with --host: {', '.join(HOSTS)}."
    changes = list(_changes(home, plan))
    yield from ["", "Changes:", *(f"  {change}" for change in changes)] if changes else ["Nothing to change."]
    for path in plan.unplaced_folders:
        yield f"  leave out {path}: its repository was not found (`afterword folders add` can still add it)"
    for path in plan.offered_vaults:
        yield f"  leave out the Obsidian vault {path} (`--obsidian` indexes it, or `afterword folders add`)"
    yield from ["", "Spending:", *(f"  {line}" for line in _spending(home, plan.backend)), ""]


def _changes(home: Home, plan: Plan) -> Iterator[str]:
    yield from edits_in_words(plan.edits, "add")
    if plan.edits:
        yield f"back up those files to {home.root / 'backups'}"
    for folder, title in plan.folders.items():
        yield f"index {title}'s memory {folder.path} in place, for {folder.project or 'every project'}"
    for path in plan.vaults:
        yield f"index the Obsidian vault {path} in place, for every project; its notes may reach your agents"
    if plan.needs_model:
        yield f"download the search model {home.config.encoder.model} from Hugging Face; it runs locally"
    if plan.transcripts:
        yield f"archive {plural(len(plan.transcripts), 'past session')} for search, redacted and at no cost"


def edits_in_words(edits: list[Edit], verb: str) -> Iterator[str]:
    """A line for each file, but one for all the commands of a host."""
    for (_, holds), group in groupby(edits, key=lambda edit: (edit.file.client, edit.file.holds)):
        yield f"{os.path.commonpath([edit.file.path for edit in group])}: {verb} {holds}"


def _spending(home: Home, backend: str) -> Iterator[str]:
    settings = replace(home.config.llm, backend=backend)
    if backend == "none":
        yield 'Nothing. With no model, only rules write notes: "remember that…", and what recurs.'
        return
    where = {
        "anthropic": "the Anthropic API, billed to your key",
        "openai": settings.url or "the OpenAI API, billed to your key",
        "command": "your llm.command",
    }.get(backend, f"`{backend}`, on the plan or key that it is logged in with")
    yield f"Sessions are sent, with secrets redacted, to {where}."
    yield "That is one call for each finished session, and a few a day to tidy the notes."
    yield f"The cap is {settings.daily_calls:,} calls and {settings.daily_tokens:,} tokens a day."
    if problem := llm.problem(settings):
        yield problem


def _default_backend(clients: list[str]) -> str | None:
    return next((name for name in llm.installed_backends() if name in clients), None)


def _wants_past_sessions(home: Home, choice: str | None) -> bool:
    if choice:
        return choice != "skip"
    return not _mark(home, OFFERED_PAST_SESSIONS)


def _mark(home: Home, name: str) -> Any:
    """A dry run must not make the state file."""
    return get_mark(home, name) if home.state_file.exists() else None
