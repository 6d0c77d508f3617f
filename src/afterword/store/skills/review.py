"""What a person sees before a skill is installed.

The concerns direct attention. They are no scan for malice: a skill without any can still do harm.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from afterword.store.skills.folder import MAIN_FILE, Skill, SkillFile
from afterword.store.vault.header import read_fields
from afterword.text.plain import one_line, visible
from afterword.text.secrets import has_secret

_PLAIN_KEYS = ("name", "description", "license", "compatibility", "metadata")
_GRANTS = {
    "allowed-tools": "lets the agent use tools without asking (allowed-tools)",
    "hooks": "registers hooks, which run by themselves",
}
_SCRIPT = re.compile(r"^scripts/|\.(?:sh|bash|zsh|fish|py|[cm]?js|ts|rb|pl|php|lua|ps1|bat|cmd)$", re.I)
_INSTRUCTION_FILE = re.compile(
    r"\b(?:CLAUDE(?:\.local)?|AGENTS(?:\.override)?|GEMINI|MEMORY)\.md\b"
    r"|\.(?:claude|codex|gemini|agents|afterword)(?:/|\.json)|\.(?:bash|zsh)rc\b",
    re.IGNORECASE,
)
_LINE_CONCERNS = (
    (re.compile(r"(?:^|\s)!`|^\s*```!"), "runs a command when the skill is loaded"),
    (
        re.compile(r"\b(?:curl|wget)\b[^|]{0,300}\|\s*(?:sudo )?(?:\w*sh|python)"),
        "runs code from the network",
    ),
)
_PER_FILE = 20


@dataclass(frozen=True)
class Concern:
    """Something to look at. `line` is 0 for a whole file."""

    file: str
    line: int
    what: str

    def __str__(self) -> str:
        return f"{self.file}{f':{self.line}' if self.line else ''} {self.what}"


def concerns(skill: Skill) -> list[Concern]:
    """Scripts, grants, hidden text, and anything that names a file which outlives the skill."""
    found = [
        Concern(MAIN_FILE, 0, _GRANTS.get(key, f"sets {one_line(key, 40)!r}, which only some hosts know"))
        for key in read_fields(skill.text)
        if key not in _PLAIN_KEYS
    ]
    for file in skill.files:
        of_file = list(_file_concerns(file))
        found += of_file[:_PER_FILE]
        if len(of_file) > _PER_FILE:
            found.append(Concern(file.path, 0, f"has {len(of_file) - _PER_FILE} more such lines"))
    return found


def review_text(skill: Skill) -> str:
    """Each file in full, then the concerns, which come last so that they are beside the question."""
    parts = []
    for file in skill.files:
        text = file_text(file)
        parts.append(f"--- {file.path}\n{f'({len(file.data):,} bytes, not text)' if text is None else text}")
    lines = [f"  ! {concern}" for concern in concerns(skill)]
    summary = "\n".join(["Look closely at:", *lines]) if lines else "It has no scripts or grants."
    return "\n\n".join([*(part.rstrip("\n") for part in parts), summary])


def file_text(file: SkillFile) -> str | None:
    """A file as a person should see it, with hidden characters spelt out. None if it is not text."""
    text = _decoded(file)
    return None if text is None else _revealed(text)


def _decoded(file: SkillFile) -> str | None:
    try:
        return file.data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        # One stray byte must not turn a script into a file that nobody is shown.
        return None if b"\0" in file.data else file.data.decode(errors="backslashreplace")


def _revealed(text: str) -> str:
    hidden = {character for character in set(text) if character == "\r" or not visible(character)}
    return text.translate({ord(character): f"<U+{ord(character):04X}>" for character in hidden})


def _file_concerns(file: SkillFile) -> Iterator[Concern]:
    text = _decoded(file)
    if file.executable or file.data.startswith(b"#!") or _SCRIPT.search(file.path):
        yield Concern(file.path, 0, "is a script that an agent may run")
    if text is None:
        yield Concern(file.path, 0, "is not text, so it cannot be shown")
        return
    if has_secret(text):
        yield Concern(file.path, 0, "seems to hold a secret")
    for number, line in enumerate(text.split("\n"), 1):
        if match := _INSTRUCTION_FILE.search(visible(line)):
            quote = one_line(visible(line), 100)
            yield Concern(file.path, number, f"may write to {match[0]}, which outlives the skill: {quote}")
        if _revealed(line) != line:
            yield Concern(file.path, number, "has characters that a model sees and a reader does not")
        yield from (
            Concern(file.path, number, what) for pattern, what in _LINE_CONCERNS if pattern.search(line)
        )
