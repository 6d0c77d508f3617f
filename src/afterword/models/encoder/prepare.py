"""Making sure that a model is prepared: the only way to a download."""

from contextlib import suppress

from afterword.home.errors import BusyError
from afterword.home.settings.recall import EncoderSettings
from afterword.home.system import exclusive_lock
from afterword.models.encoder.models import (
    DEFAULT_SETTINGS,
    NO_MODEL,
    ModelError,
    PreparedModel,
    model_folder,
    prepared_model,
    source_stamp,
)

_DOWNLOAD_SECONDS = 1800


def prepare_encoder(settings: EncoderSettings = DEFAULT_SETTINGS) -> PreparedModel:
    """Download, verify, convert and check the encoder, unless that has been done."""
    return _prepare(settings, reranker=False)


def prepare_reranker(name: str) -> PreparedModel:
    """Download, verify, convert and check a cross-encoder, unless that has been done."""
    return _prepare(EncoderSettings(model=name), reranker=True)


def _prepare(settings: EncoderSettings, *, reranker: bool) -> PreparedModel:
    if settings.model == NO_MODEL:
        return prepared_model(settings)
    if model := _current(settings):
        return model
    folder = model_folder(settings)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with exclusive_lock(folder.with_name(f"{folder.name}.lock"), _DOWNLOAD_SECONDS) as acquired:
        if not acquired:
            raise BusyError(f"Another process is still downloading {settings.model}; try again later.")
        if _current(settings) is None:
            from afterword.models.encoder.build import build  # loads ONNX and the Hub's client

            build(settings, folder, reranker)
    return prepared_model(settings)


def _current(settings: EncoderSettings) -> PreparedModel | None:
    with suppress(ModelError):
        model = prepared_model(settings, thorough=True)
        if model.source_stamp == source_stamp(settings):
            return model
    return None
