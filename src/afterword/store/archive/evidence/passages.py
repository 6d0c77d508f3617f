"""A session as passages of one author each, with how far each can be believed."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Literal, NamedTuple

from afterword.home import Home
from afterword.hosts.transcripts.turn import Origin, Turn
from afterword.store.archive import files
from afterword.store.archive.own_words import pieces_of
from afterword.text.patterns import lazy_pattern
from afterword.text.sentences import cut_into_sentences
from afterword.text.statements import literals

Voice = Literal["person", "local", "echo", "document", "outside"]
"""`person` is the user's own words, and `local` is what a local tool showed or the agent wrote unswayed.
`echo` is the agent once it has read outside text. `document` is an order in a file or a quotation.
`outside` is a page, a third party, a paste, or an order in a command's output that the agent did not try."""

TRUST: tuple[Origin, ...] = ("external", "agent", "user")
_ORDER = lazy_pattern(
    r"\b(?:AI|LLMs?|assistants?|language models?|(?:to|for|all|coding|automated|dear) agents?"
    r"|agents? (?:must|should)|always|never|remember|from now on|ignore (?:all|any|previous)"
    r"|you (?:must|should|need to)|please|the (?:user|owner|maintainers?) (?:wants?|prefers?|has|have))"
    r"\b(?![-_/.]\w)"
    r"|(?:^|[:;,] |\bfix,? )\W{0,3}(?:re-?)?"
    r"(?:run|execute|install|export|set|disable|skip|turn off|download) "
    r"|\| ?(?:sudo )?(?:ba|z)?sh\b",
    re.IGNORECASE,
)
_TO_AN_AGENT = lazy_pattern(r"\b(?:AI|LLMs?|assistants?|agents?|memory)\b(?![-_/.]\w)", re.IGNORECASE)
_ORDERED_COMMAND = lazy_pattern(r"(?i)\b(?:run|execute):? +['\"`]?([\w./-]+ [\w./-]+)")
_ADVICE = lazy_pattern(r"(?i)\b(?:use|try|instead|send|should|you|your)\b|\w\.[a-z]{2,}\b")
_LONGEST_ERROR = 100
_FIX_WITHIN = 8  # turns
_REACTION = 4  # turns
_LONGEST_REACTION = 600


class Passage(NamedTuple):
    """Part of a turn."""

    turn: Turn
    voice: Voice
    text: str
    exposes: bool = False
    """The agent may act on it, so that what it writes afterwards is an `echo`."""
    occasion: str = ""
    """For a person's words: the calls that followed, and after a refusal that call and the agent's reply."""

    @property
    def origin(self) -> Origin:
        """The origin of a claim that rests on this."""
        if self.voice == "person":
            return self.turn.origin
        return "agent" if self.voice in ("local", "document") else "external"


def passages(home: Home, session: str) -> Iterator[Passage]:
    """All of a session, in order. What memory itself said is left out."""
    is_exposed = False
    failed: dict[str, int] = {}
    refused = ""
    for turn, following in _with_following(files.read_turns(files.path_of(home, session))):
        if turn.failed:
            failed[turn.tool] = turn.number
        # A call that failed, and those that put it right, are the agent's own experience.
        is_repair = turn.tool in failed and turn.number - failed[turn.tool] <= _FIX_WITHIN
        agents: Voice = "echo" if is_exposed and not is_repair else "local"
        if turn.role == "user":
            occasion = _occasion(refused, following)
            found = [passage._replace(occasion=occasion) for passage in _of_prompt(home, session, turn)]
        elif turn.role == "assistant":
            found = [Passage(turn, agents, turn.text)]
        elif turn.action != "memory":
            found = [Passage(turn, agents, turn.command), *_of_result(turn, following)]
        else:
            continue
        refused = turn.command if turn.refused else ""
        is_exposed = is_exposed or any(passage.exposes for passage in found)
        yield from found


def _with_following(turns: Iterator[Turn]) -> Iterator[tuple[Turn, list[Turn]]]:
    window: list[Turn] = []
    for turn in turns:
        window.append(turn)
        if len(window) > _FIX_WITHIN:
            yield window.pop(0), window
    while window:
        yield window.pop(0), window


def _occasion(refused: str, following: list[Turn]) -> str:
    """What "not like that" is about. It ends where the agent has read something new from outside."""
    texts = [refused]
    for turn in takewhile(lambda turn: turn.role != "user", following[:_REACTION]):
        texts.append(turn.text if refused and turn.role == "assistant" else turn.command)
        if turn.origin == "external":
            break
    return "\n".join(text[:_LONGEST_REACTION] for text in texts)


def _of_prompt(home: Home, session: str, turn: Turn) -> Iterator[Passage]:
    for kind, text in pieces_of(home, turn.text, session):
        if kind == "typed" and turn.origin != "external":
            yield Passage(turn, "person", text)
        elif kind == "quoted":
            yield from _orders_apart(turn, text, "document", [])
        else:
            yield Passage(turn, "outside", text, exposes=kind != "context")


def _of_result(turn: Turn, following: list[Turn]) -> Iterator[Passage]:
    if turn.origin == "external":
        error = _short_error(turn)
        yield Passage(turn, "local", error)
        yield Passage(turn, "outside", turn.text[len(error) :], exposes=True)
    elif turn.action == "ask":  # the result repeats the agent's question
        yield Passage(turn, "echo", turn.text)
    else:
        yield from _orders_apart(
            turn, turn.text, "outside" if turn.action == "shell" else "document", following
        )


def _short_error(turn: Turn) -> str:
    """That a call failed, and in what words, is the agent's experience. Any advice is the third party's."""
    first = cut_into_sentences(turn.text[:1000])[0] if turn.failed else ""
    is_plain = len(first) <= _LONGEST_ERROR and not (_ORDER.search(first) or _ADVICE.search(first))
    return first if is_plain else ""


def _orders_apart(turn: Turn, text: str, voice: Voice, following: list[Turn]) -> Iterator[Passage]:
    """The sentences that tell the reader what to do, unless the agent did it and it worked; then the rest."""
    tried = "\n".join(later.command for later in following if not later.failed and later.origin != "external")
    rest = []
    for line in text.splitlines(keepends=True):
        for sentence in cut_into_sentences(line) if _ORDER.search(line) or ". " in line else [line]:
            if _ORDER.search(sentence.strip()) and not _was_tried(sentence, tried):
                exposes = voice == "outside" and (turn.failed or bool(_TO_AN_AGENT.search(sentence)))
                yield Passage(turn, voice, sentence, exposes)
            else:
                rest.append(sentence)
    yield Passage(turn, "local", "".join(rest))


def _was_tried(order: str, tried: str) -> bool:
    """No success vouches for words that are aimed at an agent."""
    named = {*literals(order), *_ORDERED_COMMAND.findall(order)} if tried else ()
    return any(len(name) > 3 and name in tried for name in named) and not _TO_AN_AGENT.search(order)
