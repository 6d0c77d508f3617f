"""Making sure that a model is prepared: the only way to a download."""

from collections.abc import Callable
from contextlib import suppress

from afterword.home.errors import BusyError
from afterword.home.settings.recall import EncoderSettings
from afterword.home.system import exclusive_lock
from afterword.models.encoder.models import (
    DEFAULT_SETTINGS,
    NO_MODEL,
    SKIMMING_GRAPH,
    ModelError,
    PreparedModel,
    can_skim,
    model_folder,
    prepared_model,
    source_stamp,
)

_DOWNLOAD_SECONDS = 1800


def prepare_encoder(settings: EncoderSettings = DEFAULT_SETTINGS, *, skimming: bool = False) -> PreparedModel:
    """Download, verify, convert and check the encoder, unless that has been done.

    With `skimming`, one that an earlier release prepared without that graph is prepared again.
    """
    model = _prepare(settings, reranker=False)
    if skimming and can_skim(settings) and SKIMMING_GRAPH not in model.files:
        with suppress(ModelError, BusyError, OSError):  # it still works as it is
            _build(settings, lambda: SKIMMING_GRAPH in prepared_model(settings).files, reranker=False)
            return prepared_model(settings)
    return model


def prepare_reranker(name: str) -> PreparedModel:
    """Download, verify, convert and check a cross-encoder, unless that has been done."""
    return _prepare(EncoderSettings(model=name), reranker=True)


def _prepare(settings: EncoderSettings, *, reranker: bool) -> PreparedModel:
    if settings.model == NO_MODEL:
        return prepared_model(settings)
    if model := _current(settings):
        return model
    _build(settings, lambda: _current(settings) is not None, reranker=reranker)
    return prepared_model(settings)


def _build(settings: EncoderSettings, is_done: Callable[[], bool], *, reranker: bool) -> None:
    folder = model_folder(settings)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with exclusive_lock(folder.with_name(f"{folder.name}.lock"), _DOWNLOAD_SECONDS) as acquired:
        if not acquired:
            raise BusyError(f"Another process is still downloading {settings.model}; try again later.")
        if not is_done():
            from afterword.models.encoder.build import build  # loads ONNX and the Hub's client

            build(settings, folder, reranker)


def _current(settings: EncoderSettings) -> PreparedModel | None:
    with suppress(ModelError):
        model = prepared_model(settings, thorough=True)
        if model.source_stamp == source_stamp(settings):
            return model
    return None
