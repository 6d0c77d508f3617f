"""A host's hook payload in, and the reply that it understands out.

This runs on every hook call, so it imports little and reads at most the tail of a transcript.
"""

from collections.abc import Mapping
from dataclasses import replace

from afterword.hosts.events import HookEvent, Reply
from afterword.hosts.host import Host, Payload
from afterword.hosts.reading import text_at
from afterword.hosts.registry import HOSTS
from afterword.text.machine import is_machine_turn, without_added_blocks
from afterword.text.plain import one_line, visible, well_formed


def parse_event(host_name: str, payload: Payload) -> HookEvent | None:
    """The event, or None if it is not one that we answer. Never raises on a malformed payload."""
    host = HOSTS.get(host_name)
    if host is None or any(other is not host and other.has_sent(payload) for other in HOSTS.values()):
        return None
    payload = host.normalised(payload)
    if not host.is_session(payload):
        return None
    name, session = text_at(payload, "hook_event_name"), text_at(payload, "session_id")
    moment = host.events.get(name)
    if moment is None or not session:
        return None
    event = HookEvent(
        host=host.name,
        moment=moment,
        name=name,
        session=f"{host.name}/{session}",
        cwd=host.session_folder(payload),
        transcript=text_at(payload, "transcript_path"),
        subagent=text_at(payload, "agent_id"),
        source=text_at(payload, "source"),
        attended=payload.get("attended") is True,
    )
    if moment == "prompt":
        prompt = _typed(host.typed(text_at(payload, "prompt")))
        return replace(event, prompt=prompt, last_words=text_at(payload, "last_assistant_message"))
    if moment in ("before_command", "after_command"):
        return _with_call(host, event, payload)
    if moment == "turn_end":
        sent_back = bool(payload.get("stop_hook_active"))
        return replace(event, last_words=host.last_words(payload), sent_back=sent_back)
    return event


def render_reply(event: HookEvent, reply: Reply) -> bytes:
    """What the hook prints. A question that the host cannot ask becomes a remark, and the command runs."""
    host = HOSTS[event.host]
    if event.moment not in host.speaks_at:
        return b""
    context = well_formed(reply.context).encode()[: host.context_limit].decode(errors="ignore")
    decision = reply.decision if event.moment in ("before_command", "before_tool") else None
    if event.moment == "turn_end":
        if reply.decision != "send_back":
            return b""
        output = host.send_back_output(event, context)
    elif decision == "deny" or (decision == "ask" and host.can_ask(event)):
        output = host.decision_output(event, decision, context)
    else:
        output = host.context_output(event, context) if context else {}
    if reply.message:
        output |= host.message_output(one_line(visible(reply.message), 2_000))
    return host.printed(output).encode() if output else b""


def _typed(prompt: str) -> str:
    prompt = without_added_blocks(prompt).strip()  # a host may pass our own send-back on as a prompt
    return "" if is_machine_turn(prompt) else prompt


def _with_call(host: Host, event: HookEvent, payload: Payload) -> HookEvent | None:
    tool, given, folder = text_at(payload, "tool_name"), payload.get("tool_input"), text_at(payload, "cwd")
    if not tool or payload.get("is_interrupt"):
        return None
    arguments = given if isinstance(given, Mapping) else {}
    event = replace(event, tool=tool, arguments=arguments, workdir=folder if folder != event.cwd else "")
    return (_with_command if tool == host.shell_tool else _with_tool)(host, event, payload)


def _with_command(host: Host, event: HookEvent, payload: Payload) -> HookEvent:
    event = replace(event, action="shell", command=text_at(event.arguments, "command"))
    if event.moment == "before_command":
        return event
    output, exit_code = host.command_result(payload)
    return replace(event, output=output, exit_code=exit_code, failed=bool(exit_code))


def _with_tool(host: Host, event: HookEvent, payload: Payload) -> HookEvent:
    action = host.tool_actions.get(event.tool, "other")
    files = host.tool_files(event.arguments) if action in ("read", "edit") else ()
    task = text_at(event.arguments, "prompt") or text_at(event.arguments, "message")
    event = replace(event, action=action, files=files, prompt=task if action == "subagent" else "")
    if event.moment == "before_command":
        return replace(event, moment="subagent" if host.starts_subagent(event) else "before_tool")
    error = host.tool_error(payload)
    return replace(event, moment="after_tool", output=error, failed=bool(error))
