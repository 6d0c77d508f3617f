"""One replica: the web application, and running it."""

import logging
import socket
import threading
from collections.abc import Callable
from importlib.metadata import version

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from mcp.server.transport_security import RequestBodyLimitMiddleware, TransportSecuritySettings
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Gauge, ProcessCollector, generate_latest

from afterword.home.errors import InputError, StorageError
from afterword.team.protocol import MAX_REQUEST_BYTES
from afterword.team.server.api import api_routes
from afterword.team.server.background import log, run_background_work
from afterword.team.server.consent import consent_routes
from afterword.team.server.context import Server
from afterword.team.server.database import get_fact
from afterword.team.server.gate import Gate
from afterword.team.server.issuer import IssuerInErrors, metadata_route
from afterword.team.server.pages import page
from afterword.team.server.tools import mcp_server
from afterword.text.plain import one_line, well_formed


def create_app(server: Server, public_url: str) -> FastAPI:
    """The API, remote MCP and OAuth, as clients reach them at `public_url`."""
    # The SDK's Host check would refuse a proxy's name. `Gate` checks the origin, and calls need a token.
    tools = mcp_server(server, public_url)
    remote = tools.streamable_http_app(
        stateless_http=True,
        json_response=True,
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )
    app = FastAPI(
        title="Afterword team server",
        version=version("afterword"),
        docs_url=None,  # these two pages load scripts from a third party
        redoc_url=None,
        lifespan=lambda _: tools.session_manager.run(),
        exception_handlers={StorageError: _unavailable, RequestValidationError: _malformed},
    )
    registry = CollectorRegistry()
    _add_monitoring(app, server, registry)
    app.include_router(api_routes(server))
    app.include_router(consent_routes(server.database, public_url))
    assert tools.settings.auth
    app.router.routes.append(metadata_route(tools.settings.auth))
    app.add_api_route("/", lambda: page("join.html", url=public_url), include_in_schema=False)
    app.mount("/", remote)
    app.add_middleware(IssuerInErrors, public_url)
    app.add_middleware(RequestBodyLimitMiddleware, MAX_REQUEST_BYTES)
    app.add_middleware(Gate, public_url, server.settings.requests_per_minute, registry)
    return app


def serve(server: Server, host: str, port: int, on_listening: Callable[[str], object]) -> None:
    """Serve until the process is told to stop."""
    server.database.check()
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port} ({error.strerror or error}); change --host or --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    port = listener.getsockname()[1]
    app = create_app(server, server.settings.public_url or f"http://127.0.0.1:{port}")
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING, force=True)
    log.setLevel(logging.INFO)
    threading.Thread(target=run_background_work, args=(server,), daemon=True).start()
    on_listening(f"http://{f'[{host}]' if ':' in host else host}:{port}")
    config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=10, ws="none")
    uvicorn.Server(config).run([listener])


def _add_monitoring(app: FastAPI, server: Server, registry: CollectorRegistry) -> None:
    ProcessCollector(registry=registry)
    merged = Gauge(
        "afterword_last_merge_seconds", "When a merge last finished, in Unix time.", registry=registry
    )
    encoder = Gauge("afterword_encoder_loaded", "0 while search uses keywords alone.", registry=registry)

    @app.get("/health", responses={503: {"description": "The database cannot be used."}})
    def health() -> dict[str, str]:
        """Whether this replica can serve."""
        server.database.check()
        return {"status": "ok"}

    @app.get("/metrics", response_class=Response)
    def metrics() -> Response:
        """Prometheus metrics. They count requests, never notes, so they need no token."""
        with server.database.read() as db:
            merged.set(float(get_fact(db, "merged") or 0))
        encoder.set(server.encoder is not None)
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)


async def _unavailable(_request: Request, error: StorageError) -> Response:
    log.error("%s", error)  # it names the database, which is not the caller's business
    return JSONResponse({"detail": "The server cannot use its database; try again later."}, 503)


async def _malformed(_request: Request, error: RequestValidationError) -> Response:
    # FastAPI's own reply repeats the input, which may be megabytes or not encodable.
    first = error.errors()[0]
    detail = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    return JSONResponse({"detail": one_line(well_formed(detail), 300)}, 422)
