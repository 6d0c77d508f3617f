"""`folders`, `index`, `search` and `recall`, each in a process of its own."""

import json

import pytest

from afterword.home.config import set_config
from afterword.hosts.transcripts.turn import Turn
from afterword.store.archive.store import Archive
from tests.recall.ranking.library import NOTES


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "my notes"
    folder.mkdir()
    for name, text in NOTES.items():
        (folder / f"{name}.md").write_text(text, encoding="utf-8")
    return folder


@pytest.fixture
def no_model(home):
    home.require_writable()
    set_config(home.config_file, "encoder.model", "none")


def test_add_index_search_and_recall(cli, folder):
    assert f"{len(NOTES)} notes" in cli("folders", "add", folder).stdout
    assert json.loads(cli("index", "--json").stdout)["pending"] == 0
    prompts = ["my canine makes noise after sunset", "yes", "Who painted the Sistine Chapel?"]
    lines = "".join(json.dumps({"prompt": prompt}) + "\n" for prompt in prompts)
    listed = [json.loads(line) for line in cli("search", "-n", 2, "--batch", stdin=lines).stdout.splitlines()]
    assert [len(result["notes"]) for result in listed] == [2, 2, 2]
    assert listed[0]["notes"][0].keys() == {"id", "path", "title", "type", "score", "excerpt"}
    assert listed[0]["notes"][0]["path"] == str(folder / "barking.md")
    recalled = [json.loads(line) for line in cli("recall", "--batch", stdin=lines).stdout.splitlines()]
    assert [result["verdict"] for result in recalled[1:]] == ["trivial", "nothing_close"]
    explained = cli("recall", "--explain", "why is the orders query slow?").stdout
    assert f"\n        {folder / 'index.md'}\n" in explained.partition("\n- ")[0]
    assert "cosine=" in explained and "needed" in explained


@pytest.mark.usefixtures("no_model")
def test_folders_are_listed_and_removed_and_edits_seen_without_a_service(cli, folder):
    cli("folders", "add", folder)
    (folder / "new.md").write_text("The axolotl tank is kept at 16 degrees.")
    assert str(folder / "new.md") in cli("recall", "axolotl tank").stdout
    listed = json.loads(cli("folders", "list", "--json").stdout)["folders"]
    assert listed == [{"path": str(folder), "project": None, "notes": len(NOTES) + 1, "missing": False}]
    cli("folders", "remove", folder)
    assert "no notes yet" in cli("search", "axolotl").stdout
    assert (folder / "new.md").exists()


@pytest.mark.usefixtures("no_model")
def test_a_repositorys_folder_is_searched_only_there(cli, make_repository):
    repository = make_repository()
    (repository / "notes.md").write_text("The axolotl tank")
    assert "github.com/acme/shop" in cli("folders", "add", repository).stdout
    assert "notes.md" in cli("search", "axolotl", cwd=repository).stdout
    assert "--all" in cli("search", "axolotl").stdout
    assert "notes.md" in cli("search", "--all", "axolotl").stdout


@pytest.mark.usefixtures("no_model")
def test_a_damaged_index_is_mended_by_the_next_command(cli, folder, home):
    cli("folders", "add", folder)
    (home.index / "notes.db").write_bytes(b"junk" * 5000)
    assert "barking.md" in cli("search", "barking").stdout


def test_a_model_that_cannot_be_had_leaves_keywords_working(cli, folder, home, tmp_path):
    cli("folders", "add", folder)
    set_config(home.config_file, "encoder.model", str(tmp_path))
    assert "has no config.json" in cli("index", status=1).stderr
    assert "barking.md" in cli("search", "barking").stdout


@pytest.mark.usefixtures("no_model")
def test_bad_input_is_explained(cli, tmp_path):
    assert "not a folder" in cli("folders", "add", tmp_path / "nowhere", status=1).stderr
    assert "--batch" in cli("search", status=2).stderr
    assert '"prompt"' in cli("recall", "--batch", stdin='{"text": "x"}\n', status=1).stderr


def test_transcripts_are_searched_on_request(cli, home):
    turns = [Turn(role="user", text="Why does the axolotl pump rattle?", number=1)]
    Archive(home).add_conversation("chat/one", turns)
    (turn,) = json.loads(cli("search", "--transcripts", "--json", "pump").stdout)["turns"]
    assert (turn["session"], turn["excerpt"]) == ("chat/one", turns[0].text)
