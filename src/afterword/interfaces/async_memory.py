"""The Python API for async code."""

import asyncio
import os
from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from afterword.memory import Memory

_P = ParamSpec("_P")
_R = TypeVar("_R")


def _in_thread(
    method: Callable[Concatenate[Memory, _P], _R],
) -> Callable[Concatenate["AsyncMemory", _P], Coroutine[Any, Any, _R]]:
    @wraps(method)
    async def call(self: "AsyncMemory", /, *args: _P.args, **kwargs: _P.kwargs) -> _R:
        return await asyncio.to_thread(lambda: method(self._memory, *args, **kwargs))

    return call


class AsyncMemory:
    """`Memory`, with each method run in a thread so that it never holds up the event loop."""

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        cwd: str | os.PathLike[str] | None = None,
        client: str = "python",
    ) -> None:
        self._memory = Memory(home, cwd=cwd, client=client)

    remember = _in_thread(Memory.remember)
    recall = _in_thread(Memory.recall)
    context = _in_thread(Memory.context)
    search = _in_thread(Memory.search)
    get = _in_thread(Memory.get)
    notes = _in_thread(Memory.notes)
    brief = _in_thread(Memory.brief)
    capture = _in_thread(Memory.capture)
    ask = _in_thread(Memory.ask)
    forget = _in_thread(Memory.forget)
    index = _in_thread(Memory.index)
