"""OAuth 2.1 for hosted assistants. The MCP SDK serves the endpoints and checks PKCE; this is its provider."""

import functools
import time
from collections.abc import Callable, Coroutine
from typing import Any, ParamSpec, TypeVar

import sqlalchemy as sa
from anyio import to_thread
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    AuthorizationParams,
    AuthorizeError,
    OAuthAuthorizationServerProvider,
    RefreshToken,
    RegistrationError,
    TokenError,
)
from mcp.shared.auth import OAuthClientInformationFull as Client
from mcp.shared.auth import OAuthToken
from pydantic import AnyUrl

from afterword.team.connection import is_loopback
from afterword.team.server import accounts, grants
from afterword.team.server.database import Database
from afterword.team.server.tables import oauth_clients

READ, WRITE = "notes:read", "notes:write"
_MAX_REGISTRATION = 8000
_MAX_UNUSED_CLIENTS = 10_000

_P = ParamSpec("_P")
_R = TypeVar("_R")


def _in_thread(method: Callable[_P, _R]) -> Callable[_P, Coroutine[Any, Any, _R]]:
    """Make a blocking method awaitable, since the SDK awaits its provider."""

    @functools.wraps(method)
    async def call(*arguments: _P.args, **named: _P.kwargs) -> _R:
        return await to_thread.run_sync(functools.partial(method, *arguments, **named))

    return call


class _AnyPortClient(Client):
    """A native app listens on whichever loopback port is free at each sign-in (RFC 8252, section 7.3)."""

    def validate_redirect_uri(self, redirect_uri: AnyUrl | None) -> AnyUrl:
        is_local = redirect_uri and redirect_uri.scheme == "http" and is_loopback(redirect_uri.host or "")
        if (
            redirect_uri
            and is_local
            and _without_port(redirect_uri) in map(_without_port, self.redirect_uris or [])
        ):
            return redirect_uri
        return super().validate_redirect_uri(redirect_uri)


def _without_port(url: AnyUrl) -> tuple[str | None, ...]:
    return url.scheme, url.username, url.password, url.host, url.path, url.query, url.fragment


