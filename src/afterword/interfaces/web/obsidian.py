"""What Obsidian adds to Markdown and no parser plugin has: callouts, highlights, and emphasis in CJK text."""

import re
import unicodedata
from collections.abc import Callable

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline, emphasis, strikethrough
from markdown_it.rules_inline.state_inline import Delimiter
from markdown_it.token import Token

InlineRule = Callable[[StateInline, bool], bool]

_CALLOUT = re.compile(r"\[!([\w-]{1,40})\]([+-]?)[ \t]*([^\n]*)\n?")


def obsidian_plugin(parser: MarkdownIt) -> None:
    """Teach a parser the three."""
    parser.core.ruler.before("inline", "callouts", _make_callouts)
    parser.inline.ruler.at("emphasis", _cjk_friendly(emphasis.tokenize))
    parser.inline.ruler.at("strikethrough", _cjk_friendly(strikethrough.tokenize))
    parser.inline.ruler.before("emphasis", "highlight", _cjk_friendly(_scan_highlight))
    parser.inline.ruler2.before("emphasis", "highlight", _pair_highlights)


def _make_callouts(state: StateCore) -> None:
    """Turn each quotation that opens with `[!type] Title` into a box. A `+` or `-` makes it foldable."""
    source, quotes = state.tokens, list[Token]()
    state.tokens = []
    for at, token in enumerate(source):
        state.tokens.append(token)
        if token.type == "blockquote_close":
            token.tag = quotes.pop().tag
        elif token.type == "blockquote_open":
            quotes.append(token)
            if source[at + 1].type == "paragraph_open" and (found := _CALLOUT.match(source[at + 2].content)):
                state.tokens += _open_callout(token, *found.groups())
                source[at + 2].content = source[at + 2].content[found.end() :]


def _open_callout(box: Token, kind: str, fold: str, title: str) -> list[Token]:
    box.tag, tag = ("details", "summary") if fold else ("div", "p")
    box.attrs = {"class": "callout", "data-callout": kind.lower(), **({"open": ""} if fold == "+" else {})}
    return [
        Token("callout_title_open", tag, 1, attrs={"class": "callout-title"}),
        Token("inline", "", 0, content=title or kind.capitalize(), children=[]),
        Token("callout_title_close", tag, -1),
    ]


def _scan_highlight(state: StateInline, silent: bool) -> bool:
    if silent or not state.src.startswith("==", state.pos):
        return False
    run = state.scanDelims(state.pos, True)
    state.push("text", "", 0).content = "=" * run.length
    if run.length == 2:
        state.delimiters.append(
            Delimiter(ord("="), 0, len(state.tokens) - 1, -1, run.can_open, run.can_close)
        )
    state.pos += run.length
    return True


def _pair_highlights(state: StateInline) -> None:
    nested = (meta["delimiters"] for meta in state.tokens_meta if meta and "delimiters" in meta)
    for delimiters in (state.delimiters, *nested):
        for first in delimiters:
            if first.marker == ord("=") and first.end != -1:
                state.tokens[first.token] = Token("mark_open", "mark", 1)
                state.tokens[delimiters[first.end].token] = Token("mark_close", "mark", -1)


def _cjk_friendly(rule: InlineRule) -> InlineRule:
    """CommonMark wants a space outside `**注意：**`, and these scripts are written without spaces."""

    def scan(state: StateInline, silent: bool) -> bool:
        start, known = state.pos, len(state.delimiters)
        if not rule(state, silent):
            return False
        before, after = state.src[start - 1 : start] or " ", state.src[state.pos : state.pos + 1] or " "
        if state.src[start] != "_" and (_is_cjk(before) or _is_cjk(after)):
            for delimiter in state.delimiters[known:]:
                delimiter.open, delimiter.close = not after.isspace(), not before.isspace()
        return True

    return scan


def _is_cjk(character: str) -> bool:
    return unicodedata.east_asian_width(character) in ("W", "F", "H")
