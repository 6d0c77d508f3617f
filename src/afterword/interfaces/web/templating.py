"""The Jinja environment, and the filters that put values into words."""

import re
import time
from datetime import datetime
from pathlib import Path
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader
from markupsafe import Markup, escape
from starlette.requests import Request

from afterword.interfaces.web.diffs import diff_lines
from afterword.interfaces.web.turns import turn_address
from afterword.text.plain import one_line, plural, visible, well_formed

_PAST = {
    "add": "Added",
    "confirm": "Confirmed",
    "extend": "Extended",
    "revise": "Revised",
    "conflict": "Contradicted",
    "edit": "Edited",
    "pin": "Pinned",
    "unpin": "Unpinned",
    "mute": "Muted",
    "unmute": "Unmuted",
    "share": "Audience set",
    "mend": "Sync conflict settled",
    "arrive": "Came from another machine",
    "approve": "Approved",
    "reject": "Rejected",
    "retire": "Retired",
    "restore": "Restored",
    "move": "Moved",
    "verify": "Found still true",
    "merge": "Merged",
    "undo": "Undone",
    "delete": "Deleted",
    "remove": "Removed",
}
_ACTORS = {"web": "here", "cli": "on the command line", "outside": "with another tool", "rules": "by a rule"}
_ORIGINS = {"user": "you", "agent": "an agent's work", "external": "outside text"}


def _ago(moment: float) -> str:
    minutes = int(time.time() - moment) // 60
    if minutes < 1:
        return "just now"
    if minutes < 60:
        return f"{minutes} min ago"
    if minutes < 24 * 60:
        return f"{plural(minutes // 60, 'hour')} ago"
    if minutes < 14 * 24 * 60:
        return f"{plural(minutes // (24 * 60), 'day')} ago"
    return datetime.fromtimestamp(moment).strftime("%Y-%m-%d")


def _ticks(text: str) -> Markup:
    """Plain text, with `backticks` shown as code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(visible(text)))))


def _sentence(text: str) -> str:
    """With a capital, unless it starts with a path or another name that a capital would change."""
    return text[0].upper() + text[1:] if re.match(r"[a-z]+ ", text) else text


def _plain(markdown: str) -> str:
    """The start of some Markdown as one line, without its commonest marks."""
    text = re.sub(r"!?\[([^\[\]]*)\]\([^()]*\)", r"\1", markdown[:1000])
    return one_line(re.sub(r"(?m)^\s*(?:#+|>|[-*] |```\w*)|\*\*|`|\[\[|\]\]", "", text), 280)


def _short_path(path: Path) -> str:
    return f"~/{path.relative_to(Path.home())}" if path.is_relative_to(Path.home()) else str(path)


def _here(request: Request) -> str:
    """The page's own address, for a form that comes back to it."""
    return request.url.path + (f"?{request.url.query}" if request.url.query else "")


def _with_query(request: Request, **changes: object) -> str:
    return "?" + urlencode({**request.query_params, **changes})


def _readable(value: object) -> object:
    """A value without control characters: a direction mark could reverse the text around it."""
    return visible(value) if type(value) is str else value


TEMPLATES = Environment(
    loader=PackageLoader("afterword.interfaces.web"),
    autoescape=True,
    finalize=_readable,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals.update(diff_lines=diff_lines, here=_here, turn_address=turn_address, with_query=_with_query)
TEMPLATES.filters.update(
    actor=lambda actor: _ACTORS.get(actor, f"by {actor}"),
    ago=_ago,
    number="{:,}".format,
    origin=_ORIGINS.get,
    past=lambda move: _PAST.get(move, move.replace("_", " ").capitalize()),
    percent="{:.0%}".format,
    plain=_plain,
    plural=plural,
    sentence=_sentence,
    short_path=_short_path,
    ticks=_ticks,
    timestamp=lambda moment: datetime.fromtimestamp(moment).strftime("%Y-%m-%d %H:%M:%S"),
    verbatim=lambda text: escape(well_formed(text)),
)
