"""The ways in which each vendor says that a call did not work."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from pydantic import BaseModel, Field

from afterword.home.config import set_config
from afterword.models import llm
from afterword.models.llm.errors import failure
from afterword.models.llm.exchange import strict
from tests.models.llm.asking import ask_with

RED = '{"name": "red"}'


class Colour(BaseModel):
    name: str = Field(max_length=30)


def chat(message=None, ending="stop", read=50):
    choice = {"message": message or {"content": RED}, "finish_reason": ending}
    return {"choices": [choice], "usage": {"prompt_tokens": read, "completion_tokens": 7}}


def messages(ending):
    content = [{"type": "text", "text": RED}]
    return {"content": content, "stop_reason": ending, "usage": {"input_tokens": 50, "output_tokens": 7}}


@pytest.fixture
def replies(home):
    """The (status, headers, body) that the home's API has yet to give."""
    waiting = []

    class Api(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            status, headers, body = waiting.pop(0)
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    with HTTPServer(("127.0.0.1", 0), Api) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        set_config(home.config_file, "llm.url", f"http://127.0.0.1:{server.server_port}")
        yield waiting
        server.shutdown()


def ask(home, backend, prompt="Which colour?"):
    set_config(home.config_file, "llm.backend", backend)
    return llm.ask(home, "Be brief.", prompt, Colour, "test").name


@pytest.mark.parametrize(
    ("backend", "body", "cause"),
    [
        ("anthropic", messages("max_tokens"), "limit on output"),
        ("anthropic", messages("model_context_window_exceeded"), "context window"),
        ("anthropic", messages("refusal"), "refused"),
        ("anthropic", messages("schema_enforcement_failed"), "schema"),
        ("openai", chat(ending="length"), "cut off at"),
        ("openai", chat({"content": "I cannot discuss credentials."}, "content_filter"), "filter"),
        ("openai", chat({"content": None, "refusal": "No."}), "refused"),
    ],
)
def test_an_unfinished_reply_is_named_counted_and_not_used(home, replies, backend, body, cause):
    replies.append((200, {}, body))
    with pytest.raises(llm.BadReplyError, match=cause):
        ask(home, backend)
    assert (llm.spend(home)[0].tokens, llm.ready_at(home)) == (57, 0)


def test_a_prompt_that_the_server_cut_in_silence_is_noticed(home, replies):
    replies += [(200, {}, chat(read=4_096)), (200, {}, chat(read=6_200))]
    with pytest.raises(llm.BadReplyError, match=r"only 4,096 tokens.*OLLAMA_CONTEXT_LENGTH"):
        ask(home, "openai", "word " * 6_000)
    assert ask(home, "openai", "word " * 6_000) == "red"


def test_a_short_pause_is_waited_out_within_one_call(home, replies):
    replies += [(429, {"retry-after": "0"}, {}), (529, {"x-should-retry": "true"}, {})]
    replies.append((200, {}, messages("end_turn")))
    assert (ask(home, "anthropic"), llm.spend(home)[0].calls) == ("red", 1)


@pytest.mark.parametrize(
    ("headers", "requests"),
    [
        ({"retry-after": "0"}, 3),
        ({"retry-after": "3600"}, 1),
        ({"retry-after": "nan"}, 1),
        ({"retry-after": "0", "x-should-retry": "false"}, 1),
    ],
)
def test_any_other_limit_is_an_outage(home, replies, headers, requests):
    replies += [(429, headers, {})] * 5
    with pytest.raises(llm.UnavailableError, match="limit to reset"):
        ask(home, "anthropic")
    assert 5 - len(replies) == requests


@pytest.mark.parametrize(
    "said",
    [
        "400 request (9000 tokens) exceeds the available context size (8192 tokens)",
        "400 The decoder prompt (length 9000) is longer than the maximum model length of 4096",
        "400 The input token count (34000) exceeds the maximum number of tokens allowed (32768).",
        "429 Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 40571.",
        "413 <html>",
        "This request has been flagged for possible cybersecurity risk.",
        "stream disconnected: Incomplete response returned, reason: content_filter",
        "API Error: Claude's response exceeded the 32000 output token maximum.",
    ],
)
def test_what_is_wrong_with_one_prompt_is_no_outage(said):
    assert isinstance(failure("openai", said), llm.BadReplyError)


@pytest.mark.parametrize("said", ["429 Rate limit reached. Try again in 1.413s.", "504 It took too long."])
def test_an_outage_is_not_blamed_on_the_prompt(said):
    assert isinstance(failure("openai", said), llm.UnavailableError)


@pytest.mark.parametrize(
    ("program", "status", "printed", "cause"),
    [
        ("claude", 1, {"is_error": True, "stop_reason": "refusal", "result": "API Error"}, "refused"),
        ("claude", 0, {"result": "The session was about a login page and taught nothing."}, "not the JSON"),
        ("gemini", 0, {"response": "", "error": {"message": "Blocked due to safety settings."}}, "safety"),
    ],
)
def test_a_cli_that_gives_no_answer_to_one_prompt(monkeypatch, tmp_path, program, status, printed, cause):
    (tmp_path / program).write_text(f"#!/bin/sh\necho '{json.dumps(printed)}'; exit {status}")
    (tmp_path / program).chmod(0o700)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with pytest.raises(llm.BadReplyError, match=cause):
        ask_with(Colour, backend=program)


def test_unusable_certificates_are_named(home, replies, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
    # The same server, under a spelling that is not exempt from the environment.
    url = home.config.llm.url.replace("127.0.0.1", "127.1")
    with pytest.raises(llm.UnavailableError, match="certificate variables"):
        ask_with(Colour, backend="openai", url=url)


def test_a_bound_that_the_schema_cannot_carry_is_told_in_words():
    name = strict(Colour.model_json_schema())["properties"]["name"]
    assert name == {"type": "string", "description": "(maxLength 30)"}
