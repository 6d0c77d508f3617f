"""A checkpoint of each format reads its notes as it did. `scripts/store_checkpoint.py` wrote them."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from afterword.latent.checkpoint import FORMAT


def figures(answer, name):
    return {source["title"]: source[name] for source in answer["sources"]}


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_stored_checkpoint_reads_its_notes_as_it_did(number, run, home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    subprocess.run(
        ["tar", "-xf", Path(__file__).parents[1] / f"compatibility/latent-{number}.tar.xz"], check=True
    )
    shutil.copytree("home", home.root, dirs_exist_ok=True)
    then, now = (
        json.loads(Path("answer.json").read_bytes()),
        run("latent", "ask", "billing: It listens on port?", "--json"),
    )
    assert (now["prompt_tokens"], sorted(now["excerpts"])) == (
        then["prompt_tokens"],
        sorted(then["excerpts"]),
    )
    # Not every processor computes in half precision.
    assert figures(now, "attention") == pytest.approx(figures(then, "attention"), abs=0.02)
