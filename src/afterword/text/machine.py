"""Text that stands where a person's message would, and that a host or a hook wrote."""

from afterword.text.patterns import lazy_pattern

_MACHINE_TURNS = (
    "<command-",
    "<local-command",
    "<bash-",
    "<task-notification",
    "<subagent_notification>",
    "<skill>",
    "<INSTRUCTIONS>",
    "# AGENTS.md instructions",
    "[Request interrupted",
    "Caveat: The messages below were generated",
    "This session is being continued from a previous conversation",
    "Stop hook feedback:",
    "Operation stopped by hook:",
    "<hook_prompt",
    "<turn_aborted>",
    "<user_shell_command>",
    "I ran the following shell command:\n",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "System: Please continue.",
)
_FROM_ANOTHER_AGENT = lazy_pattern(
    r"\s*(?:(?:Another Claude session|A peer session|The coordinator) sent a message"
    r"|Message Type: \w+\nTask name:"
    r"|<(?:(?:cross[-_]session|teammate|agent|peer|inter[-_]agent)[-_](?:message|communication)|channel)[\s>])"
)
_ADDED_BLOCK = lazy_pattern(
    r"(<|&lt;)(afterword[\w-]{0,40}|hook_context|system-reminder|session_context|state_snapshot"
    r"|ide_selection|ide_opened_file|user-prompt-submit-hook|session-start-hook)(?=[\s>&])"
)
_SNAKE_CASE_TAG = lazy_pattern(r"\s*<[a-z]+_[a-z_]+[ >]")


def is_machine_turn(text: str) -> bool:
    """Whether a whole message is a host's own: a notification, a command's echo, a summary."""
    return text.lstrip().startswith(_MACHINE_TURNS) or is_from_another_agent(text)


def is_from_another_agent(text: str) -> bool:
    """Whether a message was sent into the session by another agent, or through a channel."""
    return bool(_FROM_ANOTHER_AGENT.match(text))


def is_tagged_context(text: str) -> bool:
    """Whether a text opens with a tag such as `<environment_context>`, as hosts label what they add."""
    return bool(_SNAKE_CASE_TAG.match(text))


def without_added_blocks(text: str) -> str:
    """The text less the blocks that hooks (ours included) and hosts put inside a message."""
    kept, position = [], 0
    unclosed: set[str] = set()
    while len(unclosed) < 20 and (opening := _ADDED_BLOCK.search(text, position)):
        closing = f"{opening[1]}/{opening[2]}{'>' if opening[1] == '<' else '&gt;'}"
        end = -1 if closing in unclosed else text.find(closing, opening.end())
        if end < 0:  # a mention of the tag, not a block
            unclosed.add(closing)
        kept.append(text[position : opening.end() if end < 0 else opening.start()])
        position = opening.end() if end < 0 else end + len(closing)
    return "".join(kept) + text[position:]


def opens_with_added_block(text: str) -> bool:
    """Whether a text starts with one of the blocks that `without_added_blocks` removes."""
    return bool(_ADDED_BLOCK.match(text.lstrip()))
