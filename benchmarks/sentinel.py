"""How often the sentinel gives a command's result the right class.

    python -m benchmarks.sentinel CASES... [--misses]

CASES has one JSON object a line: `command`, `exit_code`, `output` and `class`.
"""

import argparse
import json
import tempfile
from pathlib import Path

from afterword.home import Home
from afterword.recall.moments.sentinel import diagnose


def report(home: Home, path: Path, *, show_misses: bool) -> None:
    cases = [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]
    found = [diagnose(home, case["command"], case["exit_code"], case["output"]).kind for case in cases]
    pairs = [(case["class"], kind) for case, kind in zip(cases, found, strict=True)]
    measures = {
        "right class": [want == got for want, got in pairs],
        "permanent caught": [got == want for want, got in pairs if want == "permanent"],
        "wrongly told to stop": [got == "permanent" for want, got in pairs if want != "permanent"],
    }
    print(f"{path.name}: " + ", ".join(f"{name} {sum(v)} of {len(v)}" for name, v in measures.items()))
    for case, kind in zip(cases, found, strict=True):
        if show_misses and kind != case["class"]:
            print(f"  {case['class']} taken for {kind}: {case['command']}\n    {case['output'][-300:]!r}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", type=Path, nargs="+")
    parser.add_argument("--misses", action="store_true", help="print each wrong answer")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for path in arguments.cases:
            report(Home(folder), path, show_misses=arguments.misses)


if __name__ == "__main__":
    main()
