import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from afterword.home.config import set_config
from afterword.home.notices import faults, take_untold
from afterword.home.settings.capture import LlmSettings
from afterword.models import llm
from afterword.models.llm.apis import api_key
from afterword.models.llm.exchange import find_object
from afterword.models.llm.testing import Failure, FakeModel
from tests.hosts.transcripts.writing import TOKEN
from tests.models.llm.asking import ask_with

TRICKY = st.sampled_from(["", "a", "}", "\n{", '"', "</think>{}"])


class Colour(BaseModel):
    name: str


@pytest.fixture
def model(home):
    with FakeModel(home) as running:
        running.default = {"name": "red"}
        yield running


def ask(home, prompt="Which colour?"):
    return llm.ask(home, "Answer briefly.", prompt, Colour, "test").name


@pytest.mark.parametrize(
    "reply",
    [
        '```json\n{"name": "blue"}\n```',
        'Here it is: {"name": "blue"} I hope that helps.',
        '<think>\n{"name": "green"}?</think>\n{\n  "name": "blue"\n}',
    ],
)
def test_json_is_found_in_what_surrounds_it(home, model, reply):
    model.replies = [reply]
    assert ask(home) == "blue"


@pytest.mark.parametrize("reply", ["", "Blue.", '{"name": "bl', '{"name": 7}', "[]", "{}", '{"a":' * 5000])
def test_a_bad_reply_is_an_error_that_holds_up_no_other_call(home, model, reply):
    model.replies = [reply]
    with pytest.raises(llm.BadReplyError):
        ask(home)
    assert llm.ready_at(home) == 0


@given(st.dictionaries(TRICKY, st.lists(st.dictionaries(TRICKY, TRICKY), max_size=2), min_size=1), st.data())
def test_a_part_of_a_cut_off_reply_is_never_taken_for_the_whole(value, data):
    text = json.dumps(value, indent=data.draw(st.sampled_from([None, 2])))
    assert find_object(text) == value
    assert find_object(text[: data.draw(st.integers(0, len(text) - 1))]) is None


def test_no_secret_reaches_the_model(home, model):
    ask(home, f"Use {TOKEN}; my password is in the safe.")
    assert model.prompts[0].endswith("Use [redacted]; my password is in the safe.")


def test_spend_matches_what_the_model_charged(home, model):
    ask(home)
    ask(home, "And now?")
    today, yesterday = llm.spend(home, 2)
    assert (today.calls, today.tokens, yesterday.calls) == (2, model.tokens, 0)


def test_callers_at_once_cannot_pass_the_cap_on_calls(home, model):
    set_config(home.config_file, "llm.daily_calls", 3)
    with ThreadPoolExecutor(8) as pool:
        errors = [future.exception() for future in [pool.submit(ask, home) for _ in range(8)]]
    assert len(model.prompts) == 3
    assert sum(isinstance(error, llm.CapError) for error in errors) == 5
    assert llm.ready_at(home) > time.time()


def test_a_prompt_that_would_pass_the_cap_on_tokens_is_not_sent(home, model):
    set_config(home.config_file, "llm.daily_tokens", 5000)
    with pytest.raises(llm.CapError, match=r"llm\.daily_tokens"):
        ask(home, "word " * 5000)
    assert not model.prompts


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (Failure(401), "login"),
        (Failure(429), "quota"),
        (Failure(503), "network"),
        ("Not logged in · Please run /login", "login"),
    ],
)
def test_an_outage_backs_off_is_told_once_and_clears(home, model, reply, kind):
    model.replies, waits, told = [reply] * 2, [], []
    for _ in range(2):
        with pytest.raises(llm.UnavailableError) as caught:
            ask(home)
        waits.append(round((llm.ready_at(home) - time.time()) / 60))
        told.append(len(take_untold(home)))
    assert (caught.value.kind, waits, told) == (kind, [5, 10], [1, 0])

    assert ask(home) == "red"
    assert (faults(home), llm.ready_at(home)) == ({}, 0)


def test_a_wait_keeps_no_copy_of_the_settings_and_ends_when_they_change(home):
    set_config(home.config_file, "llm.backend", "command")
    set_config(home.config_file, "llm.command", "KEY=zanzibar false")
    with pytest.raises(llm.UnavailableError):
        ask(home)
    assert llm.ready_at(home) > time.time()
    assert "zanzibar" not in "".join(home.db.iterdump())
    set_config(home.config_file, "llm.command", "false")
    assert llm.ready_at(home) == 0


def test_a_server_that_never_answers_times_out():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(llm.UnavailableError, match="network"):
            ask_with(Colour, backend="openai", url=url, timeout_seconds=0.2)


def test_a_server_that_refuses_the_schema_option_is_asked_without_it(home, model):
    model.replies = [Failure(400, "response_format is not supported")]
    assert ask(home) == "red"


def test_the_anthropic_api(home, tmp_path):
    seen = {}

    class Messages(BaseHTTPRequestHandler):
        def do_POST(self):
            seen.update(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            seen.update(path=self.path, key=self.headers["x-api-key"])
            self.send_response(200)
            self.end_headers()
            content = [{"type": "thinking", "thinking": "…"}, {"type": "text", "text": '{"name": "red"}'}]
            reply = {"content": content, "usage": {"input_tokens": 11, "output_tokens": 3}}
            self.wfile.write(json.dumps(reply).encode())

    (tmp_path / "key").write_text("made-up\n")
    with HTTPServer(("127.0.0.1", 0), Messages) as server:
        threading.Thread(target=server.handle_request).start()
        url = f"http://127.0.0.1:{server.server_port}"
        answer = ask_with(Colour, backend="anthropic", url=url, key_file=str(tmp_path / "key"))

    (today,) = llm.spend(home, days=1)
    assert (answer.name, today.input_tokens, today.output_tokens) == ("red", 11, 3)
    assert (seen["path"], seen["key"], seen["system"]) == ("/v1/messages", "made-up", "Be brief.")
    assert seen["output_config"]["format"]["schema"]["additionalProperties"] is False


def test_a_vendors_key_is_not_given_to_another_address(monkeypatch, model):
    monkeypatch.delenv("AFTERWORD_API_KEY", raising=False)
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    assert (api_key(model.settings), api_key(replace(model.settings, url=""))) == ("", "made-up")


@pytest.mark.parametrize(
    ("backend", "cause"),
    [("claude", "not on the PATH"), ("command", "llm.command is empty"), ("anthropic", "llm.key_file")],
)
def test_a_back_end_that_cannot_work_is_named_without_a_call(monkeypatch, tmp_path, backend, cause):
    monkeypatch.delenv("AFTERWORD_API_KEY", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert cause in llm.problem(LlmSettings(backend=backend))
