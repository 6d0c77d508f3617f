"""What changed between two versions of a note, line by line, with the changed words marked."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

_MOST_LINES = 4_000  # difflib is quadratic at worst
_MOST_WORDS = 600

Words = list[tuple[str, bool]]
"""Pieces of a line, each with whether it changed."""


@dataclass(frozen=True)
class DiffLine:
    """One line of a diff. A `gap` stands for lines that are left out."""

    kind: Literal["same", "removed", "added", "gap"]
    words: Words


def diff_lines(before: str, after: str) -> list[DiffLine]:
    """The changed lines, each run with two lines of context."""
    old, new = before.splitlines(), after.splitlines()
    lines: list[DiffLine] = []
    for group in SequenceMatcher(None, old[:_MOST_LINES], new[:_MOST_LINES]).get_grouped_opcodes(2):
        if lines:
            lines.append(DiffLine("gap", []))
        for tag, old_start, old_end, new_start, new_end in group:
            if tag == "equal":
                lines += [DiffLine("same", [(line, False)]) for line in old[old_start:old_end]]
            else:
                lines += _replacement(old[old_start:old_end], new[new_start:new_end])
    if old[_MOST_LINES:] != new[_MOST_LINES:]:
        lines.append(DiffLine("gap", [(f"Changes after line {_MOST_LINES:,} are not shown.", False)]))
    return lines


def _replacement(old: list[str], new: list[str]) -> list[DiffLine]:
    removed: list[Words] = [[(line, False)] for line in old]
    added: list[Words] = [[(line, False)] for line in new]
    for number, pair in enumerate(zip(old, new, strict=False)):
        old_words, new_words = (re.findall(r"\w+|\W", line) for line in pair)
        if max(len(old_words), len(new_words)) > _MOST_WORDS:
            continue
        matcher = SequenceMatcher(str.isspace, old_words, new_words)
        if matcher.ratio() > 0.5:
            steps = matcher.get_opcodes()
            removed[number] = [
                ("".join(old_words[a:b]), tag != "equal") for tag, a, b, _, _ in steps if b > a
            ]
            added[number] = [("".join(new_words[a:b]), tag != "equal") for tag, _, _, a, b in steps if b > a]
    return [
        *(DiffLine("removed", words) for words in removed),
        *(DiffLine("added", words) for words in added),
    ]
