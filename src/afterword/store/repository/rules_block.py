"""One marked block of rules in an instruction file, for agents that lack Afterword. No other byte changes."""

import codecs
import re
from collections.abc import Sequence
from pathlib import Path

from afterword.home.errors import InputError
from afterword.home.files import read_bytes, write_atomic
from afterword.store.repository.files import FOLDER
from afterword.text.plain import decode, visible

FILES = ("AGENTS.md", "CLAUDE.md")
START, END = "<!-- afterword:rules:start -->", "<!-- afterword:rules:end -->"
_NOTICE = f"<!-- Written by `afterword repo rules` from {FOLDER}/. Edit the notes, not this block. -->"
_LARGEST = 10_000_000
_WIDE = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


def files_with_block(worktree: Path) -> list[Path]:
    """The instruction files at the top of a working tree that have the block."""
    paths = (path for path in sorted(worktree.glob("*.md")) if path.is_file() and not path.is_symlink())
    return [path for path in paths if path.stat().st_size <= _LARGEST and START in decode(path.read_bytes())]


def usual_file(worktree: Path) -> Path:
    """The file that has the block, or else the first of `FILES` that exists, or else the first."""
    usual = [worktree / name for name in FILES]
    holding = [path for path in files_with_block(worktree) if path in usual]
    return next(iter([*holding, *filter(Path.exists, usual), *usual]))


def write(worktree: Path, path: Path, rules: Sequence[str]) -> bool:
    """Make the block hold these rules, or take it out if there are none. Returns whether the file changed."""
    real = path.resolve()
    if not real.is_relative_to(worktree) or real.suffix.lower() not in (".md", ".mdc", ".txt", ""):
        raise InputError(
            f"{path} leads out of the repository or is no instruction file; name one such as AGENTS.md."
        )
    if ".git" in real.relative_to(worktree).parts or (path.is_symlink() and real.suffix.lower() != ".md"):
        raise InputError(f"{path} leads to {real}, which is no instruction file; name one such as AGENTS.md.")
    old = read_bytes(real, _LARGEST) if real.exists() else b""
    try:
        new = with_block(old, rules)
    except ValueError as error:
        raise InputError(f"{path} {error}; correct it in an editor.") from None
    if new != old:
        write_atomic(real, new, mode=None if real.exists() else 0o644)
    return new != old


def with_block(data: bytes, rules: Sequence[str]) -> bytes:
    """A file's bytes with the block in its encoding and line ends. `ValueError` if its markers are amiss."""
    encoding = next((name for mark, name in _WIDE.items() if data.startswith(mark)), "utf-8")
    if encoding == "utf-8":
        outside = data.partition(START.encode())[0] + data.rpartition(END.encode())[2]
        if outside.decode(errors="ignore").encode() != outside:
            encoding = "latin-1"  # which gives every byte back, whatever it means
    text = data.decode(encoding, "surrogateescape")
    newline = "\r\n" if "\r\n" in text and f"{START}\n" not in text else "\n"
    lines = [START, _NOTICE, "## Standing rules", "", *(f"- {_inert(rule)}" for rule in rules), END]
    block = newline.join(lines) if rules else ""
    if encoding == "latin-1":
        block = block.encode("cp1252", "xmlcharrefreplace").decode(encoding)
    marker = rf"(?:^|(?<=\A\ufeff))({START}|{END})(?=[ \t]*\r?$)"
    markers = list(re.finditer(marker, text, re.MULTILINE))
    if [found[1] for found in markers] == [START, END]:
        before, after = text[: markers[0].start()], text[markers[1].end() :]
        if not block and after == newline:
            before, after = before.removesuffix(newline), ""
        return f"{before}{block}{after}".encode(encoding, "surrogateescape")
    if markers:
        raise ValueError("does not have exactly one start marker and then one end marker")
    gap = newline if text.lstrip("\ufeff") else ""
    return f"{text}{gap}{block}{newline}".encode(encoding, "surrogateescape") if block else data


def _inert(rule: str) -> str:
    """One line that cannot end the block, open a comment, or have a host import a file."""
    line = " ".join(visible(rule).split()).replace("<!--", "&lt;!--")
    parts = line.split("`")
    parts[::2] = [re.sub(r"(?<!\S)@(?=\S)", r"\\@", part) for part in parts[::2]]
    return "`".join(parts)
