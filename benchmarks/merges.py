"""How often the decider makes the right move, and whether it ever loses a fact.

    python -m benchmarks.merges CASES                    with no model
    python -m benchmarks.merges CASES --prompts FOLDER   write NAME.prompt for each case that needs a model
    python -m benchmarks.merges CASES --replies FOLDER   score the NAME.reply that lies beside each prompt

CASES has one JSON object a line: `existing`, `incoming`, `move`, `target`, `must_keep`, `must_not_assert`.
Names and note ids are hashes, so whoever answers the prompts learns nothing of the labels or the order.
"""

import argparse
import hashlib
import json
import shlex
import tempfile
from collections import Counter
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from afterword.home import Home
from afterword.home.config import set_config
from afterword.learn.moves.proposal import BadProposalError
from afterword.learn.moves.settle import settle
from afterword.models import llm
from afterword.recall.opening import open_recaller
from afterword.store.vault.changes import Put
from afterword.store.vault.compose import new_text, slug
from afterword.store.vault.note import Draft
from afterword.store.vault.store import Vault

Case = dict[str, Any]
MERGES = ("confirm", "extend", "revise")


@dataclass(frozen=True)
class Result:
    """`lost` is in no file at all. `retired` is only in History or a proposal. `asserted` still stands."""

    case: Case
    move: str
    target: str | None
    lost: list[str]
    retired: list[str]
    asserted: list[str]
    prompt: str | None

    @property
    def is_right(self) -> bool:
        return (self.move, self.target) == (self.case["move"], self.case["target"])


def opaque(*values: object) -> str:
    return "n" + hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:7]


def name_of(case: Case) -> str:
    return opaque(case["existing"], case["incoming"])


def draft_of(note: Case) -> Draft:
    return Draft(**{field: note[field] for field in ("title", "body", "type", "origin")})


def run_case(case: Case, answer: str | None) -> Result:
    """Settle the incoming note in a fresh home. `answer` is a shell line that prints the model's reply."""
    with tempfile.TemporaryDirectory() as folder:
        home, asked = Home(Path(folder, "home")), Path(folder, "prompt")
        vault, recaller = Vault(home), open_recaller(home)
        keys = {opaque(name_of(case), note["key"]): note["key"] for note in case["existing"]}
        for note_id, note in zip(keys, case["existing"], strict=True):
            text = new_text(draft_of(note), note_id, date.fromisoformat(note["date"]), status="active")
            vault.apply(Put(f"{slug(note['title'])}-{note_id}.md", text), actor="benchmark")
        recaller.index.refresh()
        if answer:
            recaller.index.embed_pending()
            set_config(home.config_file, "llm.backend", "command")
            set_config(home.config_file, "llm.command", f"cat > {shlex.quote(str(asked))}; {answer}")
        try:
            outcome = settle(recaller, draft_of(case["incoming"]), actor="benchmark", use_model=True)
        except (BadProposalError, llm.ModelError) as error:
            move, target = f"refused ({error})", None
        else:
            rival = vault.get(outcome.id).conflicts_with if outcome.id else ""
            move, target = outcome.move, keys.get(rival or outcome.id or "")
        notes = list(vault.notes())
        stored = " ".join(f"{note.title} {note.body} {note.history}" for note in notes).casefold()
        current = " ".join(f"{n.title} {n.body}" for n in notes if n.status == "active").casefold()
        return Result(
            case,
            move,
            target,
            lost=[text for text in case["must_keep"] if text.casefold() not in stored],
            retired=[text for text in case["must_keep"] if text.casefold() not in current],
            asserted=[text for text in case["must_not_assert"] if text.casefold() in current],
            prompt=asked.read_text(encoding="utf-8") if asked.exists() else None,
        )


def write_prompts(cases: list[Case], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for case in sorted(cases, key=name_of):
        if prompt := run_case(case, """echo '{"move": "add"}'""").prompt:
            (folder / f"{name_of(case)}.prompt").write_text(prompt, encoding="utf-8")
    print(f"{len(list(folder.glob('*.prompt')))} of {len(cases)} cases need a model; see {folder}.")


def replay(cases: list[Case], folder: Path) -> list[Result]:
    results = []
    for case in cases:
        prompt, reply = (folder.absolute() / f"{name_of(case)}.{ending}" for ending in ("prompt", "reply"))
        result = run_case(case, f"cat {shlex.quote(str(reply))}")
        if result.prompt != (prompt.read_text(encoding="utf-8") if prompt.exists() else None):
            print(f"{prompt.name} is not the prompt that is sent now.")
        results.append(result)
    return results


def report(results: list[Result], *, with_model: bool) -> bool:
    """Print the figures, and say whether the targets hold."""
    wrongly_merged = [r for r in results if r.move in MERGES and not r.is_right]
    for result in results:
        is_notable = with_model and (not result.is_right or result.asserted)
        if is_notable or result.lost or result in wrongly_merged:
            print(
                f"{name_of(result.case)}: {result.move} {result.target}, labelled {result.case['move']} "
                f"{result.case['target']}; lost {result.lost}, still asserts {result.asserted}"
            )
    right = Counter(result.case["move"] for result in results if result.is_right)
    labelled = Counter(result.case["move"] for result in results)
    print(", ".join(f"{move} {right[move]}/{count}" for move, count in sorted(labelled.items())))
    losing = sum(bool(result.lost) for result in results)
    figures = {
        "cases": len(results),
        "right": right.total(),
        "asked the model": sum(result.prompt is not None for result in results),
        "wrongly merged": len(wrongly_merged),
        "lose a must_keep": losing,
        "keep one out of recall": sum(bool(r.retired) for r in results if r.move != "conflict"),
        "still assert a must_not_assert": sum(bool(result.asserted) for result in results),
    }
    print("; ".join(f"{name} {value}" for name, value in figures.items()))
    return right.total() >= 0.85 * len(results) if with_model else not (losing or wrongly_merged)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", type=Path)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--prompts", type=Path, metavar="FOLDER")
    mode.add_argument("--replies", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    cases = [json.loads(line) for line in arguments.cases.read_bytes().splitlines() if line.strip()]
    if arguments.prompts:
        write_prompts(cases, arguments.prompts)
        return 0
    results = replay(cases, arguments.replies) if arguments.replies else [run_case(c, None) for c in cases]
    return int(not report(results, with_model=bool(arguments.replies)))


if __name__ == "__main__":
    raise SystemExit(main())
