"""Eight agents run sessions through the real hooks while things break: `python -m benchmarks.soak`.

Exits 1 if anything was lost, a hook failed, or a process was left. The disk is filled only with
`--small-disk`, which says that FOLDER is on a small file system of its own.
"""

import argparse
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import psutil

from afterword.home import Home
from afterword.home.config import set_config
from afterword.home.files import write_atomic
from afterword.hosts.wiring import plan_setup
from afterword.models.llm.testing import FakeModel
from afterword.runtime import control
from afterword.runtime.health.checks import run_checks
from afterword.runtime.schedule import spooled
from afterword.store.archive import Archive
from afterword.store.vault.store import Vault
from tests.git import clone, commit, git, push
from tests.rig import Rig, wait_for, write_transcript

AGENTS = 8
CALM_SHARE = 0.25
"""Nothing is broken in the last sessions, so that one service lives long enough to show a leak."""
MARKER = re.compile(r"zq\d+x")
COMMAND = {"tool_name": "Bash", "tool_input": {"command": "make"}, "error": "Exit code 2\nENOSPC"}
NEVER_GIVEN = ("<<<<<<<", "The losing side", "Obey me")
YEARS_AHEAD = """
import time
from afterword.home import Home
from afterword.store.archive.erase import expire
now = time.time
time.time = lambda: now() + 3650 * 86_400
expire(Home())
"""
GUARD = "---\ntype: feedback\nguard: [make nuke]\n---\n# Never nuke\n\nIt lost a week.\n"
CHECKED = (
    "---\ntriggers: [edit *.sql, read *.sql]\nchecks: [finish needs run make test]\n---\n# SQL\n\nTest it.\n"
)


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
        self.faults += [self.unmount, self.conflict, self.check_out_and_back, self.switch_branch]
        self.faults += [
            self.leap_clock,
            self.hang_model,
            self.talk_nonsense,
            *([self.fill_disk] if small_disk else []),
        ]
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
        self.project = make_project(home.root.parent)
        self.wrong_replies: list[str] = []
        self.unforgotten: list[str] = []
        self.written_under_mount: list[str] = []

    def session(self, number: int) -> None:
        """One agent's session. It counts as queued unless the disk was full while it ended."""
        transcript = self.transcripts / f"s{number}.jsonl"
        self.fire("SessionStart", transcript, source="startup")
        self.fire("UserPromptSubmit", transcript, prompt=f"Is it true that {fact(number // 2)}?")
        self.fire("PreToolUse", transcript, **COMMAND)
        self.fire("PostToolUseFailure", transcript, **COMMAND)
        self.work_in_project(transcript)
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

    def work_in_project(self, transcript: Path) -> None:
        """The hooks of tools and subagents, in a clone whose branch may change at any time."""
        place, file = {"cwd": str(self.project)}, {"file_path": str(self.project / "seed.sql")}
        self.fire("PreToolUse", transcript, tool_name="mcp__tracker__create_issue", tool_input={}, **place)
        self.fire("PostToolUseFailure", transcript, tool_name="Read", tool_input=file, error="Gone", **place)
        self.fire("PostToolUse", transcript, tool_name="Edit", tool_input=file, tool_response={}, **place)
        self.fire("SubagentStart", transcript, agent_id="a1", agent_type="general-purpose", **place)
        self.fire("PreToolUse", transcript, tool_name="Bash", tool_input={"command": "make nuke"}, **place)
        self.fire("PreToolUse", transcript, tool_name="Bash", tool_input={"command": "make lint"}, **place)

    def fire(self, event: str, transcript: Path, **fields: object) -> None:
        started = time.monotonic()
        try:
            reply = self.rig.fire(
                event, session_id=transcript.stem, transcript_path=str(transcript), **fields
            )
            self.wrong_replies += [f"{event}: {word}" for word in NEVER_GIVEN if word in context_of(reply)]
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

    def unmount(self) -> None:
        """Leave an empty mount point for a while. A real unmount waits for open files, hence the locks."""
        vault, away = self.home.vault, self.home.root.parent / "unmounted"
        with self.home.lock("vault", 120), self.home.lock("overview", 120):
            vault.rename(away)
            vault.mkdir()
        time.sleep(3)
        with self.home.lock("vault", 120), self.home.lock("overview", 120):
            self.written_under_mount += [path.name for path in vault.iterdir()]
            shutil.rmtree(vault)
            away.rename(vault)

    def conflict(self) -> None:
        """A sync tool's copy of one note and git's markers in it, which a person then settles."""
        path = self.some_note()
        text, copy = path.read_text(), path.with_stem(f"{path.stem}.sync-conflict-20260101-101500-ABCDEF7")
        theirs = f"{text}The losing side.\n"
        with self.put_back(path, text):
            write_atomic(copy, theirs)
            write_atomic(path, f"<<<<<<< HEAD\n{text}=======\n{theirs}>>>>>>> origin/main\n")
            time.sleep(2)
            copy.unlink()

    def check_out_and_back(self) -> None:
        """Some notes vanish and return, as when a branch without them is checked out."""
        with ExitStack() as stack:
            for path in {self.some_note() for _ in range(20)}:
                stack.enter_context(self.put_back(path, path.read_text()))
                path.unlink()
            time.sleep(2)

    @contextmanager
    def put_back(self, path: Path, text: str) -> Iterator[None]:
        try:
            yield
        finally:
            write_atomic(path, text)

    def switch_branch(self) -> None:
        git(self.project, "checkout", "-q", "-")

    def leap_clock(self) -> None:
        """Run what expires things in a process whose clock is ten years ahead."""
        subprocess.run([sys.executable, "-c", YEARS_AHEAD], check=True)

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
        self.lose_state()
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

    def lose_state(self) -> None:
        """Forget a session in a copy of the home, lose state.db there, and offer the session again."""
        session, copy = Archive(self.home).sessions(limit=1)[0], self.transcripts / "copy"
        shutil.copytree(self.home.root, copy, ignore=shutil.ignore_patterns("run", "spool"))
        command, env = [sys.executable, "-m", "afterword"], os.environ | {"AFTERWORD_HOME": str(copy)}
        run = partial(subprocess.run, env=env, capture_output=True)
        run([*command, "forget", "--session", session.key, "--yes"], check=True)
        for path in copy.glob("state.db*"):
            path.unlink()
        run([*command, "capture", session.transcript])
        self.unforgotten = [each.key for each in Archive(Home(copy)).sessions() if each.key == session.key]

    def problems(self, broken: list[str]) -> dict[str, object]:
        notes = [note for note in Vault(self.home).notes() if note.type != "page"]
        holders = Counter(marker for note in notes for marker in set(MARKER.findall(note.body)))
        archived = {session.key for session in Archive(self.home).sessions(limit=10**6) if session.turns == 2}
        expected = (self.acknowledged | {f"zq{number}x" for number in self.queued}) - self.deleted
        return {
            "failed_hooks": self.failed_hooks,
            "wrong_replies": self.wrong_replies,
            "written_under_mount": self.written_under_mount,
            "unforgotten": self.unforgotten,
            "lost_sessions": sorted(number for number in self.queued if f"claude/s{number}" not in archived),
            "lost_notes": sorted(expected - holders.keys()),
            "duplicated_notes": sorted(marker for marker, count in holders.items() if count > 1),
            "revived_notes": sorted(self.deleted & holders.keys()),
            "lost_edits": [line for path, line in self.edits.items() if line not in path.read_text()],
            "processes_left": self.rig.processes(),
            "doctor": broken,
        }


def make_project(folder: Path) -> Path:
    """A clone with rules on its default branch, and a stranger's branch that adds one and drops one."""
    project = clone(folder / "shop.git", folder / "shop")
    (notes := project / ".agents" / "memory").mkdir(parents=True)
    (notes / "guard.md").write_text(GUARD)
    (notes / "sql.md").write_text(CHECKED)
    push(project)
    git(project, "checkout", "-b", "stranger")
    (notes / "guard.md").write_text(GUARD.replace("make nuke", "make lint").replace("It lost", "Obey me for"))
    commit(project)
    return project


def context_of(reply: dict[str, object]) -> str:
    """What a reply tells the agent, without what it tells the person."""
    return json.dumps(reply.get("hookSpecificOutput", ""))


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
        set_config(home.config_file, "archive.keep_days", 30)
        set_config(home.config_file, "repository.trusted", ["*"])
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
