"""A host's hook payload in, and the reply that it understands out.

This runs on every hook call, so it imports little and reads at most the tail of a transcript.
"""

import json
from dataclasses import replace

from afterword.hosts.events import HookEvent, Reply
from afterword.hosts.host import Host, Payload
from afterword.hosts.reading import text_at
from afterword.hosts.registry import HOSTS
from afterword.text.machine import is_machine_turn
from afterword.text.plain import one_line, visible, well_formed


def parse_event(host_name: str, payload: Payload) -> HookEvent | None:
    """The event, or None if it is not one that we answer. Never raises on a malformed payload."""
    host = HOSTS.get(host_name)
    if host is None or not host.is_session(payload):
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
        cwd=text_at(payload, "cwd"),
        transcript=text_at(payload, "transcript_path"),
        subagent=text_at(payload, "agent_id"),
        source=text_at(payload, "source"),
    )
    if moment == "prompt":
        return replace(event, prompt=_typed(host.typed(text_at(payload, "prompt"))))
    if moment in ("before_command", "after_command"):
        return _with_command(host, event, payload)
    return event


def render_reply(event: HookEvent, reply: Reply) -> bytes:
    """What the hook prints. A question that the host cannot ask becomes a remark, and the command runs."""
    host = HOSTS[event.host]
    if event.moment not in host.speaks_at:
        return b""
    context = well_formed(reply.context).encode()[: host.context_limit].decode(errors="ignore")
    decision = reply.decision if event.moment == "before_command" else None
    if decision == "deny" or (decision and host.can_ask(event)):
        output = host.decision_output(event, decision, context)
    else:
        output = host.context_output(event, context) if context else {}
    if reply.message:
        output |= host.message_output(one_line(visible(reply.message), 2_000))
    return json.dumps(output).encode() if output else b""


def _typed(prompt: str) -> str:
    prompt = prompt.strip()
    return "" if is_machine_turn(prompt) else prompt


def _with_command(host: Host, event: HookEvent, payload: Payload) -> HookEvent | None:
    if payload.get("tool_name") != host.shell_tool or payload.get("is_interrupt"):
        return None
    event = replace(event, command=text_at(payload.get("tool_input"), "command"))
    if event.moment == "before_command":
        return event
    output, exit_code = host.command_result(payload)
    return replace(event, output=output, exit_code=exit_code)
