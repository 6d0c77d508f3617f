"""Claude with Anthropic's memory tool, its files kept in your vault. Needs the `anthropic` extra.

    ANTHROPIC_API_KEY=… python examples/memory_tool_agent.py "Note that staging runs Postgres 16."

Afterwards `afterword search postgres` finds the file, and so do your other agents.
"""

import os
import sys

from anthropic import Anthropic

from afterword import Memory, MemoryTool


def main(task: str) -> None:
    # The tool shows the model its own files; `context` adds what other agents have learned.
    known = Memory(client="memory-tool-agent").context(task)
    runner = Anthropic().beta.messages.tool_runner(
        model=os.environ.get("CLAUDE_MODEL", "claude-sonnet-5-6"),
        max_tokens=2_000,
        tools=[MemoryTool()],
        messages=[{"role": "user", "content": f"{known}\n\n{task}".strip()}],
    )
    for message in runner:
        for block in message.content:
            if block.type == "text":
                print(block.text)


if __name__ == "__main__":
    main(" ".join(sys.argv[1:]) or sys.exit("Give the task as an argument."))
