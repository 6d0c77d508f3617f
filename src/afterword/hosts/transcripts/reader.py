"""Streaming a transcript from where the last read stopped."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from afterword.home.errors import InputError
from afterword.home.files import read_text
from afterword.hosts.reading import transcript_file
from afterword.hosts.registry import HOSTS
from afterword.hosts.transcripts.parser import Cursor, Parser
from afterword.hosts.transcripts.records import Record, record, records
from afterword.hosts.transcripts.turn import Turn, cleaned
from afterword.text.plain import decode

LINE_LIMIT = 32_000_000
"""Bytes. A longer line is skipped, and counted in `TranscriptReader.skipped`."""
_DEEPEST_SUBAGENT = 4
_TAIL_BYTES = 24_000
_READ_WHOLE = -1


class TranscriptReader:
    """Reads the turns after `cursor`, and moves it on. Memory use does not grow with the file."""

    def __init__(self, path: Path, host: str | None = None, cursor: Cursor | None = None) -> None:
        if (file := transcript_file(path)) is None:
            raise InputError(f"{path} is not a file; name a session's transcript.")
        self.path = path
        self.cursor = cursor or Cursor(host=host if host in HOSTS else "")
        self._is_in_database = file != path
        if self._is_in_database and not self.cursor.host:
            self.cursor.host = next((name for name in HOSTS if HOSTS[name].parser.sessions_in(file)), "")
        self.skipped = 0
        """Lines that were too long or not JSON."""
        self.identity = ""
        """`Parser.identity` for the turn that was given last."""
        self._depth = 0

    def turns(self, *, final: bool = False) -> Iterator[Turn]:
        """The new turns. With `final`, calls that still wait for their result are given too."""
        with BytesIO() if self._is_in_database else self.path.open("rb") as file:
            if self.cursor.fingerprint == self._mark(file) or not (self.cursor.offset or self.cursor.turns):
                turns = self._parse(file, final)
            else:
                turns = self._parse_again(file, final)
            for turn in turns:
                self.cursor.turns += 1
                self.cursor.time = max(self.cursor.time, turn.time)
                yield replace(turn, number=self.cursor.turns)
            self.cursor.fingerprint = self._mark(file)

    def _mark(self, file: BinaryIO) -> str:
        """The cursor's fingerprint. One session may be read from its database and from an export."""
        return "database" if self._is_in_database else _fingerprint(file, self.cursor.offset)

    def _parse_again(self, file: BinaryIO, final: bool) -> Iterator[Turn]:
        """Read a file that was rewritten from its start, leaving out what was read before."""
        old = self.cursor
        self.cursor = Cursor(host=old.host, turns=old.turns, time=old.time)
        for position, turn in enumerate(self._parse(file, final), 1):
            if turn.time > old.time if turn.time and old.time else position > old.turns:
                yield turn

    def _parse(self, file: BinaryIO, final: bool) -> Iterator[Turn]:
        parser, time = None, self.cursor.time
        for entry in self._entries(file, final):
            self.cursor.host = self.cursor.host or _host_of(entry)
            if self.cursor.host:
                parser = parser or HOSTS[self.cursor.host].parser(self.path, self.cursor)
                time = parser.time_of(entry) or time
                try:
                    yield from self._completed(parser, list(parser.parse(entry)), time, entry)
                except RecursionError:
                    self.skipped += 1
        if parser:
            yield from self._completed(
                parser, [*parser.finish(), *(parser.unanswered() if final else ())], time, {}
            )

    def _completed(self, parser: Parser, turns: list[Turn], time: str, entry: Record) -> Iterator[Turn]:
        for turn in turns:
            if turn.action == "subagent" and not turn.failed:
                turn = replace(turn, origin="agent" if self._stayed_local(parser, turn) else "external")
            turn = cleaned(replace(turn, time=time, cwd=self.cursor.cwd))
            if turn.text or turn.role == "tool":
                self.identity = parser.identity(entry)
                yield turn

    def _stayed_local(self, parser: Parser, report: Turn) -> bool:
        """Whether a subagent is known to have read nothing external, which its report would pass on."""
        if parser.stayed_local():
            return True
        if self._depth >= _DEEPEST_SUBAGENT or not re.fullmatch(r"[\w-]{1,100}", report.command):
            return False
        with suppress(OSError, InputError):
            if path := parser.subagent_file(report.command):
                reader = TranscriptReader(path, self.cursor.host)
                reader._depth = self._depth + 1
                return all(turn.origin != "external" for turn in reader.turns(final=True))
        return False

    def _entries(self, file: BinaryIO, final: bool) -> Iterator[Record]:
        if self._is_in_database and self.cursor.host:
            yield from HOSTS[self.cursor.host].parser(self.path, self.cursor).stored_records(final=final)
            return
        file.seek(0)
        is_wide = not json.detect_encoding(file.read(4)).startswith("utf-8")
        if is_wide or self.path.suffix == ".json":
            yield from self._whole_file()
        else:
            yield from self._lines(file)

    def _lines(self, file: BinaryIO) -> Iterator[Record]:
        file.seek(self.cursor.offset)
        while line := file.readline(LINE_LIMIT):
            entry = record(decode(line)) if len(line) < LINE_LIMIT else {}
            while len(line) == LINE_LIMIT and not line.endswith(b"\n"):
                line = file.readline(LINE_LIMIT)
            if not entry and not line.endswith(b"\n"):
                return  # the host is still writing this line
            self.cursor.offset = file.tell()
            self.skipped += not entry and bool(line.strip())
            yield entry

    def _whole_file(self) -> Iterator[Record]:
        """One JSON document, as older Gemini releases wrote, or lines that were saved as UTF-16."""
        if self.cursor.offset:
            return
        text = read_text(self.path)
        document = record(text)
        self.cursor.offset = _READ_WHOLE
        yield document
        yield from records(document.get("messages") or document.get("loglines"))
        yield from map(record, () if document else text.split("\n"))


