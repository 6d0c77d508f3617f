"""Folders of Markdown notes that another memory tool keeps: Claude Code's own, and Claude Note's."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from afterword.manage.transfer.formats.markdown import foreign_page, relinked
from afterword.manage.transfer.items import Item, Skipped
from afterword.manage.transfer.members import UNREADABLE, Member, reason_for
from afterword.store.vault.header import read_fields
from afterword.store.vault.parse import parse_note
from afterword.text.plain import digest

CLAUDE_MEMORY, CLAUDE_NOTE = "claude-memory", "claude-note"
_MEMORY_TYPES = ("user", "feedback", "project", "reference")
_NOT_KNOWLEDGE = re.compile(
    r"(?:^|/)(?:(?:templates|sessions)/|(?:claude|agents|claude-note-inbox|claude-session-[^/]*)\.md$)", re.I
)
_BLOCK_MARKER = re.compile(r"^<!-- claude-note:[^\n]*-->[ \t]*\n?", re.MULTILINE)
_INDEX_LINE = re.compile(r"^ {0,8}[-*] \[[^\]\n]*\]\([^)\n]*\.md\)[^\n]*\n?", re.MULTILINE)
_HEADING = re.compile(r"^#+ [^\n]*", re.MULTILINE)


@dataclass(frozen=True)
class NoteFolder:
    """One tool's folder among the files of an import."""

    format: str
    root: PurePosixPath
    files: list[Member]

    @property
    def path(self) -> Path | None:
        """Where it is on the disk, unless it is in a zip."""
        first = self.files[0]
        return first.path and first.path.parents[len(first.name.relative_to(self.root).parts) - 1]


def find_folders(members: Sequence[Member]) -> list[NoteFolder]:
    """The folders that one of the two tools wrote. An Afterword vault resembles both, and is neither."""
    formats: dict[PurePosixPath, str] = {}
    for member in members:
        if member.name.name in (".claude-note", "claude-note-inbox.md", ".afterword-format"):
            formats[member.name.parent] = "" if "afterword" in member.name.name else CLAUDE_NOTE
    markdown = [member for member in members if member.suffix == ".md"]
    for member in sorted(markdown, key=lambda member: len(member.name.parts)):
        if not formats.keys() & set(member.name.parents) and (format := _format_of(member)):
            formats[member.name.parent] = format
    files: dict[PurePosixPath, list[Member]] = {}
    for member in markdown:
        if (root := next((parent for parent in member.name.parents if parent in formats), None)) is not None:
            files.setdefault(root, []).append(member)
    return [NoteFolder(formats[root], root, found) for root, found in files.items() if formats[root]]


def read(folder: NoteFolder, project: str | None) -> Iterator[Item]:
    """The folder's notes, without its index, templates and session logs."""
    kept = [file for file in folder.files if not _NOT_KNOWLEDGE.search(_within(folder, file))]
    titles = {}
    for file in kept:
        with suppress(*UNREADABLE):
            titles[file.name.stem.casefold()] = parse_note(file.text(), Path(file.name.name)).title
    place = str(folder.path.resolve()) if folder.path else str(folder.root)
    for file in kept:
        try:
            text = _BLOCK_MARKER.sub("", file.text())
        except UNREADABLE as error:
            yield Skipped(str(file.name), reason_for(error))
            continue
        if file.name.name == "MEMORY.md":  # an index today, and all of the memory in older releases
            text = _INDEX_LINE.sub("", text)
            if not _HEADING.sub("", text).strip():
                continue
        page = foreign_page(folder.format, digest(place, _within(folder, file)), text, file.name.stem)
        if str(read_fields(text).get("status")).lower() == "superseded":
            yield Skipped(str(file.name), "it is superseded")
        elif page.draft.type not in ("session", "meta"):
            body = relinked(page.draft.body, lambda stem: titles.get(stem.casefold()))
            yield replace(page, draft=replace(page.draft, body=body, project=project))


def _within(folder: NoteFolder, file: Member) -> str:
    return str(file.name.relative_to(folder.root))


def _format_of(member: Member) -> str:
    try:
        text = member.text()
    except UNREADABLE:
        return ""
    fields = read_fields(text)
    if _BLOCK_MARKER.search(text) or fields.keys() >= {"type", "assistant"}:
        return CLAUDE_NOTE
    kind = parse_note(text, Path("note.md")).type if fields.keys() & {"type", "metadata"} else ""
    is_memory = fields.keys() >= {"name", "description"} and kind in _MEMORY_TYPES
    is_index = member.name.parts[-2:] == ("memory", "MEMORY.md") or (
        member.name.name == "MEMORY.md" and bool(_INDEX_LINE.search(text))
    )
    return CLAUDE_MEMORY if is_memory or is_index else ""
