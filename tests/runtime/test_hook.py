"""Whatever is broken, the hook exits 0 in time with valid output or none. `Rig.send` asserts that."""

import json
import os
import shutil
import signal
import subprocess
import sys

import psutil
import pytest

from afterword import Memory
from afterword.home.notices import faults
from afterword.home.system import INTERNAL_MARKER
from afterword.hosts.registry import HOSTS
from afterword.runtime import control, fallback, hook
from afterword.runtime.schedule import spooled
from afterword.store.archive import Archive
from tests.rig import HOST_TIMEOUT, overwrite_with_junk, wait_for, write_transcript

LESSON = "The staging database is wiped every Sunday night, so keep no fixtures in it."
QUESTION = "why is the staging database wiped on Sunday night?"
COMMAND = {"tool_name": "Bash", "tool_input": {"command": "make"}, "error": "Exit code 2\nENOSPC"}


@pytest.fixture(autouse=True)
def lesson(rig):
    return Memory().remember(LESSON)


def fire_every_event(rig, before=""):
    for event in HOSTS["claude"].events:
        rig.send(event, rig.payload(event, prompt=QUESTION, **COMMAND), before)


def test_a_prompt_gets_the_note_and_the_person_its_title(rig, lesson):
    rig.start_service()
    reply = rig.fire("UserPromptSubmit", prompt=QUESTION)
    assert LESSON in reply["hookSpecificOutput"]["additionalContext"]
    assert str(lesson.path) in reply["hookSpecificOutput"]["additionalContext"]
    assert "staging database" in reply["systemMessage"] and "\n" not in reply["systemMessage"]


def test_with_no_service_keywords_answer_and_a_service_starts(rig, home):
    reply = fallback.answer(str(home.root), "claude", rig.payload("UserPromptSubmit", prompt=QUESTION))
    assert LESSON in json.loads(reply)["hookSpecificOutput"]["additionalContext"]
    assert control.running(home)["service"]


@pytest.mark.parametrize("has_service", [False, True])
def test_bad_payloads(rig, home, has_service):
    if has_service:
        rig.start_service()
    event = "UserPromptSubmit"
    for payload in (
        b"",
        b"[]",
        b"\xff\xfe\x00{",
        b"[" * 100_000,
        rig.payload(event, prompt=["not", "text"], cwd=7),
        rig.payload(event, prompt="a\ud83d b", cwd="/no\0where"),
        rig.payload(event, prompt="café BAD").replace(b"BAD", b"\xff\xc3"),
        rig.payload(event, prompt="staging " * 625_000),
    ):
        rig.send(event, payload)
    assert faults(home) == {}


def test_any_script_survives_a_narrow_locale(rig):
    text = "Hóa đơn được đánh số theo khách hàng 🧾"
    Memory().remember(text)
    rig.start_service()
    payload = json.dumps(json.loads(rig.payload("UserPromptSubmit", prompt=text)), ensure_ascii=False)
    reply = rig.send("UserPromptSubmit", payload.encode(), "LC_ALL=C PYTHONIOENCODING=cp1252 ")
    assert text in reply["hookSpecificOutput"]["additionalContext"]


def test_a_hung_service_is_passed_over_and_later_replaced(rig, home):
    hung = rig.start_service()
    hung.send_signal(signal.SIGSTOP)
    rig.ask(QUESTION)
    rig.fire("Stop")
    assert hung.is_running()
    os.utime(control.heartbeat(home), (0, 0))
    wait_for(lambda: LESSON in rig.ask(QUESTION) and control.running(home)["service"] not in (None, hung.pid))


def test_locks_held_by_a_stalled_worker_hold_up_no_prompt(rig, home):
    rig.start_service()
    with home.lock("index"), home.lock("vault"):
        assert LESSON in rig.ask(QUESTION)
        with home.transaction():
            fire_every_event(rig)


def test_an_index_full_of_junk_is_rebuilt(rig, home):
    overwrite_with_junk(*home.index.rglob("*"))
    fire_every_event(rig)
    wait_for(lambda: LESSON in rig.ask(QUESTION))


