"""Who may talk to the web app, and what a browser may do with its answers."""

import secrets
from collections.abc import Mapping
from urllib.parse import quote, urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

REQUEST_LIMIT = 20_000_000
"""Bytes in a request's body: room for the largest note, percent-encoded."""

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # with no-referrer, our own forms would send `Origin: null`
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Cache-Control": "no-store",  # a forgotten note must not live on in the browser's cache
}


class Keys:
    """The port of one run of the app, and the tokens that open it."""

    def __init__(self, port: int) -> None:
        self.port = port
        self.token = secrets.token_urlsafe(32)
        self._single_use: set[str] = set()

    def url(self, *, single_use: bool = False) -> str:
        """The launch URL. Give a single-use one to a browser: other users can read its command line."""
        token = secrets.token_urlsafe(32) if single_use else self.token
        if single_use:
            self._single_use.add(token)
        return f"http://127.0.0.1:{self.port}/?token={token}"

    def opens(self, token: str) -> bool:
        """Whether this is a valid token. A single-use one is then spent."""
        if token in self._single_use:
            self._single_use.discard(token)
            return True
        return secrets.compare_digest(token.encode(errors="replace"), self.token.encode())


class Gate:
    """Middleware that refuses a foreign Host or Origin and a missing token, before any route runs."""

    def __init__(self, app: ASGIApp, keys: Keys) -> None:
        self._app = app
        self._keys = keys
        self._hosts = {f"127.0.0.1:{keys.port}", f"localhost:{keys.port}"}
        # Browsers share cookies between ports, so two runs need two names.
        self._cookie = f"afterword-{keys.port}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Answer the request here, or pass it on."""

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        request = Request(scope)
        handler = self._refusal(request.method, request.headers) or self._sign_in(request) or self._app
        await handler(scope, receive, send_with_headers)

    def _refusal(self, method: str, headers: Mapping[str, str]) -> Response | None:
        host, reads = headers.get("host"), method in ("GET", "HEAD")
        if host not in self._hosts:
            return PlainTextResponse("Afterword answers only at 127.0.0.1 and localhost.", 403)
        origin = headers.get("origin", f"http://{host}" if reads else None)
        embedded = headers.get("sec-fetch-site") in ("cross-site", "same-site") and (
            headers.get("sec-fetch-dest") != "document"
        )
        if origin != f"http://{host}" or embedded:
            return PlainTextResponse("Afterword answers only its own pages.", 403)
        length = headers.get("content-length", "0")
        if "transfer-encoding" in headers or not length.isdecimal() or int(length) > REQUEST_LIMIT:
            return PlainTextResponse(
                f"A request must state a length of at most {REQUEST_LIMIT:,} bytes.", 413
            )
        return None

    def _sign_in(self, request: Request) -> Response | None:
        """Trade a token in the URL for a cookie, so that it leaves the address bar."""
        given = request.query_params.get("token")
        signed_in = self._keys.opens(request.cookies.get(self._cookie, ""))
        if given is not None and request.method == "GET" and (self._keys.opens(given) or signed_in):
            rest = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
            path = quote("/" + request.scope["path"].lstrip("/"))
            response = RedirectResponse(f"{path}?{rest}" if rest else path, 303)
            response.set_cookie(self._cookie, self._keys.token, httponly=True, samesite="lax")
            return response
        if signed_in:
            return None
        return PlainTextResponse("This page needs its token: open the link that `afterword ui` printed.", 401)
