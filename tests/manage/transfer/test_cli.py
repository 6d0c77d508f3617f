"""`import`, `distil` and `export` as a user runs them."""

import json
import re

from afterword.home.config import set_config
from afterword.learn.capture import status
from afterword.models.llm.testing import FakeModel
from tests.manage.transfer.exports import chatgpt, claude, mem0


def test_import_reports_and_names_a_project(cli, write, make_repository, notes):
    path = write("memories.json", [mem0("m1", "Prefers stoneware."), mem0("m2", " ")])
    assert "not a folder of a git repository" in cli("import", path, "--project", "nowhere", status=1).stderr
    printed = cli("import", path, "--project", make_repository()).stdout
    assert "Notes: 1 added.\nSkipped: 1.\n  memories.json, memory 2 (m2): it has no text" in printed
    assert notes()["ana: Prefers stoneware"].project == "github.com/acme/shop"
    cli("undo", re.search(r"afterword undo (\S+)`", printed)[1])
    assert not notes()
    assert "does not exist" in cli("import", "missing.zip", status=1).stderr


def test_distilling_shows_its_estimate_asks_and_keeps_to_half_the_cap(cli, bring, home):
    bring([chatgpt(f"c{number}") for number in range(3)] + [claude()])
    set_config(home.config_file, "llm.daily_calls", 4)
    with FakeModel(home) as model:
        model.default = {"lessons": []}
        asked = cli("distil", "--from", "chatgpt", status=1)
        assert re.search(r"about 3 model calls and [\d,]+ tokens, over 2 days", asked.stdout)
        assert "pass --yes" in asked.stderr
        assert json.loads(cli("distil", "-n", "1", "--dry-run", "--json").stdout)["estimate"]["calls"] == 1
        assert (model.prompts, status(home).waiting) == ([], 0)
        assert "1 still queued" in cli("distil", "--from", "chatgpt", "--yes").stdout
    assert (len(model.prompts), status(home).waiting) == (2, 1)


def test_without_a_model_distilling_runs_the_rules_once(cli, bring, notes):
    bring([chatgpt(texts=["Remember that the kiln needs a new element every spring.", "Noted."])])
    assert "at no cost" in cli("distil", "--yes").stdout
    assert [note.sources[0].session for note in notes().values()] == ["chatgpt/c1"]
    assert "No archived session has anything new" in cli("distil").stdout


def test_export_restores_on_another_machine_only_when_the_user_says_so(cli, tmp_path, monkeypatch):
    cli("remember", "Die Glasur reißt über 1.200 °C.", "--guard", "kiln open")
    path = json.loads(cli("export", "--json").stdout)["path"]
    assert "pass --yes" in cli("export", path, status=1).stderr
    lines = cli("export", "--notes").stdout
    monkeypatch.setenv("AFTERWORD_HOME", str(tmp_path / "other"))
    assert "Is this export your own?" in cli("import", path, status=1).stderr
    assert "restored only from its own zip" in cli("import", tmp_path / "Zoë O'Neil", status=1).stderr
    cli("import", path, "--yes")
    (found,) = json.loads(cli("search", "Glasur", "--json").stdout)["notes"]
    note = json.loads(lines)
    assert (note["id"], note["guard"], note["body"]) == (
        found["id"],
        ["kiln open"],
        "Die Glasur reißt über 1.200 °C.",
    )
    assert cli("export", "--notes").stdout == lines
