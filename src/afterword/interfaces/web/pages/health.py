"""Whether the memory works: checks, queue, spend and evaluation results."""

from typing import Any

from fastapi import APIRouter, Request, Response

from afterword.interfaces.web.charts import spend_bars, trends
from afterword.interfaces.web.site import Site
from afterword.learn import capture
from afterword.manage import evals
from afterword.models import llm
from afterword.runtime.health.checks import run_checks

router = APIRouter()

_SPEND_DAYS = 30
_FOUNDATIONS = ("home", "config", "state")


@router.api_route("/health", methods=["GET", "POST"])
def show_health(request: Request) -> Response:
    """The checks and the figures. A POST also sends a test prompt through the registered hooks."""
    # Not `TheSite`, which scans the files first: this page must open when that is what fails.
    site: Site = request.app.state.site
    home, tested_hooks = site.home, request.method == "POST"
    checks = sorted(run_checks(home, canary=tested_hooks), key=lambda check: (check.ok, not check.warning))
    faults = [check for check in checks if not check.ok]
    values: dict[str, Any] = {"checks": checks, "faults": faults, "tested_hooks": tested_hooks}
    if any(check.stage in _FOUNDATIONS for check in faults):
        return site.page(request, "health.html", **values)
    days = llm.spend(home, _SPEND_DAYS)
    bars, cap_height = spend_bars(days, _SPEND_DAYS, home.config.llm.daily_calls)
    return site.page(
        request,
        "health.html",
        queue=capture.status(home),
        today=days[0],
        settings=home.config.llm,
        bars=bars,
        cap_height=cap_height,
        span=_SPEND_DAYS,
        trends=trends(evals.history(home)),
        **values,
    )
