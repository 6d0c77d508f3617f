"""What an earlier release let through is found by `doctor`, and cleaned on request."""

import json

from afterword import Memory
from afterword.home.config import set_config
from afterword.hosts.transcripts import Turn
from afterword.manage import old_secrets
from afterword.recall.opening import open_store
from afterword.runtime.health.checks import run_checks
from afterword.store import scratch
from afterword.store.archive import Archive
from tests.learn.capture.helpers import files_holding

SECRET = "Vq7mXw2Lp9Rt4k"
SAID = f"The password for the staging database is {SECRET}."


def finding(home):
    return next(check for check in run_checks(home, canary=False) if check.stage == "secrets")


def test_old_secrets_are_found_and_leave_every_store(home, monkeypatch, cli):
    set_config(home.config_file, "encoder.model", "none")
    memory = Memory()
    memory.remember("Staging is wiped on Sundays.")
    assert not finding(home).warning
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr("afterword.text.secrets._FINDERS", ())
        note = memory.remember(SAID)
        memory.remember(f"Reports are run by hand; see [[{note.path.stem}]].")
        Archive(home).add_conversation("chat/1", [Turn(role="user", text=SAID)])
        Archive(home).add_conversation("chat/2", [Turn(role="user", text=f"I tried {SECRET} again")])
        scratch.append(home, ".", SAID)
        assert Archive(home).search("staging") and memory.search("staging password")
    assert SECRET.lower() in note.path.name
    for _ in range(2):
        assert "1 note and 1 archived session" in finding(home).detail

    done = cli("doctor", "--clean-secrets", "--json", status=1)  # no host is wired

    assert files_holding(home, SECRET) == [] and SECRET not in done.stdout + done.stderr
    assert not any(
        check["warning"] for check in json.loads(done.stdout)["checks"] if check["stage"] == "secrets"
    )
    kept = open_store(home).vault.get(note.id)
    assert "staging database is [redacted]" in kept.body
    assert f"[[{kept.path.stem}]]" in memory.search("reports by hand")[0].note.body
    assert [turn.text for turn in Archive(home).turns("chat/2")] == ["I tried [redacted] again"]


def test_a_search_that_runs_out_of_time_goes_on_later(home):
    home.vault.mkdir(parents=True)
    (home.vault / "a.md").write_text(SAID)
    assert old_secrets.find(home, seconds=-1).unread == 1
    assert old_secrets.find(home).notes == [home.vault / "a.md"]
