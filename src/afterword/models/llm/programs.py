"""Back ends that are programs: the three agent CLIs on the user's own plan, and any command.

Each CLI is run with its hooks, tools and memory off, in an empty folder.
"""

import json
import os
import re
import subprocess
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from afterword.home.files import write_atomic
from afterword.home.settings.capture import MODEL_CALL_FOLDER, LlmSettings
from afterword.home.system import INTERNAL_MARKER, cache_folder
from afterword.models.llm.errors import BadReplyError, TimedOutError, UnavailableError, failure
from afterword.models.llm.exchange import REPLY_LIMIT, Request, Response, count, dig, find_object
from afterword.text.plain import decode

_CODEX_FEATURES_OFF = (
    "hooks shell_tool unified_exec multi_agent apps plugins memories goals view_image sleep_tool "
    "image_generation unbounded_connection_retries"
)
_CODEX_OPTIONS = (
    *(f"features.{name}=false" for name in _CODEX_FEATURES_OFF.split()),
    "agents.enabled=false",
    'web_search="disabled"',
    "project_doc_max_bytes=0",
    "notify=[]",
    "skills.include_instructions=false",
)
_GEMINI_SETTINGS = {
    "hooksConfig": {"enabled": False},
    "tools": {"core": [], "sandbox": False},  # a container would not have our system prompt's file
    "skills": {"enabled": False},
    "context": {"fileName": "NONE.md"},
    "general": {"maxAttempts": 1},
}


def ask_command(settings: LlmSettings, request: Request) -> Response:
    """Any program: the whole prompt on stdin, JSON on stdout."""
    stdin = f"{request.system_with_schema}\n\n{request.prompt}"
    status, output, errors = _run(settings, request, ["/bin/sh", "-c", settings.command], stdin, {})
    if status:
        raise failure("command", errors[-1000:] or output[-1000:] or f"exit status {status}")
    return Response(output)


def ask_claude(settings: LlmSettings, request: Request) -> Response:
    """`claude -p`. `--safe-mode` keeps a subscription's login, which `--bare` would lose."""
    command = ["claude", "-p", "--safe-mode", "--tools", "", "--no-session-persistence"]
    command += ["--model", settings.model or "haiku", "--system-prompt", request.system]
    command += ["--output-format", "json", "--json-schema", json.dumps(request.schema)]
    # With attachments on, `@path` in a transcript would upload that file.
    variables = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1", "CLAUDE_CODE_MAX_RETRIES": "2"}
    status, output, errors = _run(settings, request, command, request.prompt, variables)
    result = find_object(output) or {}
    if result.get("subtype") == "error_max_structured_output_retries":
        raise BadReplyError("claude", "it did not follow the schema")
    if status or result.get("is_error") or not result:
        if result.get("stop_reason") == "refusal":
            raise BadReplyError("claude", "it refused")
        details = [result.get(key) for key in ("api_error_status", "result", "terminal_reason")]
        raise failure("claude", " ".join(str(part) for part in details if part) or errors or output)
    answer, usage = result.get("structured_output"), result.get("usage")
    return Response(
        json.dumps(answer) if answer is not None else str(result.get("result")),
        count(usage, "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"),
        count(usage, "output_tokens"),
    )


def ask_codex(settings: LlmSettings, request: Request) -> Response:
    """`codex exec`, read-only."""
    with _files(system=request.system, schema=json.dumps(request.schema)) as folder:
        command = ["codex", "exec", "--json", "--ephemeral", "--skip-git-repo-check", "-s", "read-only"]
        command += ["--output-schema", str(folder / "schema"), *_codex_user_config()]
        command += ["-m", settings.model] if settings.model else []
        instructions = f"model_instructions_file={json.dumps(str(folder / 'system'), ensure_ascii=False)}"
        command += [word for option in (*_CODEX_OPTIONS, instructions) for word in ("-c", option)]
        # `$name` would pull in the skill of that name.
        prompt = re.sub(r"\$(?=[a-z])", "$\u2060", request.prompt)
        status, output, errors = _run(settings, request, [*command, "-"], prompt, {})
    events = [find_object(line) for line in output.split("\n") if line]
    if status or not events:
        raise failure("codex", str(dig(events, -1, "error", "message") or errors[-1000:]))
    texts = [dig(event, "item", "text") for event in events if dig(event, "item", "type") == "agent_message"]
    usage = dig(events, -1, "usage")
    text = re.sub(r"\$(?:\u2060|\\u2060)", "$", str(dig(texts, -1)))  # the model copies our escapes
    return Response(text, count(usage, "input_tokens"), count(usage, "output_tokens"))


