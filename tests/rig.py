"""Calls the hook as a host does, and finds the processes that it starts."""

import json
import subprocess
import time
import uuid
from contextlib import suppress

import psutil

from afterword.hosts.entries import hook_command
from afterword.runtime import control, remote
from afterword.runtime.launcher import install_launchers

HOST_TIMEOUT = 5


def wait_for(condition, seconds=60):
    """Return the first true value of `condition()`, or fail."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.1)
    return value


def overwrite_with_junk(*paths):
    """Replace each file. One that this process has mapped would crash it if it were cut short in place."""
    for path in paths:
        if path.is_file():
            path.unlink()
            path.write_bytes(b"[junk" * 1000)


def write_transcript(path, *prompts, cwd="/"):
    """Append typed prompts, each with an answer, to a Claude Code transcript named after its session."""
    with path.open("a", encoding="utf-8") as file:
        for prompt in prompts:
            for role, content in (("user", prompt), ("assistant", [{"type": "text", "text": "Noted."}])):
                record = {
                    "type": role,
                    "uuid": str(uuid.uuid4()),
                    "sessionId": path.stem,
                    "timestamp": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
                    "cwd": str(cwd),
                    "entrypoint": "cli",
                    "promptSource": "typed",
                    "message": {"role": role, "content": content},
                }
                file.write(json.dumps(record) + "\n")
    return path


class Rig:
    """Claude Code's side of the hook, for one home."""

    def __init__(self, home):
        self.home = home
        install_launchers(home)

    def command(self, event):
        # Without `|| true`, so that the hook's own exit status shows.
        return hook_command(self.home, "claude", event).partition(" || ")[0]

    def payload(self, event, **fields):
        session = fields.setdefault("session_id", str(uuid.uuid4()))
        usual = {"transcript_path": str(self.home.root.parent / f"{session}.jsonl"), "cwd": "/"}
        return json.dumps({"hook_event_name": event, **usual, **fields}).encode()

    def send(self, event, payload, before=""):
        """Assert that the hook exits 0 within the host's timeout with JSON or nothing, and return that."""
        command = before + self.command(event)
        done = subprocess.run(command, shell=True, input=payload, capture_output=True, timeout=HOST_TIMEOUT)
        assert done.returncode == 0, f"exit {done.returncode}: {done.stderr[-200:]}"
        return json.loads(done.stdout or "{}")

    def fire(self, event, **fields):
        return self.send(event, self.payload(event, **fields))

    def ask(self, prompt, **fields):
        """What the model is told at a prompt."""
        reply = self.fire("UserPromptSubmit", prompt=prompt, **fields)
        return reply.get("hookSpecificOutput", {}).get("additionalContext", "")

    def end_session(self, transcript, event="SessionEnd"):
        self.fire(event, session_id=transcript.stem, transcript_path=str(transcript))

    def start_service(self):
        control.start_service(self.home)
        wait_for(lambda: remote.is_answering(self.home))
        return psutil.Process(control.running(self.home)["service"])

    def processes(self):
        """`service` or `worker` for each live process of this home, whatever the lock files say."""
        names = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                module = "".join(process.cmdline()[-1:])
                if module.startswith("afterword.runtime.") and process.cwd() == str(self.home.run):
                    names.append(module.rpartition(".")[2])
        return sorted(names)
