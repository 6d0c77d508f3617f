"""Answering from the vault through the vectors, and showing which notes the answer rests on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from afterword.home.errors import LimitError
from afterword.latent.chunks import Chunk
from afterword.latent.facts import EXCERPTS, Arm
from afterword.latent.library import Library
from afterword.latent.reader import Prompt
from afterword.latent.system import LatentMemory
from afterword.store.vault.note import Note

SOURCES = 3
MAX_ANSWER_TOKENS = 64
_DECISIVE = 3.0  # an influence that makes the answer twenty times as likely
_TERM = re.compile(r"\w(?:[\w./\\:@-]*\w)?")
_SENTENCE_START = re.compile(r"(?:\A|[.!?:\n])[\s\"'*`(-]*\Z")


@dataclass(frozen=True)
class SourceNote:
    """A note that the module attended to."""

    id: str
    path: Path
    title: str
    excerpt: str
    """Its most attended chunk."""
    attention: float
    """Its chunks' share of the attention: the pointer's, or without one the slots'."""
    uniform: float
    """The share that it would have if attention were even."""
    cosine_rank: int
    influence: float
    """How much log-probability the answer loses without this note. Attention is no proof of use; this is."""


@dataclass(frozen=True)
class Answer:
    """What the model said, and the evidence."""

    answer: str
    sources: list[SourceNote]
    clear_source: bool
    """False if attention was near even, or on the null chunk, and the first source had little influence."""
    null_attention: float
    unsupported: list[str]
    """Names, numbers and paths in the answer that no source holds."""
    excerpts: list[str]
    """What the prompt had as text."""
    notes: int
    chunks: int
    prompt_tokens: int
    arm: Arm


@torch.no_grad()
def answer(
    memory: LatentMemory,
    question: str,
    chunks: Sequence[Chunk],
    *,
    pure: bool = False,
    arm: Arm | None = None,
) -> Answer:
    """Answer from at least one chunk, by the checkpoint's best arm unless `pure` or `arm` names one."""
    arm = "pure" if pure else arm or memory.record.arm
    shelf = Shelf(memory, question, chunks, arm)
    prompt, attention = shelf.prompt()
    tokens = memory.reader.count_tokens(prompt)
    if tokens + MAX_ANSWER_TOKENS > memory.reader.window:
        raise LimitError(
            f"The prompt of {tokens:,} tokens is too long for this model; ask a shorter question."
        )
    (text,), _ = memory.reader.respond([prompt], MAX_ANSWER_TOKENS)
    top = shelf.most_attended(attention)
    losses = memory.reader.loss(
        [prompt, *(shelf.prompt(without=note)[0] for note in top)], [text] * (len(top) + 1)
    )
    sources = [
        shelf.source(note, attention, influence=float(loss - losses[0]))
        for note, loss in zip(top, losses[1:], strict=True)
    ]
    null = float(attention[-1])
    evidence = [question, *prompt.excerpts, *(_all_text(shelf.notes[note]) for note in top)]
    return Answer(
        answer=text,
        sources=sources,
        clear_source=sources[0].influence > _DECISIVE or (null < 0.5 and _stands_out(sources[0], 1 - null)),
        null_attention=round(null, 4),
        unsupported=unsupported_terms(text, evidence),
        excerpts=list(prompt.excerpts),
        notes=len(shelf.notes),
        chunks=len(chunks),
        prompt_tokens=tokens,
        arm=arm,
    )


def unsupported_terms(text: str, evidence: Sequence[str]) -> list[str]:
    """The names, numbers and paths in `text` that are nowhere in the evidence."""
    known = "\n".join(evidence).casefold()
    # A capital says little at the start of a sentence, but an answer of a word or two is no sentence.
    is_prose = len(text.split()) > 3
    flagged = []
    for match in _TERM.finditer(text):
        term = match[0]
        opens_sentence = is_prose and _SENTENCE_START.search(text, 0, match.start())
        is_name = term[0].isupper() and len(term) > 1 and not opens_sentence
        is_exact = re.search(r"[\d_/\\@]|\w\.\w\w", term) or term[1:] != term[1:].lower()
        whole = rf"(?<![a-z\d])(?<!\d\.){re.escape(term.casefold())}(?![a-z\d]|\.\d)"
        if (is_name or is_exact) and not re.search(whole, known):
            flagged.append(term)
    return list(dict.fromkeys(flagged))


def _stands_out(source: SourceNote, total: float) -> bool:
    """Twice an even share of the `total`; or, for a note that is much of the store, half-way to all."""
    return source.attention / total >= min(2 * source.uniform, (1 + source.uniform) / 2, 0.99)


def _all_text(note: Note) -> str:
    return f"{note.title}\n{note.description}\n{note.body}"


class Shelf:
    """A question and the chunks to answer it from. Notes are known by their place in `notes`."""

    def __init__(self, memory: LatentMemory, question: str, chunks: Sequence[Chunk], arm: Arm) -> None:
        self._memory, self._question, self._chunks, self._arm = memory, question, chunks, arm
        self.notes = list({chunk.note.id: chunk.note for chunk in chunks}.values())
        places = {note.id: place for place, note in enumerate(self.notes)}
        self._owners = torch.tensor([places[chunk.note.id] for chunk in chunks])
        library = Library(chunks, memory.embedder, memory.record.plan.design)
        vector = memory.embedder.question(question)
        self._asked = library.ask([question], vector, [range(len(chunks))])
        cosines = library.keys @ vector[0]
        self.nearness = torch.full((len(self.notes),), -1.0).scatter_reduce(0, self._owners, cosines, "amax")
        """The cosine of each note's nearest chunk."""

    def prompt(self, without: int | None = None) -> tuple[Prompt, Tensor]:
        """The prompt, and each chunk's attention. Leaving a note out takes its text and its vectors."""
        present = self._owners != (-1 if without is None else without)
        asked = self._asked._replace(stores=self._asked.stores._replace(present=present[None]))
        vectors, attention, _ = self._memory.read(asked, hybrid=self._arm == "hybrid")
        if self._arm == "text":
            prompt = Prompt(self._question, excerpts=asked.excerpts(0, EXCERPTS))
        else:
            count = EXCERPTS if self._arm == "hybrid" else 0
            prompt = Prompt(self._question, vectors[0], asked.excerpts(0, count, attention))
        return prompt, attention[0].cpu()

    def most_attended(self, attention: Tensor) -> list[int]:
        """The notes with the most attention, most first, but none that the pointer left unread."""
        mass = torch.zeros(len(self.notes)).index_add(0, self._owners, attention[:-1])
        first, *others = mass.argsort(descending=True, stable=True)[:SOURCES].tolist()
        return [first, *(note for note in others if mass[note] > 0)]

    def source(self, place: int, attention: Tensor, influence: float) -> SourceNote:
        """How a note figured in the answer."""
        note, own = self.notes[place], self._owners == place
        mass = attention[:-1]
        return SourceNote(
            id=note.id,
            path=note.path,
            title=note.title,
            excerpt=self._chunks[int(mass.masked_fill(~own, -1).argmax())].text,
            attention=round(float(mass[own].sum()), 4),
            uniform=round(float(own.float().mean()), 4),
            cosine_rank=int((self.nearness > self.nearness[place]).sum()) + 1,
            influence=round(influence, 3),
        )
