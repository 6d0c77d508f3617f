"""Summarising without a model: what the user asked, what sounds decided, what failed, and which files."""

import json
import re
from collections.abc import Sequence

from afterword.hosts.transcripts.records import records, string, text_of
from afterword.recall.compaction.messages import Call, Message, Result, calls_in, results_in
from afterword.recall.compaction.summary import Summary, after_summary
from afterword.text.cues import OPEN_PROBLEM, decisions, open_problems
from afterword.text.plain import one_line

FAILED = "It failed: "
"""What follows this in a cleared result is its error."""
_PATH_ARGUMENTS = ("path", "file_path", "filepath", "filename", "file", "notebook_path", "new_path")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update) File: (.+)$", re.MULTILINE)
# OpenAI's results have no flag for a failure. A file that merely mentions an error must not count as one.
_STARTS_AS_FAILURE = re.compile(
    r"\s*(?:\w*(?:error|exception)\b|traceback \(|fatal:|failed\b|\{\s*\"error\")", re.I
)
_ENDS_AS_FAILURE = re.compile(r"\bexit(?:ed with)? (?:code|status):? [1-9]|\b[1-9]\d* failed\b", re.I)
_TELLING_LINE = re.compile(r"error|exception|fail|fatal|assert", re.IGNORECASE)


def summarise_by_rule(messages: Sequence[Message]) -> Summary:
    """The record of these messages, carrying on any that an earlier compaction left among them."""
    summary, calls, last_words = Summary(), dict[str, Call](), ""
    for message in messages:
        for result in results_in(message):
            if call := calls.pop(result.call_id, None):
                _note_result(summary, call, result)
        for call in calls_in(message):
            calls[call.id] = call
            summary.files += _files(call)
        text, role = text_of(message.get("content")), message.get("role")
        if role == "user" and after_summary(text) != text:
            summary, text = Summary.parse(text), after_summary(text)
        if role in ("user", "assistant") and text:
            summary.requests += [text] * (role == "user")
            last_words = text if role == "assistant" else last_words
            _note_sentences(summary, text, is_users=role == "user")
        blocks = records(message.get("content"))
        summary.progress += [
            string(block, "content") for block in blocks if block.get("type") == "compaction"
        ]
    summary.progress = [*summary.progress[-3:], last_words]
    return summary


def error_of(result: Result) -> str:
    """The line that best says why a call failed, or "" if it did not."""
    text = result.text
    if text.startswith("[") and FAILED in text[:200]:
        return text.partition(FAILED)[2].removesuffix("]")
    flag = result.holder.get("is_error")
    looks_failed = _STARTS_AS_FAILURE.match(text) or _ENDS_AS_FAILURE.search(f"{text[:100]}\n{text[-300:]}")
    if not (flag or (flag is None and looks_failed)):
        return ""
    lines = [line for line in text[-20_000:].splitlines() if line.strip()]
    telling = [line for line in lines if _TELLING_LINE.search(line)] or lines
    return one_line(" … ".join(one_line(line, 120) for line in telling[-2:]), 240) or "no output"


def _note_result(summary: Summary, call: Call, result: Result) -> None:
    """A failure stays open until the same call works."""
    given = string(call.arguments, "command", "cmd", "input") if len(_files(call)) == 0 else _files(call)[0]
    given = given or json.dumps(call.arguments, ensure_ascii=False, default=str)
    name = f"{call.name} `{one_line(given, 120)}` failed: "
    summary.open_bugs = [bug for bug in summary.open_bugs if not bug.startswith(name)]
    if error := error_of(result):
        summary.open_bugs.append(name + error)


def _note_sentences(summary: Summary, text: str, *, is_users: bool) -> None:
    summary.open_bugs += open_problems(text)
    summary.decisions += [
        found for found in decisions(text, is_users=is_users) if not OPEN_PROBLEM.search(found)
    ]


def _files(call: Call) -> list[str]:
    path = string(call.arguments, *_PATH_ARGUMENTS)
    return [path] if path else _PATCHED_FILE.findall(string(call.arguments, "patch", "input"))
