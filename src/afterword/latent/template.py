"""A model's chat template, cut into the pieces that go around the vectors, excerpts and question."""

from collections.abc import Sequence
from typing import Any

from jinja2 import TemplateError

INSTRUCTION = "Answer the question in a few words, using the memory."
_MEMORY, _QUESTION, _ANSWER = "\ue000", "\ue001", "\ue002"


class Template:
    """The template is rendered once, with our own marks in it. Users' text never passes through it."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self.text = _render(tokenizer)
        """The whole prompt with its marks, by which a checkpoint knows the template."""
        start, rest = self.text.split(_MEMORY)
        middle, end = rest.split(_QUESTION)
        self.start, self._middle, self._end = (
            tokenizer.encode(piece, add_special_tokens=False) for piece in (start, middle, end)
        )
        self.stop = _end_of_turn(tokenizer)
        self.stops = {self.stop, tokenizer.eos_token_id}

    def encode(self, text: str) -> list[int]:
        """Tokens for text that is only text, even where it spells a control token."""
        tokens: list[int] = self._tokenizer.encode(
            text, add_special_tokens=False, split_special_tokens=True, verbose=False
        )
        return tokens

    def rest(self, question: str, excerpts: Sequence[str]) -> list[int]:
        """The tokens after the shared start, up to where the model begins to write."""
        # A small model answers from the last excerpt that it read, so the best one goes last.
        listed = self.encode("".join(f"\n{excerpt}" for excerpt in reversed(excerpts)))
        return [*listed, *self._middle, *self.encode(question), *self._end]

    def answer(self, text: str) -> list[int]:
        """An answer's tokens, with the one that ends the turn."""
        return [*self.encode(text), self.stop]


def _render(tokenizer: Any) -> str:
    memory = f"{INSTRUCTION}\nMemory:{_MEMORY}"
    if not tokenizer.chat_template:
        return f"{tokenizer.bos_token or ''}{memory}\nQuestion: {_QUESTION}\nAnswer:\n"
    try:
        text = _chat(tokenizer, [("system", memory), ("user", _QUESTION)], opening=True)
    except TemplateError:
        text = ""
    if _MEMORY in text.partition(_QUESTION)[0]:
        return text
    # Some templates refuse a system message, and some drop it.
    return _chat(tokenizer, [("user", f"{memory}\n\n{_QUESTION}")], opening=True)


def _end_of_turn(tokenizer: Any) -> int:
    if tokenizer.chat_template:
        turn = _chat(tokenizer, [("user", _QUESTION), ("assistant", _ANSWER)], opening=False)
        closing = tokenizer.encode(turn.rpartition(_ANSWER)[2], add_special_tokens=False)
        for token in closing:
            if token in tokenizer.added_tokens_decoder:
                return int(token)
    return int(tokenizer.eos_token_id)


def _chat(tokenizer: Any, turns: list[tuple[str, str]], *, opening: bool) -> str:
    text: str = tokenizer.apply_chat_template(
        [{"role": role, "content": content} for role, content in turns],
        tokenize=False,
        add_generation_prompt=opening,
        enable_thinking=False,
        date_string="1 January 2026",  # some templates print today's date, which would change daily
    )
    return text
