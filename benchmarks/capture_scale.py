"""CPU time and memory of `afterword capture` as a transcript grows.

    python -m benchmarks.capture_scale [MEGABYTES ...]

The transcripts are made up, and nearly all of their bytes are turns, so they are harder than a host's own,
which are mostly bookkeeping. Each has web pages, fixed failures and a reply with twelve lessons to check.
"""

import json
import random
import shlex
import sys
import tempfile
from pathlib import Path

from afterword.home import Home
from afterword.home.config import set_config
from afterword.models import llm
from benchmarks.process import measured
from tests.hosts.transcripts.writing import Transcript


def write_session(folder: Path, megabytes: float) -> Transcript:
    chance = random.Random(0)
    words = ["".join(chance.choices("abcdefghijklmnop", k=chance.randint(2, 9))) for _ in range(5000)]

    def prose(count: int) -> str:
        return " ".join(chance.choices(words, k=count))

    session = Transcript(folder, "large").user("Prices always include tax.").page(prose(1000))
    while session.path.stat().st_size < megabytes * 1e6:
        session.user(prose(30)).agent(prose(150))
        for _ in range(8):
            session.tool("Read", {"file_path": prose(1)}, prose(chance.randint(50, 2000)))
        target = f"make {prose(1)}"
        session.shell(target, f"Error: {prose(6)}", 2).shell(f"FORCE=1 {target}", "done")
    return session


def main() -> None:
    lessons = [
        {
            "evidence": [{"quote": "always include tax"}],
            "title": f"Tax {n}",
            "body": f"Price list {n} has tax.",
        }
        for n in range(12)
    ]
    for megabytes in map(float, sys.argv[1:] or (50, 500)):
        with tempfile.TemporaryDirectory() as folder:
            home, session = Home(Path(folder, "home")), write_session(Path(folder), megabytes)
            set_config(home.config_file, "llm.backend", "command")
            set_config(
                home.config_file, "llm.command", shlex.join(["echo", json.dumps({"lessons": lessons})])
            )
            seconds, memory = measured(home.root, "capture", session.path)
            tokens = llm.spend(home)[0].input_tokens
            again, _ = measured(home.root, "capture", session.user("One more question, about delivery.").path)
            print(
                f"{megabytes:g} MB: {seconds:.1f} s, {memory:.0f} MB of memory, {tokens:,} prompt tokens; "
                f"one more turn: {again:.1f} s",
                flush=True,
            )


if __name__ == "__main__":
    main()
