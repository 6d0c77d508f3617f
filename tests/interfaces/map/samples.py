"""Notes and vectors with known topics."""

import tomllib
from pathlib import Path

import numpy as np

from afterword.store.vault.changes import Add
from afterword.store.vault.note import Draft
from afterword.store.vault.store import Vault

TOPICS = {
    topic: [Draft(type=kind, title=title, body=body) for kind, title, body in notes]
    for topic, notes in tomllib.loads(Path(__file__).with_name("notes.toml").read_text("utf-8")).items()
}
DRAFTS = [draft for drafts in TOPICS.values() for draft in drafts]
TOPIC_OF = {draft.title: topic for topic, drafts in TOPICS.items() for draft in drafts}


def add_notes(home, drafts):
    return [Vault(home).apply(Add(draft), actor="cli").id for draft in drafts]


def use_no_encoder(home):
    home.require_writable()
    home.config_file.write_text('[encoder]\nmodel = "none"\n')


def clustered(count, topics):
    """Unit vectors around a few centres, and the topic of each."""
    random = np.random.default_rng(1)
    labels = np.arange(count) % topics
    vectors = random.normal(size=(topics, 32))[labels] + 0.5 * random.normal(size=(count, 32))
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32), labels


def beside_their_own(positions, labels):
    """The share of dots whose closest dot has the same label."""
    gaps = np.linalg.norm(positions[:, None] - positions, axis=2)
    np.fill_diagonal(gaps, np.inf)
    labels = np.array(labels)
    return (labels[gaps.argmin(axis=1)] == labels).mean()
