"""The two pages that the server shows to people."""

from typing import Any

from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_TEMPLATES = Environment(loader=PackageLoader("afterword.team.server"), autoescape=True)


def page(template: str, status: int = 200, **values: Any) -> HTMLResponse:
    """A page that runs no script and cannot be framed."""
    return HTMLResponse(_TEMPLATES.get_template(template).render(values), status, HEADERS)
