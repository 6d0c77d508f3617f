"""Eight agents run sessions through the real hooks while things break: `python -m benchmarks.soak`.

Exits 1 if anything was lost, a hook failed, or a process was left. The disk is filled only with
`--small-disk`, which says that FOLDER is on a small file system of its own.
"""

import argparse
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

from afterword.home import Home
from afterword.home.config import set_config
from afterword.hosts.wiring import plan_setup
from afterword.models.llm.testing import FakeModel
from afterword.runtime import control
from afterword.runtime.health.checks import run_checks
from afterword.runtime.schedule import spooled
from afterword.store.archive import Archive
from afterword.store.vault.store import Vault
from tests.rig import Rig, wait_for, write_transcript

AGENTS = 8
CALM_SHARE = 0.25
"""Nothing is broken in the last sessions, so that one service lives long enough to show a leak."""
MARKER = re.compile(r"zq\d+x")
COMMAND = {"tool_name": "Bash", "tool_input": {"command": "make"}, "error": "Exit code 2\nENOSPC"}


def fact(number: int) -> str:
    """A statement that no other resembles closely, with a marker to find it by."""
    chance = random.Random(number)
    a, b, c, d = (
        "".join(chance.choice("bdfgklmnprst") + chance.choice("aeiou") for _ in "123") for _ in "abcd"
    )
    return f"the {a} {b} job zq{number}x must run on {c} before {d} closes"


