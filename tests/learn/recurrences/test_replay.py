import json
import subprocess
import sys
from pathlib import Path

from tests.hosts.transcripts.writing import Transcript


def test_the_benchmark_counts_a_repeat_as_spared_only_once_the_agent_was_told(tmp_path):
    (history := tmp_path / "history").mkdir()
    (history / "files.txt").write_text("src/cart.py\n")
    names = [f"00{number}-p1" for number in range(3)]
    for name in names:
        # The brief quotes how the last session began, so the request comes later.
        session = Transcript(history, name, "/home/user/project").user("Why does the basket lose its items?")
        session.user("open a draft PR").shell("gh pr create --draft")
    lesson = {
        "id": "draft",
        "kind": "said",
        "match": ["draft", r"\bPR\b"],
        "at": [[name, 2] for name in names],
    }
    (tmp_path / "lessons.jsonl").write_text(json.dumps(lesson) + "\n")

    arguments = [history, tmp_path / "lessons.jsonl", "--keywords", "--work", tmp_path / "work"]
    command = [sys.executable, "-m", "benchmarks.replay", *arguments]
    printed = subprocess.check_output(command, cwd=Path(__file__).parents[3], text=True)
    assert json.loads(printed.splitlines()[-1])["said"] == {"repeats": 2, "in vault": 1, "spared": 1}
