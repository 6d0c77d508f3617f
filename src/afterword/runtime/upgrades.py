"""Noticing an upgrade. An install from git keeps its version number, so the files are compared."""

import os
from pathlib import Path

from afterword.home.files import stamp

_PACKAGE = Path(__file__).parents[1]


def fingerprint() -> int:
    """A number that changes, within one process, when any installed file does."""
    stamps = []
    for folder, subfolders, names in os.walk(_PACKAGE):
        subfolders[:] = [name for name in subfolders if name != "__pycache__"]
        stamps += [(folder, name, stamp(os.path.join(folder, name))) for name in names]
    return hash(frozenset(stamps))