class Soak:
    """One run: the agents, the faults, and what must be there at the end."""

    def __init__(self, home: Home, model: FakeModel, transcripts: Path, small_disk: bool) -> None:
        self.home, self.model, self.transcripts, self.rig = home, model, transcripts, Rig(home)
        self.faults = [self.kill_service, self.kill_worker, self.edit, self.delete, self.junk_index]
        self.faults += [self.hang_model, self.talk_nonsense, *([self.fill_disk] if small_disk else [])]
        self.chance = random.Random(0)
        self.made: Counter[str] = Counter()
        self.hook_seconds: list[float] = []
        self.failed_hooks: list[str] = []
        self.queued: set[int] = set()
        self.acknowledged: set[str] = set()
        self.deleted: set[str] = set()
        self.edits: dict[Path, str] = {}
        self.fillings = 0
        """Odd while the disk is full."""
        self.calm = threading.Event()

    def session(self, number: int) -> None:
        """One agent's session. It counts as queued unless the disk was full while it ended."""
        transcript = self.transcripts / f"s{number}.jsonl"
        self.fire("SessionStart", transcript, source="startup")
        self.fire("UserPromptSubmit", transcript, prompt=f"Is it true that {fact(number // 2)}?")
        self.fire("PreToolUse", transcript, **COMMAND)
        self.fire("PostToolUseFailure", transcript, **COMMAND)
        write_transcript(transcript, f"Remember that {fact(number)}.")
        fillings = self.fillings
        self.fire("Stop", transcript)
        self.fire("SessionEnd", transcript)
        if fillings == self.fillings and fillings % 2 == 0:
            self.queued.add(number)
        if number % 20 == 0:
            command = [sys.executable, "-m", "afterword", "remember", fact(10**6 + number)]
            if subprocess.run(command, capture_output=True).returncode == 0:
                self.acknowledged.add(f"zq{10**6 + number}x")

    def fire(self, event: str, transcript: Path, **fields: object) -> None:
        started = time.monotonic()
        try:
            self.rig.fire(event, session_id=transcript.stem, transcript_path=str(transcript), **fields)
        except (AssertionError, ValueError, subprocess.TimeoutExpired) as error:
            self.failed_hooks.append(f"{event}: {error}")
        self.hook_seconds.append(time.monotonic() - started)

    def break_things(self) -> None:
        while not self.calm.wait(self.chance.uniform(1, 5)):
            fault = self.chance.choice(self.faults)
            with suppress(OSError, IndexError, psutil.Error):  # there was nothing to break just then
                fault()
                self.made[fault.__name__] += 1
        self.model.replies.clear()

    def process(self, name: str) -> psutil.Process:
        pid = control.running(self.home)[name]
        if pid is None:
            raise ProcessLookupError
        return psutil.Process(pid)

    def kill_service(self) -> None:
        self.process("service").kill()

    def kill_worker(self) -> None:
        self.process("worker").kill()

    def edit(self) -> None:
        path, line = self.some_note(), f"Edited by hand at {time.time()}."
        with path.open("a") as file:
            file.write(f"\n{line}\n")
        self.edits[path] = line

    def delete(self) -> None:
        path = self.some_note()
        self.deleted |= set(MARKER.findall(path.read_text()))
        self.edits.pop(path, None)
        path.unlink()

    def some_note(self) -> Path:
        return self.chance.choice(sorted(self.home.vault.glob("*zq*.md")))

    def junk_index(self) -> None:
        for path in self.home.index.rglob("*"):
            with suppress(OSError):
                path.write_bytes(self.chance.randbytes(5000))

    def hang_model(self) -> None:
        self.model.replies.append(lambda _: time.sleep(10) or "")

    def talk_nonsense(self) -> None:
        self.model.replies += ["Certainly! {", {"lessons": [{"title": 7}]}, {"lessons": "many"}]

    def fill_disk(self) -> None:
        filler = self.home.root.parent / "filler"
        self.fillings += 1
        with filler.open("wb", buffering=0) as file:
            deadline = time.monotonic() + 3
            while time.monotonic() < deadline:  # also takes whatever is freed meanwhile
                try:
                    file.write(bytes(1 << 20))
                except OSError:
                    time.sleep(0.01)
        filler.unlink()
        self.fillings += 1

    def run(self, sessions: int) -> dict[str, object]:
        chaos = threading.Thread(target=self.break_things)
        chaos.start()
        calm_from, megabytes = int(sessions * (1 - CALM_SHARE)), []
        with ThreadPoolExecutor(AGENTS) as agents:
            list(agents.map(self.session, range(calm_from)))
            self.calm.set()
            chaos.join()
            for start in range(calm_from, sessions, 100):
                list(agents.map(self.session, range(start, min(start + 100, sessions))))
                megabytes.append(self.rig.start_service().memory_info().rss >> 20)
        wait_for(lambda: not spooled(self.home) and not control.running(self.home)["worker"], 1800)
        subprocess.run([sys.executable, "-m", "afterword", "capture"], capture_output=True)  # ends a back-off
        broken = [f"{check.stage}: {check.detail}" for check in run_checks(self.home) if not check.ok]
        control.stop(self.home)
        return {
            "sessions": sessions,
            "queued": len(self.queued),
            "archived": Archive(self.home).count(),
            "acknowledged": len(self.acknowledged),
            "faults": self.made,
            "hooks": len(self.hook_seconds),
            "hook_p50_s": round(statistics.median(self.hook_seconds), 3),
            "hook_max_s": round(max(self.hook_seconds), 3),
            "service_mb_in_calm": megabytes,
            "kb": {name: kilobytes(self.home.root / name) for name in ("vault", "index", "logs")},
            "problems": {name: found for name, found in self.problems(broken).items() if found},
        }

    def problems(self, broken: list[str]) -> dict[str, object]:
        notes = [note for note in Vault(self.home).notes() if note.type != "page"]
        holders = Counter(marker for note in notes for marker in set(MARKER.findall(note.body)))
        archived = {session.key for session in Archive(self.home).sessions(limit=10**6) if session.turns == 2}
        expected = (self.acknowledged | {f"zq{number}x" for number in self.queued}) - self.deleted
        return {
            "failed_hooks": self.failed_hooks,
            "lost_sessions": sorted(number for number in self.queued if f"claude/s{number}" not in archived),
            "lost_notes": sorted(expected - holders.keys()),
            "duplicated_notes": sorted(marker for marker, count in holders.items() if count > 1),
            "revived_notes": sorted(self.deleted & holders.keys()),
            "lost_edits": [line for path, line in self.edits.items() if line not in path.read_text()],
            "processes_left": self.rig.processes(),
            "doctor": broken,
        }


def kilobytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*")) >> 10


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="an empty scratch folder")
    parser.add_argument("--sessions", type=int, default=2000)
    parser.add_argument("--small-disk", action="store_true")
    args = parser.parse_args()
    os.environ.setdefault("XDG_CACHE_HOME", str(Path.home() / ".cache"))
    os.environ.pop("CLAUDE_CONFIG_DIR", None)
    os.environ.update(HOME=str(args.folder.absolute()), AFTERWORD_HOME=str(args.folder.absolute() / "home"))
    home = Home()
    with FakeModel(home) as model, tempfile.TemporaryDirectory() as transcripts:
        model.default = {"lessons": []}
        for key, value in {"timeout_seconds": 3, "daily_calls": 10**5, "daily_tokens": 10**9}.items():
            set_config(home.config_file, f"llm.{key}", value)
        for edit in plan_setup(home, ["claude"]):
            edit.apply(home)
        try:
            result = Soak(home, model, Path(transcripts), args.small_disk).run(args.sessions)
        finally:
            control.stop(home)
    print(json.dumps(result, indent=1))
    return int(bool(result["problems"]))


if __name__ == "__main__":
    sys.exit(main())
