"""Making one call: choose the back end, count the cost, check the reply."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from afterword.home import Home
from afterword.home.kept_environment import kept
from afterword.home.notices import clear_fault, report_fault
from afterword.home.settings.capture import MODEL_CALL_LINE, WITHHELD_VARIABLE, LlmSettings
from afterword.models.llm import apis, ledger, programs
from afterword.models.llm.errors import BadReplyError, NoModelError, UnavailableError, kind_of
from afterword.models.llm.exchange import Request, Response, find_object, strict, with_exact_choices
from afterword.text.plain import well_formed
from afterword.text.secrets import redact

if TYPE_CHECKING:
    from pydantic import BaseModel

Model = TypeVar("Model", bound="BaseModel")

_CLIS = ("claude", "codex", "gemini")
_MAY_WRAP_A_PROGRAM = ("command", "openai")
_BACKENDS: dict[str, Callable[[LlmSettings, Request], Response]] = {
    "claude": programs.ask_claude,
    "codex": programs.ask_codex,
    "gemini": programs.ask_gemini,
    "command": programs.ask_command,
    "anthropic": apis.ask_anthropic,
    "openai": apis.ask_openai,
}


def ask(home: Home, system: str, prompt: str, schema: type[Model], purpose: str) -> Model:
    """Ask the home's model, within the daily cap. Raises a `ModelError` if there is no valid answer."""
    settings, call = home.config.llm, 0
    request = replace(_request(system, prompt, schema), environment=_environment(home))
    try:
        _require_usable(settings, request.environment)
        call = ledger.reserve(home, purpose, _input_estimate(request))
        response = _send(settings, request)
        ledger.record(home, call, response.input_tokens, response.output_tokens)
        value = _validated(settings, response, schema)
    except UnavailableError as error:
        if error.kind != "network":  # a call that timed out may have been paid for
            ledger.record(home, call, 0, 0)
        ledger.back_off(home)
        report_fault(home, "llm", f"{error} The work stays queued.")
        raise
    ledger.note_answer(home)
    clear_fault(home, "llm")
    return value


def probe(home: Home, seconds: float) -> None:
    """Make one small call, and raise a `ModelError` if nothing answers in `seconds`. Any reply will do.

    Unlike a failed `ask`, a failed probe is no fault, delays no work and takes nothing from the cap.
    """
    from pydantic import BaseModel

    class Ready(BaseModel):
        ready: bool

    settings = replace(home.config.llm, timeout_seconds=min(seconds, home.config.llm.timeout_seconds))
    request = _request("This is a test of the connection.", "Reply that you are ready.", Ready)
    request = replace(request, environment=_environment(home))
    _require_usable(settings, request.environment)
    call = ledger.reserve(home, "test", _input_estimate(request))
    try:
        with suppress(BadReplyError):
            response = _send(settings, request)
            ledger.record(home, call, response.input_tokens, response.output_tokens)
            _validated(settings, response, Ready)
    except UnavailableError:
        ledger.cancel(home, call)
        raise
    ledger.note_answer(home)
    clear_fault(home, "llm")


def is_configured(home: Home) -> bool:
    """Whether a back end other than `none` is chosen."""
    return home.config.llm.backend != "none"


def installed_backends() -> list[str]:
    """The agent CLIs on the PATH that could write notes."""
    return [name for name in _CLIS if shutil.which(name)]


def problem(settings: LlmSettings, environment: Mapping[str, str] = os.environ) -> str | None:
    """What would stop a call, as far as can be told without making one."""
    try:
        _require_usable(settings, environment)
    except UnavailableError as error:
        return str(error)
    except NoModelError:
        pass
    return None


def _environment(home: Home) -> dict[str, str]:
    """A shell that lacks the kept variables must not send sessions to another account."""
    return kept(home).variables_for(home.config.llm.backend) | dict(os.environ)


def _require_usable(settings: LlmSettings, environment: Mapping[str, str]) -> None:
    backend = settings.backend
    if backend not in _BACKENDS:
        raise NoModelError
    if backend in _CLIS and not shutil.which(backend, path=environment.get("PATH")):
        raise UnavailableError(
            backend, "setup", f"`{backend}` is not on the PATH, which `afterword setup` records"
        )
    for owner, _, name in (entry.partition(":") for entry in environment.get(WITHHELD_VARIABLE, "").split()):
        if owner == backend:
            detail = f"your agent has {name} and the worker does not; run `afterword setup` where it is set"
            raise UnavailableError(backend, "setup", detail)
    if backend == "command" and not settings.command.strip():
        raise UnavailableError(backend, "setup", "llm.command is empty")
    if backend == "openai" and not (settings.model or settings.url):
        raise UnavailableError(backend, "setup", "llm.model is empty")
    if backend in ("anthropic", "openai") and not (apis.api_key(settings, environment) or settings.url):
        raise UnavailableError(backend, "setup", "neither llm.key_file nor AFTERWORD_API_KEY gives a key")


def _request(system: str, prompt: str, schema: type[BaseModel]) -> Request:
    return Request(
        system, f"{MODEL_CALL_LINE}\n\n{redact(well_formed(prompt))}", strict(schema.model_json_schema())
    )


def _input_estimate(request: Request) -> int:
    return ledger.estimate_tokens(request.system_with_schema + request.prompt)


def _send(settings: LlmSettings, request: Request) -> Response:
    response = _BACKENDS[settings.backend](settings, request)
    return replace(
        response,
        input_tokens=response.input_tokens or _input_estimate(request),
        output_tokens=response.output_tokens or ledger.estimate_tokens(response.text),
    )


def _validated(settings: LlmSettings, response: Response, schema: type[Model]) -> Model:
    from pydantic import ValidationError

    if response.flaw:
        raise BadReplyError(settings.backend, response.flaw)
    text = response.text
    found = find_object(text)
    if found is not None and found.keys() & schema.model_fields.keys():
        try:
            return schema.model_validate(with_exact_choices(found, schema.model_json_schema()))
        except ValidationError as error:
            first = error.errors()[0]  # its place only: the value may be private
            detail = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
            raise BadReplyError(settings.backend, detail) from error
    # Some programs print a login notice and exit 0. Discarding that as a bad reply would hide the outage.
    is_notice = len(text) < 500 and (found is not None or "{" not in text)
    if is_notice and settings.backend in _MAY_WRAP_A_PROGRAM and (kind := kind_of(text)):
        raise UnavailableError(settings.backend, kind, text)
    raise BadReplyError(settings.backend, "it is not the JSON that was asked for, or was cut off")
