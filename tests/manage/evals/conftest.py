import json

import pytest

from afterword.home.config import set_config
from afterword.recall.opening import open_recaller

ANIMALS = [
    "aardvark",
    "bison",
    "camel",
    "dingo",
    "egret",
    "ferret",
    "gecko",
    "heron",
    "ibex",
    "jackal",
    "koala",
    "lemur",
]
PLACES = ["harbour", "quarry", "orchard", "foundry"]


@pytest.fixture
def recaller(home):
    """48 notes, each of which is found by the two words of its file name."""
    set_config(home.config_file, "encoder.model", "none")
    home.vault.mkdir(parents=True)
    for animal in ANIMALS:
        for place in PLACES:
            header = f"---\nid: {animal}-{place}\nasked_as: [never shown]\n---\n"
            text = (
                f"# The {animal} {place} job stalls\n\nRestart the {animal} {place} job with --drain-first."
            )
            (home.vault / f"{animal}-{place}.md").write_text(header + text)
    recaller = open_recaller(home)
    recaller.index.refresh()
    return recaller


@pytest.fixture
def question_file(recaller, tmp_path):
    rows = [{"prompt": f"{a} {p} job stalls", "note": f"{a}-{p}.md"} for a in ANIMALS for p in PLACES]
    path = tmp_path / "questions.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path