def _codex_user_config() -> list[str]:
    """Ignore the user's config, to keep its MCP servers out, unless it says how to reach the model."""
    path = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex") / "config.toml"
    try:
        config = tomllib.loads(decode(path.read_bytes()))
    except (OSError, tomllib.TOMLDecodeError):
        config = {}
    if not config.keys() & {"model_provider", "profile", "openai_base_url", "cli_auth_credentials_store"}:
        return ["--ignore-user-config"]
    servers = ",".join(f"{json.dumps(name)}={{enabled=false}}" for name in config.get("mcp_servers", ()))
    return ["-c", f"mcp_servers={{{servers}}}"]


def ask_gemini(settings: LlmSettings, request: Request) -> Response:
    """`gemini`, which takes no schema and is configured through its working folder."""
    write_atomic(_work_folder() / ".gemini" / "settings.json", json.dumps(_GEMINI_SETTINGS))
    command = ["gemini", "-m", settings.model or "flash", "-o", "json", "-e", "none"]
    command += ["--allowed-mcp-server-names", "none"]
    with _files(system=request.system_with_schema) as folder:
        variables = {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_SYSTEM_MD": str(folder / "system")}
        variables["TMPDIR"] = str(folder)  # after any API error it leaves a report there, prompt included
        try:  # an unescaped `@path` would upload that file
            status, output, errors = _run(
                settings, request, command, re.sub(r"\\*@", r"\\@", request.prompt), variables
            )
        finally:
            _remove_gemini_sessions()
    if status:
        error = dig(find_object(errors[errors.rfind("\n{") + 1 :]), "error")
        raise failure("gemini", f"{dig(error, 'code')} {dig(error, 'message')}" if error else errors[-1000:])
    result = find_object(output)
    usages = [dig(model, "tokens") for model in (dig(result, "stats", "models") or {}).values()]
    return Response(
        re.sub(r"\\+@", "@", str(dig(result, "response"))),  # the model sees our escapes, and copies them
        sum(count(usage, "prompt") for usage in usages),
        sum(count(usage, "candidates", "thoughts") for usage in usages),
        str(dig(result, "error", "message") or ""),  # a blocked or cut-off reply exits 0
    )


def _remove_gemini_sessions() -> None:
    """Gemini saves every session, and `forget` could not reach the copy of a transcript in ours."""
    saved = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini" / "tmp"
    for path in saved.glob(f"{MODEL_CALL_FOLDER}*/chats/session-*"):
        path.unlink(missing_ok=True)


def _work_folder() -> Path:
    folder = cache_folder() / MODEL_CALL_FOLDER
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


@contextmanager
def _files(**contents: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="afterword-") as folder:
        for name, text in contents.items():
            Path(folder, name).write_text(text, encoding="utf-8")
        yield Path(folder)


@contextmanager
def _process_group() -> Iterator[int]:
    """A new process group that is killed when the block ends, or when this process dies in any way."""
    leader = ["/bin/sh", "-c", "read -r _; kill -s KILL -- -$$"]
    with subprocess.Popen(leader, stdin=subprocess.PIPE, process_group=0) as process:
        yield process.pid


def _run(
    settings: LlmSettings, request: Request, command: list[str], stdin: str, variables: dict[str, str]
) -> tuple[int, str, str]:
    """Exit status, stdout and stderr. Whatever the program started is ended with it."""
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        given.write(stdin.encode(errors="replace"))
        given.seek(0)
        environment = {**request.environment, **variables, INTERNAL_MARKER: "1"}
        try:
            with _process_group() as group:
                status = subprocess.run(
                    command,
                    stdin=given,
                    stdout=out,
                    stderr=err,
                    cwd=_work_folder(),
                    env=environment,
                    process_group=group,
                    timeout=settings.timeout_seconds,
                ).returncode
        except OSError as error:
            raise UnavailableError(settings.backend, "setup", str(error)) from error
        except subprocess.TimeoutExpired as error:
            raise TimedOutError(settings.backend, settings.timeout_seconds) from error
        out.seek(0)
        err.seek(0)
        return status, decode(out.read(REPLY_LIMIT)), decode(err.read(REPLY_LIMIT))
