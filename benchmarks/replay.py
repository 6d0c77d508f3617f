"""Replay a history of real sessions, and count the repeats that memory would have spared.

    python -m benchmarks.replay HISTORY LESSONS [--person p5] [--first 36] [--keywords] [--each]

HISTORY is a folder of Claude Code transcripts in time order, `NNN-PERSON.jsonl`, that were recorded in
/home/user/project, with that project's paths in `files.txt`. It can also be the log.jsonl of an earlier run.
Each transcript is played through the hooks' code in this process, and then captured. A dream runs
between days.

LESSONS is JSON Lines: `id`, `kind` (`said` or `failed`), `match` (patterns that must all stand in one line
that states the lesson) and `at` (each occurrence as [session, line]). An id that starts with `lint` is a
linter's rule. A repeat is *spared* if the agent had been given such a line in that session, since its last
compaction. That shows what it was told, and not what it would have done.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

from afterword.home import Home
from afterword.home.config import set_config
from afterword.hosts.payloads import parse_event, render_reply
from afterword.hosts.registry import HOSTS
from afterword.learn import capture
from afterword.learn.dream.run import dream
from afterword.learn.recurrences.enforcing import keep_checks
from afterword.recall.moments.answer import Moments
from afterword.recall.opening import open_recaller

Row = dict[str, Any]
RECORDED_ROOT = "/home/user/project"
NOT_PROMPTS = ("<local-command-", "<bash-", "[Request interrupted")
DAY = re.compile(r'(?<="timestamp": ")\d{4}-\d\d-\d\d')
CAUSES = ("prompt", "tool_input", "error", "tool_response", "last_assistant_message")


def rows(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def events(entry: Row, calls: dict[str, Row]) -> Iterator[tuple[str, Row]]:
    """The hook events of one record, each with its payload's fields."""
    content = entry["message"]["content"]
    if entry.get("isCompactSummary"):
        yield "SessionStart", {"source": "compact"}
        return
    for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
        if block["type"] == "tool_use":
            call = {"tool_name": block["name"], "tool_input": block["input"], "tool_use_id": block["id"]}
            yield "PreToolUse", calls.setdefault(block["id"], call)
        elif block["type"] == "tool_result" and (call := calls.get(block["tool_use_id"], {})):
            if not block["is_error"]:
                yield "PostToolUse", call | {"tool_response": {"stdout": block["content"], "stderr": ""}}
            elif "doesn't want to proceed" not in block["content"]:
                yield "PostToolUseFailure", call | {"error": block["content"], "is_interrupt": False}
        elif block["type"] == "text" and entry["type"] == "user" and not entry.get("isMeta"):
            typed = re.findall(r"<command-(?:name|args)>(.*?)</command-", block["text"], re.DOTALL)
            if not block["text"].startswith(NOT_PROMPTS):
                yield "UserPromptSubmit", {"prompt": " ".join(typed) or block["text"]}


def last_words(entry: Row, following: list[Row]) -> str | None:
    """The agent's message, if it ends the agent's turn."""
    content = entry["message"]["content"]
    if entry["type"] != "assistant" or any(after["type"] == "assistant" for after in following):
        return None
    return content if isinstance(content, str) else content[-1].get("text")


class Replay:
    """Plays sessions in one home, and logs all that the agent is given."""

    def __init__(self, home: Home, project: Path) -> None:
        self.project, self.log = project, list[Row]()
        self.recaller = open_recaller(home)
        self._moments, self._hooks = Moments(self.recaller), HOSTS["claude"].hooks()

    def play(self, name: str, text: str) -> None:
        lines = text.replace(RECORDED_ROOT, str(self.project)).split("\n")[:-1]
        entries, calls = [json.loads(line) for line in lines], dict[str, Row]()
        contents = (entry["message"]["content"] for entry in entries)
        blocks = (block for content in contents if isinstance(content, list) for block in content)
        worked = {block["tool_use_id"] for block in blocks if block.get("is_error") is False}
        transcript = Path.home() / ".claude/projects/project" / f"{entries[0]['sessionId']}.jsonl"
        transcript.parent.mkdir(parents=True, exist_ok=True)
        base = {"session_id": entries[0]["sessionId"], "transcript_path": str(transcript)}

        def fire(line: int, event: str, fields: Row) -> None:
            given = self._answer(event, base | fields)
            if given["text"] or event == "SessionStart":
                cause = {key: value for key, value in fields.items() if key in CAUSES}
                where = {"session": name, "line": line, "worked": fields.get("tool_use_id") in worked}
                self.log.append({**where, "cause": cause, **given})

        fire(0, "SessionStart", {"source": "startup"})
        self.log[-1]["vault"] = "\n".join(
            p.read_text("utf-8") for p in self.recaller.home.vault.rglob("*.md")
        )
        with transcript.open("w", encoding="utf-8", buffering=1) as file:
            for number, (line, entry) in enumerate(zip(lines, entries, strict=True), 1):
                for event, fields in events(entry, calls):
                    fire(number, event, fields)
                file.write(line + "\n")
                if (said := last_words(entry, entries[number : number + 1])) is not None:
                    fire(number, "Stop", {"stop_hook_active": False, "last_assistant_message": said})
        capture.capture_transcripts(self.recaller, [transcript])
        keep_checks(self.recaller.store)
        self.recaller.index.embed_pending()

    def _answer(self, name: str, fields: Row) -> Row:
        subject = fields.get("tool_name") or fields.get("source", "")
        is_hooked = any(
            event == name and re.fullmatch(matcher or ".*", subject) for event, matcher in self._hooks
        )
        payload = {"hook_event_name": name, "cwd": str(self.project), **fields}
        event = parse_event("claude", payload) if is_hooked else None
        reply = json.loads((event and render_reply(event, self._moments.answer(event)).strip()) or "{}")
        reply |= reply.get("hookSpecificOutput", {})
        text = "".join(
            reply.get(key, "") for key in ("additionalContext", "permissionDecisionReason", "reason")
        )
        is_stopped = reply.get("permissionDecision") in ("deny", "ask") or reply.get("decision") == "block"
        return {"event": name, "text": text, "stopped": is_stopped or (name == "Stop" and bool(text))}


