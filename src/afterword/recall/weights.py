"""The ranker's weights: those that ship, or those fitted to this vault."""

import json
from pathlib import Path

from afterword.home import Home

Weights = dict[str, float]


def save_weights(home: Home, weights: Weights) -> None:
    """Use these weights in this home from now on."""
    _file(home).write_text(json.dumps(weights))


def reset_weights(home: Home) -> None:
    """Go back to the weights that ship."""
    _file(home).unlink(missing_ok=True)


def _file(home: Home) -> Path:
    return home.root / "ranker.json"
