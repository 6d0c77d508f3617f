"""Ranking through the running service, so that many clients share one loaded model."""

import json
import socket
import time
from collections.abc import Collection
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from afterword.home import Home
from afterword.home.errors import AfterwordError
from afterword.home.projects import Scope
from afterword.home.system import short_socket_path
from afterword.models.encoder.models import PreparedModel
from afterword.recall.opening import open_store
from afterword.recall.ranking.hits import Hit, Recall
from afterword.recall.ranking.recaller import Recaller
from afterword.runtime import control
from afterword.runtime.hook import SOCKET

if TYPE_CHECKING:
    from afterword.models.encoder.encoder import Encoder

_START_SECONDS = 20
_METHODS = ("search", "recall", "similar")


def connect(home: Home, *, start: bool = True) -> Recaller:
    """A recaller that ranks in the service, and in this process when there is none.

    With `start`, a service is started if need be.
    """
    return _RemoteRecaller(home, start=start)


def share_encoder(recaller: Recaller) -> Recaller:
    """Let a recaller of a short-lived process embed its few texts in the service, if that is running."""
    home, borrowed = recaller.home, dict[str, "Encoder | None"]()

    def ask(request: dict[str, Any]) -> Any:
        return json.loads(
            _exchange(home, b"call\n" + json.dumps({"method": "encode", **request}).encode()) or "null"
        )

    def borrow(model: PreparedModel) -> "Encoder | None":
        from afterword.models.encoder.borrowed import BorrowedEncoder  # loads numpy

        if model.id not in borrowed:
            is_lent = ask({"model": model.id, "what": "tokenize", "text": "", "query": False}) is not None
            borrowed[model.id] = BorrowedEncoder(model, ask) if is_lent else None
        return borrowed[model.id]

    recaller.index.borrow_encoder = borrow
    return recaller


def serve_call(recaller: Recaller, payload: bytes) -> bytes:
    """The service's side of one call."""
    call = json.loads(payload)
    if call["method"] == "encode":
        from afterword.models.encoder.borrowed import lend

        return json.dumps(lend(recaller.index.encoder(), call)).encode()
    if call["method"] not in _METHODS:
        return b"null"
    scope = Scope(**call["scope"] | {"names": frozenset(call["scope"]["names"])})
    try:
        result = getattr(recaller, call["method"])(call["text"], scope, **call["options"])
    except AfterwordError:
        return b"null"  # the client then meets the same error for itself
    return json.dumps(result, default=_pack).encode()


def _pack(value: Hit | Recall) -> dict[str, Any]:
    """A hit as JSON. Its note is sent as a path, since the client can read the index."""
    packed = {field.name: getattr(value, field.name) for field in fields(value)}
    return {**packed, "note": str(value.note.path)} if isinstance(value, Hit) else packed


class _RemoteRecaller(Recaller):
    def __init__(self, home: Home, *, start: bool) -> None:
        super().__init__(open_store(home))
        self._may_start = start

    def search(self, query: str, scope: Scope, limit: int = 10, **options: Any) -> list[Hit]:
        found = self._call("search", query, scope, {"limit": limit, **options})
        return super().search(query, scope, limit, **options) if found is None else self._hits(found)

    def similar(self, text: str, scope: Scope, limit: int = 8) -> list[Hit]:
        found = self._call("similar", text, scope, {"limit": limit})
        return super().similar(text, scope, limit) if found is None else self._hits(found)

    def recall(self, prompt: str, scope: Scope, *, exclude: Collection[str] = (), **options: Any) -> Recall:
        found = self._call("recall", prompt, scope, {"exclude": exclude, **options})
        if found is None:
            return super().recall(prompt, scope, exclude=exclude, **options)
        return Recall(**found | {key: self._hits(found[key]) for key in ("hits", "passed_over")})

    def _hits(self, packed: list[dict[str, Any]]) -> list[Hit]:
        return [
            replace(Hit(**hit), note=note) for hit in packed if (note := self.index.at(Path(hit["note"])))
        ]

    def _call(self, method: str, text: str, scope: Scope, options: dict[str, Any]) -> Any:
        call = {"method": method, "text": text, "scope": asdict(scope), "options": options}
        request = b"call\n" + json.dumps(call, default=list).encode()
        deadline = time.monotonic() + _START_SECONDS
        reply = _exchange(self.home, request)
        if reply is None and self._may_start:
            control.start_service(self.home)
            while reply is None and control.running(self.home)["service"] and time.monotonic() < deadline:
                time.sleep(0.1)
                reply = _exchange(self.home, request)
        return None if reply is None else json.loads(reply)


def is_answering(home: Home) -> bool:
    """Whether a service is up and has finished starting."""
    return _exchange(home, b"ping\n") is not None


def _exchange(home: Home, request: bytes) -> bytes | None:
    try:
        with socket.socket(socket.AF_UNIX) as connection, short_socket_path(home.run / SOCKET) as path:
            connection.settimeout(10)
            connection.connect(path)
            connection.sendall(request)
            connection.shutdown(socket.SHUT_WR)
            with connection.makefile("rb") as stream:
                reply = stream.read()
    except OSError:
        return None
    return reply[:-1] if reply.endswith(b"\0") else None
