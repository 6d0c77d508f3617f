"""Reading a note as a list of statements, so that code can tell what a rewrite kept, lost or made up."""

import re
import unicodedata

from afterword.text.patterns import lazy_pattern
from afterword.text.sentences import sentences
from afterword.text.terms import terms

_FENCE = lazy_pattern(r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1[`~]*[ \t]*$|\Z)", re.MULTILINE | re.DOTALL)
_BLOCK_END = lazy_pattern(r"\n\s*\n|\n(?=[ \t]*(?:[-*+>|#]|\d+[.)] ))")
_HEADING = lazy_pattern(r"^(#{1,6} .*)$", re.MULTILINE)
_LIST_MARK = lazy_pattern(r"^(?:[-*+>]|#{1,6}|\d+[.)])\s+")
_CODE = lazy_pattern(r"`([^`\n]+)`")
_TOKEN = lazy_pattern(r"[A-Za-z0-9_$@~/.-][A-Za-z0-9_$@~/.:=+#%\\-]*")
_LITERAL = lazy_pattern(r"\d|_|^--?[A-Za-z]|[A-Za-z][./=\\][A-Za-z]|^[$~/.@][A-Za-z]|[a-z][A-Z]|^[A-Z]{3,}$")
_NOT_LITERAL = frozenset({"e.g", "i.e", "and/or", "NOT", "ONLY", "NEVER", "NOTE", "AND"})
_FILLER = frozenset({"a", "an", "the", "please"})
_FUNCTION_STEMS = terms(
    "a an the and or but so if then than that this these those it its is are was were be been being to of "
    "in on at by for from with as we our you your i my they their do does did has have had will would "
    "should can could must also still now when which what there not no only use"
)


def statements(text: str) -> list[str]:
    """The sentences, list items, headings and whole code blocks of Markdown text, in order."""
    found: list[str] = []
    position = 0
    for block in _FENCE.finditer(text):
        found += [*_prose(text[position : block.start()]), block[0].strip()]
        position = block.end()
    return found + _prose(text[position:])


def _prose(text: str) -> list[str]:
    blocks = (" ".join(block.split()) for block in _BLOCK_END.split(_HEADING.sub("\n\\1\n", text)))
    found = (sentence for block in blocks for sentence in sentences(_LIST_MARK.sub("", block)))
    return [sentence for sentence in found if any(map(str.isalnum, sentence))]


def wording(statement: str) -> tuple[str, ...]:
    """A statement's words in order, less articles, emphasis and sentence punctuation.

    Two statements with equal wording say the same. Symbols and the case of flags and identifiers
    stay, because `-d` is not `-D` and `<` is not `>`.
    """
    text = unicodedata.normalize("NFKC", statement).replace("’", "'").replace("`", "")
    words: list[str] = []
    for raw in text.split():
        word = raw.lstrip("(\"'“„«*").rstrip(".,;:!?)\"'”“»*。、") or raw
        if word not in _FILLER and (words or word.lower() not in _FILLER):
            words.append(word if _LITERAL.search(word) else word.casefold())
    return tuple(words)


def literals(text: str) -> set[str]:
    """The commands, identifiers and figures in a text: what a paraphrase must not touch."""
    lines = (line.strip() for block in _FENCE.finditer(text) for line in block[0].strip().splitlines()[1:])
    found = {line for line in lines if line.strip("`~")}
    prose = _FENCE.sub("", text)
    found.update(span.strip() for span in _CODE.findall(prose))
    return found | literal_words(_CODE.sub(" ", prose))


def literal_words(text: str) -> set[str]:
    """The single words of a text that are identifiers, flags, paths or figures."""
    words = (token.rstrip(".:-") for token in _TOKEN.findall(text))
    return {word for word in words if _LITERAL.search(word) and word not in _NOT_LITERAL}


def holds(text: str, literal: str) -> bool:
    """Whether a literal stands in a text as a whole, so that `80` is not found in `8080`."""
    words = r"\s+".join(map(re.escape, literal.split()))
    before = r"(?<!\d)(?<!\d\.)" if literal[:1].isdigit() else "(?<![A-Za-z0-9_])"
    after = r"(?!\.?\d)" if literal[-1:].isdigit() else "(?![A-Za-z0-9_])"
    return re.search(before + words + after, text) is not None


def topic_words(text: str) -> set[str]:
    """The stems that carry a text's meaning."""
    return set(terms(text)).difference(_FUNCTION_STEMS)


def share(words: set[str], among: set[str]) -> float:
    """The part of `words` that is also in `among`; 1 if there are none."""
    return len(words & among) / len(words) if words else 1.0


def lost(old: str, new: str) -> list[str]:
    """The statements of `old` that lose a literal, or a third of their words, in `new`."""
    kept = topic_words(new)
    return [
        statement
        for statement in statements(old)
        if share(topic_words(statement), kept) < 2 / 3
        or not all(holds(new, literal) for literal in literals(statement))
    ]


def invented(new: str, evidence: str, *, prose: bool = True) -> str | None:
    """A literal or a statement of `new` that has no basis in `evidence`, if there is one.

    `prose=False` checks only literals, for text that may be in another language than its evidence.
    """
    known_text, known_words = evidence.casefold().replace("`", " "), topic_words(evidence)
    for statement in statements(new):
        for literal in sorted(literals(statement)):
            if not _is_known(literal.casefold().replace("`", " ").strip(), known_text):
                return literal
        words = topic_words(statement)
        if prose and len(words) >= 6 and share(words, known_words) < 1 / 3:
            return statement
    return None


def _is_known(literal: str, text: str) -> bool:
    """A literal may be put together from known pieces: "30 s" as "30s", "read and write" as "read/write"."""
    if holds(text, literal):
        return True
    if len(words := literal.split()) > 1:
        return all(_is_known(word, text) for word in words)
    if literal[:1].isdigit():
        figures, units = re.findall(r"\d+(?:\.\d+)*", literal), re.findall(r"[a-z]{3,}", literal)
        return all(holds(text, figure) for figure in figures) and all(unit in text for unit in units)
    return all(part.isalpha() and holds(text, part) for part in literal.split("/"))


def as_markdown(found: list[str]) -> str:
    """Statements as text again."""
    blocks = (f"\n\n{statement}\n\n" if _FENCE.match(statement) else f"{statement} " for statement in found)
    return re.sub(r" ?\n{2,}(?=```|~~~)", "\n\n", "".join(blocks)).strip()
