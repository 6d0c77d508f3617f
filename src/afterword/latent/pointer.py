"""The `copy` addition: a small trained reader that points at the answer's words in the nearest chunks."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from afterword.latent.chunks import Passage
from afterword.latent.facts import Fact
from afterword.latent.spans import without_targets

_MAX_TOKENS = 160
_MAX_QUESTION_CHARACTERS, _MAX_BEFORE_CHARACTERS = 300, 140
_SPAN_TOKENS = 16
_BATCH = 8
_LENIENCY = 0.7
_NEVER = -1e4
_WHOLE = re.compile(r"(?<!\w)(?:--?|[#/$:])?[^\W_]+(?:(?:[_./:@#!-]+|,(?=\d))[^\W_]+)*%?", re.ASCII)


class Pointed(NamedTuple):
    """What was found for one question."""

    words: str | None
    """None if it is likelier that no passage has the answer."""
    shares: Tensor
    """The probability that the answer is in each passage, and last that it is in none."""


class _Spans(NamedTuple):
    scores: Tensor
    """first token × length - 1"""
    offsets: list[tuple[int, int]]
    """Where each token is in the passage's own text."""


class Pointer(nn.Module):
    """A cross-encoder that scores every short span of every passage against the others, and against none."""

    leniency: Tensor

    def __init__(self, model: Any, tokenizer: Any) -> None:
        super().__init__()
        self.model, self._tokenizer = model, tokenizer
        weights = list(model.parameters())
        for weight in weights[: len(weights) // 3]:  # the lower layers stay as they are, which saves time
            weight.requires_grad_(False)
        self.edges = nn.Linear(model.config.hidden_size, 2)
        self.null = nn.Parameter(torch.zeros(1))
        self.register_buffer("leniency", torch.zeros(()))

    def train(self, mode: bool = True) -> Self:
        """Dropout stays off: it is slow on a CPU, and a run sees most questions once."""
        return super().train(False)

    @torch.no_grad()
    def point(self, question: str, passages: Sequence[Passage]) -> Pointed:
        """The likeliest span of these passages."""
        found = self._spans([(question, passage) for passage in passages])
        totals = self._totals(found)
        totals[-1] -= self.leniency
        shares = totals.softmax(0)
        if not found or shares[-1] > 0.5:
            return Pointed(None, shares)
        best = max(range(len(found)), key=lambda place: float(found[place].scores.max()))
        first, more = divmod(int(found[best].scores.argmax()), _SPAN_TOKENS)
        offsets = found[best].offsets
        return Pointed(passages[best].text[offsets[first][0] : offsets[first + more][1]], shares)

    @torch.no_grad()
    def calibrate(self, questions: Sequence[str], stores: Sequence[Sequence[Passage]]) -> None:
        """Set when to abstain, from questions whose stores lack the answer.

        A person's question fits its chunk less well than one made by rule, and would often lose to "none".
        So "none" gives up most of the lead that it usually has when it is right.
        """
        leads = []
        for question, store in zip(questions, stores, strict=True):
            totals = self._totals(self._spans([(question, passage) for passage in store]))
            leads.append(totals[-1] - totals[:-1].logsumexp(0))
        self.leniency.copy_(_LENIENCY * torch.stack(leads).median().clamp(0, -_NEVER))

    def loss(self, facts: Sequence[Fact], stores: Sequence[Sequence[Passage]]) -> Tensor:
        """The loss of each fact's answer in its own chunk, or of "none" where the store lacks that."""
        pairs = [
            (fact.question, passage) for fact, store in zip(facts, stores, strict=True) for passage in store
        ]
        remaining, losses = iter(self._spans(pairs)), []
        for fact, store in zip(facts, stores, strict=True):
            found = [next(remaining) for _ in store]
            right = _score_of(fact, found[store.index(fact)]) if fact in store else self.null[0]
            if right > _NEVER / 2:  # else the answer is too long to point at, or was cut off
                losses.append(self._totals(found).logsumexp(0) - right)
        return torch.stack(losses).mean() if losses else 0 * self.null[0]

    def _totals(self, found: Sequence[_Spans]) -> Tensor:
        return torch.stack([*(spans.scores.logsumexp((0, 1)) for spans in found), self.null[0]])

    def _spans(self, pairs: Sequence[tuple[str, Passage]]) -> list[_Spans]:
        """Pairs of like length are read together, since padding costs as much as text."""
        order = sorted(
            range(len(pairs)), key=lambda n: len(pairs[n][0] + _lead(pairs[n][1]) + pairs[n][1].text)
        )
        found: dict[int, _Spans] = {}
        for start in range(0, len(order), _BATCH):
            places = order[start : start + _BATCH]
            found.update(zip(places, self._read([pairs[place] for place in places]), strict=True))
        return [found[place] for place in range(len(pairs))]

    def _read(self, pairs: Sequence[tuple[str, Passage]]) -> list[_Spans]:
        leads = [_lead(passage) for _, passage in pairs]
        inputs = self._tokenizer(
            [question[:_MAX_QUESTION_CHARACTERS] for question, _ in pairs],
            [lead + without_targets(passage.text) for lead, (_, passage) in zip(leads, pairs, strict=True)],
            padding=True,
            padding_side="right",
            truncation=True,
            max_length=_MAX_TOKENS,
            split_special_tokens=True,
            return_tensors="pt",
        ).to(self.null.device)
        output = self.model(**inputs, output_hidden_states=True)
        edges = self.edges(output.hidden_states[-1]).float()
        found = []
        for row, (lead, encoding) in enumerate(zip(leads, inputs.encodings, strict=True)):
            sides = zip(encoding.sequence_ids, encoding.offsets, strict=True)
            text = pairs[row][1].text
            offsets = [_within(text, offset, len(lead)) if own else (-1, -1) for own, offset in sides]
            scores = _span_scores(edges[row], offsets, text)
            found.append(_Spans(scores + output.logits[row, 0].float(), offsets))
        return found


def _lead(passage: Passage) -> str:
    """What is read before a passage, and never pointed at."""
    return f"{passage.title}: {without_targets(passage.before).rstrip()[-_MAX_BEFORE_CHARACTERS:]} | "


def _within(text: str, offset: tuple[int, int], lead: int) -> tuple[int, int]:
    """A token's place in `text`, without the space that some tokenizers count as part of it."""
    start, end = offset[0] - lead, offset[1] - lead
    return start + (start == -1 or text[start : start + 1] == " "), end


def _span_scores(edges: Tensor, offsets: Sequence[tuple[int, int]], text: str) -> Tensor:
    """A span lies in the passage's own text, and cuts no word, path, flag or number in two."""
    inside = {place for found in _WHOLE.finditer(text) for place in range(found.start() + 1, found.end())}
    barred = [
        (not 0 <= start < end or start in inside, not 0 <= start < end or end in inside)
        for start, end in offsets
    ]
    opens, closes = edges.masked_fill(torch.tensor(barred, device=edges.device), _NEVER).unbind(1)
    return opens[:, None] + pad(closes, (0, _SPAN_TOKENS - 1), value=_NEVER).unfold(0, _SPAN_TOKENS, 1)


def _score_of(fact: Fact, spans: _Spans) -> Tensor:
    """The total score of the places where the fact's answer stands."""
    wanted = {found.span() for found in re.finditer(re.escape(fact.answer), fact.text)}
    starts, right = {start for start, _ in wanted}, torch.zeros_like(spans.scores, dtype=torch.bool)
    for first, (start, _) in enumerate(spans.offsets):
        if start in starts:
            for more, (_, end) in enumerate(spans.offsets[first : first + _SPAN_TOKENS]):
                right[first, more] = (start, end) in wanted
    return spans.scores.masked_fill(~right, _NEVER).logsumexp((0, 1))
