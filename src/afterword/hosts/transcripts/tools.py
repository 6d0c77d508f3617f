"""What a tool call does, and whether its result comes from outside the machine."""

import json
import re
import shlex
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from afterword.hosts.transcripts.answers import questions_in
from afterword.hosts.transcripts.records import Record, record, records, string
from afterword.hosts.transcripts.turn import Action, Turn
from afterword.text.patterns import lazy_pattern
from afterword.text.secrets import redact_json

_TOOLS: dict[Action, str] = {
    "shell": "bash shell shell_command exec_command local_shell run_shell_command powershell",
    "edit": "edit multiedit write notebookedit apply_patch write_file replace str_replace_based_edit_tool",
    "read": "read grep glob ls lsp notebookread read_file read_many_files list_directory list_dir "
    "search_file_content grep_search grep_files view_image",
    "plan": "todowrite taskcreate taskupdate update_plan write_todos",
    "subagent": "task agent taskoutput invoke_agent delegate_to_agent",
    "memory": "memory save_memory",
    "ask": "askuserquestion ask_user request_user_input",
    # The hosts' own housekeeping. Any tool that is not listed here is taken to be a third party's.
    "other": "bashoutput killshell killbash taskstop tasklist "
    "taskget todoread enterplanmode exitplanmode enter_plan_mode exit_plan_mode skill activate_skill "
    "slashcommand toolsearch tool_search enterworktree exitworktree structuredoutput write_stdin exec wait "
    "spawn_agent wait_agent close_agent send_input sendmessage complete_task update_topic monitor "
    "croncreate crondelete cronlist schedulewakeup mcp__ide__getdiagnostics "
    "listagents listpeers teamcreate teamdelete sendusermessage sendfeedback pushnotification reportfindings "
    "proposeskills proposegoal refreshmcptools showonboardingrolepicker offerchromesetup "
    "sleep clock.sleep curr_time current_time get_context_remaining new_context new_context_window "
    "list_agents resume_agent interrupt_agent followup_task send_message send_message_to_user_async "
    "request_user_input_async request_permissions wait_for_environment create_goal get_goal update_goal "
    "image_gen.generation read_background_output list_background_processes get_internal_docs "
    "tracker_create_task tracker_update_task tracker_get_task tracker_list_tasks tracker_add_dependency "
    "tracker_visualize",
}
_ACTIONS = {name: action for action, names in _TOOLS.items() for name in names.split()}
_WEB_TOOL = lazy_pattern(r"web|fetch|brows")
_OUR_TOOL = lazy_pattern(r"mcp_+(?:plugin_\w+_)?afterword_|afterword[_.-]")
_WORD_START = r"(?:^|[\s;&|(`'\"/])"
_FETCHES = lazy_pattern(
    _WORD_START + r"(?:(?:curl|wget|aria2c|lynx|w3m|elinks|xh|httpie|ncat|telnet|yt-dlp|agent-browser"
    r"|invoke-webrequest|invoke-restmethod|iwr|irm)(?:\.exe)?\s"
    r"|(?:gh|glab)\s+(?:api|search|(?:issue|pr|mr|gist|repo|release|discussion)\s+(?:view|list|diff))\b"
    r"|(?:npm|pnpm|yarn)\s+(?:view|info)\b)"
    r"|(?:^|[;&|(]\s?)(?:https?|nc|links)\s"
    r"|\burlopen\(|\b(?:requests|httpx|axios)\.(?:get|post)\(|\bfetch\(\s*\\?['\"`]http|\btools\.(?:web|mcp)",
    re.IGNORECASE,
)
_OUR_COMMAND = lazy_pattern(r"(?:^|[;&|(]\s?|-m |run |uvx )(?:\S{0,200}/)?afterword\s+[a-z]|/\.afterword/")
_PATCHED_FILE = lazy_pattern(r"^\*\*\* (?:Add|Update|Delete) File: (.+)$", re.MULTILINE)
_EXIT_CODE = lazy_pattern(r"^(?:Exit [Cc]ode:?|Process exited with code) (-?\d{1,10})\s*$\n?", re.MULTILINE)


def tool_call(name: str, arguments: Any) -> Turn:
    """The turn for a call whose result is not known yet."""
    key = name.lower().removeprefix("functions.")
    given = record(arguments) or ({"input": arguments} if isinstance(arguments, str) else {})
    action = _ACTIONS.get(key) or ("web" if _WEB_TOOL.search(key) else "other")
    files = _files(given) if action in ("edit", "read") else ()
    command = _command(action, given, files)
    runs = action == "shell" or key == "exec"
    external = key not in _ACTIONS or (runs and bool(_FETCHES.search(command)))
    if _OUR_TOOL.match(key):
        action, external = "memory", False
    elif action in ("shell", "read") and _OUR_COMMAND.search(command):
        action = "memory"
    return Turn(
        role="tool",
        text="",
        origin="external" if external else "agent",
        tool=name,
        action=action,
        command=command,
        files=files,
        todos=_todos(given) if action == "plan" else (),
    )


def aliased_call(name: str, arguments: Any, aliases: Mapping[str, str]) -> Turn:
    """`tool_call` for a host's own tool whose name is too plain to trust in all hosts, such as `view`."""
    return replace(tool_call(aliases.get(name, name), arguments), tool=name)


def with_result(call: Turn, output: str, *, failed: bool = False, exit_code: Any = None) -> Turn:
    """The finished turn. What memory itself said is left out, so that it is never learned again."""
    code = exit_code if type(exit_code) is int else None
    text = "" if call.action == "memory" else output
    return replace(call, text=text, failed=failed or bool(code), exit_code=code)


def split_exit_code(output: str) -> tuple[str, int | None]:
    """Take out the line in which a host reports a command's exit code."""
    match = _EXIT_CODE.search(output)
    return (output[: match.start()] + output[match.end() :], int(match[1])) if match else (output, None)


def _command(action: Action, given: Record, files: tuple[str, ...]) -> str:
    if action == "shell":
        words = given.get("command") or given.get("cmd") or given.get("input") or ""
        if not isinstance(words, list):
            return words if isinstance(words, str) else ""
        words = [str(word) for word in words]
        return words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else shlex.join(words)
    if action == "edit":
        change = string(
            given,
            "new_string",
            "newString",
            "new_str",
            "content",
            "contents",
            "file_text",
            "patch",
            "patchText",
            "input",
        )
        return "\n".join([*files, change]).strip()
    if action == "plan" or not given:
        return ""
    if action == "ask" and (questions := questions_in(given)):
        return questions
    if len(given) == 1 and (only := string(given, "input", "file_path", "filePath", "path", "url", "query")):
        return only
    return json.dumps(redact_json(given), ensure_ascii=False, default=str)


def _files(given: Record) -> tuple[str, ...]:
    path = string(given, "file_path", "filePath", "notebook_path", "absolute_path", "path")
    return (path,) if path else tuple(_PATCHED_FILE.findall(string(given, "patch", "patchText", "input")))


def _todos(given: Record) -> tuple[tuple[str, str], ...]:
    items = records(given.get("todos") or given.get("plan"))
    return tuple(
        (string(i, "content", "step", "description"), string(i, "status") or "pending") for i in items
    )
