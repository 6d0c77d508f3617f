"""Turning a downloaded model into a prepared folder, which appears only once it has passed its check."""

import hashlib
import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from afterword.home.settings.recall import EncoderSettings
from afterword.models.encoder import download
from afterword.models.encoder.checkpoint import Checkpoint
from afterword.models.encoder.encoder import Encoder
from afterword.models.encoder.graph import build_graph, build_skimming_graph, token_table
from afterword.models.encoder.models import (
    MANIFEST,
    MAX_TOKENS,
    SKIMMING_GRAPH,
    DamagedModelError,
    ModelError,
    PreparedModel,
    can_skim,
    file_digest,
    source_stamp,
    weights_file,
)
from afterword.models.encoder.probes import BACKGROUND
from afterword.models.encoder.reranker import Reranker


def build(settings: EncoderSettings, folder: Path, reranker: bool) -> None:
    """Fetch, convert and check a model, and put it at `folder`. The caller holds that folder's lock."""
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
    weights = source / weights_file(settings)
    pooling = _pooling(settings, source)
    if settings.onnx_file:
        shutil.copyfile(weights, draft / "graph.onnx")
    else:
        _write_graph(weights, config, pooling, draft)
    if can_skim(settings):
        skimming = build_skimming_graph(Checkpoint(weights), config)
        (draft / SKIMMING_GRAPH).write_bytes(skimming.SerializeToString())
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
        source_stamp=source_stamp(settings),
    )


def _files(folder: Path) -> dict[str, tuple[int, str]]:
    return {path.name: (path.stat().st_size, file_digest(path)) for path in folder.iterdir()}


def _write_manifest(model: PreparedModel) -> None:
    manifest = {name: value for name, value in vars(model).items() if name not in ("settings", "folder")}
    manifest["files"] = _files(model.folder)
    (model.folder / MANIFEST).write_text(json.dumps(manifest, indent=2), encoding="ascii")


def _write_graph(weights: Path, config: dict[str, Any], pooling: str, draft: Path) -> None:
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
