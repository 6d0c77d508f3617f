"""The web app, put together."""

import sqlite3
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from afterword.home.errors import AfterwordError, ChangedError, InputError, NotFoundError
from afterword.interfaces.web.gate import Gate, Keys
from afterword.interfaces.web.pages import (
    activity,
    brief,
    changes,
    editor,
    health,
    inbox,
    maps,
    notes,
    report,
    repository,
    selection,
    sessions,
)
from afterword.interfaces.web.site import Site
from afterword.recall.ranking.recaller import Recaller

_HEADINGS = {404: "Not found", 409: "It changed meanwhile", 500: "Something is broken"}


def create_app(recaller: Recaller, keys: Keys, folder: Path) -> FastAPI:
    """The app for one home. `folder` decides which project is chosen at first."""
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.state.site = Site(recaller, folder)
    for section in (
        report,
        maps,
        editor,
        notes,
        selection,
        changes,
        repository,
        brief,
        inbox,
        activity,
        sessions,
        health,
    ):
        app.include_router(section.router)
    app.add_api_route("/api/alive", lambda: Response(status_code=204))
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for kind in (AfterwordError, HTTPException, RequestValidationError, OSError, sqlite3.DatabaseError):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(Gate, keys=keys)
    return app


def _explain(request: Request, error: Exception) -> Response:
    status, message = _status_and_message(error)
    if request.url.path.startswith(("/api/", "/static/")):
        return PlainTextResponse(message.encode(errors="replace"), status)
    site: Site = request.app.state.site
    heading = _HEADINGS.get(status, "That cannot be done")
    # The inbox is not counted: whatever broke this page could break that too.
    return site.page(request, "error.html", status, heading=heading, message=message, waiting=0)


def _status_and_message(error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        return error.status_code, "There is no such page." if error.status_code == 404 else error.detail
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return (
            400,
            f"The value of `{first['loc'][-1]}` cannot be used ({first['msg']}); go back and try again.",
        )
    for kind, status in ((NotFoundError, 404), (ChangedError, 409), (InputError, 400), (AfterwordError, 500)):
        if isinstance(error, kind):
            return status, str(error)
    return 500, f"A file or database could not be used ({error}); run `afterword doctor`."
