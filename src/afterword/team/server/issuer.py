"""RFC 9207: every answer to a sign-in names its issuer, and the metadata says so. The SDK does neither."""

from mcp.server.auth.handlers.metadata import MetadataHandler
from mcp.server.auth.provider import construct_redirect_uri
from mcp.server.auth.routes import build_metadata, cors_middleware
from mcp.server.auth.settings import AuthSettings
from starlette.datastructures import MutableHeaders
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send


def metadata_route(auth: AuthSettings) -> Route:
    """The SDK's metadata with that promise, to stand in front of its own route."""
    assert auth.client_registration_options and auth.revocation_options
    metadata = build_metadata(
        auth.issuer_url, None, auth.client_registration_options, auth.revocation_options
    )
    metadata.authorization_response_iss_parameter_supported = True
    methods = ["GET", "OPTIONS"]
    endpoint = cors_middleware(MetadataHandler(metadata).handle, methods)
    return Route("/.well-known/oauth-authorization-server", endpoint, methods=methods)


class IssuerInErrors:
    """Middleware that adds `iss` where `/authorize` sends an error back to the client."""

    def __init__(self, app: ASGIApp, public_url: str) -> None:
        self._app, self._public_url = app, public_url

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass the request on."""

        async def amend(message: Message) -> None:
            if message.get("status") == 302:
                headers = MutableHeaders(scope=message)
                if not headers["location"].startswith(f"{self._public_url}/consent?"):
                    headers["location"] = construct_redirect_uri(headers["location"], iss=self._public_url)
            await send(message)

        await self._app(scope, receive, amend if scope.get("path") == "/authorize" else send)