def read_transcript(path: Path, host: str | None = None) -> Iterator[Turn]:
    """Every turn of a transcript. The host is recognised from the content if it is not given."""
    return TranscriptReader(path, host).turns(final=True)


def last_message(path: Path, host: str) -> str:
    """What the agent said last, read from the end of a transcript alone."""
    with path.open("rb") as file:
        start = max(os.fstat(file.fileno()).st_size - _TAIL_BYTES, 0)
        cursor = Cursor(host=host, offset=start, fingerprint=_fingerprint(file, start))
    reader = TranscriptReader(path, host, cursor)
    reader._depth = _DEEPEST_SUBAGENT  # no subagent's file is opened
    return "".join([turn.text for turn in reader.turns() if turn.role == "assistant"][-1:])


def transcripts_in(path: Path) -> list[Path]:
    """The transcripts that a path names: each session if it is a host's database, or else the path itself."""
    return [found for host in HOSTS.values() for found in host.parser.sessions_in(path)] or [path]


def past_transcripts() -> list[Path]:
    """The transcripts that the hosts keep for this user, newest first."""
    changed = {}
    for path in (path for host in HOSTS.values() for path in host.past_transcripts()):
        with suppress(OSError):  # the host may delete it meanwhile
            changed[path] = (transcript_file(path) or path).stat().st_mtime
    return sorted(changed, key=changed.__getitem__, reverse=True)


def _fingerprint(file: BinaryIO, offset: int) -> str:
    if offset == _READ_WHOLE:  # any change of size means reading it again
        return str(os.fstat(file.fileno()).st_size)
    file.seek(max(offset - 500, 0))
    return hashlib.sha256(file.read(min(offset, 500))).hexdigest()[:16]


def _host_of(entry: Record) -> str:
    # Last first, since later hosts imitate the records of earlier ones.
    return next((name for name in reversed(HOSTS) if HOSTS[name].parser.recognises(entry)), "")
