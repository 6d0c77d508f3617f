"""Turning a downloaded model into a prepared folder, which appears only once it has passed its check."""

import hashlib
import json
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from afterword.home.errors import BusyError
from afterword.home.files import stamp
from afterword.home.settings.recall import EncoderSettings
from afterword.home.system import exclusive_lock
from afterword.models.encoder import download
from afterword.models.encoder.models import (
    MANIFEST,
    MAX_TOKENS,
    NO_MODEL,
    DamagedModelError,
    ModelError,
    PreparedModel,
    file_digest,
    model_folder,
    prepared_model,
)
from afterword.models.encoder.probes import BACKGROUND

_DOWNLOAD_SECONDS = 1800


def prepare(settings: EncoderSettings, *, reranker: bool) -> PreparedModel:
    """The prepared model, made now unless a whole and current one exists."""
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
            _build(settings, folder, reranker)
    return prepared_model(settings)


def _current(settings: EncoderSettings) -> PreparedModel | None:
    with suppress(ModelError):
        model = prepared_model(settings, thorough=True)
        if model.source_stamp == _source_stamp(settings):
            return model
    return None


def _source_stamp(settings: EncoderSettings) -> str:
    folder = download.local_folder(settings)
    return (folder and stamp(folder / download.weights_file(settings))) or ""


def _build(settings: EncoderSettings, folder: Path, reranker: bool) -> None:
    from afterword.models.encoder.encoder import Encoder
    from afterword.models.encoder.reranker import Reranker

    source = download.fetch(settings)
    draft = folder.with_name(f"{folder.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    try:
        model = _convert(settings, source, draft)
        if reranker:
            Reranker(model)
        else:
            np.save(draft / "centre.npy", Encoder(model).encode(BACKGROUND).mean(axis=0))
        _write_manifest(model)
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
    except (ValueError, KeyError, DamagedModelError) as error:
        cause = error.how if isinstance(error, DamagedModelError) else error
        raise ModelError(
            f"{settings.model} cannot be used ({cause}); choose another in the config."
        ) from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _convert(settings: EncoderSettings, source: Path, draft: Path) -> PreparedModel:
    config = json.loads((source / "config.json").read_bytes())
    weights = source / download.weights_file(settings)
    pooling = _pooling(settings, source)
    if settings.onnx_file:
        shutil.copyfile(weights, draft / "graph.onnx")
    else:
        _write_graph(weights, config, pooling, draft)
    tokenizer = json.loads((source / "tokenizer.json").read_bytes()) | {"padding": None, "truncation": None}
    (draft / "tokenizer.json").write_text(json.dumps(tokenizer, separators=(",", ":")), encoding="ascii")
    shape = [file_digest(weights), pooling, settings.query_prefix, settings.passage_prefix]
    return PreparedModel(
        settings,
        draft,
        id=f"{Path(settings.model).name}@{hashlib.sha256(json.dumps(shape).encode()).hexdigest()[:12]}",
        pooling=pooling,
        max_tokens=min(MAX_TOKENS, config.get("max_position_embeddings", MAX_TOKENS)),
        files=_files(draft),
        source_stamp=_source_stamp(settings),
    )


def _files(folder: Path) -> dict[str, tuple[int, str]]:
    return {path.name: (path.stat().st_size, file_digest(path)) for path in folder.iterdir()}


def _write_manifest(model: PreparedModel) -> None:
    manifest = {name: value for name, value in vars(model).items() if name not in ("settings", "folder")}
    manifest["files"] = _files(model.folder)
    (model.folder / MANIFEST).write_text(json.dumps(manifest, indent=2), encoding="ascii")


def _write_graph(weights: Path, config: dict[str, Any], pooling: str, draft: Path) -> None:
    from afterword.models.encoder.checkpoint import Checkpoint
    from afterword.models.encoder.graph import build_graph, token_table

    checkpoint = Checkpoint(weights)
    graph = build_graph(checkpoint, config, first_token_only=pooling == "cls")
    (draft / "graph.onnx").write_bytes(graph.SerializeToString())
    table = token_table(checkpoint)
    scales = np.maximum(np.maximum(table.max(axis=1), -table.min(axis=1)), 1e-12)[:, None] / 127
    table /= scales
    np.save(draft / "tokens.npy", np.rint(table, out=table).astype(np.int8))
    np.save(draft / "token_scales.npy", scales.astype(np.float32))


def _pooling(settings: EncoderSettings, source: Path) -> str:
    if settings.pooling != "auto":
        return settings.pooling
    file = source / download.POOLING_FILE
    chosen = json.loads(file.read_bytes()) if file.is_file() else {}
    return "cls" if chosen.get("pooling_mode_cls_token") or chosen.get("pooling_mode") == "cls" else "mean"
