"""A chat agent with long-term memory, for any OpenAI-compatible server.

    CHAT_URL=http://localhost:11434/v1 CHAT_MODEL=qwen3 python examples/chat_agent.py

Type "Remember that we deploy on Tuesdays.", end with Ctrl-D, start it again and ask about deploying.
"""

import os
import sys
from typing import Any

import httpx

from afterword import Memory, compact

BUDGET = 8_000


def complete(messages: list[dict[str, Any]]) -> str:
    key = os.environ.get("CHAT_API_KEY")
    response = httpx.post(
        f"{os.environ['CHAT_URL']}/chat/completions",
        headers={"authorization": f"Bearer {key}"} if key else {},
        json={"model": os.environ["CHAT_MODEL"], "messages": messages},
        timeout=120,
    )
    return str(response.raise_for_status().json()["choices"][0]["message"]["content"])


def main() -> None:
    memory = Memory(client="chat-agent")
    window = [{"role": "system", "content": f"You are a concise assistant.\n\n{memory.brief()}"}]
    transcript = []  # all that was said, which `window` stops being once it is compacted
    for prompt in filter(None, map(str.strip, sys.stdin)):
        window.append({"role": "user", "content": f"{memory.context(prompt)}\n\n{prompt}".strip()})
        window = compact(window, BUDGET)
        reply = {"role": "assistant", "content": complete(window)}
        window.append(reply)
        transcript += [{"role": "user", "content": prompt}, reply]
        print(reply["content"], flush=True)
    for outcome in memory.capture(transcript, from_person=True).outcomes:
        print(f"[{outcome.move}] {outcome.title}")


if __name__ == "__main__":
    main()
