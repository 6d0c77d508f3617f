"""A private note as it may stand in a repository: no session id, quote, local path or secret."""

import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from afterword.home import Home
from afterword.home.errors import NotFoundError
from afterword.home.projects import Project, clones_of, project_at
from afterword.store.archive import Archive
from afterword.store.vault.clean import clean_text
from afterword.store.vault.header import set_fields
from afterword.store.vault.note import Note
from afterword.text.links import WIKILINK
from afterword.text.patterns import lazy_pattern

_LISTS = ("asked_as", "guard", "triggers", "checks", "errors", "files", "tags")
_PATH_END = r"""[^\s`'"“”<>|*,;:()\[\]{}]"""
_HOMES = r"(?:/(?:var/|usr/)?home|/Users|(?:/mnt/[a-z]|[A-Za-z]:)[/\\]+Users)"
_PERSONAL = rf"""{_HOMES}[/\\]+[^\s/\\`'"]+"""
_TEMPORARY = r"/(?:private/)?(?:tmp|var/folders|var/tmp)(?=/)|/(?:Volumes|media|mnt|run/user)(?=/)"
_START = r"(?<![\w.~/-])(?:file://)?"
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_SESSION = lazy_pattern(rf"(?i)\b(?:[a-z]+/|(?<=session )|(?<=session: )|(?<=session `)){_UUID}\b")
_SEE_ALSO = lazy_pattern(r"\s{0,4}See also \[\[[^\n\]]{1,300}\]\]\.")
_CITED = lazy_pattern(r"(?i)(?:,? as )?\bthe user [^“”:\n]{1,40}: “([^”\n]{1,500})”\.?")
_OF_SESSIONS = ("/.afterword/", "/.claude/projects/", "/.codex/sessions/", "/.gemini/tmp/")
_SHORTEST_QUOTE = 12


class Cleaner:
    """Cleans the texts of one note for one repository."""

    def __init__(self, home: Home, project: Project, note: Note) -> None:
        self._note = note
        self._sessions = {source.session for source in note.sources if "/" in source.session}
        self._quotes = {" ".join(s.quote.split()) for s in note.sources if len(s.quote) >= _SHORTEST_QUOTE}
        roots = {project.worktree, project.root, *(root for root, _ in clones_of(home, project.name))}
        roots.update(_worktrees_of(home, project, self._sessions))
        self._inside = re.compile(rf"{_START}(?:{_any_of(_spellings(roots))})(?:/|(?![\w.-]*\w))")
        around = {home.root, home.vault, *(root.parent for root in roots)} - {Path("/"), Path.home()}
        own = rf"(?P<home>{_any_of([Path.home()])}(?![\w-])|{_PERSONAL}|/root(?=/)|~(?=/))"
        self._outside = re.compile(
            rf"{_START}(?:{own}|(?:{_any_of(around)}|{_TEMPORARY})(?![\w-]))(?P<rest>[/\\]{_PATH_END}*)?"
        )

    def file(self) -> str:
        """The whole file. Its header has only what a colleague's agent needs."""
        note = self._note
        recurs = note.type == "gotcha" and len({s.session for s in note.sources if s.turn is not None}) > 1
        fields = {
            "id": note.id,
            "type": note.type,
            "description": self.text(note.description),
            "rule": self.text(note.rule),
            **{name: list(dict.fromkeys(map(self.text, getattr(note, name)))) for name in _LISTS},
            "recurrence": note.extra.get("recurrence") or ("failure" if recurs else ""),
        }
        text = f"# {self.text(note.title)}\n\n{self.body()}".rstrip() + "\n"
        return set_fields(text, {name: value for name, value in fields.items() if value})

    def body(self) -> str:
        """The note's text without the lines that quote a session. A note that is one statement keeps it."""
        lines = self._note.body.splitlines()
        kept = [line for line in lines if not self._is_quotation(line)]
        return self.text(re.sub(r"\n{3,}", "\n\n", "\n".join(kept))).strip()

    def text(self, text: str) -> str:
        """Any text of the note, with paths made relative and names of private things left out."""
        text = WIKILINK.sub(lambda link: link["alias"] or "a private note", _SEE_ALSO.sub("", text))
        # Where the cited words are all there is, they are the lesson, and stay without their speaker.
        text = _CITED.sub(lambda cited: cited[1] if cited[0] == cited.string else "", text)
        text = self._inside.sub(lambda match: "" if match[0].endswith("/") else ".", text)
        text = self._outside.sub(_without_folders, text)
        for key in self._sessions:
            name = key.partition("/")[2]
            text = text.replace(key, "a session")
            text = re.sub(rf"\b{re.escape(name[:8])}[\w-]*", "…", text) if _is_random(name) else text
        return clean_text(_SESSION.sub("…", text))

    def _is_quotation(self, line: str) -> bool:
        said = " ".join(line.split())
        if said.startswith(">"):
            return any(said.lstrip("> ").strip('"“”') in quote or quote in said for quote in self._quotes)
        is_cited = any(f"{mark}{quote}" in said for quote in self._quotes for mark in '"“')
        is_cited |= ": “" in said and said.endswith("”") and not _CITED.search(said)
        return is_cited and bool(re.search(r"(?i)\b(?:said|asked|wrote|told|words|user|person)\b", said))


def _without_folders(match: re.Match[str]) -> str:
    """`~/.npmrc` is the same on every machine. Of any other path only the last name says something."""
    rest = (match["rest"] or "").replace("\\", "/")
    if match["home"] and (not rest or rest.startswith("/.")) and not rest.startswith(_OF_SESSIONS):
        return f"~{rest}"
    return f"…/{PurePosixPath(rest).name}" if rest.strip("/") else "…"


def _worktrees_of(home: Home, project: Project, sessions: Iterable[str]) -> Iterable[Path]:
    """Where the note's sessions worked on this project. Such a folder may be gone by now."""
    for key in sessions:
        try:
            session = Archive(home).session(key)
        except NotFoundError:
            continue
        if session.project == project.name and session.cwd not in ("", "/"):
            yield found.worktree if (found := project_at(session.cwd)) else Path(session.cwd)


def _spellings(roots: Iterable[Path]) -> Iterable[Path]:
    for root in roots:
        yield root
        if root.is_relative_to(Path.home()):
            yield "~" / root.relative_to(Path.home())


def _any_of(paths: Iterable[Path]) -> str:
    return "|".join(re.escape(name) for name in sorted(map(str, paths), key=len, reverse=True))


def _is_random(name: str) -> bool:
    return len(name) >= 8 and any(map(str.isdigit, name))
