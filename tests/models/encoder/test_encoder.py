"""Our graphs against `transformers`, and what happens when a model's files are not whole."""

import hashlib
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from afterword.home.settings.recall import DEFAULT_ENCODER, EncoderSettings
from afterword.models.encoder import download
from afterword.models.encoder.encoder import Encoder, load_encoder
from afterword.models.encoder.models import MANIFEST, SKIMMING_GRAPH, ModelError, model_folder, model_problem
from afterword.models.encoder.prepare import prepare_encoder, prepare_reranker
from afterword.models.encoder.probes import BACKGROUND
from afterword.models.encoder.reranker import Reranker

SMALL = "sentence-transformers/all-MiniLM-L6-v2"
CROSS = "cross-encoder/ms-marco-MiniLM-L6-v2"
# The long one reaches past ModernBERT's local window.
TEXTS = [*BACKGROUND[:6], *BACKGROUND[-2:], "ok", " ".join(BACKGROUND[:14])]


def cosines(ours, theirs):
    return np.sum(ours * theirs, axis=1) / np.linalg.norm(theirs, axis=1)


@pytest.mark.latent
@pytest.mark.parametrize("name", [DEFAULT_ENCODER, SMALL])
def test_our_graph_agrees_with_transformers(name):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    settings = EncoderSettings(model=name)
    pooling, source = prepare_encoder(settings).pooling, download.fetch(settings)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=str(source / "tokenizer.json"))
    model = transformers.AutoModel.from_pretrained(source, dtype=torch.float32)
    with torch.no_grad():
        states = [model(torch.tensor([tokenizer.encode(text)])).last_hidden_state[0] for text in TEXTS]
    theirs = np.stack([each[0] if pooling == "cls" else each.mean(0) for each in states])
    assert cosines(load_encoder(settings).encode(TEXTS), theirs).min() >= 0.99


def test_two_cores_give_the_same_vectors_to_several_callers_at_once(monkeypatch):
    alone = load_encoder(prepare_encoder().settings).encode(TEXTS)
    monkeypatch.setattr(Encoder, "threads", 2)
    with ThreadPoolExecutor(3) as pool:
        for shared in pool.map(Encoder(prepare_encoder()).encode, [TEXTS] * 3):
            assert cosines(shared, alone).min() > 0.999


def test_a_skimmed_text_stays_near_its_whole_vector():
    encoder = Encoder(prepare_encoder())
    texts = [" ".join([text, *BACKGROUND[:2]]) for text in BACKGROUND[2:10]]
    alike = np.stack([encoder.skim(text).vector for text in texts]) @ encoder.encode(texts).T
    assert alike.argmax(axis=1).tolist() == list(range(len(texts)))
    assert 0.95 < alike.diagonal().min() < alike.diagonal().max() < 0.999
    assert encoder.skim("").vector @ encoder.embed("").vector > 0.99
    assert encoder.skim(texts[0]).tokens == encoder.embed(texts[0]).tokens


def test_a_model_prepared_without_skimming_works_offline_and_gains_it_later(tmp_path, monkeypatch):
    prepared, source = prepare_encoder(), download.fetch(EncoderSettings())
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    folder = shutil.copytree(prepared.folder, model_folder(EncoderSettings()))
    (folder / SKIMMING_GRAPH).unlink()
    manifest = json.loads((folder / MANIFEST).read_bytes())
    del manifest["files"][SKIMMING_GRAPH]
    (folder / MANIFEST).write_text(json.dumps(manifest))

    def offline(settings):
        raise ModelError("no network")

    monkeypatch.setattr(download, "fetch", offline)
    encoder = Encoder(prepare_encoder(skimming=True))
    assert (encoder.skim(TEXTS[-1]).vector == encoder.embed(TEXTS[-1]).vector).all()
    monkeypatch.setattr(download, "fetch", lambda settings: source)
    assert SKIMMING_GRAPH not in prepare_encoder().files
    assert SKIMMING_GRAPH in prepare_encoder(skimming=True).files
    assert prepare_encoder().id == prepared.id


def test_the_cross_encoder_prefers_the_answer():
    reranker = Reranker(prepare_reranker(CROSS))
    scores = [
        reranker.score("How long are backups kept?", text) for text in ("Backups stay 30 days.", TEXTS[0])
    ]
    assert scores[0] > 0 > scores[1]


@pytest.fixture
def local(tmp_path, monkeypatch):
    """Settings for a copy of a small model in a folder, with a cache of its own."""
    folder = shutil.copytree(download.fetch(EncoderSettings(model=SMALL)), tmp_path / "model")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return EncoderSettings(model=str(folder))


def test_cut_off_weights_are_refused(local, tmp_path):
    with (tmp_path / "model/model.safetensors").open("r+b") as file:
        file.truncate(30_000_000)
    with pytest.raises(ModelError, match="cut short"):
        prepare_encoder(local)
    assert not model_folder(local).exists()


def test_weights_of_the_right_size_that_hold_nothing_are_refused(local, tmp_path):
    weights = tmp_path / "model/model.safetensors"
    size = weights.stat().st_size
    with weights.open("r+b") as file:
        file.truncate(1_000_000)
        file.truncate(size)
    with pytest.raises(ModelError, match="ranks known sentences wrongly"):
        prepare_encoder(local)


def test_a_damaged_prepared_model_is_named_and_repaired(local):
    graph = prepare_encoder(local).folder / "graph.onnx"
    with graph.open("r+b") as file:
        file.seek(5_000_000)
        file.write(b"rot")
    assert "graph.onnx has changed" in model_problem(local)
    graph.write_bytes(b"short")
    with pytest.raises(ModelError, match=r"graph\.onnx is missing or cut short"):
        load_encoder(local)
    assert Encoder(prepare_encoder(local)).encode(["whole again"]).shape == (1, 384)


def test_a_file_in_the_hubs_cache_is_checked_against_its_own_hash(tmp_path):
    stored, blob = tmp_path / ("a" * 64), tmp_path / hashlib.sha256(b"weights").hexdigest()
    stored.write_bytes(b"weights")
    blob.symlink_to(stored)
    (tmp_path / "model.safetensors").symlink_to(blob)
    (tmp_path / "config.json").touch()
    (tmp_path / "tokenizer.json").touch()
    assert download.fetch(EncoderSettings(model=str(tmp_path))) == tmp_path
    stored.write_bytes(b"weighed")
    with pytest.raises(ModelError, match="arrived damaged"):
        download.fetch(EncoderSettings(model=str(tmp_path)))


def test_telemetry_is_off_before_onnx_runtime_loads(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    script = "import os, sys, afterword.models.encoder\n"
    script += "print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1 False\n"


def test_a_folder_without_a_model_is_explained(tmp_path):
    with pytest.raises(ModelError, match=r"has no config\.json"):
        prepare_encoder(EncoderSettings(model=str(tmp_path)))


def test_a_ready_onnx_file_gives_the_same_vectors():
    ready = EncoderSettings(model="Xenova/all-MiniLM-L6-v2", onnx_file="onnx/model.onnx")
    built = EncoderSettings(model=SMALL)
    first, second = (Encoder(prepare_encoder(each)).encode(TEXTS) for each in (ready, built))
    assert cosines(first, second).min() >= 0.99