class Provider(OAuthAuthorizationServerProvider[AuthorizationCode, RefreshToken, AccessToken]):
    """The OAuth provider. It keeps no state, so each step of a sign-in may reach another replica.

    The SDK's errors are frozen and cannot pass through a `with` block, so they are raised outside them.
    """

    def __init__(self, database: Database, public_url: str) -> None:
        self._database = database
        self._public_url = public_url
        self.resource = f"{public_url}/mcp"

    @_in_thread
    def get_client(self, client_id: str) -> Client | None:
        """A registered client."""
        with self._database.read() as db:
            return find_client(db, client_id)

    @_in_thread
    def register_client(self, client_info: Client) -> None:
        """Register anyone. A client can do nothing until a member consents."""
        if not all(map(_is_safe_redirect, client_info.redirect_uris or [])):
            raise RegistrationError("invalid_redirect_uri", "Use HTTPS, loopback or an app's own scheme.")
        registration = client_info.model_dump_json()
        if len(registration) > _MAX_REGISTRATION:
            raise RegistrationError(
                "invalid_client_metadata", f"The limit is {_MAX_REGISTRATION} characters."
            )
        with self._database.write() as db:
            unused = sa.select(oauth_clients.c.id).where(oauth_clients.c.expires.is_not(None))
            oldest = unused.order_by(oauth_clients.c.expires.desc()).offset(_MAX_UNUSED_CLIENTS)
            db.execute(oauth_clients.delete().where(oauth_clients.c.id.in_(oldest)))
            row = {"id": client_info.client_id, "registration": registration}
            db.execute(
                oauth_clients.insert().values(**row, expires=time.time() + grants.UNUSED_CLIENT_SECONDS)
            )

    @_in_thread
    def authorize(self, client: Client, params: AuthorizationParams) -> str:
        """Send the person to the consent page."""
        if params.resource and params.resource.rstrip("/") != self.resource:
            raise AuthorizeError("invalid_target", f"This server issues tokens for {self.resource} only.")
        params = params.model_copy(update={"scopes": params.scopes or (client.scope or READ).split()})
        if len(details := params.model_dump_json()) > _MAX_REGISTRATION:
            raise AuthorizeError("invalid_request", f"The limit is {_MAX_REGISTRATION} characters.")
        with self._database.write() as db:
            request = grants.issue(db, "request", client.client_id, None, details)
        return f"{self._public_url}/consent?request={request}"

    @_in_thread
    def load_authorization_code(self, client: Client, authorization_code: str) -> AuthorizationCode | None:
        """What a code was issued for."""
        with self._database.read() as db:
            row = grants.find(db, "code", authorization_code)
        if row is None:
            return None
        asked = AuthorizationParams.model_validate_json(row.details).model_dump(exclude={"state"})
        return AuthorizationCode(
            **asked, code=authorization_code, client_id=row.client, expires_at=row.expires
        )

    @_in_thread
    def exchange_authorization_code(
        self, client: Client, authorization_code: AuthorizationCode
    ) -> OAuthToken:
        """Trade a code for tokens, once."""
        return self._exchange("code", authorization_code.code, authorization_code.scopes)

    @_in_thread
    def load_refresh_token(self, client: Client, refresh_token: str) -> RefreshToken | None:
        """What a refresh token was issued for."""
        with self._database.read() as db:
            row = grants.find(db, "refresh", refresh_token)
        return (
            RefreshToken(token=refresh_token, client_id=row.client, scopes=row.details.split())
            if row
            else None
        )

    @_in_thread
    def exchange_refresh_token(
        self, client: Client, refresh_token: RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        """Trade a refresh token for new tokens. It goes on working for a short grace."""
        return self._exchange("refresh", refresh_token.token, scopes)

    @_in_thread
    def load_access_token(self, token: str) -> AccessToken | None:
        """Check an OAuth token, or the personal token of a client that does not do OAuth."""
        with self._database.read() as db:
            row = grants.find(db, "access", token)
            caller = accounts.caller_of(db, row.grant_id) if row else accounts.authenticate(db, token)
        if caller is None:
            return None
        scopes = row.details.split() if row else [READ, WRITE]
        caller = caller.model_copy(update={"read_only": caller.read_only or WRITE not in scopes})
        return AccessToken(
            token=token,
            client_id=row.client if row else "",
            scopes=[READ] if caller.read_only else [READ, WRITE],
            resource=self.resource,
            subject=caller.user,
            claims={"caller": caller},
        )

    @_in_thread
    def revoke_token(self, token: AccessToken | RefreshToken) -> None:
        """End the grant that either kind of token belongs to."""
        with self._database.write() as db:
            if row := grants.find(db, "access" if isinstance(token, AccessToken) else "refresh", token.token):
                grants.revoke(db, row)

    def _exchange(self, kind: grants.Kind, secret: str, scopes: list[str]) -> OAuthToken:
        scope, grace = " ".join(scopes), grants.REFRESH_GRACE_SECONDS if kind == "refresh" else 0
        with self._database.write() as db:
            if row := grants.spend(db, kind, secret, grace):
                return OAuthToken(
                    access_token=grants.issue(db, "access", row.client, row.grant_id, scope),
                    refresh_token=grants.issue(db, "refresh", row.client, row.grant_id, scope),
                    expires_in=grants.LIFETIMES["access"],
                    scope=scope,
                )
        raise TokenError("invalid_grant", "It was used before, so the grant has ended; sign in again.")


def find_client(db: sa.Connection, client_id: str) -> Client | None:
    """A registered client."""
    if not client_id.isprintable():
        return None
    stored = db.scalar(sa.select(oauth_clients.c.registration).where(oauth_clients.c.id == client_id))
    return _AnyPortClient.model_validate_json(stored) if stored else None


def _is_safe_redirect(url: AnyUrl) -> bool:
    if url.scheme == "http":
        return is_loopback(url.host or "")
    return url.scheme not in ("javascript", "vbscript", "data", "file", "blob", "about", "ftp", "ws")
