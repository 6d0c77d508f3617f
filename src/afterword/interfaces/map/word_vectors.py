"""Vectors made from words alone, for when the encoder is missing or has not read the notes yet.

This is latent semantic analysis: TF-IDF, reduced by a randomised SVD.
"""

from array import array
from collections import Counter
from collections.abc import Iterable

import numpy as np

from afterword.interfaces.map.neighbours import Floats, Ints, Report
from afterword.interfaces.map.words import COMMON_WORDS
from afterword.store.vault.note import Draft
from afterword.text.terms import terms

_DIMENSIONS = 160
_BODY_CHARACTERS = 1_500


def word_vectors(notes: Iterable[Draft], report: Report) -> Floats:
    """A unit vector for each note. They can be compared only with others from the same call."""
    count, rows, columns, weights = _tf_idf(notes)
    words = int(columns.max(initial=0)) + 1
    random = np.random.default_rng(0)
    # Having fewer dimensions than notes is what brings together notes whose words only occur together.
    rank = min(count, max(8, count // 4), _DIMENSIONS)
    basis = random.normal(size=(count, min(count, rank + 10))).astype(np.float32)
    for done in (0.4, 0.8):
        by_word = _product(columns, rows, weights, basis, words)
        basis = np.linalg.qr(_product(rows, columns, weights, by_word, count))[0]
        report(done)
    by_word = _product(columns, rows, weights, basis, words)
    strengths, axes = np.linalg.eigh(by_word.T @ by_word)
    vectors = np.zeros((count, _DIMENSIONS), np.float32)
    vectors[:, :rank] = basis @ (axes * np.sqrt(np.maximum(strengths, 0)))[:, -rank:]
    # The noise gives a direction to a note that shares no word with another.
    vectors += random.normal(0, 1e-4, vectors.shape)
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)


def _tf_idf(notes: Iterable[Draft]) -> tuple[int, Ints, Ints, Floats]:
    """The number of notes, and the row, column and value of each cell of a matrix of notes by words."""
    common = set(terms(" ".join(COMMON_WORDS)))
    numbers: dict[str, int] = {}
    lengths, found, counts = [], array("q"), array("f")
    for note in notes:
        text = "\n".join([note.title, note.title, note.description, note.body[:_BODY_CHARACTERS]])
        counted = Counter(term for term in terms(text) if term not in common)
        lengths.append(len(counted))
        found.extend(numbers.setdefault(term, len(numbers)) for term in counted)
        counts.extend(counted.values())
    rows, columns = np.repeat(np.arange(len(lengths)), lengths), np.array(found, np.int64)
    notes_with = np.bincount(columns)[columns]
    weights = (1 + np.log(counts)) * np.log((len(lengths) + 1) / notes_with)
    weights /= np.sqrt(np.bincount(rows, weights * weights))[rows]
    shared = notes_with > 1
    columns = np.unique(columns[shared], return_inverse=True)[1]
    return len(lengths), rows[shared], columns, weights[shared].astype(np.float32)


def _product(rows: Ints, columns: Ints, values: Floats, dense: Floats, height: int) -> Floats:
    """A sparse matrix times a dense one."""
    lines = np.ascontiguousarray(dense.T)
    return np.array([np.bincount(rows, values * line[columns], height) for line in lines], np.float32).T
