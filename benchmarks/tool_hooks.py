"""What the hooks around a tool call cost, beside a bare Python start. Also the brief and the hand-over.

    python -m benchmarks.tool_hooks [--home HOME] [--rounds N]

The vault has 3,000 made-up notes: 1,000 with a trigger, 500 with a guard and an error code, 500 about a file
and 10 with a check. They are added to a copy of HOME, if one is given.
Hooks run through a shell, as in a host, taking turns with `python -I -S -c pass`.
"""

import argparse
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from afterword.home import Home
from afterword.runtime import control
from tests.rig import Rig, write_transcript

BARE = f"{shlex.quote(sys.executable)} -I -S -c pass"
BUILD = "".join(f"Compiling module_{number}.c\n" for number in range(40))
TEN_MEGABYTES = "Compiling one more file\n" * 420_000
SLOW_RULE = '[[rule]]\nclass = "permanent"\nphrases = [{}]\n'.format(
    ", ".join(f'"a * a * a * a * b{number}"' for number in range(990))
)

Call = tuple[str, dict[str, object]]


def before(command: str) -> Call:
    return "PreToolUse", {"tool_name": "Bash", "tool_input": {"command": command}}


def worked(command: str, output: str) -> Call:
    return "PostToolUse", {**before(command)[1], "tool_response": {"stdout": output}}


def failed(command: str, output: str) -> Call:
    return "PostToolUseFailure", {**before(command)[1], "error": f"Exit code 1\n{output}"}


def used(tool: str, path: str) -> Call:
    return "PostToolUse", {"tool_name": tool, "tool_input": {"file_path": path}, "tool_response": {}}


TRIGGERS = (
    "run tool{} sync",
    "edit src/part{}/**/*.py",
    "read *.type{}",
    "tool mcp__app{}__*",
    "missing old{}",
)
QUIET = {
    "after a read": used("Read", "src/shop/cart.py"),
    "after an edit": used("Edit", "src/shop/cart.py"),
    "after a read through the shell": worked(f"sed -n 1,40p {__file__}", BUILD),
    "at a turn's end": ("Stop", {"last_assistant_message": "Done.", "transcript_path": ""}),
    "before a command": before("cd web && CI=1 npm test -- --silent | tail -20"),
    "after a success": worked("make -j4", BUILD),
    "after a piped success": worked("make 2>&1 | tail -40", BUILD),
    "after grep found nothing": failed("grep -r TODO src", ""),
    "after a failure that no note explains": failed("make", f"{BUILD}NameError: name 'qux' is not defined"),
}
HARD = {
    "a 10 MB output": failed("make", f"{TEN_MEGABYTES}cc: No space left on device"),
    "a 1 MB command line of nested $(": before("tool7 wipe; " + "$(" * 500_000),
}


def acting_fields(number: int) -> str:
    if number < 1_000:
        return f"triggers: ['{TRIGGERS[number % len(TRIGGERS)].format(number)}']"
    if number < 1_500:
        return f"guard: [tool{number - 1_000} wipe]\nerrors: [X{number}00]"
    if number < 2_000:
        return f"files: [src/part{number}/module{number}.py]"
    return f"checks: ['finish *.type{number} needs run tool{number} test']" if number < 2_010 else ""


def make_home(root: Path, original: Path | None) -> Home:
    home = Home(root / "home")
    if original:
        shutil.copytree(original, home.root, ignore=shutil.ignore_patterns("run", "bin", "spool"))
    if not home.vault.is_relative_to(home.root):
        sys.exit("That home keeps its vault elsewhere, so a copy would write to the original.")
    home.vault.mkdir(parents=True, exist_ok=True)
    for number in range(3_000):
        kind = "feedback\norigin: user" if number % 100 == 0 else "gotcha"
        header = f"type: {kind}\n{acting_fields(number)}"
        text = f"---\n{header}\n---\n# tool{number} wipe deletes the cache\n\nUse tool{number} prune.\n"
        (home.vault / f"note-{number}.md").write_text(text)
    for step in (["config", "set", "llm.backend", "none"], ["index"]):
        command = ["env", f"AFTERWORD_HOME={home.root}", sys.executable, "-m", "afterword", *step]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return home


def timed(command: str, payload: bytes = b"") -> tuple[float, bytes]:
    start = time.perf_counter()
    done = subprocess.run(command, shell=True, input=payload, capture_output=True, check=True)
    return time.perf_counter() - start, done.stdout


def measure(rig: Rig, name: str, call: Call, rounds: int, *, cold: bool = False) -> None:
    """Each round is a new session, so that nothing is skipped as a repeat."""
    event, fields = call
    hook, bare, spoke = [], [], 0
    for _ in range(rounds):
        if cold:
            control.stop(rig.home)
        bare.append(timed(BARE)[0])
        seconds, reply = timed(f"{rig.command(event)} || true", rig.payload(event, **fields))
        hook.append(seconds)
        spoke += bool(reply)
    middle, base = statistics.median(hook), statistics.median(bare)
    print(
        f"{name:42} {middle / base:5.1f}x  {middle * 1000:6.1f} ms (bare {base * 1000:.1f}), "
        f"spoke {spoke} of {rounds} times"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--home", type=Path)
    parser.add_argument("--rounds", type=int, default=50)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        rig = Rig(make_home(Path(root), arguments.home))
        try:
            start: Call = "SessionStart", {"source": "startup", "transcript_path": ""}
            measure(rig, "the brief, with no service", start, 5, cold=True)
            rig.start_service()
            for name, call in QUIET.items():
                measure(rig, name, call, arguments.rounds)
            for name, call in {"the brief": start, **HARD}.items():
                measure(rig, name, call, 5)
            (rig.home.root / "sentinel.toml").write_text(SLOW_RULE)
            output = f"{'a ' * 100}\n" * 80 + "No space left on device"
            measure(rig, "the slowest rules that a user can write", failed("make", output), 5)
            prompts = (f"Step {number}: {'check the next column, ' * 20}" for number in range(2_500))
            long = {"session_id": "long", "transcript_path": str(Path(root, "long.jsonl"))}
            rig.end_session(write_transcript(Path(root, "long.jsonl"), *prompts), "PreCompact")
            time.sleep(15)  # the host writes its summary
            measure(rig, "the hand-over of 5,000 turns", ("SessionStart", {"source": "compact", **long}), 5)
        finally:
            control.stop(rig.home)


if __name__ == "__main__":
    main()
