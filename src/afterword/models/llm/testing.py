"""A scripted model for tests. It enters through the real `openai` back end, so subprocesses can use it."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from afterword.home import Home
from afterword.home.config import set_config
from afterword.home.settings.capture import LlmSettings
from afterword.models.llm.ledger import estimate_tokens


@dataclass(frozen=True)
class Failure:
    """An HTTP error in place of a reply: 401 for a login, 429 for a quota, 503 for an outage."""

    status: int
    message: str = ""


class FakeModel:
    """Serves `replies` in order on a loopback port, and then `default`. Use it in a `with` block.

    A reply is a JSON value, raw text, a `Failure`, or a function from the prompt to one of those.
    """

    def __init__(self, home: Home | None = None) -> None:
        self.replies: list[Any] = []
        self.default: Any = Failure(400, "the fake model has no reply left")
        self.prompts: list[str] = []
        """The system prompt and the prompt of each call so far."""
        self.tokens = 0
        """All the tokens that it has charged for."""
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self.settings = LlmSettings(backend="openai", url=f"http://127.0.0.1:{self._server.server_port}/v1")
        if home is not None:
            set_config(home.config_file, "llm.backend", self.settings.backend)
            set_config(home.config_file, "llm.url", self.settings.url)

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, request: dict[str, Any]) -> tuple[int, object]:
        prompt = "\n\n".join(message["content"] for message in request["messages"])
        self.prompts.append(prompt)
        reply = self.replies.pop(0) if self.replies else self.default
        reply = reply(prompt) if callable(reply) else reply
        if isinstance(reply, Failure):
            return reply.status, {"error": {"message": reply.message}}
        text = reply if isinstance(reply, str) else json.dumps(reply)
        usage = {"prompt_tokens": estimate_tokens(prompt), "completion_tokens": estimate_tokens(text)}
        self.tokens += sum(usage.values())
        return 200, {"choices": [{"message": {"content": text}}], "usage": usage}

    def _handler(self) -> type[BaseHTTPRequestHandler]:
        answer = self._answer

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                status, body = answer(json.loads(self.rfile.read(int(self.headers["content-length"]))))
                with suppress(ConnectionError):  # the caller gave up on a slow reply
                    self.send_response(status)
                    self.end_headers()
                    self.wfile.write(json.dumps(body).encode())

            def log_message(self, format: str, *args: Any) -> None:
                pass

        return Handler