@pytest.mark.parametrize("name", ["state.db", "config.toml"])
def test_a_corrupt_file_is_named_at_session_start(rig, home, name):
    overwrite_with_junk(*home.root.glob(f"{name}*"))
    fire_every_event(rig)
    wait_for(lambda: name in rig.fire("SessionStart", source="startup").get("systemMessage", ""))


def test_a_full_disk(rig, home):
    fire_every_event(rig, before="ulimit -f 0; ")
    assert not list(home.spool.glob("*"))
    wait_for(lambda: LESSON in rig.ask(QUESTION))


@pytest.mark.skipif(not psutil.LINUX, reason="sets another process's limit")
def test_a_session_that_ends_on_a_full_disk_is_captured_once_there_is_room(rig, home, tmp_path):
    service = rig.start_service()
    usual = service.rlimit(psutil.RLIMIT_FSIZE)
    service.rlimit(psutil.RLIMIT_FSIZE, (0, usual[1]))
    rig.end_session(write_transcript(tmp_path / "s.jsonl", "Remember that invoices go out on Fridays."))
    assert not spooled(home) and not Archive(home).count()
    service.rlimit(psutil.RLIMIT_FSIZE, usual)
    assert wait_for(Archive(home).count) == 1


def test_a_home_that_has_been_emptied(rig, home):
    for path in home.root.iterdir():
        if path.is_dir() and path.name != "bin":
            shutil.rmtree(path)
    fire_every_event(rig)


def test_a_host_that_never_closes_stdin(rig):
    with subprocess.Popen(rig.command("Stop"), shell=True, stdin=subprocess.PIPE) as process:
        assert process.wait(HOST_TIMEOUT) == 0


def test_hooks_inside_our_own_model_calls_do_nothing(rig, home):
    assert rig.send("Stop", rig.payload("Stop"), f"{INTERNAL_MARKER}=1 ") == {}
    assert not spooled(home) and rig.processes() == []


def test_the_spool_holds_no_text(rig, home, monkeypatch):
    monkeypatch.setattr(control, "_start", lambda *_: False)
    fallback.answer(str(home.root), "claude", rig.payload("Stop", last_assistant_message="my diary"))
    (name,) = spooled(home)
    assert "diary" not in (home.spool / name).read_text()


def test_the_hook_imports_only_what_is_built_in(rig, home):
    rig.start_service()
    done = subprocess.run(
        [sys.executable, "-I", "-S", "-X", "importtime", hook.__file__, home.root, "claude"],
        input=rig.payload("UserPromptSubmit", prompt=QUESTION),
        capture_output=True,
    )
    imported = {line.split()[-1] for line in done.stderr.decode().splitlines()}
    assert LESSON.encode() in done.stdout
    assert "_socket" in imported and not imported & {"os", "json", "socket", "re", "site"}


HEAVY = {"numpy", "onnxruntime", "yaml", "ruamel", "pydantic", "httpx", "typer", "rich"}
HEAVY |= {f"afterword.{name}" for name in ("learn", "manage", "models", "team", "interfaces", "memory")}
HEAVY |= {f"afterword.store.{name}" for name in ("vault.changes", "vault.store", "incidents")}
HEAVY |= {f"afterword.recall.moments.{name}" for name in ("actions", "sentinel", "handover", "overview")}
NOT_AT_A_PROMPT = {
    "afterword.recall.moments.brief",
    "afterword.store.archive.store",
    "afterword.hosts.transcripts.reader",
}


@pytest.mark.parametrize(("event", "more"), [("UserPromptSubmit", NOT_AT_A_PROMPT), ("SessionStart", set())])
def test_a_hook_with_no_service_loads_only_what_its_moment_uses(rig, home, event, more):
    program = (
        "import sys; from afterword.runtime import control, fallback;"
        "control.start_service = control.start_worker = lambda home: None;"
        "print(fallback.answer(sys.argv[1], 'claude', sys.stdin.buffer.read()), *sys.modules)"
    )
    payload = rig.payload(event, prompt=f"{QUESTION} I lost all of my fixtures over the weekend.")
    printed = subprocess.check_output([sys.executable, "-c", program, home.root], input=payload).decode()
    assert "staging database" in printed
    assert not set(printed.split()) & (HEAVY | more)
