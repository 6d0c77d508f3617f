"""What a release stored opens whole. `scripts/store_home.py` wrote these homes, each with its export."""

import json
import subprocess
from pathlib import Path

import pytest

from afterword import Memory
from afterword.manage import evals
from afterword.manage.evals.questions import load_questions
from afterword.store import incidents, recall_log
from afterword.store.archive import Archive
from afterword.store.vault import journal
from afterword.store.vault.store import Vault

STORED = sorted(Path(__file__).parent.glob("home-*.tar.xz"))


@pytest.fixture(params=STORED, ids=[path.name for path in STORED])
def unpack(request):
    def into(folder):
        folder.mkdir(mode=0o700)
        subprocess.run(["tar", "-xf", request.param, "-C", folder], check=True)

    return into


def test_there_is_a_stored_home():
    assert STORED


@pytest.mark.parametrize("way", ["in place", "from its export"])
def test_a_stored_home_opens_whole(unpack, way, home, cli, tmp_path):
    unpack(home.root if way == "in place" else tmp_path / "old")
    if way != "in place":
        cli("import", tmp_path / "old" / "export.zip", "--yes")
    assert home.config.llm.daily_calls == 7
    seeding, refunds = (Memory().search(words)[0].note for words in ("make seed", "refunds"))
    assert seeding.guard == ("make seed",) and "seed-local" in seeding.body and len(Memory().notes()) == 2
    assert (refunds.origin, refunds.sources[0].session) == ("user", "claude/monday")
    assert [turn.role for turn in Archive(home).turns("claude/monday")] == ["user", "assistant"]
    assert [question.note for question in load_questions(home)] == [seeding.id] and evals.history(home)
    assert [entry.session for entry in recall_log.entries(home, note_id=seeding.id)] == ["claude/tuesday"]
    assert home.db.execute("SELECT count(*) FROM tombstones").fetchone()[0]
    cli("undo", journal.entries(home, note=seeding.id)[0].id)
    assert "seed-local" not in Memory().get(seeding.id).body


@pytest.mark.parametrize("unpack", STORED[1:], ids=lambda path: path.name, indirect=True)
def test_a_stored_home_keeps_its_recurrences_and_checks(unpack, home):
    unpack(home.root)
    recurrence = next(each for each in incidents.recurrences(home) if each.note)
    note = Vault(home).get(recurrence.note)
    assert (recurrence.sessions, note.checks) == (2, ("run gh pr create needs --draft",))


def test_a_stored_server_keeps_its_members(unpack, home, cli):
    unpack(home.root)
    cli("server", "init")
    assert "engineering" in json.dumps(json.loads(cli("server", "user", "list", "--json").stdout))
