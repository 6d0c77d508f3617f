"""The same agent's work in each API's shape."""

import json

SHAPES = ("anthropic", "chat", "responses")


def said(role, text):
    return {"role": role, "content": text}


def step(shape, calls, text="Looking."):
    """An assistant's turn and its results. A call is (id, tool, arguments, output)."""
    if shape == "anthropic":
        uses = [{"type": "tool_use", "id": id, "name": name, "input": given} for id, name, given, _ in calls]
        results = [
            {"type": "tool_result", "tool_use_id": id, "content": output} for id, _, _, output in calls
        ]
        thought = {"type": "thinking", "thinking": "Hm.", "signature": "signed"}
        return [said("assistant", [thought, {"type": "text", "text": text}, *uses]), said("user", results)]
    functions = {id: {"name": name, "arguments": json.dumps(given)} for id, name, given, _ in calls}
    if shape == "chat":
        uses = [{"id": id, "type": "function", "function": function} for id, function in functions.items()]
        results = [{"role": "tool", "tool_call_id": id, "content": output} for id, _, _, output in calls]
        return [{**said("assistant", text), "tool_calls": uses}, *results]
    return [
        {"type": "reasoning", "id": f"thought-{calls[0][0]}", "summary": []},
        {"type": "message", **said("assistant", [{"type": "output_text", "text": text}])},
        *({"type": "function_call", "call_id": id, **function} for id, function in functions.items()),
        *({"type": "function_call_output", "call_id": id, "output": output} for id, _, _, output in calls),
    ]


def reads(shape, numbers, size=2_000, text="Looking."):
    calls = (
        (f"r{number}", "read", {"path": f"src/m{number}.py"}, "x = 1\n" * (size // 6)) for number in numbers
    )
    return [message for call in calls for message in step(shape, [call], text)]


def call_ids(history):
    """The ids of the calls, and of the results, in order."""
    calls, results = [], []
    for message in history:
        blocks = message["content"] if isinstance(message.get("content"), list) else []
        for part in (message, *blocks, *message.get("tool_calls", ())):
            if part.get("type") in ("tool_use", "function", "function_call"):
                calls.append(part.get("call_id") or part["id"])
            elif answered := part.get("tool_use_id") or part.get("tool_call_id") or part.get("call_id"):
                results.append(answered)
    return calls, results
