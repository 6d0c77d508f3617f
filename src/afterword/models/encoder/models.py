"""Where prepared models are kept, and whether one is there and whole. Nothing here downloads."""

import hashlib
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from afterword.home.errors import AfterwordError
from afterword.home.files import stamp
from afterword.home.settings.recall import EncoderSettings
from afterword.home.system import cache_folder

MAX_TOKENS = 512
"""The most tokens of one text that a model reads."""
NO_MODEL = "none"
MANIFEST = "manifest.json"
SKIMMING_GRAPH = "skimming.onnx"
DEFAULT_SETTINGS = EncoderSettings()
_LAYOUT = 2  # of a prepared folder and of the graphs that we build


class ModelError(AfterwordError):
    """A local model is missing, damaged, or of a kind that cannot be run."""


class DamagedModelError(ModelError):
    """A prepared model does not work. `how` says in what way."""

    def __init__(self, settings: EncoderSettings, how: str) -> None:
        super().__init__(
            f"The model {settings.model} is damaged ({how}); run `afterword index` to repair it."
        )
        self.how = how


@dataclass(frozen=True)
class PreparedModel:
    """A folder with a graph and a tokenizer that passed their self-check."""

    settings: EncoderSettings
    folder: Path
    id: str
    """The model's name and a fingerprint of all that shapes its vectors, the same on every machine."""
    pooling: str
    max_tokens: int
    files: dict[str, tuple[int, str]]
    """The size and SHA-256 of each file."""
    source_stamp: str = ""
    """For a model in a local folder: the state of its weights when it was prepared."""


def can_skim(settings: EncoderSettings) -> bool:
    """Whether this model gets a skimming graph. What that loses was measured for the default alone."""
    return settings == DEFAULT_SETTINGS


def model_folder(settings: EncoderSettings) -> Path:
    """The place of these settings' model in the user's cache."""
    key = hashlib.sha256(json.dumps([_LAYOUT, *vars(settings).values()]).encode()).hexdigest()[:12]
    name = re.sub(r"[^\w.-]+", "-", os.path.basename(settings.model.rstrip("/")), flags=re.ASCII)
    return cache_folder() / "models" / f"{name[:60]}-{key}"


def prepared_model(settings: EncoderSettings = DEFAULT_SETTINGS, *, thorough: bool = False) -> PreparedModel:
    """The prepared model, with each file's size checked, and its content too if `thorough`."""
    if settings.model == NO_MODEL:
        raise ModelError('encoder.model is "none", so notes are found by keywords alone.')
    folder = model_folder(settings)
    try:
        model = PreparedModel(settings, folder, **json.loads((folder / MANIFEST).read_bytes()))
    except FileNotFoundError:
        raise ModelError(
            f"The model {settings.model} has not been downloaded; run `afterword index` to fetch it."
        ) from None
    except (OSError, ValueError, TypeError) as error:
        raise DamagedModelError(settings, f"{MANIFEST} cannot be read") from error
    for name, (size, digest) in model.files.items():
        path = model.folder / name
        if not path.is_file() or path.stat().st_size != size:
            raise DamagedModelError(settings, f"{name} is missing or cut short")
        if thorough and file_digest(path) != digest:
            raise DamagedModelError(settings, f"{name} has changed")
    return model


def model_problem(settings: EncoderSettings = DEFAULT_SETTINGS, *, thorough: bool = True) -> str | None:
    """Why the chosen model cannot be used, or None if it can or if none is wanted."""
    if settings.model == NO_MODEL:
        return None
    try:
        prepared_model(settings, thorough=thorough)
    except ModelError as error:
        return str(error)
    return None


def local_folder(settings: EncoderSettings) -> Path | None:
    """The model's folder, if the setting is a path and not a name on the Hub."""
    return Path(os.path.expanduser(settings.model)) if settings.model.startswith(("/", "~")) else None


def weights_file(settings: EncoderSettings) -> str:
    """The file within the model that holds its weights."""
    return settings.onnx_file or "model.safetensors"


def source_stamp(settings: EncoderSettings) -> str:
    """The state of a local model's weights, or "" for a model from the Hub."""
    folder = local_folder(settings)
    return (folder and stamp(folder / weights_file(settings))) or ""


def file_digest(path: Path) -> str:
    """A file's SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
