"""The routes that laptops and scripts use."""

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException
from fastapi.responses import PlainTextResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import Field

from afterword.team.markdown import team_markdown
from afterword.team.protocol import UNKNOWN_TOKEN, Identity, Message, Name, SyncReply, SyncRequest, TeamNote
from afterword.team.server import accounts, audit, feed, intake
from afterword.team.server.caller import Caller
from afterword.team.server.context import Server
from afterword.team.server.database import get_fact
from afterword.team.server.search import MAX_QUERY, MAX_RESULTS, search
from afterword.text.plain import plural


class SearchRequest(Message):
    """A query. It is posted, so that no proxy logs it."""

    query: str = Field(min_length=1, max_length=MAX_QUERY)
    limit: int = Field(10, ge=1, le=MAX_RESULTS)
    project: Name | None = None


class SearchReply(Message):
    """The notes that were found, best first."""

    notes: list[TeamNote]


def synchronise(server: Server, caller: Caller, request: SyncRequest) -> SyncReply:
    """Commit a member's changes, then read what is new for them."""
    refused = {}
    if request.push or request.withdraw:
        with server.database.write() as db:
            quota = server.settings.notes_per_member
            refused = intake.receive(db, caller, request.push, request.withdraw, quota)
    with server.database.read() as db:
        if request.cursor is None:
            return SyncReply(identity=caller, epoch=get_fact(db, "epoch"), refused=refused)
        reply = feed.pull(db, caller, request.cursor, request.encoder)
    if reply.notes:
        with server.database.write() as db:
            audit.record(db, caller, "pull", plural(len(reply.notes), "note"))
    return reply.model_copy(update={"refused": refused})


def api_routes(server: Server) -> APIRouter:
    """Everything under `/v1`. Each route needs a personal token."""
    router = APIRouter(prefix="/v1", responses={401: {"description": "The token is missing or revoked."}})
    Bearer = Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]

    def authenticated(bearer: Bearer) -> Caller:
        with server.database.read() as db:
            caller = accounts.authenticate(db, bearer.credentials)
        if caller is None:
            raise HTTPException(401, UNKNOWN_TOKEN, {"WWW-Authenticate": "Bearer"})
        return caller

    Member = Annotated[Caller, Depends(authenticated)]

    @router.get("/me")
    def me(caller: Member) -> Identity:
        """Whom the token stands for."""
        return caller

    @router.post("/sync")
    def sync(caller: Member, request: SyncRequest) -> SyncReply:
        """Withdraw, push and pull."""
        return synchronise(server, caller, request)

    @router.post("/search")
    def search_notes(caller: Member, request: SearchRequest) -> SearchReply:
        """Search the notes that the caller may read, by keywords and by meaning."""
        return SearchReply(
            notes=search(server, caller, request.query, limit=request.limit, project=request.project)
        )

    @router.get(
        "/notes/{key}", response_class=PlainTextResponse, responses={404: {"description": "No such note."}}
    )
    def note(caller: Member, key: str) -> PlainTextResponse:
        """One note as Markdown."""
        found = feed.fetch(server.database, caller, key)
        if found is None:
            raise HTTPException(404, "No note that you may read has this key.")
        headers = {"X-Content-Type-Options": "nosniff"}
        return PlainTextResponse(team_markdown(found, found.key), headers=headers, media_type="text/markdown")

    return router
