"""What memory did, which is the first page once there are sessions."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from afterword.home.config import set_config
from afterword.home.errors import InputError
from afterword.home.projects import EVERYWHERE
from afterword.home.settings.moments import MomentsSettings
from afterword.interfaces.web.pages.maps import map_page
from afterword.interfaces.web.site import TheSite, own_address
from afterword.manage.report import wording
from afterword.manage.report.build import USUAL_PERIOD, build_report
from afterword.manage.report.switches import switched_off
from afterword.store.archive.consent import set_paused
from afterword.text.periods import start_of

router = APIRouter()

_PERIODS = {"today": "Today", "30d": "The last 30 days", "all": "All time"}


@router.get("/")
def first_page(request: Request, site: TheSite) -> Response:
    """The report, or the map while there is nothing to report. `?note=` asks for a dot on the map."""
    if site.store.archive.count() and "note" not in request.query_params:
        return show_report(request, site)
    return map_page(request, site)


@router.get("/report")
def show_report(request: Request, site: TheSite, since: str = "", project: str = "") -> Response:
    """The totals for a period, what recurs, the lessons, and what to do next."""
    if (start := start_of(since or USUAL_PERIOD)) is None:
        raise InputError("That is not a period; give one such as 7d, 36h or 2026-05-26.")
    return site.page(
        request,
        "report.html",
        report=build_report(site.store, start, site.scope(project) if project else EVERYWHERE),
        wording=wording,
        since=since,
        periods=(({since: f"Since {since}"} if since else {}) | _PERIODS).items(),
        projects=site.project_choices(),
    )


@router.post("/switch-on")
def switch_on(site: TheSite, key: Annotated[str, Form()], back: Annotated[str, Form()] = "/") -> Response:
    """Undo a pause, or put one of the settings that the pages name back to its default."""
    if key == "capture.paused":
        set_paused(site.home, False)
    elif key in (switch.key for switch in switched_off(site.home)):
        with site.home.lock("config"):
            set_config(site.home.config_file, key, getattr(MomentsSettings, key.removeprefix("moments.")))
    return site.done(own_address(back), "It is on again.")
