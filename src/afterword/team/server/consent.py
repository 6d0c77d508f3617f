"""The page on which a member lets an assistant in. They prove who they are with their personal token."""

from typing import Annotated, Any

import sqlalchemy as sa
from fastapi import APIRouter, Form
from fastapi.responses import HTMLResponse, RedirectResponse, Response
from mcp.server.auth.provider import AuthorizationParams, construct_redirect_uri

from afterword.team.server import accounts, grants
from afterword.team.server.caller import Caller
from afterword.team.server.database import Database
from afterword.team.server.oauth import READ, WRITE, find_client
from afterword.team.server.pages import HEADERS, page
from afterword.team.server.tables import Row, oauth_clients
from afterword.text.plain import one_line, visible

_DOUBLE_CLICK_SECONDS = 30
_Field = Annotated[str, Form()]


def consent_routes(database: Database, public_url: str) -> APIRouter:
    """`GET` and `POST /consent`."""
    router = APIRouter(include_in_schema=False)

    @router.get("/consent")
    def ask(request: str = "") -> Response:
        with database.read() as db:
            return _page(db, request)

    @router.post("/consent")
    def answer(
        request: _Field = "", decision: _Field = "", token: _Field = "", write: _Field = ""
    ) -> Response:
        with database.write() as db:
            caller = accounts.authenticate(db, token.strip()) if decision == "allow" else None
            if decision == "allow" and caller is None:
                problem = "That token is not known here. Check it, or ask for a new one."
                return _page(db, request, problem, write=bool(write))
            # The browser follows only the last click of a double click, so that one needs a code too.
            row = grants.spend(db, "request", request, grace=_DOUBLE_CLICK_SECONDS if caller else 0)
            if row is None:
                return _page(db, request)
            params = AuthorizationParams.model_validate_json(row.details)
            outcome = {"code": _grant(db, caller, row, bool(write))} if caller else {"error": "access_denied"}
        target = construct_redirect_uri(
            str(params.redirect_uri), **outcome, state=params.state, iss=public_url
        )
        return RedirectResponse(target, 303, HEADERS)

    return router


def _grant(db: sa.Connection, caller: Caller, request: Row, write: bool) -> str:
    params = AuthorizationParams.model_validate_json(request.details)
    write = write and WRITE in (params.scopes or []) and not caller.read_only
    label = _client_name(db, request)
    grant_id, _ = accounts.issue_token(
        db, caller.user, label=label, read_only=not write, parent=caller.token_id
    )
    db.execute(oauth_clients.update().where(oauth_clients.c.id == request.client).values(expires=None))
    granted = params.model_copy(update={"scopes": [READ, WRITE] if write else [READ]})
    return grants.issue(db, "code", request.client, grant_id, granted.model_dump_json())


def _page(db: sa.Connection, request: str, problem: str = "", *, write: bool = True) -> HTMLResponse:
    row = grants.find(db, "request", request)
    values: dict[str, Any] = {}
    if row and not row.spent:
        params = AuthorizationParams.model_validate_json(row.details)
        url = params.redirect_uri
        values = {
            "request": request,
            "client": _client_name(db, row),
            "destination": url.host if url.scheme in ("http", "https") else f"the {url.scheme}: app",
            "wants_write": WRITE in (params.scopes or []),
        }
    status = 400 if problem or not values else 200
    return page("consent.html", status, **values, problem=problem, write=write)


def _client_name(db: sa.Connection, request: Row) -> str:
    client = find_client(db, request.client)
    return one_line(visible((client and client.client_name) or ""), 60) or "An unnamed assistant"
