"""Scripted loopback stand-in for the Anthropic, OpenAI Responses and Gemini APIs.

    python mock_model.py requests.jsonl

As a program it prints its URL, takes a new script from each line of stdin, and ends with stdin.

Every request is appended to the log as {"time", "method", "path", "auth", "body"}.
The script is a JSON list of steps. A model request takes the first unused step
that matches it, and gets the text "OK" if none does. One action per step:

    {"text": "done"}                          answer and end the turn
    {"shell": "make"}                         call the host's own shell tool
    {"tool": "Read", "input": {...}}          call any tool ("namespace": for Codex)
    {"together": [step, step]}                several calls in one message (Anthropic only)
    {"status": 429, "error": {...}}           fail; "headers" adds response headers

Optional keys: "when" (substring the raw body must contain; a step without it
matches only requests that offer tools, so title and routing calls skip it),
"repeat" (never used up), "delay" (seconds), "input_tokens" (reported usage; a
large value provokes automatic compaction).
"""

from __future__ import annotations

import json
import sys
import threading
import time
import uuid
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def _new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:16]}"


def _anthropic_block(step: Json) -> Json:
    if "shell" in step:
        step = {**step, "tool": "Bash", "input": {"command": step["shell"]}}
    if "tool" in step:
        return {"type": "tool_use", "id": _new_id("toolu"), "name": step["tool"], "input": step["input"]}
    return {"type": "text", "text": step["text"]}


def anthropic_message(step: Json, model: str) -> Json:
    blocks = [_anthropic_block(each) for each in step.get("together", [step])]
    return {
        "id": _new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": blocks,
        "stop_reason": "tool_use" if blocks[0]["type"] == "tool_use" else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": step.get("input_tokens", 100), "output_tokens": 10},
    }


def anthropic_events(message: Json) -> Iterator[Json]:
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty = {**block, "text": ""}
            delta = {"type": "text_delta", "text": block["text"]}
        else:
            empty = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": message["stop_reason"]},
        "usage": message["usage"],
    }
    yield {"type": "message_stop"}


def openai_events(step: Json, body: Json) -> Iterator[Json]:
    if "shell" in step:
        arguments = {"cmd": step["shell"]}
        if body.get("tools"):
            step = {**step, "tool": "exec_command", "input": arguments}
        else:  # code mode: the shell is reached from a JavaScript snippet
            step = {
                **step,
                "tool": "exec",
                "input": f"text(await tools.exec_command({json.dumps(arguments)}))",
            }
    item: Json
    if "tool" in step:
        item = {"id": _new_id("fc"), "call_id": _new_id("call"), "name": step["tool"]}
        if isinstance(step["input"], str):  # free-form tools such as apply_patch
            item |= {"type": "custom_tool_call", "input": step["input"]}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(step["input"])}
        if "namespace" in step:
            item["namespace"] = step["namespace"]
    else:
        content = [{"type": "output_text", "text": step["text"]}]
        item = {"id": _new_id("msg"), "type": "message", "role": "assistant", "content": content}
    tokens = step.get("input_tokens", 100)
    usage = {"input_tokens": tokens, "output_tokens": 10, "total_tokens": tokens + 10}
    response_id = _new_id("resp")
    yield {"type": "response.created", "response": {"id": response_id}}
    yield {"type": "response.output_item.done", "output_index": 0, "item": item}
    yield {"type": "response.completed", "response": {"id": response_id, "usage": usage}}


def gemini_response(step: Json) -> Json:
    if "shell" in step:
        step = {**step, "tool": "run_shell_command", "input": {"command": step["shell"]}}
    part: Json
    if "tool" in step:
        part = {"functionCall": {"name": step["tool"], "args": step["input"]}}
    else:
        part = {"text": step["text"]}
    tokens = step.get("input_tokens", 100)
    return {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP", "index": 0}],
        "usageMetadata": {
            "promptTokenCount": tokens,
            "candidatesTokenCount": 10,
            "totalTokenCount": tokens + 10,
        },
    }


def offers_tools(body: Json) -> bool:
    """Newer Codex models list their tools as an input item instead of under "tools"."""
    items = body.get("input") or []
    return bool(body.get("tools")) or any(isinstance(i, dict) and i.get("tools") for i in items)


class MockModel(ThreadingHTTPServer):
    """The server. Port 0 picks a free port; read it back from `url`."""

    def __init__(self, script: list[Json], log: Path, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self._steps = list(script)
        self._log = log
        self._lock = threading.Lock()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}"

    def set_script(self, script: list[Json]) -> None:
        with self._lock:
            self._steps = list(script)

    def record(self, entry: Json) -> None:
        with self._lock, self._log.open("a", encoding="utf-8") as log:
            log.write(json.dumps(entry) + "\n")

    def take_step(self, raw: str, body: Json) -> Json:
        with self._lock:
            for index, step in enumerate(self._steps):
                if step["when"] in raw if "when" in step else offers_tools(body):
                    return step if step.get("repeat") else self._steps.pop(index)
        return {"text": "OK"}


class _Handler(BaseHTTPRequestHandler):
    server: MockModel

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_GET(self) -> None:
        self._record(None)
        self._send_json(404, {})

    def do_POST(self) -> None:
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode("utf-8", "replace")
        try:
            body = json.loads(raw)
        except ValueError:
            self._record(raw)
            self._send_json(400, {"error": {"message": "body is not JSON"}})
            return
        self._record(body)
        route = self.path.partition("?")[0]
        if route.endswith(("/count_tokens", ":countTokens")):
            self._send_json(200, {"input_tokens": 100, "totalTokens": 100})
            return
        if not route.endswith(("/messages", "/responses", ":generateContent", ":streamGenerateContent")):
            self._send_json(404, {})
            return

        step = self.server.take_step(raw, body)
        time.sleep(step.get("delay", 0))
        if "status" in step:
            self._send_json(
                step["status"], {"type": "error", "error": step.get("error", {})}, step.get("headers")
            )
        elif route.endswith("/messages"):
            message = anthropic_message(step, body["model"])
            if body.get("stream"):
                self._send_events(anthropic_events(message))
            else:
                self._send_json(200, message)
        elif route.endswith("/responses"):
            self._send_events(openai_events(step, body))
        elif route.endswith(":streamGenerateContent"):
            self._send_events(iter([gemini_response(step)]))
        else:
            self._send_json(200, gemini_response(step))

    def _record(self, body: Any) -> None:
        # Only the names of the auth headers are kept, never their values.
        auth = [name for name in ("authorization", "x-api-key", "x-goog-api-key") if name in self.headers]
        self.server.record(
            {"time": time.time(), "method": self.command, "path": self.path, "auth": auth, "body": body}
        )

    def _send_json(self, status: int, payload: Json, headers: dict[str, str] | None = None) -> None:
        self._send(status, json.dumps(payload), {"Content-Type": "application/json", **(headers or {})})

    def _send_events(self, events: Iterator[Json]) -> None:
        frames = (
            (f"event: {e['type']}\n" if "type" in e else "") + f"data: {json.dumps(e)}\n\n" for e in events
        )
        self._send(200, "".join(frames), {"Content-Type": "text/event-stream"})

    def _send(self, status: int, text: str, headers: dict[str, str]) -> None:
        data = text.encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": str(len(data))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)


def main() -> None:
    with MockModel([], Path(sys.argv[1])) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        print(server.url, flush=True)
        for line in sys.stdin:
            server.set_script(json.loads(line))
            print("ready", flush=True)


if __name__ == "__main__":
    main()
