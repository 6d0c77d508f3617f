"""Fetching a model's files from the Hugging Face Hub into its usual cache."""

import logging
import re
import sys
from pathlib import Path

from huggingface_hub import snapshot_download
from huggingface_hub.utils.logging import set_verbosity
from huggingface_hub.utils.tqdm import disable_progress_bars

from afterword.home.settings.recall import EncoderSettings
from afterword.models.encoder.models import ModelError, file_digest, local_folder, weights_file

POOLING_FILE = "1_Pooling/config.json"


def fetch(settings: EncoderSettings) -> Path:
    """The folder that holds the model's files, each of them whole."""
    needed = ["config.json", "tokenizer.json", weights_file(settings)]
    folder = local_folder(settings)
    if folder is None:
        folder = _download(settings.model, [*needed, POOLING_FILE], again=False)
        if broken := [name for name in needed if not _is_whole(folder / name)]:
            folder = _download(settings.model, broken, again=True)
    for name in needed:
        if not (folder / name).is_file():
            raise ModelError(f"The model {settings.model} has no {name}; choose another in the config.")
        if not _is_whole(folder / name):
            raise ModelError(f"{name} of {settings.model} arrived damaged; run `afterword index` again.")
    return folder


def _download(name: str, files: list[str], *, again: bool) -> Path:
    set_verbosity(logging.ERROR)
    if not sys.stderr.isatty():
        disable_progress_bars()
    try:
        return Path(snapshot_download(name, allow_patterns=files, force_download=again))
    except Exception as error:  # each release of the hub lets different transport errors through
        cause = str(error).strip().partition("\n")[0][:160] or type(error).__name__
        raise ModelError(
            f"Could not download {name} ({cause}); check the name and network, then run `afterword index`."
        ) from error


def _is_whole(path: Path) -> bool:
    if not path.is_file():
        return False
    # The Hub's cache links each large file to its SHA-256. That may link on, to a hash of another kind.
    expected = path.readlink().name if path.is_symlink() else ""
    return not re.fullmatch(r"[0-9a-f]{64}", expected) or file_digest(path) == expected
