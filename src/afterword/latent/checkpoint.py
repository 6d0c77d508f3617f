"""A checkpoint's record: what it was trained with and on. Reading it needs no torch."""

import dataclasses
from contextlib import AbstractContextManager
from pathlib import Path

from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open

from afterword.home import Home
from afterword.home.errors import AfterwordError, InputError, NewerFormatError, NotFoundError, StorageError
from afterword.home.system import exclusive_lock
from afterword.latent.facts import Arm
from afterword.latent.plan import Choices, Plan
from afterword.store.vault import ledger

FORMAT = 2  # 1 had no pointer
RECORD_KEY = "afterword.latent"


class MismatchError(AfterwordError):
    """A checkpoint was trained with another encoder, model or chat template."""


class StaleError(AfterwordError):
    """A checkpoint was trained on a note that has since been forgotten."""


class Identity(BaseModel):
    """The frozen models, known by what they are and not by where they are kept."""

    encoder: str
    encoder_probe: list[float]
    """The encoder's vector for a fixed sentence."""
    model_fingerprint: str
    template: str


class Interval(BaseModel):
    """A mean with its 95% interval."""

    mean: float
    low: float
    high: float


class Verdict(BaseModel):
    """What the last evaluation found."""

    carries_information: bool
    right_minus_wrong: Interval
    questions: int
    chunks: int


class _Versioned(BaseModel):
    format: int = FORMAT


class Record(_Versioned):
    """Kept as JSON in the header of the safetensors file. It holds ids of notes, never their text."""

    plan: Plan
    identity: Identity
    note_ids: list[str] = []
    processes: int = 1
    step: int = 0
    progress: float = 0
    """From 0 to 1."""
    seconds: float = 0
    cpu_seconds: float = 0
    verdict: Verdict | None = None
    best_arm: Arm | None = None
    """What the last comparison of the arms on real notes found."""

    @property
    def arm(self) -> Arm:
        """How to answer unless told otherwise."""
        return self.best_arm or ("pure" if self.plan.design.copy else "hybrid")

    @property
    def finished(self) -> bool:
        """Whether the run reached its end."""
        return self.progress >= 1

    def forgotten(self, home: Home) -> list[str]:
        """The notes that it was trained on and that have been forgotten since."""
        if not self.note_ids:
            return []
        gone = ledger.tombstones(home)
        return sorted({note_id for note_id in self.note_ids if gone.get(note_id) == "forgotten"})


def default_checkpoint(home: Home) -> Path:
    """Where the commands look unless told otherwise."""
    return home.root / "latent" / "memory.safetensors"


def read_record(path: Path) -> Record:
    """The record of the checkpoint at `path`."""
    if not path.is_file():
        raise NotFoundError(f"There is no checkpoint at {path}; make one with `afterword latent train`.")
    try:
        with safe_open(path, "numpy") as file:
            text = (file.metadata() or {})[RECORD_KEY]
        if _Versioned.model_validate_json(text).format > FORMAT:
            raise NewerFormatError(path)
        return Record.model_validate_json(text)
    except (SafetensorError, KeyError, ValidationError) as error:
        raise damaged(path) from error


def read_usable_record(home: Home, path: Path) -> Record:
    """The record, unless the weights may still hold something that was forgotten."""
    record = read_record(path)
    if forgotten := record.forgotten(home):
        raise StaleError(
            f"{path} is stale, because it was trained on a note that is now forgotten ({forgotten[0]}); "
            "delete it, or replace it with `afterword latent train --replace`."
        )
    return record


def plan_to_start(home: Home, path: Path, choices: Choices, *, replace: bool) -> tuple[Plan, bool]:
    """The plan to train by, and whether it resumes a run at `path`. Only `replace` discards work."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; give the checkpoint a file's name.")
    if replace or not path.exists():
        return choices.applied_to(Plan()), False
    record = read_usable_record(home, path)
    if record.finished:
        raise InputError(f"{path} is fully trained; pass --replace to start again, or another --checkpoint.")
    if record.format == 1:  # its preset had no pointer then
        choices = dataclasses.replace(choices, without=(*choices.without, "copy"))
    if choices.applied_to(record.plan) != record.plan:
        raise InputError(
            f"{path} holds a stopped run with other options; leave them out to go on, or pass --replace."
        )
    return record.plan, True


def writing_lock(path: Path) -> AbstractContextManager[bool]:
    """Try once to become the only writer of a checkpoint."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    return exclusive_lock(path.with_name(f".{path.name}.lock"), 0)


def damaged(path: Path) -> StorageError:
    """The error for a file that cannot be read as a checkpoint."""
    return StorageError(
        f"{path} is damaged or is no Afterword checkpoint; make one with `afterword latent train --replace`."
    )
