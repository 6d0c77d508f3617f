import json
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest
from pydantic import BaseModel

from afterword.models import llm
from tests.e2e.machine import HOSTS, Machine, text_of
from tests.models.llm.asking import ask_with
from tests.rig import wait_for

ASK = """
import sys
from pydantic import BaseModel
from afterword import llm
from afterword.home import Home
from afterword.home.config import set_config

class Colour(BaseModel):
    name: str

home = Home()
for name, value in zip(["backend", "model", "command", "timeout_seconds"], [*sys.argv[1:], 150]):
    set_config(home.config_file, f"llm.{name}", value)
try:
    print(llm.ask(home, "Answer in one word.", sys.stdin.read(), Colour, "test").name)
except llm.UnavailableError as error:
    print(error.kind)
"""


class Colour(BaseModel):
    name: str


def complete(command, **settings):
    return ask_with(Colour, "$(id)", backend="command", command=command, **settings)


def is_gone(pid_file):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(int(pid_file.read_text())).status() == psutil.STATUS_ZOMBIE
    return True


def test_a_command_gets_the_prompt_as_text_and_is_marked_as_ours(tmp_path):
    answer = complete(f"""cat > {tmp_path}/prompt; printf '{{"name": "%s"}}' "$AFTERWORD_INTERNAL" """)
    assert answer.name == "1"
    prompt = (tmp_path / "prompt").read_text()
    assert prompt.startswith("Be brief.")
    assert prompt.endswith("$(id)")


def test_a_failing_command_is_quoted():
    with pytest.raises(llm.UnavailableError, match="usage limit reached") as caught:
        complete("echo usage limit reached >&2; exit 3")
    assert caught.value.kind == "quota"


def test_a_command_that_hangs_is_ended_with_all_that_it_started(tmp_path):
    with pytest.raises(llm.UnavailableError, match="no answer in 1 s"):
        complete(f"sleep 60 & echo $! > {tmp_path}/pid; wait", timeout_seconds=1)
    assert wait_for(lambda: is_gone(tmp_path / "pid"), 10)


def test_a_command_does_not_outlive_a_killed_caller(tmp_path):
    command = f"sleep 60 & echo $! > {tmp_path}/new; mv {tmp_path}/new {tmp_path}/pid; wait"
    with subprocess.Popen(
        [sys.executable, "-c", ASK, "command", "", command], stdin=subprocess.DEVNULL
    ) as caller:
        wait_for((tmp_path / "pid").exists)
        caller.kill()
    assert wait_for(lambda: is_gone(tmp_path / "pid"), 10)


@pytest.fixture
def machine(isolated, make_repository):
    with Machine(isolated, make_repository()) as running:
        yield running


def ask_through(machine, host, prompt):
    model = "gemini-2.5-flash" if host == "gemini" else ""
    done = machine.execute(sys.executable, "-c", ASK, host, model, "", stdin=prompt)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.mark.hosts
@pytest.mark.parametrize("host", HOSTS)
def test_a_real_cli_answers_in_one_request_with_no_hook_attachment_or_saved_session(machine, host, tmp_path):
    (tmp_path / "private.txt").write_text("PRIVATE-CONTENT")
    event = "BeforeAgent" if host == "gemini" else "UserPromptSubmit"
    hooks = {"hooks": {event: [{"hooks": [{"type": "command", "command": f"touch {tmp_path}/fired"}]}]}}
    file = machine.user / (".codex/hooks.json" if host == "codex" else f".{host}/settings.json")
    file.write_text(json.dumps(json.loads(file.read_text() if file.exists() else "{}") | hooks))
    structured = {"tool": "StructuredOutput", "input": {"name": "red"}}
    machine.script(
        [{"when": "one word", **(structured if host == "claude" else {"text": '{"name": "red"}'})}]
    )

    assert (
        ask_through(machine, host, f"/help me with the zanzibar colour in @{tmp_path}/private.txt") == "red"
    )

    (request,) = machine.requests()
    assert "zanzibar" in text_of(request)
    assert "PRIVATE-CONTENT" not in text_of(request)
    assert not (tmp_path / "fired").exists()
    assert not [
        path for path in machine.user.rglob("*") if path.is_file() and b"zanzibar" in path.read_bytes()
    ]


@pytest.mark.hosts
@pytest.mark.parametrize("host", HOSTS)
def test_a_real_cli_that_is_refused_is_a_login_error(machine, host):
    error = {"type": "authentication_error", "code": 401, "message": "no"}
    machine.script([{"when": "one word", "status": 401, "error": error, "repeat": True}])
    assert ask_through(machine, host, "Which colour?") == "login"


@pytest.mark.hosts
def test_a_failed_gemini_call_leaves_no_report_with_the_prompt(machine, tmp_path):
    machine.script([{"when": "one word", "status": 400, "error": {"code": 400, "message": "no"}}])
    (tmp_path / "temporary").mkdir()
    command = ["env", f"TMPDIR={tmp_path}/temporary", sys.executable, "-c", ASK, "gemini", "gemini-2.5-flash"]
    assert machine.execute(*command, "", stdin="Which colour?").stdout == "setup\n"
    assert not list((tmp_path / "temporary").rglob("gemini-client-error*"))


@pytest.mark.hosts
@pytest.mark.parametrize(
    ("host", "seen", "copied"),
    [
        ("gemini", r"\@scope $path", r"\@scope $path"),
        ("codex", "@scope $\u2060path", r"@scope $\u2060path"),
    ],
)
def test_what_was_escaped_for_a_cli_comes_back_as_it_was(machine, host, seen, copied):
    machine.script([{"when": "one word", "text": f'{{"name": "{copied}"}}'}])
    assert ask_through(machine, host, "@scope $path") == "@scope $path"
    assert json.dumps(seen)[1:-1] in json.dumps(machine.requests())
