"""A note's Markdown as HTML that is safe to show.

Raw HTML in a note stays visible text, which is also how an agent reads it, and images become links so
that nothing is fetched. nh3 then cleans the result, in case the parser ever lets something through.
"""

import html
import re
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import unquote

import nh3
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.footnote import footnote_plugin

from afterword.interfaces.web.obsidian import obsidian_plugin
from afterword.text.links import WIKILINK
from afterword.text.plain import digest, visible

RENDER_LIMIT = 200_000
"""Characters of a note that are rendered. The rest is shown as plain text."""

LinkFinder = Callable[[str], str | None]
"""Gives the address of the note that a link names, or None if there is none."""

_OUTSIDE = re.compile(r"(?:https?://|mailto:)", re.IGNORECASE)
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_CLEANER = nh3.Cleaner(
    tags={"a", "blockquote", "br", "code", "em", "hr", "li", "ol", "p", "pre", "s", "strong", "ul"}
    | {"details", "div", "input", "mark", "section", "summary", "sup"}
    | {*_HEADINGS, "table", "tbody", "td", "th", "thead", "tr"},
    attributes={
        "*": {"class"},
        "a": {"href", "title", "id"},
        "details": {"data-callout", "open"},
        "div": {"data-callout"},
        "input": {"checked"},
        "ol": {"start"},
        **{tag: {"id"} for tag in (*_HEADINGS, "li")},
    },
    set_tag_attribute_values={"input": {"type": "checkbox", "disabled": ""}},
    url_schemes={"http", "https", "mailto"},
    link_rel="noopener noreferrer nofollow",
)


def render_markdown(text: str, find_link: LinkFinder = lambda name: None, part: str | None = None) -> Markup:
    """HTML for a note's text. A link to a note that `find_link` does not know leads nowhere.

    A second text on the same page names its `part`, so that its footnotes get ids of their own.
    """
    text = visible(text)
    rendered = _PARSER.render(text[:RENDER_LIMIT], {"find_link": find_link, "docId": part})
    if len(text) > RENDER_LIMIT:
        rendered += f"<pre>{html.escape(text[RENDER_LIMIT:])}</pre>"
    return Markup(_CLEANER.clean(rendered))


def _parse_wikilink(state: StateInline, silent: bool) -> bool:
    is_embed = state.src.startswith("!", state.pos)
    match = WIKILINK.match(state.src, state.pos + is_embed, state.posMax)
    if match is None:
        return False
    if not silent:
        token = state.push("wikilink", "a", 0)
        name = (match["target"] + (match["heading"] or "")).strip()
        shown = match["alias"] or " › ".join(filter(None, name.split("#")))
        token.meta, token.content = {"name": name}, shown.strip()
    state.pos = match.end()
    return True


def _anchor(address: str | None) -> str:
    return f'<a href="{html.escape(address)}">' if address else '<a title="No such note">'


def _address(target: str, env: dict[str, Any]) -> str | None:
    """Where a link leads: outside or to another note, and never to one of the app's own routes."""
    return target if _OUTSIDE.match(target) else _note_address(unquote(target), env)


def _note_address(link: str, env: dict[str, Any]) -> str | None:
    name, *headings = link.split("#")
    address: str | None = env["find_link"](name.strip()) if name.strip() else ""
    return f"{address}#{_heading_id(headings[-1])}" if headings and address is not None else address


def _heading_id(heading: str) -> str:
    """The same for `My Heading` and `my-heading`. A hash, since the browser's history keeps addresses."""
    return f"h-{digest(''.join(filter(str.isalnum, heading.casefold())))}"


def _set_attributes(state: StateCore) -> None:
    """Give headings their ids, and cells their alignment as a class: the policy allows no inline style."""
    for at, token in enumerate(state.tokens):
        if token.type == "heading_open":
            words = "".join(child.content for child in state.tokens[at + 1].children or ())
            token.attrs["id"] = _heading_id(words)
        elif style := token.attrs.pop("style", None):
            token.attrs["class"] = str(style).replace("text-align:", "align-")


def _wikilink(_: RendererHTML, tokens: Sequence[Token], at: int, options: Any, env: dict[str, Any]) -> str:
    return f"{_anchor(_note_address(tokens[at].meta['name'], env))}{html.escape(tokens[at].content)}</a>"


def _link(_: RendererHTML, tokens: Sequence[Token], at: int, options: Any, env: dict[str, Any]) -> str:
    return _anchor(_address(str(tokens[at].attrs["href"]), env))


def _image(_: RendererHTML, tokens: Sequence[Token], at: int, options: Any, env: dict[str, Any]) -> str:
    source = str(tokens[at].attrs["src"])
    opening = _anchor(source) if _OUTSIDE.match(source) else "<a>"
    return f"{opening}[image: {html.escape(tokens[at].content or source[:80])}]</a>"


_PARSER = MarkdownIt("commonmark", {"html": False, "tasklists": True}).enable(["table", "strikethrough"])
_PARSER.use(footnote_plugin).use(obsidian_plugin)
_PARSER.core.ruler.push("attributes", _set_attributes)
_PARSER.inline.ruler.before("link", "wikilink", _parse_wikilink)
_PARSER.add_render_rule("wikilink", _wikilink)
_PARSER.add_render_rule("link_open", _link)
_PARSER.add_render_rule("image", _image)
