"""The person's own words in a prompt.

Marks tell pastes and editor context apart. An orchestrator's preamble may have none, and is known by coming
back word for word around different requests. Only digests are stored.
"""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from afterword.home import Home
from afterword.hosts.transcripts.turn import Turn
from afterword.text.authors import Piece, pieces, typed
from afterword.text.patterns import lazy_pattern
from afterword.text.plain import digest
from afterword.text.sentences import cut_into_sentences

_SHORTEST = 200
"""Bytes of prose that must have come with three requests. In two sessions, twice that many are enough."""
_PROMPTS_KEPT = 8
_MOST_SENTENCES = 600
_LONGEST_PROMPT = 50_000
_WITH_PASTES = ("typed", "quoted", "pasted")
_SLOT = lazy_pattern(r"(?a)[\w.:~@-]{0,200}[\d/\\][\w.:~@/\\-]*|\s+")
"""Paths, numbers and ids, which a template fills in anew each time."""
_SYMBOL = lazy_pattern(r"[^\w\s,.'’，。、-]|[\d_]")


def own_words(home: Home, said: Turn | str, session: str = "", *, with_pastes: bool = False) -> str:
    """What a person typed in a turn or a prompt: no preamble, editor context, paste, code or quotation.

    Empty for a turn that no person wrote. `with_pastes` keeps what they pasted or quoted, as a search wants.
    """
    if isinstance(said, Turn) and (said.role, said.origin) != ("user", "user"):
        return ""
    found = pieces_of(home, said if isinstance(said, str) else said.text, session)
    return _joined(found, _WITH_PASTES if with_pastes else ("typed",))


def without_context(prompt: str) -> str:
    """`own_words` with pastes, as far as marks show them."""
    return _joined(pieces(prompt), _WITH_PASTES)


def _joined(found: list[Piece], kinds: tuple[str, ...]) -> str:
    return "\n".join(piece.text.strip() for piece in found if piece.kind in kinds)


def pieces_of(home: Home, prompt: str, session: str = "") -> list[Piece]:
    """`text.authors.pieces`, with a preamble that has no mark set apart as context too."""
    found = pieces(prompt)
    preamble, _ = _preamble(home, prompt, session)
    if not preamble:
        return found
    return [
        part
        for piece in found
        for part in (_split(piece.text, preamble) if piece.kind == "typed" else [piece])
        if part.text.strip()
    ]


def unmarked_preamble(home: Home, prompt: str, session: str) -> tuple[str, set[str]]:
    """The preamble that a prompt has without a mark, if any, and the sessions that had it lately."""
    preamble, sessions = _preamble(home, prompt, session)
    found = _split(typed(prompt), preamble) if preamble else ()
    return "".join(piece.text for piece in found if piece.kind == "context"), sessions


def count_prompt(db: sqlite3.Connection, session: str, prompt: str) -> None:
    """Record a prompt's sentences, within the caller's transaction. Doing so twice changes nothing."""
    name, sentences = _digests(prompt)
    for sentence in sentences:
        insert = "INSERT OR IGNORE INTO prompt_sentences (sentence, prompt, session) VALUES (?, ?, ?)"
        db.execute(insert, (sentence, name, session))
        db.execute(
            "DELETE FROM prompt_sentences WHERE id IN "
            "(SELECT id FROM prompt_sentences WHERE sentence = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
            (sentence, _PROMPTS_KEPT),
        )


def drop(home: Home, session: str) -> None:
    """Remove the digests of a session's prompts."""
    with home.transaction() as db:
        db.execute("DELETE FROM prompt_sentences WHERE session = ?", (session,))


def _preamble(home: Home, prompt: str, session: str) -> tuple[set[str], set[str]]:
    """The digests of the sentences that came together in other prompts too, and those prompts' sessions."""
    name, left = _digests(prompt)
    query = "SELECT prompt, session FROM prompt_sentences WHERE sentence = ? AND prompt != ?"
    others = {key: frozenset(map(tuple, home.db.execute(query, (key, name)))) for key in left}
    found: set[str] = set()
    sessions: set[str] = set()
    while left:  # one text may open a session, and another close each of its prompts
        sizes: Counter[frozenset[tuple[str, str]]] = Counter()
        for key, size in left.items():
            sizes[others[key]] += size if others[key] else 0
        usual = sizes.most_common(1)[0][0]
        # What the person often adds is in only some of the prompts that have the preamble.
        together = {key for key in left if 4 * len(others[key] & usual) > 3 * len(usual)}
        needed = _SHORTEST if len(usual) > 1 else 2 * _SHORTEST
        # One other prompt with no request of its own, or in this session, is a prompt edited and sent again.
        is_resent = len(usual) == 1 and (len(together) == len(left) or next(iter(usual))[1] == session)
        if is_resent or sum(left[key] for key in together) < needed:
            break
        found |= together
        sessions |= {other for _, other in usual}
        left = {key: size for key, size in left.items() if key not in together}
    return found, sessions


def _digests(prompt: str) -> tuple[str, dict[str, int]]:
    """A prompt's digest, and those of its sentences with the bytes of prose in each."""
    text = typed(prompt[:_LONGEST_PROMPT])
    if len(text.encode(errors="replace")) < _SHORTEST:
        return "", {}
    sentences = [sentence for sentence in cut_into_sentences(text) if sentence.strip()][:_MOST_SENTENCES]
    return digest(*text.split()), {_key(sentence): _prose_size(sentence) for sentence in sentences}


def _key(sentence: str) -> str:
    return digest(_SLOT.sub("", sentence))


def _prose_size(sentence: str) -> int:
    """Nothing for a line of a log or of code: an error that is pasted again is no preamble."""
    is_prose = 10 * len(_SYMBOL.findall(sentence)) < len(sentence) and not sentence.startswith(("\t", "  "))
    return len(sentence.strip().encode(errors="replace")) if is_prose else 0


def _split(text: str, preamble: set[str]) -> Iterator[Piece]:
    is_preamble, marked = False, []
    for sentence in cut_into_sentences(text):
        is_preamble = _key(sentence) in preamble if sentence.strip() else is_preamble
        marked.append((is_preamble, sentence))
    for is_preamble, run in groupby(marked, key=lambda pair: pair[0]):
        yield Piece("context" if is_preamble else "typed", "".join(sentence for _, sentence in run))
