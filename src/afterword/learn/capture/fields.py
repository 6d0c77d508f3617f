"""Keeping those of a lesson's guards, triggers, checks, errors and files that the session bears out."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from afterword.hosts.transcripts import Turn
from afterword.learn.recurrences.commands import is_client
from afterword.store.vault.triggers import Trigger, parse_check, parse_trigger, valid_checks, valid_triggers
from afterword.text.statements import topic_words

_EVERYDAY_COMMAND = re.compile(
    r"(?:git|gh|npm|npx|pnpm|yarn|pip3?|uv|python3?|node|go|cargo|make|docker|kubectl|sh|bash|sudo|rm|mv|cp|cd|ls"
    r"|cat|grep|find|sed|curl|ssh|pytest)|git (?:add|status|diff|log)|(?:npm|pnpm|yarn|uv) run"
)
_GENERAL_ERROR = re.compile(
    r"(?i)(?:(?:os|io|type|value|key|runtime|assertion)?(?:error|exception)|fail\w*|\D{0,10}\d{1,2})"
)
_ANY_FILE_OF_A_TYPE = re.compile(r"(?:\*\*/)?\*+(\.\w+)?")


@dataclass(frozen=True)
class Fields:
    """One reading of a session. `said` is what the person typed in it."""

    turns: Sequence[Turn]
    said: str

    def guards(self, lines: Iterable[str], about: str) -> Iterator[str]:
        """A guard stops every later agent, so it must be a command of the session and of the lesson."""
        for line in lines:
            if line.split() != ["git", "commit"] and self._is_command(line) and _names(about, line):
                yield line

    def triggers(self, lines: Iterable[str]) -> Iterator[str]:
        """Those that name an action of this session, and a narrow one."""
        return (line for line in valid_triggers(lines) if self._is_narrow_action(parse_trigger(line)))

    def checks(self, lines: Iterable[str], text: str) -> Iterator[str]:
        """A check stops an agent too, so what it demands must be what the lesson's text asks for."""
        for check in map(parse_check, valid_checks(lines)):
            # A short flag may be the other spelling of a long one.
            needs = [need for need in (*check.words, *check.steps) if not re.fullmatch(r"-\w", need)]
            needs = needs or list(check.words)
            is_asked_for = all(
                topic_words(need) <= topic_words(text) and self._occurs(need) for need in needs
            )
            if check.words and is_client(check.when.target):
                continue
            if is_asked_for and (check.when.kind == "finish" or self._is_narrow_action(check.when)):
                yield str(check)

    def errors(self, codes: Iterable[str]) -> Iterator[str]:
        """The distinctive ones that occur in the session."""
        for code in codes:
            is_distinctive = len(code) >= 3 and not _GENERAL_ERROR.fullmatch(code.strip())
            if is_distinctive and any(code.lower() in turn.text.lower() for turn in self.turns):
                yield code

    def _is_command(self, words: str) -> bool:
        return (
            bool(words.split())
            and not _EVERYDAY_COMMAND.fullmatch(" ".join(words.split()))
            and self._occurs(words)
        )

    def _occurs(self, words: str) -> bool:
        calls = (turn.command for turn in self.turns if turn.role == "tool" and turn.action != "ask")
        if "=" in words:  # a tool's arguments are archived as JSON
            name, _, value = words.partition("=")
            return any(name in call and value in call for call in calls) or _names(self.said, value)
        return any(_names(text, words) for text in (self.said, *calls))

    def _is_narrow_action(self, trigger: Trigger) -> bool:
        kind, target = trigger
        if kind == "run":
            return self._is_command(target)
        if kind == "tool":
            tools = {turn.tool for turn in self.turns if turn.action in ("other", "web", "subagent")}
            return len(target.strip("*")) > 3 and any(fnmatchcase(tool, target) for tool in tools)
        if kind == "missing":
            return any(target in f"{turn.command}\n{turn.text}" for turn in self.turns if turn.role == "tool")
        if wide := _ANY_FILE_OF_A_TYPE.fullmatch(target):  # the project's own language is no occasion
            touched = {path for turn in self.turns for path in turn.files}
            return bool(wide[1]) and (
                len(touched) < 3 or 2 * sum(p.endswith(wide[1]) for p in touched) < len(touched)
            )
        return True


def existing_files(paths: Iterable[str], folder: str) -> Iterator[str]:
    """Only files that exist, or the note would be flagged as stale on its first day."""
    places = (PurePosixPath(folder), *PurePosixPath(folder).parents) if folder else ()
    root = next((str(place) for place in places if os.path.exists(place / ".git")), "")
    for path in paths if root else ():
        for base in (folder, root):
            full = os.path.normpath(os.path.join(base, path))
            if PurePosixPath(full).is_relative_to(root) and full != root and os.path.lexists(full):
                yield os.path.relpath(full, root)
                break


def _names(text: str, words: str) -> bool:
    return bool(re.search(r"(?<![\w-])" + r"\s+".join(map(re.escape, words.split())) + r"(?![\w-])", text))
