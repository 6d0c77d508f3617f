"""The commands, as an operator and two members type them."""

import json
import subprocess
import sys

import pytest

from afterword import Memory
from afterword.team.connection import Membership, save_membership

LESSON = "The staging database refuses connections unless you pass sslmode=require."


@pytest.fixture
def at(cli, tmp_path, monkeypatch):
    """Run a command in one machine's home."""

    def run(machine, *arguments, **how):
        monkeypatch.setenv("AFTERWORD_HOME", str(tmp_path / machine))
        return cli(*arguments, **how)

    return run


def test_a_lesson_reaches_a_colleague(at, new_database, monkeypatch):
    monkeypatch.setenv("AFTERWORD_SERVER_DATABASE_URL", new_database(migrated=False))
    at("server", "server", "init")
    ann = json.loads(at("server", "server", "user", "add", "ann", "--group", "eng", "--json").stdout)["token"]
    bob = at("server", "server", "user", "add", "bob", "--group", "eng", "--group", "ops").stdout
    command = [sys.executable, "-m", "afterword", "server", "run", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as replica:
        try:
            url = replica.stdout.readline().split()[-1]
            assert url.startswith("http://127.0.0.1:")
            at("ann", "remember", LESSON, "--audience", "eng")
            at("ann", "team", "join", url, stdin=ann)
            stopped = at("ann", "team", "sync", status=1).stderr
            assert "to eng: The staging database" in stopped and "pass --yes" in stopped
            assert at("ann", "team", "sync", "--yes").stdout == "1 note sent.\n"
            assert json.loads(at("server", "server", "merge", "--json").stdout)["moves"] == {"add": 1}
            at("bob", "team", "join", url, stdin=bob)
            assert json.loads(at("bob", "team", "sync", "--json").stdout)["pulled"] == 1
        finally:
            replica.terminate()
    (found,) = json.loads(at("bob", "recall", "staging database refuses my connection", "--json").stdout)[
        "notes"
    ]
    assert "sslmode=require" in found["excerpt"]
    assert "for a person to do" in at("bob", "team", "approve", found["id"], status=1).stderr


def test_sync_without_a_team_names_the_next_step(cli):
    assert "afterword team join URL" in cli("team", "sync", status=1).stderr


def test_only_the_server_needs_its_extra():
    script = (
        "import sys; sys.modules['sqlalchemy'] = None; import afterword.team.sync;"
        "from afterword.interfaces.cli.main import main; main()"
    )
    done = subprocess.run([sys.executable, "-c", script, "server", "init"], capture_output=True, text=True)
    assert done.returncode == 1 and "the `server` extra" in done.stderr


def test_an_audience_is_a_list_in_json(cli, home):
    save_membership(home, Membership("https://team.invalid", "token", "zoe", ("eng", "ops"), False, "one"))
    rule = cli("team", "rule", "ops", "eng", "--project", "example.com/shop", "--json")
    assert json.loads(rule.stdout)["audience"] == ["eng", "ops"]
    Memory().remember(LESSON, audience=["eng"])
    status = json.loads(cli("team", "status", "--json").stdout)
    assert status["rules"] == {"example.com/shop": ["eng", "ops"]}
    assert status["waiting"][0]["audience"] == ["eng"]
