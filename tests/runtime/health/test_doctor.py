"""Break each stage in turn, and the doctor names it."""

import json
import shutil
import time

import pytest

from afterword import Memory
from afterword.home import Home
from afterword.home.config import set_config
from afterword.hosts.registry import HOSTS
from afterword.hosts.wiring import plan_setup
from afterword.models import llm
from afterword.models.llm.testing import Failure, FakeModel
from afterword.runtime.health.checks import run_checks
from afterword.runtime.schedule import spooled
from afterword.store import recall_log
from afterword.store.vault import journal
from afterword.store.vault.folders import add_folder
from tests.rig import overwrite_with_junk, wait_for, write_transcript

TALK = "We chose Postgres over MongoDB for orders, because refunds need transactions across tables."


@pytest.fixture(autouse=True)
def wired(rig, home):
    for edit in plan_setup(home, ["claude", "gemini"]):
        edit.apply(home)
    Memory().remember("The staging database is wiped every Sunday night.")


def broken(canary=False):
    return {check.stage: check for check in run_checks(Home(), canary=canary) if not check.ok}


def test_a_sound_home_passes_and_the_canary_leaves_no_trace(rig, home, cli):
    report = json.loads(cli("doctor", "--json").stdout)
    assert [check["detail"].split()[0] for check in report["checks"] if check["stage"] == "hook"] == [
        "claude",
        "gemini",
    ]
    assert not any("canary" in path.read_text() for path in home.vault.glob("*.md"))
    assert len(journal.entries(home)) == 1 and recall_log.entries(home) == [] and not spooled(home)
    assert not any("canary" in hit.note.title for hit in Memory().search("canary"))
    assert rig.processes() == []


def lose_folder(home):
    (folder := home.root.parent / "docs").mkdir()
    add_folder(home, folder)
    folder.rmdir()


def switch_hooks_off(home):
    settings = json.loads(HOSTS["claude"].hooks_file.read_text())
    HOSTS["claude"].hooks_file.write_text(json.dumps(settings | {"disableAllHooks": True}))


def strand_an_event(home):
    home.spool.mkdir(exist_ok=True)
    (home.spool / f"{time.time_ns() - 7200 * 10**9}-0.json").write_text("{}")


@pytest.mark.parametrize(
    ("stage", "damage", "words"),
    [
        ("config", lambda home: overwrite_with_junk(home.config_file), "not valid TOML"),
        ("state", lambda home: overwrite_with_junk(*home.root.glob("state.db*")), "state.db"),
        ("vault", lambda home: set_config(home.config_file, "vault.path", "/no/such/disk"), "missing"),
        ("model", lambda home: set_config(home.config_file, "encoder.model", "nobody/nothing"), "nobody"),
        ("index", lambda home: overwrite_with_junk(*home.index.rglob("*")), "index"),
        ("folders", lose_folder, "docs is missing"),
        ("hosts", switch_hooks_off, "disableAllHooks"),
        ("queue", strand_an_event, "2 hours ago"),
        ("llm", lambda home: set_config(home.config_file, "llm.backend", "command"), "llm.command"),
    ],
)
def test_a_broken_stage_is_named(home, stage, damage, words):
    damage(home)
    faults = broken()
    assert list(faults) == [stage] and words in faults[stage].detail


def test_a_missing_model_is_mentioned_at_session_start_and_not_downloaded(rig, home):
    set_config(home.config_file, "encoder.model", "nobody/nothing")
    rig.start_service()
    wait_for(lambda: "keywords alone" in rig.fire("SessionStart", source="startup").get("systemMessage", ""))
    assert "Sunday" in rig.ask("when is the staging database wiped?")
    set_config(home.config_file, "encoder.model", "none")
    assert broken() == {}


def test_a_hook_that_answers_nothing_is_named(home, cli):
    shutil.rmtree(home.root / "bin")
    assert "Broken: hook" in cli("doctor", status=1).stdout


def test_a_login_failure_is_told_once_and_shown_until_it_is_mended(rig, home, cli, tmp_path):
    with FakeModel(home) as model:
        model.replies, model.default = [Failure(401, "Not logged in")], {"lessons": []}
        rig.start_service()
        rig.end_session(write_transcript(tmp_path / "monday.jsonl", TALK, TALK))
        assert "log" in wait_for(lambda: broken().get("llm")).detail.lower()
        told = [rig.fire("SessionStart", source="startup").get("systemMessage", "") for _ in range(2)]
        assert ["queued" in message for message in told] == [True, False]
        assert json.loads(cli("status", "--json").stdout)["capture"]["waiting"] == 1
        cli("capture")
        assert broken() == {}
        assert f"{model.tokens:,} of" in cli("status").stdout and llm.spend(home)[0].tokens == model.tokens
