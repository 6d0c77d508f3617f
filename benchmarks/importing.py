"""CPU time and memory of `afterword import` as an export grows.

    python -m benchmarks.importing [--metadata N] [--import-only] [MEGABYTES ...]

Each size is one zipped `conversations.json` of made-up ChatGPT conversations, with N times as much metadata
as text. The largest is then exported and restored. Last come 5,000 made-up mem0 memories.
"""

import argparse
import json
import random
import tempfile
import zipfile
from pathlib import Path

from benchmarks.process import measured
from tests.manage.transfer.exports import chatgpt, mem0

CHANCE = random.Random(0)
WORDS = ["".join(CHANCE.choices("abcdefghijklmnopé", k=CHANCE.randint(2, 9))) for _ in range(50_000)]


def prose(count: int) -> str:
    return " ".join(CHANCE.choices(WORDS, k=count))


def write_export(path: Path, megabytes: float, metadata: int) -> int:
    count = size = 0
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as export,
        export.open("conversations.json", "w", force_zip64=True) as file,
    ):
        while size < megabytes * 1e6:
            texts = [prose(length) for _ in range(CHANCE.randint(1, 30)) for length in (40, 300)]
            conversation = chatgpt(f"c{count}", texts)
            for node, text in zip(list(conversation["mapping"].values())[1:], texts, strict=True):
                node["message"]["metadata"] = {"search_results": [{"snippet": "x" * len(text) * metadata}]}
            size += file.write((b"," if count else b"[") + json.dumps(conversation).encode())
            count += 1
        file.write(b"]")
    return count


def show(label: str, home: Path, *arguments: object) -> None:
    seconds, memory = measured(home, *arguments)
    print(f"{label}: {seconds:.1f} s, {memory:.0f} MB of memory", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("megabytes", nargs="*", type=float, default=[100, 1000])
    parser.add_argument("--metadata", type=int, default=1)
    parser.add_argument("--import-only", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        export, backup, memories = folder / "chatgpt.zip", folder / "backup.zip", folder / "mem0.json"
        for megabytes in sorted(options.megabytes):
            home, count = folder / f"home-{megabytes}", write_export(export, megabytes, options.metadata)
            show(f"{megabytes:g} MB, {count:,} conversations", home, "import", export)
        if options.import_only:
            return
        show("the same again", home, "import", export)
        show("export of that home", home, "export", backup)
        show("restore", folder / "restored", "import", backup, "--yes")
        memories.write_text(json.dumps([mem0(f"m{number}", prose(15)) for number in range(5_000)]))
        show("5,000 memories", folder / "notes", "import", memories)


if __name__ == "__main__":
    main()
