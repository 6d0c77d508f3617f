"""What agents are told unasked."""

from fastapi import APIRouter, Request, Response

from afterword.interfaces.web.site import TheSite
from afterword.recall.moments.brief import build_brief
from afterword.recall.moments.overview import about_text

router = APIRouter()


@router.get("/brief")
def show_brief(request: Request, site: TheSite, project: str | None = None) -> Response:
    """The session brief and the About page for one project, from the functions that agents are served by."""
    projects = site.project_choices()
    scope = site.launch_scope if project is None else site.scope(project)
    brief, about = build_brief(site.store, scope), about_text(site.store, scope)
    return site.page(
        request, "brief.html", brief=brief, about=about, projects=projects, project=scope.project
    )
