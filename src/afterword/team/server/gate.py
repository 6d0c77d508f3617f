"""What every request passes through: the origin check, the rate limit and the metrics."""

import math
import time
from collections import OrderedDict

from prometheus_client import CollectorRegistry, Counter, Histogram
from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from afterword.team.server.accounts import hashed

_NEED_A_TOKEN = ("/v1/", "/mcp")
_NOT_LIMITED = ("/health", "/metrics")
_ROUTES = (
    *("/v1/sync", "/v1/me", "/v1/search", "/v1/notes", "/mcp"),
    *("/authorize", "/consent", "/token", "/register", "/revoke", *_NOT_LIMITED),
)
_MAX_BUCKETS = 50_000


class Gate:
    """Middleware. It limits sign-ins by address, and calls by token, since a proxy has one address."""

    def __init__(self, app: ASGIApp, public_url: str, per_minute: int, registry: CollectorRegistry) -> None:
        self._app, self._public_url, self._per_minute = app, public_url, per_minute
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()
        self._requests = Counter("afterword_requests", "Requests.", ["route", "status"], registry=registry)
        self._seconds = Histogram(
            "afterword_request_seconds", "Time to answer.", ["route"], registry=registry
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Refuse the request or pass it on, and count it."""
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        path, headers = scope["path"], Headers(scope=scope)
        token = headers.get("authorization", "").strip().rpartition(" ")[2]
        address = (scope.get("client") or ("unknown",))[0]
        sender = hashed(token) if token and path.startswith(_NEED_A_TOKEN) else address
        route = next((route for route in _ROUTES if path.startswith(route)), "other")
        status = 500

        async def watch(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            with self._seconds.labels(route).time():
                await (self._refusal(path, headers, sender) or self._app)(scope, receive, watch)
        finally:
            self._requests.labels(route, status).inc()

    def _refusal(self, path: str, headers: Headers, sender: str) -> Response | None:
        is_foreign = headers.get("origin", self._public_url) != self._public_url
        if is_foreign and path.startswith((*_NEED_A_TOKEN, "/consent")):
            return JSONResponse({"detail": "Pages from other sites may not call this server."}, 403)
        if self._per_minute and path not in _NOT_LIMITED and (wait := self._take(sender)):
            detail = f"The limit is {self._per_minute} requests a minute; try again in {wait} s."
            return JSONResponse({"detail": detail}, 429, {"Retry-After": str(wait)})
        return None

    def _take(self, sender: str) -> int:
        """Take one request from a sender's allowance, or say how many seconds to wait."""
        now, rate = time.monotonic(), self._per_minute / 60
        left, then = self._buckets.pop(sender, (self._per_minute, now))
        left = min(self._per_minute, left + (now - then) * rate)
        self._buckets[sender] = (left - 1 if left >= 1 else left, now)
        if len(self._buckets) > _MAX_BUCKETS:
            self._buckets.popitem(last=False)
        return 0 if left >= 1 else math.ceil((1 - left) / rate)
