"""The shape of the memory module, and which additions to the published design are on."""

from dataclasses import dataclass, fields

RETIRED = ("align", "blur")
"""Additions to training that are gone. Switching one off is still accepted."""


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
    balance: bool = True
    """Let the chunks under one title compete on what they add to it."""
    null: bool = True
    """Keep a learned chunk in every store, for attention to rest on when nothing fits."""
    gain: bool = True
    """Start the output at the length of the model's token embeddings."""
    whiten: bool = True
    """Remove the mean and even out the variance of the encoder's vectors."""
    frame: bool = True
    """Put the vectors just before the answer, with learned offsets that start as a sentence around it."""
    copy: bool = False
    """Point at the answer's words, and add their token vectors to the slots. On in both presets."""
    lora: int = 0
    """The rank of an adapter on the model's attention. Zero leaves the model frozen."""


ADDITIONS = tuple(field.name for field in fields(Design) if field.type is bool)
