"""The agents in examples/, run as a user would, against scripted models."""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from afterword import Memory
from afterword.models.llm.testing import FakeModel
from tests.e2e.mock_model import MockModel

EXAMPLES = Path(__file__).parents[1] / "examples"


def run(name, *arguments, stdin="", **environment):
    command = [sys.executable, EXAMPLES / name, *arguments]
    done = subprocess.run(command, input=stdin, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(autouse=True)
def keywords_only(cli):
    cli("config", "set", "encoder.model", "none")


def test_the_chat_agent_is_told_in_one_run_what_it_learned_in_another():
    with FakeModel() as model:
        model.replies = ["Noted.", "With flyctl."]
        server = {"CHAT_URL": model.settings.url, "CHAT_MODEL": "any"}
        first = run(
            "chat_agent.py", stdin="Remember that the billing service deploys with flyctl.\n", **server
        )
        second = run("chat_agent.py", stdin="How does the billing service deploy?\n", **server)
    assert first.startswith("Noted.\n[add] ")
    assert second == "With flyctl.\n"
    assert "billing service deploys with flyctl" in model.prompts[1]


def test_the_memory_tool_agent_writes_a_file_that_recall_finds(tmp_path):
    create = {
        "command": "create",
        "path": "/memories/staging.txt",
        "file_text": "Staging runs Postgres 16.\n",
    }
    script = [
        {"tool": "memory", "input": {"command": "view", "path": "/memories/none.md"}},
        {"tool": "memory", "input": create},
        {"text": "Saved."},
    ]
    with MockModel([{**step, "when": "messages"} for step in script], tmp_path / "requests.jsonl") as model:
        threading.Thread(target=model.serve_forever, args=(0.01,), daemon=True).start()
        printed = run(
            "memory_tool_agent.py", "Note it.", ANTHROPIC_BASE_URL=model.url, ANTHROPIC_API_KEY="dummy"
        )
        model.shutdown()
    first, *later = (
        json.loads(line)["body"] for line in (tmp_path / "requests.jsonl").read_text().splitlines()
    )
    missing, created = (request["messages"][-1]["content"][0] for request in later)
    assert printed == "Saved.\n"
    assert first["tools"] == [{"type": "memory_20250818", "name": "memory"}]
    assert missing["is_error"]
    assert missing["content"] == "The path /memories/none.md does not exist. Please provide a valid path."
    assert created["content"] == "File created successfully at: /memories/staging.txt"
    assert "Postgres 16" in Memory().context("Which Postgres version does staging run?")