def new_home(work: Path, args: argparse.Namespace) -> tuple[Home, Path]:
    """A scratch home, and an empty copy of the project."""
    project = work / "project"
    for name in (args.history / "files.txt").read_text("utf-8").splitlines():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).touch()
    for words in (["init", "-q"], ["remote", "add", "origin", "https://example.com/team/project.git"]):
        subprocess.run(["git", *words], cwd=project, check=True)
    (work / "home").mkdir()
    os.environ.setdefault("XDG_CACHE_HOME", str(Path.home() / ".cache"))
    os.environ.pop("CLAUDE_CONFIG_DIR", None)
    os.environ.update(HOME=str(work / "home"), AFTERWORD_HOME=str(work / "home/.afterword"))
    settings = {"encoder.model": "none"} if args.keywords else {}
    if args.llm_command:
        settings |= {"llm.command": args.llm_command, "llm.backend": "command", "llm.timeout_seconds": "3000"}
        settings |= {"llm.daily_calls": "10000", "llm.daily_tokens": "1000000000"}
    for key, value in settings.items():
        set_config(Home().config_file, key, value)
    return Home(), project


def replay(work: Path, args: argparse.Namespace) -> list[Row]:
    recordings = sorted(args.history.glob(f"*{args.person}.jsonl"))[: args.first]
    last_day = max(max(DAY.findall(each.read_text("utf-8"))) for each in recordings)
    later, day = date.today() - date.fromisoformat(last_day), ""
    run = Replay(*new_home(work, args))
    for recording in recordings:
        text = DAY.sub(lambda found: str(date.fromisoformat(found[0]) + later), recording.read_text("utf-8"))
        yesterday, day = day, DAY.findall(text)[0]
        if yesterday not in ("", day):
            dream(run.recaller)
        run.play(recording.stem, text)
    (work / "log.jsonl").write_text("".join(json.dumps(row) + "\n" for row in run.log), "utf-8")
    return run.log


def states(lesson: Row, text: str) -> bool:
    """Whether 300 characters of one line match all of the lesson's patterns."""
    return any(
        all(re.search(pattern, line[start : start + 300], re.IGNORECASE) for pattern in lesson["match"])
        for line in text.splitlines()
        for start in range(0, max(len(line) - 200, 1), 100)
    )


def repeats(log: list[Row], lessons: list[Row]) -> Iterator[Row]:
    """Each later occurrence of a lesson in the played sessions, and what the agent had been told by then."""
    given = defaultdict(list)
    for row in log:
        given[row["session"]].append(row)
    for lesson in lessons:
        for session, line in [place for place in lesson["at"] if place[0] in given][1:]:
            told = ""
            for row in given[session]:
                if row["line"] < line or (row["line"] == line and row["stopped"]):
                    told = row["text"] if row["event"] == "SessionStart" else f"{told}\n{row['text']}"
            found = {"in vault": states(lesson, given[session][0]["vault"]), "spared": states(lesson, told)}
            yield {"id": lesson["id"], "kind": lesson["kind"], "session": session} | found


def figures(log: list[Row], found: list[Row]) -> Row:
    sessions = len({row["session"] for row in log})
    failed = [repeat for repeat in found if repeat["kind"] == "failed"]
    groups = {
        "said": [repeat for repeat in found if repeat["kind"] == "said"],
        "failed": failed,
        "failed, linter": [repeat for repeat in failed if repeat["id"].startswith("lint")],
        "failed, other": [repeat for repeat in failed if not repeat["id"].startswith("lint")],
    }
    return {
        "sessions": sessions,
        **{
            name: {
                "repeats": len(group),
                **{key: sum(r[key] for r in group) for key in ("in vault", "spared")},
            }
            for name, group in groups.items()
        },
        "bytes a session": sum(len(row["text"].encode()) for row in log) // sessions,
        "stops of calls that worked": sum(row["stopped"] and row["worked"] for row in log),
        "send-backs": sum(row["stopped"] and row["event"] == "Stop" for row in log),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("history", type=Path)
    parser.add_argument("lessons", type=Path)
    parser.add_argument("--person", default="", help="play only this person's sessions")
    parser.add_argument("--first", type=int, help="play only this many sessions")
    parser.add_argument("--keywords", action="store_true", help="use no encoder, which is far quicker")
    parser.add_argument("--llm-command", default="", help="the writing model, for the `command` back end")
    parser.add_argument("--work", type=Path, help="a new folder for the home and log.jsonl")
    parser.add_argument("--each", action="store_true", help="print every repeat")
    args = parser.parse_args()
    if args.history.is_file():
        log = rows(args.history)
    else:
        work = (args.work or Path(tempfile.mkdtemp(prefix="afterword-replay-"))).resolve()
        log = replay(work, args)
        print(f"The home and log.jsonl are in {work}. It took {time.process_time():.0f} CPU seconds.")
    found = list(repeats(log, rows(args.lessons)))
    for repeat in found if args.each else ():
        print(json.dumps(repeat))
    print(json.dumps(figures(log, found)))


if __name__ == "__main__":
    main()
