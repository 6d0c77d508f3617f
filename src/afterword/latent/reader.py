"""The frozen language model: prompts with vectors spliced in, scoring and greedy decoding."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from afterword.latent.template import Template

_FRAME = "The answer is:"


@dataclass(frozen=True)
class Prompt:
    """A question, with what the model is given to answer it from."""

    question: str
    vectors: Tensor | None = None
    excerpts: Sequence[str] = ()


@dataclass
class _Context:
    """What the model has read so far. A model that returns no cache reads it all again at each step."""

    rows: Tensor
    mask: Tensor
    cache: Any = None

    def fork(self) -> _Context:
        return _Context(self.rows, self.mask, copy.deepcopy(self.cache))


class Reader:
    """Any causal model from `transformers`, with its tokenizer."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model = model.eval().requires_grad_(False)
        self.template = Template(tokenizer)
        self.tokenizer = tokenizer
        self.embed = model.get_input_embeddings()
        self.device: torch.device = model.device
        self.width: int = self.embed.weight.shape[1]
        self.adapted = False
        """Whether an adapter is changing the model, so that the shared start of prompts cannot be cached."""
        self.vectors_last = False
        """Whether vectors open the model's own turn. If not, they come before the excerpts."""
        self._accepts = set(inspect.signature(model.forward).parameters)
        # transformers renamed this argument within version 5.
        self._cache_name = "cache" if "cache" in self._accepts else "past_key_values"
        self._starts: dict[int, _Context] = {}

    @cached_property
    def table(self) -> Tensor:
        """Each token's input vector, with any scaling that the model applies."""
        ids = torch.arange(min(len(self.tokenizer), len(self.embed.weight)), device=self.device)
        table: Tensor = self.embed(ids)
        return table

    @property
    def token_norm(self) -> float:
        """The mean length of the model's token vectors."""
        return float(self.table.norm(dim=-1).float().mean())

    @property
    def window(self) -> int:
        """The most tokens that the model takes."""
        return int(getattr(self.model.config.get_text_config(), "max_position_embeddings", 8192))

    def framed(self, words: str, count: int) -> Tensor:
        """`count` token vectors that say `words` and ask for them again, so that a model repeats them."""
        encode = self.template.encode
        closing = encode(f"\n{_FRAME}")
        said = encode(f" {words}")[: max(1, count - len(closing))]
        return self._look_up((closing[:1] * count + encode(_FRAME) + said + closing)[-count:]).float()

    def count_tokens(self, prompt: Prompt) -> int:
        """The length of a prompt, with each vector counted as a token."""
        return len(self.template.start) + len(self._rows(prompt))

    def loss(self, prompts: Sequence[Prompt], answers: Sequence[str]) -> Tensor:
        """Each answer's negative log-likelihood. Gradients reach the prompts' vectors."""
        targets = self._targets(prompts, answers)
        context, rows = self._start(len(prompts)), [self._rows(prompt) for prompt in prompts]
        if self.vectors_last and not self.adapted and prompts[0].vectors is not None:
            # The text before the vectors needs no backward pass, which saves a third of a step or more.
            count = len(prompts[0].vectors)
            self._read(context, [row[:-count].detach() for row in rows], keep=1)
            rows = [row[-count:] for row in rows]
        rows = [
            torch.cat([row, self._look_up(target[:-1])]) for row, target in zip(rows, targets, strict=True)
        ]
        logits = self._read(context, rows, keep=max(map(len, targets)))
        return self._cross_entropy(logits, targets, "left")

    @torch.no_grad()
    def respond(
        self,
        prompts: Sequence[Prompt],
        max_tokens: int,
        options: Sequence[Sequence[str]] = (),
        *,
        stop: bool = True,
    ) -> tuple[list[str], Tensor]:
        """Greedy answers, and the loss of each prompt's `options` (prompts × options), from one reading.

        Without `stop`, every answer is `max_tokens` long, which makes timings comparable.
        """
        context = self._start(len(prompts))
        logits = self._read(context, [self._rows(prompt) for prompt in prompts], keep=1)
        losses = [
            self._score(context.fork(), logits, self._targets(prompts, column))
            for column in zip(*options, strict=True)
        ]
        answers = self._decode(context, logits, max_tokens, self.template.stops if stop else set())
        return answers, torch.stack(losses, 1).cpu() if losses else torch.empty(len(prompts), 0)

    def _targets(self, prompts: Sequence[Prompt], answers: Sequence[str]) -> list[list[int]]:
        """Each answer's tokens. After vectors it continues a sentence, so it starts with a space."""
        return [
            self.template.answer(f" {answer}" if self.vectors_last and prompt.vectors is not None else answer)
            for prompt, answer in zip(prompts, answers, strict=True)
        ]

    def _score(self, context: _Context, first: Tensor, targets: Sequence[Sequence[int]]) -> Tensor:
        rows = [self._look_up(target[:-1]) for target in targets]
        rest = self._read(context, rows, keep=max(map(len, rows)), side="right")
        return self._cross_entropy(torch.cat([first, rest], 1), targets, "right")

    def _decode(self, context: _Context, logits: Tensor, max_tokens: int, stops: set[int]) -> list[str]:
        answers: list[list[int]] = [[] for _ in logits]
        writing = set(range(len(answers)))
        for written in range(1, max_tokens + 1):
            tokens = logits[:, -1].argmax(-1).tolist()
            writing -= {row for row in writing if tokens[row] in stops}
            for row in writing:
                answers[row].append(tokens[row])
            if not writing or written == max_tokens:
                break
            logits = self._read(context, [self._look_up([token]) for token in tokens], keep=1)
        return [self.tokenizer.decode(answer, skip_special_tokens=True).strip() for answer in answers]

    def _look_up(self, tokens: Sequence[int]) -> Tensor:
        rows: Tensor = self.embed(torch.tensor(tokens, dtype=torch.long, device=self.device))
        return rows

    def _rows(self, prompt: Prompt) -> Tensor:
        """The prompt after its shared start. Vectors go in by position, so no text can pose as a marker."""
        text = self._look_up(self.template.rest(prompt.question, prompt.excerpts))
        if prompt.vectors is None:
            return text
        vectors = prompt.vectors.to(text.dtype)
        return torch.cat([text, vectors] if self.vectors_last else [vectors, text])

    def _start(self, batch: int) -> _Context:
        """A context that has read the tokens with which every prompt starts."""
        if not self.adapted and batch in self._starts:
            return self._starts[batch].fork()
        rows = self._look_up(self.template.start)
        context = _Context(rows.new_empty(batch, 0, self.width), rows.new_empty(batch, 0, dtype=torch.long))
        self._read(context, [rows] * batch, keep=1)
        if not self.adapted:
            self._starts[batch] = context.fork()
        return context

    def _read(self, context: _Context, rows: Sequence[Tensor], keep: int, side: str = "left") -> Tensor:
        """Extend the context, and return the logits at its last `keep` positions."""
        fresh = _padded(rows, side)
        mask = _padded([row.new_ones(len(row), dtype=torch.long) for row in rows], side)
        context.mask = torch.cat([context.mask, mask], 1)
        if context.cache is None:
            fresh = context.rows = torch.cat([context.rows, fresh], 1)
        length = fresh.shape[1]
        optional: dict[str, Any] = {
            "position_ids": (context.mask.cumsum(1) - 1).clamp(min=0)[:, -length:],
            self._cache_name: context.cache,
            # A plain count would leave a strided slice, for which torch copies the whole output layer.
            "logits_to_keep": torch.arange(length - keep, length, device=self.device),
        }
        output = self.model(
            inputs_embeds=fresh,
            attention_mask=context.mask,
            use_cache=self._cache_name in self._accepts,
            **{name: value for name, value in optional.items() if name in self._accepts},
        )
        context.cache = output.get(self._cache_name)
        logits: Tensor = output.logits[:, -keep:]
        return logits

    def _cross_entropy(self, logits: Tensor, targets: Sequence[Sequence[int]], side: str) -> Tensor:
        # Padding is told by position: some models pad with the very token that ends an answer.
        labels = _padded([torch.tensor(target, device=self.device) for target in targets], side, -100)
        losses = cross_entropy(logits.flatten(0, 1).float(), labels.flatten(), reduction="none")
        return losses.view_as(labels).sum(1)


def _padded(rows: Sequence[Tensor], side: str, value: float = 0) -> Tensor:
    return torch.nn.utils.rnn.pad_sequence(list(rows), True, value, padding_side=side)
