"""The shape of the memory module, and which additions to the published design are on."""

from dataclasses import dataclass, fields, replace
from typing import Any

from afterword.home.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Design:
    """Everything that decides the module's parameters, apart from the two models' widths."""

    slots: int = 16
    heads: int = 8
    blocks: int = 2
    dropout: float = 0.1
    similarity: bool = True
    """Add the cosine of question and chunk to the attention logits."""
    sentences: bool = True
    """One sentence a chunk. Off: one paragraph a chunk."""
    keys: bool = True
    """Take that cosine against title plus sentence, and read the sentence alone. Off: one vector for both."""
    null: bool = True
    """Keep a learned chunk in every store, for attention to rest on when nothing fits."""
    gain: bool = True
    """Start the output at the length of the model's token embeddings."""
    whiten: bool = True
    """Remove the mean and even out the variance of the encoder's vectors."""
    lora: int = 0
    """The rank of an adapter on the model's attention. Zero leaves the model frozen."""

    def without(self, *additions: str) -> "Design":
        """This design with the named additions off."""
        for name in additions:
            if name not in ADDITIONS:
                raise InputError(f"There is no addition named {name!r}; choose from {', '.join(ADDITIONS)}.")
        switches: dict[str, Any] = dict.fromkeys(additions, False)
        return replace(self, **switches)


ADDITIONS = tuple(field.name for field in fields(Design) if field.type is bool)
