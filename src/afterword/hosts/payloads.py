"""A host's hook payload in, and the reply that it understands out.

This runs on every hook call, so it imports little and reads at most the tail of a transcript.
"""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from afterword.hosts.events import HookEvent, Moment, Reply
from afterword.text.machine import is_machine_turn
from afterword.text.plain import one_line, visible, well_formed

_CODEX_EVENTS: dict[str, Moment] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before_command",
    "PostToolUse": "after_command",
    "PreCompact": "before_compaction",
    "Stop": "turn_end",
    "SessionEnd": "end",
}
EVENTS: dict[str, dict[str, Moment]] = {
    "claude": {**_CODEX_EVENTS, "PostToolUseFailure": "after_command"},
    "codex": _CODEX_EVENTS,
    # No PreCompress: it fires before every model request, whether or not anything is compressed.
    "gemini": {
        "SessionStart": "start",
        "BeforeAgent": "prompt",
        "BeforeTool": "before_command",
        "AfterTool": "after_command",
        "AfterAgent": "turn_end",
        "SessionEnd": "end",
    },
}
"""The events that `setup` registers with each host, and the moment that each one is."""

SHELL_TOOLS = {"claude": "Bash", "codex": "Bash", "gemini": "run_shell_command"}
CONTEXT_LIMIT = 9_800
"""Bytes. From 10,000, Claude Code swaps the text for a preview and Codex cuts out its middle."""

_SPEAKING: tuple[Moment, ...] = ("start", "prompt", "before_command", "after_command")
_CLAUDE_EXIT = re.compile(r"Exit code (-?\d{1,9})\n?")
_GEMINI_EXIT = re.compile(r"^Exit Code: (-?\d{1,9})$", re.MULTILINE)
_GEMINI_FOOTER = re.compile(r"(?:\n(?:Exit Code|Signal|Background PIDs|Process Group PGID): [^\n]*)*\Z")


def parse_event(host: str, payload: Mapping[str, Any]) -> HookEvent | None:
    """The event, or None if it is not one that we answer. Never raises on a malformed payload."""
    name = _text(payload, "hook_event_name")
    moment = EVENTS.get(host, {}).get(name)
    session, transcript = _text(payload, "session_id"), _text(payload, "transcript_path")
    if moment is None or not session:
        return None
    if host == "codex" and not transcript:  # an ephemeral run, or Codex's own memory agent
        return None
    event = HookEvent(
        host=host,
        moment=moment,
        name=name,
        session=f"{host}/{session}",
        cwd=_text(payload, "cwd"),
        transcript=transcript,
        subagent=_text(payload, "agent_id"),
        source=_text(payload, "source"),
    )
    if moment == "prompt":
        return replace(event, prompt=_typed(_text(payload, "prompt")))
    if moment in ("before_command", "after_command"):
        return _with_command(event, payload)
    return event


def can_ask(event: HookEvent) -> bool:
    """Whether the host would put a question about this command to a person.

    Only Claude Code with someone at it does. Headless it turns the question into a refusal, Codex
    rejects the reply, and Gemini CLI waits for ever when headless, which its payload does not reveal.
    """
    if event.host != "claude":
        return False
    entrypoints = re.findall(rb'"entrypoint":"([^"]*)"', _tail(event.transcript, 1 << 18))
    return bool(entrypoints) and not entrypoints[-1].startswith(b"sdk-")


def render_reply(event: HookEvent, reply: Reply) -> bytes:
    """What the hook prints. A question that the host cannot ask becomes a remark, and the command runs."""
    if event.moment not in _SPEAKING:
        return b""
    limit = None if event.host == "gemini" else CONTEXT_LIMIT  # its hand-over shares a reply with notes
    context = well_formed(reply.context).encode()[:limit].decode(errors="ignore")
    decision = reply.decision if event.moment == "before_command" else None
    if decision == "ask" and not can_ask(event):
        decision = None
    output: dict[str, object] = {}
    if decision and event.host == "gemini":
        output = {"decision": decision, "reason": context}
    elif decision:
        verdict = {"permissionDecision": decision, "permissionDecisionReason": context}
        output = {"hookSpecificOutput": {"hookEventName": event.name, **verdict}}
    elif context:
        output = {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": context}}
    if reply.message:
        output["systemMessage"] = one_line(visible(reply.message), 2_000)
    return json.dumps(output).encode() if output else b""


def _text(source: object, key: str) -> str:
    value = source.get(key) if isinstance(source, Mapping) else None
    return well_formed(value) if isinstance(value, str) else ""


def _typed(prompt: str) -> str:
    # Headless Gemini CLI puts the start hook's context, our own brief, in front of the prompt.
    if prompt.startswith("<hook_context>"):
        prompt = prompt.rpartition("</hook_context>")[2]
    prompt = prompt.strip()
    return "" if is_machine_turn(prompt) else prompt


def _with_command(event: HookEvent, payload: Mapping[str, Any]) -> HookEvent | None:
    if payload.get("tool_name") != SHELL_TOOLS[event.host] or payload.get("is_interrupt"):
        return None
    event = replace(event, command=_text(payload.get("tool_input"), "command"))
    if event.moment == "before_command":
        return event
    read_result = {"claude": _claude_result, "codex": _codex_result, "gemini": _gemini_result}[event.host]
    output, exit_code = read_result(payload)
    return replace(event, output=output, exit_code=exit_code)


def _claude_result(payload: Mapping[str, Any]) -> tuple[str, int | None]:
    if payload["hook_event_name"] == "PostToolUse":
        streams = (_text(payload.get("tool_response"), stream) for stream in ("stdout", "stderr"))
        return "\n".join(filter(None, streams)), 0
    error = _text(payload, "error")
    match = _CLAUDE_EXIT.match(error)
    return (error[match.end() :], int(match[1])) if match else (error, 1)


def _codex_result(payload: Mapping[str, Any]) -> tuple[str, int | None]:
    # The payload has no exit code. The transcript's record of the call does, after a copy of the output.
    output = _text(payload, "tool_response")
    call = f'"type":"CommandExecution","id":"{_text(payload, "tool_use_id")}"'.encode()
    for window in (1 << 16, 1 << 22):
        _, found, rest = _tail(_text(payload, "transcript_path"), window).rpartition(call)
        if found:
            match = re.search(rb'"exit_code":(-?\d{1,9})', rest.partition(b"\n")[0])
            return output, int(match[1]) if match else None
    return output, None


def _gemini_result(payload: Mapping[str, Any]) -> tuple[str, int | None]:
    text = _text(payload.get("tool_response"), "llmContent")
    text = text.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    body, ending = text[:-400], text[-400:]
    footer = _GEMINI_FOOTER.search(ending)
    assert footer  # the pattern also matches an empty footer
    output = (body + ending[: footer.start()]).removeprefix("Output: ")
    if match := _GEMINI_EXIT.search(footer[0]):
        return output, int(match[1])
    return output, 0 if footer[0] and "\nSignal: " not in footer[0] else None


def _tail(path: str, size: int) -> bytes:
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # opening a pipe must not wait
    except (OSError, ValueError):
        return b""
    try:
        return os.pread(descriptor, size, max(0, os.fstat(descriptor).st_size - size))
    except OSError:
        return b""
    finally:
        os.close(descriptor)
