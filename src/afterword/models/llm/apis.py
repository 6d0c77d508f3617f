"""Back ends that are HTTP APIs: Anthropic's, and any that speaks OpenAI's chat completions."""

import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from afterword.home.settings.capture import KEY_VARIABLES, LlmSettings
from afterword.models.llm.errors import BadReplyError, TimedOutError, UnavailableError, failure
from afterword.models.llm.exchange import REPLY_LIMIT, Request, Response, count, dig, find_object
from afterword.text.plain import decode

_OUTPUT_TOKENS = 16_000
"""Thinking, which newer models do unasked, counts towards it."""
_RETRIES = 2
_LONGEST_PAUSE = 20.0
_SMALLEST_WINDOW = 1_000
_FLAWS = {
    "max_tokens": "it was cut off at its limit on output",
    "model_context_window_exceeded": "it was cut off at the end of its context window",
    "length": "it was cut off at its limit on output or the end of its context window",
    "refusal": "it refused",
    "content_filter": "a content filter stopped it",
    "schema_enforcement_failed": "it did not follow the schema",
}
"""By Anthropic's `stop_reason` or OpenAI's `finish_reason`."""


def api_key(settings: LlmSettings, environment: Mapping[str, str] = os.environ) -> str:
    """The key for this back end. A vendor's own variable is never sent to another address."""
    if settings.key_file:
        try:
            return decode(Path(settings.key_file).expanduser().read_bytes()).strip()
        except OSError as error:
            raise UnavailableError(settings.backend, "setup", f"llm.key_file: {error}") from error
    vendor_key = "" if settings.url else environment.get(KEY_VARIABLES[settings.backend], "")
    return environment.get("AFTERWORD_API_KEY", vendor_key).strip()


def ask_anthropic(settings: LlmSettings, request: Request) -> Response:
    """The Messages API, with structured output."""
    base = (settings.url or "https://api.anthropic.com").rstrip("/").removesuffix("/v1")
    body = {
        "model": settings.model or "claude-haiku-5-5",
        "max_tokens": _OUTPUT_TOKENS,
        "system": request.system,
        "messages": [{"role": "user", "content": request.prompt}],
        "output_config": {"format": {"type": "json_schema", "schema": request.schema}},
    }
    headers = {"x-api-key": api_key(settings, request.environment), "anthropic-version": "2023-06-01"}
    reply = _checked(settings, *_post(settings, f"{base}/v1/messages", headers, body))
    text = "".join(str(dig(block, "text") or "") for block in dig(reply, "content") or ())
    usage, flaw = dig(reply, "usage"), _FLAWS.get(str(reply.get("stop_reason")), "")
    return Response(text, count(usage, "input_tokens"), count(usage, "output_tokens"), flaw)


def ask_openai(settings: LlmSettings, request: Request) -> Response:
    """Chat completions. The schema is in the prompt too, since some servers ignore or refuse the option."""
    url = (settings.url or "https://api.openai.com/v1").rstrip("/").removesuffix("/chat/completions")
    url += "/chat/completions" if url.count("/") > 2 else "/v1/chat/completions"
    headers = {"authorization": f"Bearer {key}"} if (key := api_key(settings, request.environment)) else {}
    messages = [
        {"role": "system", "content": request.system_with_schema},
        {"role": "user", "content": request.prompt},
    ]
    body = {"model": settings.model, "messages": messages}
    form = {"type": "json_schema", "json_schema": {"name": "reply", "strict": True, "schema": request.schema}}
    status, text = _post(settings, url, headers, {**body, "response_format": form})
    if status in (400, 422) and ("response_format" in text or "json_schema" in text):
        status, text = _post(settings, url, headers, body)
    reply = _checked(settings, status, text)
    choice, usage = dig(reply, "choices", 0), dig(reply, "usage")
    ending = "refusal" if dig(choice, "message", "refusal") else str(dig(choice, "finish_reason"))
    read = count(usage, "prompt_tokens")
    flaw = _unread(request, read) or _FLAWS.get(ending, "")
    content = str(dig(choice, "message", "content") or "")
    return Response(content, read, count(usage, "completion_tokens"), flaw)


def _unread(request: Request, tokens_read: int) -> str:
    """Ollama cuts a prompt down to its context window and says nothing. No word takes less than a token."""
    if _SMALLEST_WINDOW <= tokens_read < len(f"{request.system_with_schema} {request.prompt}".split()):
        return (
            f"the server read only {tokens_read:,} tokens of the prompt, so widen its context window "
            "(for Ollama, OLLAMA_CONTEXT_LENGTH) or lower capture.prompt_characters"
        )
    return ""


def _checked(settings: LlmSettings, status: int, text: str) -> dict[str, Any]:
    reply = find_object(text)
    if status != 200 or reply is None or reply.get("error"):
        raise failure(settings.backend, f"{status} {dig(reply, 'error', 'message') or text}")
    return reply


def _post(settings: LlmSettings, url: str, headers: dict[str, str], body: object) -> tuple[int, str]:
    """Status and text. A short pause that the server asks for is waited out; the ledger takes longer ones."""
    status, text, pause = _post_once(settings, url, headers, body)
    for _ in range(_RETRIES):
        if status < 400 or pause is None or not 0 <= pause <= _LONGEST_PAUSE:
            break
        time.sleep(pause)
        status, text, pause = _post_once(settings, url, headers, body)
    return status, text


def _pause_asked_for(headers: Mapping[str, str]) -> float | None:
    advice = headers.get("x-should-retry")
    try:
        return None if advice == "false" else float(headers.get("retry-after", "2" if advice else ""))
    except ValueError:  # none, or a date
        return None


def _post_once(
    settings: LlmSettings, url: str, headers: dict[str, str], body: object
) -> tuple[int, str, float | None]:
    import httpx

    deadline = time.monotonic() + settings.timeout_seconds
    received = bytearray()
    try:
        is_local = httpx.URL(url).host in ("localhost", "127.0.0.1", "::1")  # must not go to a proxy
        with httpx.stream(
            "POST", url, headers=headers, json=body, timeout=settings.timeout_seconds, trust_env=not is_local
        ) as response:
            for chunk in response.iter_bytes():
                received += chunk
                if len(received) > REPLY_LIMIT or time.monotonic() > deadline:
                    raise BadReplyError(settings.backend, "the reply did not end")
    except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.LocalProtocolError, UnicodeError) as error:
        raise UnavailableError(settings.backend, "setup", "llm.url or the key is malformed") from error
    except (ImportError, OSError, ValueError) as error:  # a SOCKS proxy, or a missing SSL_CERT_FILE
        detail = f"the proxy or certificate variables are unusable: {error}"
        raise UnavailableError(settings.backend, "setup", detail) from error
    except httpx.ReadTimeout as error:
        raise TimedOutError(settings.backend, settings.timeout_seconds) from error
    except httpx.HTTPError as error:
        was_dropped = isinstance(error, httpx.RemoteProtocolError | httpx.ReadError)
        detail = str(error) or type(error).__name__
        raise UnavailableError(settings.backend, "network", detail, may_be_the_prompt=was_dropped) from error
    return response.status_code, decode(bytes(received)), _pause_asked_for(response.headers)
